import re

import pytest

from .install import ROOT
from .replica import signing_flags
from .requests import (
    CLIENT,
    KUBELET,
    SERVING,
    WEBHOOK,
    certificates,
    conditions,
    new_spec,
    node,
    node_subject,
    person,
    service_account,
)


@pytest.fixture
def approve(run_to_end):
    def run(*flags, **options):
        result = run_to_end("approve", *flags, **options)
        assert result.returncode in {0, 1}, result.stderr
        return sorted(result.stdout.splitlines())

    return run


def test_a_dry_run_writes_nothing_and_a_real_one_does_as_it_said(
    requests, approve, with_serving_approval, set_node
):
    set_node("node-1", "10.0.0.1")
    for name, address in [("good", "10.0.0.1"), ("bad", "10.0.0.2")]:
        requests.create(name, new_spec(SERVING, node_subject("node-1"), [address]), node("node-1"))
    requests.create("not-its-business", new_spec(CLIENT, "CN=alice"))
    denied = requests.create(
        "denied", new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"]), node("node-1")
    )
    requests.decide(denied, "Denied")
    before = requests.all()

    pending, would = approve("--node-ip-range=10.0.0.0/16", "--dry-run", installation=with_serving_approval)
    assert re.match(r"pending +bad\b.*10\.0\.0\.2", pending)
    assert re.match(r"would approve +good\b", would)
    assert requests.all() == before
    assert requests.events("bad") == []

    approved, pending = approve("--node-ip-range=10.0.0.0/16", installation=with_serving_approval)
    assert re.match(r"approved +good\b", approved)
    assert re.match(r"pending +bad\b", pending)
    assert [name for name, csr in requests.all().items() if csr != before[name]] == ["good"]
    assert conditions(requests.get("good"))["Approved"]["reason"] == "AutoApproved"


def test_it_approves_kubelet_clients_and_own_signers_but_signs_nothing(
    requests, approve, with_own_signers, ca
):
    requests.create("hook", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))
    requests.create("join", new_spec(KUBELET, node_subject("node-1")))
    requests.create("stranger", new_spec(KUBELET, node_subject("node-1")), person("mallory"))
    policy = ROOT / "examples/policies/webhooks.yaml"
    lines = approve(*signing_flags(ca), f"--policy={policy}", installation=with_own_signers)
    assert [re.findall(r"\w+", line)[:2] for line in lines] == [
        ["approved", "hook"],
        ["approved", "join"],
        ["pending", "stranger"],
    ]
    assert [name for name, csr in requests.all().items() if conditions(csr)] == ["hook", "join"]
    assert [name for name, csr in requests.all().items() if certificates(csr)] == []


def test_an_approval_that_the_server_refuses_is_an_error(requests, run_to_end):
    requests.create("hook", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))
    result = run_to_end("approve", f"--policy={ROOT / 'examples/policies/webhooks.yaml'}")
    assert result.returncode != 0
    assert "not permitted to approve" in result.stdout + result.stderr
    assert not result.stdout.startswith("approved")
