"""Policies and approval."""

import re
from datetime import timedelta

import pytest
from samples import BARE, ROOT, ca_files

import csrkit

FILE = ROOT / "examples/policies/developers.yaml"
USER = ROOT / "examples/user.csr"
SIGNER = "example.com/developer"
OPTIONS = {"signer": SIGNER, "requester": "build-robot"}
FORMS = pytest.mark.parametrize(
    "policy",
    [FILE, FILE.read_text(), FILE.read_bytes(), csrkit.Policy(FILE)],
    ids=["path", "text", "bytes", "parsed"],
)


def hours(certificate):
    return (certificate.not_after - certificate.not_before) // timedelta(hours=1)


def submitted(request, username, *groups, **options):
    manifest = csrkit.to_manifest(request, **options)
    manifest["spec"].update(username=username, groups=groups)
    return manifest


def test_a_policy_names_its_signers_and_a_mistake_its_place(tmp_path):
    assert csrkit.Policy(FILE).signer_names == [SIGNER]
    bad = tmp_path / "bad.yaml"
    bad.write_text(FILE.read_text().replace("maxDuration", "longest"))
    with pytest.raises(csrkit.InputError, match=r"bad\.yaml.*line 5\b"):
        csrkit.Policy(bad)
    with pytest.raises(csrkit.InputError, match=r"line 5\b"):
        csrkit.check_many([], policy=bad.read_text())
    with pytest.raises(csrkit.InputError, match="policy must be"):
        csrkit.check(USER, policy=7)


@FORMS
def test_every_call_takes_a_policy_and_a_requester(ca, policy):
    assert csrkit.check(USER, policy=policy, requester="build-robot").verdict == "accepted"
    assert csrkit.check(USER, policy=policy, requester="alice").verdict == "failed"
    reports = csrkit.check_many([USER, BARE], policy=policy, **OPTIONS)
    assert [report.verdict for report in reports] == ["accepted", "failed"]
    assert csrkit.to_manifest(USER, policy=policy)["spec"]["signerName"] == SIGNER
    assert hours(ca.sign(USER, policy=policy, **OPTIONS)) == 12
    assert list(map(hours, ca.sign_many([USER, USER], policy=policy, **OPTIONS))) == [12, 12]
    assert ca.sign_manifest(USER, policy=policy, **OPTIONS)["status"]["certificate"]


def test_a_cas_policy_serves_its_calls_which_cannot_give_another():
    policy = csrkit.Policy(FILE)
    for ca in csrkit.Authority(*ca_files("p256"), policy=FILE), csrkit.Authority.throwaway(policy=policy):
        assert hours(ca.sign(USER, **OPTIONS)) == 12
        with pytest.raises(csrkit.Refused):
            ca.sign(submitted(USER, "build-robot", policy=policy))
        for call in ca.sign, ca.sign_many, ca.sign_manifest:
            with pytest.raises(csrkit.InputError, match="has a policy"):
                call(USER, policy=FILE, **OPTIONS)
    assert hours(ca.sign(USER, policy=policy, **OPTIONS)) == 12


@FORMS
@pytest.mark.parametrize(("group", "action"), [("oidc:developers", "approve"), ("developers", "wait")])
def test_a_policy_approves_its_groups(policy, group, action):
    decision = csrkit.decide_approval(submitted(USER, "build-robot", group, policy=policy), policy=policy)
    assert (decision.action, decision.reviews) == (action, [])
    assert SIGNER in decision.message


def test_a_kubelets_client_request_needs_a_review():
    found = re.search(r"request: (.*)\n.*client-kubelet", (ROOT / "examples/cluster-list.yaml").read_text())
    manifest = submitted(found[1], "system:bootstrap:abcdef")
    assert csrkit.decide_approval(manifest).action == "ignore"
    decision = csrkit.decide_approval(manifest, kubelet_clients=True)
    assert (decision.action, decision.reviews[-1].subresource) == ("review", "nodeclient")


def test_a_kubelets_serving_request_must_match_its_node_and_no_other():
    manifest = submitted(BARE, "system:node:worker-1", "system:nodes")
    nodes = {"worker-1": ["worker-1", "worker-1.nodes.example.com", "192.0.2.10"]}
    options = {
        "node_ip_ranges": ["192.0.2.0/24"],
        "node_dns_names": ["{node}.nodes.example.com"],
        "nodes": nodes,
    }

    def decide(**changes):
        return csrkit.decide_approval(manifest, **options | changes)

    assert decide().action == "approve"
    assert decide(node_dns_names=None).action == "wait"
    assert "worker-2" in decide(nodes=nodes | {"worker-2": ["192.0.2.10"]}).message
    for wrong in (
        {"node_ip_ranges": ["all"]},
        {"nodes": []},
        {"nodes": {"a": "b"}},
        {"kubelet_clients": "yes"},
    ):
        with pytest.raises(csrkit.InputError):
            decide(**wrong)
