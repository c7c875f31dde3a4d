"""Signs a cluster's approved requests once, as kube-controller-manager would.

    pip install kubernetes
    python sign_approved.py ca.crt ca.key [policy.yaml]

The cluster is that of $KUBECONFIG, or of ~/.kube/config.
"""

import argparse
from http import HTTPStatus
from pathlib import Path
from typing import Any

import csrkit
from kubernetes import client, config


def sign(api: client.CertificatesV1Api, ca: csrkit.Authority, request: Any) -> str:
    """Writes the request's new status, if it gets one, and says what happened."""
    try:
        # The request comes straight from the API server, which vouches for its spec.username.
        body: Any = ca.sign_manifest(request, trust_requester=True)
    except csrkit.Refused as refused:  # Not approved, done already, or for another signer.
        return str(refused)
    try:
        status = api.replace_certificate_signing_request_status(request.metadata.name, body).status
    except client.ApiException as error:
        if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
            return "changed by someone else meanwhile"
        raise
    return "issued" if status and status.certificate else "marked Failed"


def main() -> None:
    """Goes through every request of the cluster."""
    parser = argparse.ArgumentParser(description="Signs a cluster's approved requests once.")
    parser.add_argument("ca_cert", type=Path)
    parser.add_argument("ca_key", type=Path)
    parser.add_argument("policy", type=Path, nargs="?")
    arguments = parser.parse_args()

    ca = csrkit.Authority(arguments.ca_cert, arguments.ca_key, policy=arguments.policy)
    config.load_kube_config()  # type: ignore[no-untyped-call]
    api = client.CertificatesV1Api()
    request: Any
    for request in api.list_certificate_signing_request().items:
        print(f"{request.metadata.name}: {sign(api, ca, request)}")


if __name__ == "__main__":
    main()
