"""The example signer that is made of the crate and kube-rs."""

import os
from base64 import b64decode
from pathlib import Path

import pytest
from cryptography import x509

from .controller.requests import DEVELOPER, new_spec, person
from .harness import Server
from .harness.daemon import eventually
from .harness.pki import Authority
from .test_kubectl_pipes import POLICY, condition_column, stored, submit_as_alice

SOURCE = Path(__file__).parent.parent / "examples/kube-rs/src/main.rs"


def test_the_example_has_under_100_lines():
    assert len(SOURCE.read_text().splitlines()) < 100


def test_the_example_answers_approved_requests_to_its_signers_as_they_come(cluster, tmp_path):
    program = os.environ.get("KUBE_RS_SIGNER") or pytest.fail("set KUBE_RS_SIGNER, or run `make e2e`")
    ca = Authority(tmp_path, "developers").files
    expected = submit_as_alice(cluster) | {"later": "Pending"}
    later = cluster.api.create_csr("later", new_spec(DEVELOPER, "CN=alice"), person("alice"))

    signer = Server(
        [program, ca.cert, ca.key, POLICY], tmp_path, {"KUBECONFIG": str(cluster.admin_kubeconfig)}
    )
    try:
        eventually(lambda: condition_column(cluster) == expected, "the answers to the first requests")
        cluster.api.approve(later)
        eventually(lambda: '"later": issued' in signer.log.read_text(), "the later certificate")
    finally:
        signer.stop()

    assert condition_column(cluster) == expected | {"later": "Approved,Issued"}
    outcomes = ['"bobs": marked Failed', '"later": issued', '"own": issued']
    assert sorted(signer.log.read_text().splitlines()) == outcomes
    issued = x509.load_pem_x509_certificate(b64decode(stored(cluster, "later")["status"]["certificate"]))
    issued.verify_directly_issued_by(x509.load_pem_x509_certificate(ca.cert.read_bytes()))
    assert issued.subject.rfc4514_string() == "CN=alice"
