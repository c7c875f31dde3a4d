"""A signer for pods: it answers the PodCertificateRequests of a policy's signers.

    pip install kubernetes
    python sign_pods.py ca.crt ca.key ../policies/workloads.yaml [--once]

The cluster is that of $KUBECONFIG, or of ~/.kube/config.
"""

import argparse
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

import csrkit
from kubernetes import client, config

GROUP, PLURAL = "certificates.k8s.io", "podcertificaterequests"
POLL_SECONDS = 2


def served_version() -> str:
    """The client has no models for every version of this API, so the requests are read as dicts."""
    for version in ("v1", "v1beta1", "v1alpha1"):
        try:
            client.CustomObjectsApi().list_cluster_custom_object(GROUP, version, PLURAL, limit=1)
            return version
        except client.ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
    raise SystemExit("the cluster serves no PodCertificateRequests: turn on that feature gate")


def answer(ca: csrkit.Authority, version: str, request: dict[str, Any]) -> str:
    """Writes the request's new status, if it gets one, and says what happened."""
    core, namespace, name = client.CoreV1Api(), request["metadata"]["namespace"], request["metadata"]["name"]
    try:
        # The names come from the Pod and its Services as they are now, and never from the request.
        pod = core.read_namespaced_pod(request["spec"]["podName"], namespace)
        services = core.list_namespaced_service(namespace).items
        body = ca.sign_manifest([request, pod, *services], trust_requester=True)
        client.CustomObjectsApi().replace_namespaced_custom_object_status(
            GROUP, version, namespace, PLURAL, name, body
        )
    except (csrkit.Refused, csrkit.InputError) as error:
        # A kubelet never asks again after a denial, so whatever can still be fixed stays pending.
        return f"left pending: {error}"
    except client.ApiException as error:
        if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
            return "skipped: the Pod is gone, or the request has changed"
        raise
    condition = body["status"]["conditions"][0]
    return "issued" if condition["type"] == "Issued" else f"denied: {condition['message']}"


def main() -> None:
    """Answers the pending requests of every namespace, again and again."""
    parser = argparse.ArgumentParser(description="Answers a cluster's PodCertificateRequests.")
    for name in ("ca_cert", "ca_key", "policy"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--once", action="store_true", help="exit after one pass")
    arguments = parser.parse_args()

    policy = csrkit.Policy(arguments.policy)
    ca = csrkit.Authority(arguments.ca_cert, arguments.ca_key, policy=policy)
    config.load_kube_config()  # type: ignore[no-untyped-call]
    version = served_version()
    while True:
        listed: Any = client.CustomObjectsApi().list_cluster_custom_object(GROUP, version, PLURAL)
        for request in listed["items"]:
            if request["spec"]["signerName"] in policy.signer_names and not request.get("status"):
                pod = f"{request['metadata']['namespace']}/{request['spec']['podName']}"
                print(f"{pod}: {answer(ca, version, request)}", flush=True)
        if arguments.once:
            return
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    main()
