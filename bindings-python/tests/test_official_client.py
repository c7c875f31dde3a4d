"""The `kubernetes` package's objects, to and from a real API server."""

import base64
import os
import subprocess
import sys

import pytest
from cryptography import x509
from kubernetes import client, config
from samples import BARE, GOOD, ROOT, WRONG

import csrkit
from e2e.harness import CSRS, ControlPlane
from e2e.harness.process import isolated_environment
from e2e.test_kubectl_pipes import POLICY, condition_column, submit_as_alice


@pytest.fixture(scope="module")
def cluster():
    with ControlPlane() as running:
        yield running


@pytest.fixture
def api(cluster, monkeypatch):
    """A client of the test's own cluster, which holds four requests."""
    for name in os.environ.keys() - isolated_environment().keys():
        monkeypatch.delenv(name)
    cluster.api.call("DELETE", CSRS)
    with config.new_client_from_config(str(cluster.admin_kubeconfig)) as connection:
        api = client.CertificatesV1Api(connection)
        for name, manifest in {
            "foreign": csrkit.to_manifest(BARE, signer="example.com/other", usages=["server auth"]),
            "good": csrkit.to_manifest(GOOD),
            "pending": csrkit.to_manifest(BARE),
            "wrong": csrkit.to_manifest(WRONG),
        }.items():
            api.create_certificate_signing_request(
                manifest | {"metadata": {"name": name, "labels": {"a_b": "c"}}}
            )
            if name != "pending":
                cluster.api.approve(cluster.api.call("GET", f"{CSRS}/{name}"))
        yield api


def test_models_are_read_as_the_objects_that_they_stand_for(api, cluster):
    listed = api.list_certificate_signing_request()
    reports = csrkit.check_many(cluster.api.call("GET", CSRS))
    assert [report.state for report in reports] == ["approved", "approved", "pending", "approved"]
    assert csrkit.check_many(listed) == csrkit.check_many(listed.items) == reports
    assert csrkit.check_many(listed.to_dict()) == reports
    assert csrkit.to_manifest(listed.items[1]) == cluster.api.call("GET", f"{CSRS}/good")


def run_example(cluster, *arguments):
    example = ROOT / "examples/python/sign_approved.py"
    printed = subprocess.check_output(
        [sys.executable, example, cluster.ca.cert, cluster.ca.key, *arguments],
        env=isolated_environment() | {"KUBECONFIG": str(cluster.admin_kubeconfig)},
        text=True,
        timeout=120,
    )
    return [line.split(": ")[1] for line in printed.splitlines()]


def test_with_a_policy_the_example_takes_each_requester_from_the_cluster(cluster):
    cluster.api.call("DELETE", CSRS)
    expected = submit_as_alice(cluster)
    run_example(cluster, POLICY)
    assert condition_column(cluster) == expected


def test_the_example_signs_what_is_approved_and_only_once(api, cluster):
    assert run_example(cluster) == ["ignored", "issued", "ignored", "marked Failed"]
    assert run_example(cluster) == ["ignored"] * 4

    foreign, good, pending, wrong = cluster.api.call("GET", CSRS)["items"]
    certificate = x509.load_pem_x509_certificate(base64.b64decode(good["status"]["certificate"]))
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(cluster.ca.cert.read_bytes()))
    assert wrong["status"]["conditions"][-1]["message"] == "subject organization is not system:nodes"
    assert "certificate" not in foreign["status"] | pending["status"] | wrong["status"]
