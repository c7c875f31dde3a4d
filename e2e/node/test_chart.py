"""The image, installed with the chart, as the signer of a real kubelet and of real pods."""

import json

from .cluster import SIGNER_DEPLOYMENT


def test_the_charts_pod_signs_both_certificates_of_the_kubelet(cluster):
    cluster.kubectl("delete", "csr", "--all")
    cluster.bootstrap_kubelet()

    issued = [csr for csr in cluster.get("csr")["items"] if csr["status"].get("certificate")]
    assert {csr["spec"]["signerName"] for csr in issued} == {
        "kubernetes.io/kube-apiserver-client-kubelet",
        "kubernetes.io/kubelet-serving",
    }
    log = cluster.kubectl("logs", "--namespace=kube-system", SIGNER_DEPLOYMENT)
    lines = map(json.loads, log.splitlines())
    signed_by_the_pod = {line["request"] for line in lines if line["message"] == "issued"}
    assert signed_by_the_pod == {csr["metadata"]["name"] for csr in issued}
