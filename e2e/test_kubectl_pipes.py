"""csrkit between two kubectl commands."""

import json
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest
from cryptography import x509

from .controller.requests import DEVELOPER, REQUESTERS, new_spec, person
from .harness import CSRS

NODE = "CN=system:node:node-1,O=system:nodes"
POLICY = Path(__file__).parent.parent / "examples/policies/developers.yaml"


@pytest.fixture
def sign_all(cluster, csrkit):
    def pipe(*flags, status):
        listed = cluster.kubectl("get", "csr", "-o", "yaml")
        ca = ["--ca-cert", cluster.ca.cert, "--ca-key", cluster.ca.key]
        signed = csrkit("sign", "-", *ca, *flags, "-o", "manifest", stdin=listed, status=status)
        cluster.kubectl("replace", "--subresource=status", "-f", "-", stdin=signed)

    return pipe


def stored(cluster, name):
    return cluster.api.call("GET", f"{CSRS}/{name}")


def condition_column(cluster):
    rows = [line.split() for line in cluster.kubectl("get", "csr", "--no-headers").splitlines()]
    return {row[0]: row[-1] for row in rows}


def submit_as_alice(cluster):
    """Three approved requests, and what a CA with `POLICY` must make of them."""
    cluster.grant(REQUESTERS, "system:node-bootstrapper")
    for name, signer, subject in [
        ("admin", "kubernetes.io/kube-apiserver-client", "CN=admin,O=kubeadm:cluster-admins"),
        ("bobs", DEVELOPER, "CN=bob"),
        ("own", DEVELOPER, "CN=alice"),
    ]:
        cluster.api.approve(cluster.api.create_csr(name, new_spec(signer, subject), person("alice")))
    return {"admin": "Approved", "bobs": "Approved,Failed", "own": "Approved,Issued"}


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_check_judges_every_request_of_a_list(cluster, csrkit, submit, output):
    submit("a-good", NODE, approved=True)
    submit("b-wrong", "CN=web,O=dev", approved=True)
    submit("c-pending", NODE, approved=False)
    submit("d-foreign", NODE, approved=False, signer="example.com/other")

    listed = cluster.kubectl("get", "csr", "-o", output)
    lines = csrkit("check", "-", "-o", "json", stdin=listed, status=1).splitlines()

    reports = [json.loads(line) for line in lines]
    assert [(report["name"], report["verdict"], report["state"]) for report in reports] == [
        ("a-good", "accepted", "approved"),
        ("b-wrong", "failed", "approved"),
        ("c-pending", "accepted", "pending"),
        ("d-foreign", "ignored", "pending"),
    ]
    assert reports[1]["message"] == "subject organization is not system:nodes"


def test_a_cluster_without_requests_passes_the_check(cluster, csrkit):
    assert csrkit("check", "-", "-o", "json", stdin=cluster.kubectl("get", "csr", "-o", "yaml")) == ""


def test_a_policy_is_not_cleared_by_a_cluster_without_requests(cluster, csrkit):
    csrkit("check", "-", "--policy", POLICY, stdin=cluster.kubectl("get", "csr", "-o", "yaml"), status=2)


def test_check_passes_over_other_signers_requests_only_in_a_list(cluster, csrkit, binary):
    submit_as_alice(cluster)
    cluster.kubectl("delete", "csr", "bobs")
    listed = cluster.kubectl("get", "csr", "-o", "yaml")
    command = [binary, "check", "-", "--policy", POLICY, "-o", "json"]
    result = subprocess.run(command, input=listed, capture_output=True, text=True, check=True)
    reports = map(json.loads, result.stdout.splitlines())
    assert [(report["name"], report["verdict"], report["ok"]) for report in reports] == [
        ("admin", "ignored", False),
        ("own", "accepted", True),
    ]
    assert "Passed over 1 request to other signers: kubernetes.io/kube-apiserver-client." in result.stderr

    alone = cluster.kubectl("get", "csr", "admin", "-o", "yaml")
    for flags in (["--policy", POLICY], ["--signer", "kubelet-client"]):
        csrkit("check", "-", *flags, stdin=alone, status=1)


def test_signing_a_list_issues_the_good_fails_the_wrong_and_leaves_the_pending(cluster, submit, sign_all):
    good = submit("good", NODE, approved=True)
    submit("wrong", "CN=web,O=dev", approved=True)
    pending = submit("pending", NODE, approved=False)

    sign_all(status=1)

    assert condition_column(cluster) == {
        "good": "Approved,Issued",
        "wrong": "Approved,Failed",
        "pending": "Pending",
    }
    certificate = x509.load_pem_x509_certificate(b64decode(stored(cluster, "good")["status"]["certificate"]))
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(cluster.ca.cert.read_bytes()))
    assert certificate.public_key() == x509.load_pem_x509_csr(b64decode(good["spec"]["request"])).public_key()
    failure = stored(cluster, "wrong")["status"]["conditions"][-1]
    assert (failure["type"], failure["status"], failure["reason"], failure["message"]) == (
        "Failed",
        "True",
        "SignerValidationFailure",
        "subject organization is not system:nodes",
    )
    assert stored(cluster, "pending") == pending


def test_signing_again_touches_only_what_was_approved_since(cluster, submit, sign_all):
    submit("first", NODE, approved=True)
    submit("later", NODE, approved=False)
    submit("denied", NODE, approved=False)
    cluster.kubectl("certificate", "deny", "denied")
    sign_all(status=0)
    first = stored(cluster, "first")

    cluster.kubectl("certificate", "approve", "later")
    sign_all(status=0)

    assert condition_column(cluster) == {
        "first": "Approved,Issued",
        "later": "Approved,Issued",
        "denied": "Denied",
    }
    assert stored(cluster, "first") == first


def test_a_batch_under_a_policy_needs_the_word_to_trust_its_requesters(cluster, csrkit, sign_all):
    expected = submit_as_alice(cluster)
    listed = cluster.kubectl("get", "csr", "-o", "yaml")
    forgotten = csrkit("sign", "-", "--test-ca", "--policy", POLICY, "-o", "manifest", stdin=listed, status=2)
    assert "Failed" not in forgotten

    sign_all("--policy", POLICY, "--trust-requester", status=1)
    assert condition_column(cluster) == expected
