"""examples/python/sign_pods.py, against a real API server."""

import subprocess
import sys

import pytest
from cryptography import x509
from samples import ROOT

from e2e.harness.process import isolated_environment
from e2e.pods.node import Namespace, control_plane_with_node

OTHER_SIGNER = "example.com/other"


@pytest.fixture(scope="module")
def cluster():
    with control_plane_with_node() as plane:
        yield plane


@pytest.fixture(scope="module")
def shop(cluster):
    return Namespace(cluster.api, "shop")


def start_example(cluster, *flags):
    files = [cluster.ca.cert, cluster.ca.key, ROOT / "examples/policies/workloads.yaml"]
    return subprocess.Popen(
        [sys.executable, ROOT / "examples/python/sign_pods.py", *files, *flags],
        env=isolated_environment() | {"KUBECONFIG": str(cluster.admin_kubeconfig)},
        stdout=subprocess.PIPE,
        text=True,
    )


def run_once(cluster):
    """Returns each Pod with the first words about it."""
    with start_example(cluster, "--once") as example:
        try:
            printed = example.communicate(timeout=120)[0]
        finally:
            example.kill()
    assert example.returncode == 0
    return dict(line.split(": ")[:2] for line in printed.splitlines())


def test_it_issues_denies_or_waits_by_the_real_pod_and_services(cluster, shop):
    blog = Namespace(cluster.api, "blog")
    shop.service("web", "web")
    shop.service("db", "db")
    good = shop.ask(shop.pod("web"))
    forged = shop.ask(shop.pod("forged", signer=OTHER_SIGNER))
    foreign = shop.ask(shop.pod("foreign", signer=OTHER_SIGNER), signerName=OTHER_SIGNER)
    orphan = shop.ask(shop.pod("gone"))
    cluster.api.call("DELETE", f"{shop.path}/pods/gone")
    not_allowed = blog.ask(blog.pod("web"))

    unanswered = {"shop/gone": "skipped", "blog/web": "left pending"}
    assert run_once(cluster) == unanswered | {"shop/web": "issued", "shop/forged": "denied"}
    assert run_once(cluster) == unanswered

    leaf = shop.await_leaf(good)
    leaf.verify_directly_issued_by(x509.load_pem_x509_certificate(cluster.ca.cert.read_bytes()))
    assert leaf.public_key() == good.key.public_key()
    names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {name.value for name in names} == {
        "spiffe://example.com/ns/shop/sa/web",
        "web.shop.svc",
        "web.shop.svc.cluster.local",
    }
    assert shop.await_denial(forged) == "PodMismatch"
    assert [shop.status(foreign), shop.status(orphan), blog.status(not_allowed)] == [{}] * 3


def test_it_keeps_answering_new_requests(cluster, shop):
    with start_example(cluster) as example:
        try:
            for name in ("first", "second"):
                asked = shop.ask(shop.pod(name))
                assert shop.await_leaf(asked).public_key() == asked.key.public_key()
        finally:
            example.kill()
