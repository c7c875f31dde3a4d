"""`check --policy` on a cluster's Pods, before the policy goes live."""

import json

import pytest

from ..harness.manual import ROOT
from .node import WORKLOAD

EVERYTHING = "podcertificaterequests,pods,services"
ALL_OF_SHOP = '"shop-*:*"'


@pytest.fixture
def check(csrkit, cluster, shop, policy, tmp_path):
    """Gives each Pod's errors under the policy, with `old` replaced by `new` in it."""

    def run(old="", new="", *flags, status, kinds=EVERYTHING):
        assert old in policy.read_text()
        (changed := tmp_path / "new.yaml").write_text(policy.read_text().replace(old, new))
        listed = cluster.kubectl("get", kinds, "-n", shop.name, "-o", "yaml")
        printed = csrkit("check", "-", f"--policy={changed}", "-ojson", *flags, stdin=listed, status=status)
        return sorted(
            (
                report["pod"].split("/")[1],
                *(f["code"] for f in report["findings"] if f["severity"] == "error"),
            )
            for report in map(json.loads, printed.splitlines())
        )

    return run


@pytest.fixture
def issued(csrkit, cluster, shop, policy):
    """A running Pod whose request has its certificate."""
    shop.service("web", "web")
    asked = shop.ask(pod := shop.pod("web"))
    listed = cluster.kubectl("get", EVERYTHING, "-n", shop.name, "-o", "yaml")
    signed = csrkit("sign", "-", f"--policy={policy}", "--test-ca", "-o", "manifest", stdin=listed)
    cluster.kubectl("replace", "--subresource=status", "-f", "-", stdin=signed)
    shop.await_leaf(asked)
    shop.set_phase(pod, "Running")
    return asked


@pytest.mark.parametrize("has_request", [True, False])
def test_a_policy_that_refuses_a_running_pod_fails(check, cluster, issued, has_request):
    if not has_request:
        cluster.api.call("DELETE", issued.path)
    assert check("", "", "--strict", status=0) == [("web",)]
    assert check(ALL_OF_SHOP, '"bank:*"', status=1) == [("web", "policy-service-account")]
    assert check("maxDuration: 24h", "keys: [ed25519]", status=1) == [("web", "policy-key")]
    assert check(WORKLOAD, "example.com/renamed", status=1) == [("web", "signer-unknown")]
    assert check(WORKLOAD, "example.org/renamed", status=2) == [("web", "signer-unknown")]


def test_an_issued_request_is_judged_without_its_pod_too(check, issued):
    alone = {"kinds": "podcertificaterequests"}
    assert check(status=0, **alone) == [("web",)]
    assert check(ALL_OF_SHOP, '"bank:*"', status=1, **alone) == [("web", "policy-service-account")]


def test_a_list_of_services_without_pods_clears_no_policy_that_refuses_them(check, issued):
    no_pods = {"kinds": "podcertificaterequests,services"}
    assert check(ALL_OF_SHOP, '"bank:*"', status=1, **no_pods) == [("web", "policy-service-account")]


def test_the_requests_of_a_namespaces_last_pod_do_not_fail_once_it_is_deleted(check, shop, issued):
    shop.ask(issued.pod)
    shop.api.call("DELETE", f"{shop.path}/pods/web")
    assert check("", "", "--strict", status=0) == [("web",)] * 2


def test_a_pod_is_judged_before_it_has_a_node_and_not_after_its_end(check, shop):
    shop.pod("web", nodeName=None)
    shop.set_phase(shop.pod("job", account="db"), "Succeeded")
    assert check(ALL_OF_SHOP, '"shop-*:web"', status=0) == [("web",)]
    assert check(ALL_OF_SHOP, '"shop-*:db"', status=1) == [("web", "policy-service-account")]


def test_a_pod_that_would_get_no_name_fails(check, shop):
    shop.pod("web")
    assert check("uris:", "# uris:", status=1) == [("web", "pod-nameless")]
    shop.service("web", "web")
    assert check("uris:", "# uris:", status=0) == [("web",)]


def test_another_vendors_pod_is_passed_over_but_not_one_of_a_dropped_signer(check, shop):
    shop.pod("web")
    shop.pod("mesh", signer="vendor.example/mesh")
    check(status=0)
    shop.pod("old", signer="example.com/dropped")
    assert ("old", "signer-unknown") in check(status=1)
    check("", "", f"--signer={WORKLOAD}", status=0)


def test_a_dropped_signer_in_a_related_domain_fails(check, shop):
    shop.pod("web")
    shop.pod("vendor", signer="notexample.com/mesh")
    check(status=0)
    shop.pod("db", signer="db.example.com/client")
    assert ("db", "signer-unknown") in check(status=1)
    assert ("web", "signer-unknown") in check(WORKLOAD, "db.example.com/client", status=1)


def test_one_request_does_not_hide_a_pods_other_certificate(check, shop):
    sources = [
        {"podCertificate": {"signerName": WORKLOAD, "keyType": key, "credentialBundlePath": key}}
        for key in ("ECDSAP256", "RSA3072")
    ]
    shop.ask(shop.pod("web", volumes=[{"name": "identity", "projected": {"sources": sources}}]))
    check(status=0)
    assert ("web", "policy-key") in check("maxDuration: 24h", "keys: [p256]", status=1)


def test_nothing_to_judge_is_no_all_clear(check, csrkit, cluster, shop):
    assert check(status=2) == []
    shop.service("web", "web")
    shop.pod("plain", volumes=[])
    assert check(status=2) == []
    shop.pod("web")
    csrkit("check", "-", stdin=cluster.kubectl("get", EVERYTHING, "-n", shop.name, "-o", "yaml"), status=2)


def test_a_pod_is_judged_from_files_without_a_list(csrkit, tmp_path):
    _, pod, service = (ROOT / "examples/pod-request.yaml").read_text().split("---\n")
    (tmp_path / "pod.yaml").write_text(pod, encoding="utf-16")
    (tmp_path / "service.yaml").write_text(service)
    printed = csrkit("check", tmp_path, "--policy", ROOT / "examples/policies/workloads.yaml")
    assert "shop/web-0" in printed
    assert "1 mounted certificate: 1 accepted." in printed
    refusing = ROOT / "examples/policies/webhooks.yaml"
    assert csrkit("check", tmp_path, "--policy", refusing, status=1).startswith("✗ refused  shop/web-0")
