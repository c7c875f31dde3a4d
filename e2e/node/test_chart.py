"""The image, installed with the chart, as the signer of a real kubelet and of real pods."""

import json
import shlex

import pytest

from ..chart.values import ON, PODS
from .cluster import SIGNER_DEPLOYMENT
from .workloads import IDENTITY, NAMESPACE, PORT, TLS_SERVER, TRUST, pod, service, service_account


def test_the_charts_pod_signs_both_certificates_of_the_kubelet(cluster):
    cluster.kubectl("delete", "csr", "--all")
    cluster.bootstrap_kubelet()

    issued = [csr for csr in cluster.get("csr")["items"] if csr["status"].get("certificate")]
    assert {csr["spec"]["signerName"] for csr in issued} == {
        "kubernetes.io/kube-apiserver-client-kubelet",
        "kubernetes.io/kubelet-serving",
    }
    assert '"message":"starting"' in cluster.kubectl("logs", "--namespace=kube-system", SIGNER_DEPLOYMENT)
    # The node's files also hold the log of a container that a late probe has restarted.
    log = cluster.node.sh("grep -ho '{.*}' /var/log/pods/kube-system_csrkit-*/controller/*.log").stdout
    lines = map(json.loads, log.splitlines())
    signed_by_the_pod = {line["request"] for line in lines if line["message"] == "issued"}
    assert signed_by_the_pod == {csr["metadata"]["name"] for csr in issued}


def test_pods_that_start_before_their_policy_complete_mutual_tls_under_an_intermediate(cluster):
    def listed(kind):
        return cluster.get(kind, f"--namespace={NAMESPACE}")["items"]

    def pods_with_an_event():
        return {each["involvedObject"]["name"] for each in listed("events") if each["reason"] == "CannotSign"}

    def answers():
        return [each["status"] for each in listed("podcertificaterequests") if each.get("status")]

    def containers():
        return [status for each in listed("pods") for status in each["status"].get("containerStatuses", [])]

    cluster.sh(f"""
        kubectl create namespace pki
        kubectl create namespace {NAMESPACE}
        csrkit ca new --cn 'Example root' --out root
        csrkit ca new --cn workloads --out workload-ca --ca-cert root/ca.crt --ca-key root/ca.key
        kubectl -n pki create secret tls workload-ca --cert workload-ca/ca.crt --key workload-ca/ca.key
    """)
    right = PODS | {"trust": ON}
    misspelt = right["ownSigners"]["policy"].replace('"shop:*"', '"shops:*"')
    cluster.helm("install", "pods", "pki", right | {"ownSigners": right["ownSigners"] | {"policy": misspelt}})
    cluster.await_rollout("pki", "deployment/csrkit-pods-controller")

    accounts = map(service_account, ["web", "client"])
    cluster.apply(*accounts, service("web"), pod("web", *TLS_SERVER), pod("client"))
    uids = [each["metadata"]["uid"] for each in listed("pods")]
    cluster.await_that(lambda: answers() or pods_with_an_event() == {"web", "client"}, "an Event on each Pod")
    assert answers() == []
    assert [each["status"]["phase"] for each in listed("pods")] == ["Pending", "Pending"]

    cluster.helm("upgrade", "pods", "pki", right)
    cluster.await_rollout("pki", "deployment/csrkit-pods-controller")
    cluster.await_success(f"kubectl wait -n {NAMESPACE} --for=condition=Ready pods --all --timeout=30s")
    cluster.await_success(f"kubectl logs -n {NAMESPACE} web | grep ACCEPT")
    address = cluster.get("pod/web", f"--namespace={NAMESPACE}")["status"]["podIP"]

    def call(host_name, *flags):
        client = [
            "openssl",
            "s_client",
            "-quiet",
            "-connect",
            f"{address}:{PORT}",
            "-verify_hostname",
            host_name,
        ]
        command = shlex.join(
            ["kubectl", "exec", "-i", "-n", NAMESPACE, "client", "--", *client, *TRUST, *flags]
        )
        return cluster.sh(f"echo 'GET / HTTP/1.0' | {command}", check=False)

    page = call("web.shop.svc", *IDENTITY)
    assert "URI:spiffe://example.com/ns/shop/sa/client" in page.stdout, page.stderr
    assert "Verify return code: 0 (ok)" in page.stdout
    # Each side really checks the other.
    assert "hostname mismatch" in call("other.shop.svc", *IDENTITY).stderr
    assert "certificate required" in call("web.shop.svc").stderr

    assert [each["metadata"]["uid"] for each in listed("pods")] == uids
    assert [each["restartCount"] for each in containers()] == [0, 0]

    assert_a_typo_fails_the_upgrade_and_the_old_policy_survives_a_restart(cluster, right)


def assert_a_typo_fails_the_upgrade_and_the_old_policy_survives_a_restart(cluster, values):
    typo = values["ownSigners"]["policy"].replace("dnsNames", "dnsName")
    wrong = values | {"ownSigners": values["ownSigners"] | {"policy": typo}}
    with pytest.raises(RuntimeError, match="UPGRADE FAILED"):
        cluster.helm("upgrade", "pods", "pki", wrong, "--wait", "--timeout=20s")
    cluster.await_success("kubectl logs -n pki -l app.kubernetes.io/name=csrkit | grep dnsName")

    cluster.kubectl("delete", "pods", "--namespace=pki", "--all")
    cluster.apply(service_account("late"), pod("late"))
    cluster.await_success(f"kubectl wait -n {NAMESPACE} --for=condition=Ready pod/late --timeout=30s")
