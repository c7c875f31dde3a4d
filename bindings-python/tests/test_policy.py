"""Policies and approval."""

import copy
import functools
import multiprocessing
import pickle
import re
from datetime import timedelta

import pytest
import yaml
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
        for call in ca.sign, ca.sign_many, ca.sign_manifest:
            with pytest.raises(csrkit.InputError, match="has a policy"):
                call(USER, policy=FILE, **OPTIONS)
    assert hours(ca.sign(USER, policy=policy, **OPTIONS)) == 12


def test_a_forgotten_requester_is_an_error_of_the_call_and_marks_no_request_failed():
    ca = csrkit.Authority.throwaway(policy=FILE)
    own, foreign = (submitted(USER, username, policy=FILE) for username in ("build-robot", "alice"))
    for call in ca.sign, ca.sign_manifest:
        with pytest.raises(csrkit.InputError, match="requester"):
            call(own)
    issued, refused = ca.sign_many([own, foreign], trust_requester=True)
    assert (hours(issued), refused.report.verdict) == (12, "failed")


def test_naming_a_built_in_signer_does_not_switch_a_cas_policy_off():
    ca = csrkit.Authority.throwaway(policy=FILE)
    manifest = submitted(USER, "alice", signer="client")
    for data in manifest, USER:
        for call in ca.sign, ca.sign_manifest:
            with pytest.raises(csrkit.Refused, match="signs only for"):
                call(data, signer=manifest["spec"]["signerName"], requester="alice")
    report = csrkit.check(manifest, policy=FILE)
    assert (report.ok, report.verdict, report.findings[0].code) == (False, "ignored", "signer-not-served")


def test_a_policy_has_findings_which_a_check_repeats():
    assert csrkit.Policy(FILE).findings == []
    policy = csrkit.Policy(FILE.read_text().replace("oidc:developers", "developers"))
    assert [(each.code, each.severity) for each in policy.findings] == [("policy-self-renewal", "warning")]
    assert csrkit.check(USER, policy=policy, **OPTIONS).findings == policy.findings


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
    reserved = {
        "service_ranges": ["10.96.0.0/12"],
        "api_server_certificate": ca_files("p256")[0],
        "api_server_endpoints": [],
    }
    options = reserved | {
        "node_ip_ranges": ["192.0.2.0/24"],
        "node_dns_names": ["{node}.nodes.example.com"],
        "nodes": nodes,
    }

    def decide(**changes):
        return csrkit.decide_approval(manifest, **options | changes)

    assert decide().action == "approve"
    assert decide(node_dns_names=None).action == "wait"
    assert "worker-2" in decide(nodes=nodes | {"worker-2": ["192.0.2.10"]}).message
    for name in reserved:
        assert "were not given" in decide(**{name: None}).message
    assert "for Services" in decide(service_ranges=["192.0.2.0/28"]).message
    assert "no node gets" in decide(node_ip_excludes=["192.0.2.10"]).message
    assert "endpoint of the API server" in decide(api_server_endpoints=["192.0.2.10"]).message
    assert decide(api_server_endpoints=["192.0.2.10"], control_plane_nodes=["worker-1"]).action == "approve"
    for wrong in (
        {"node_ip_ranges": ["all"]},
        {"nodes": []},
        {"nodes": {"a": "b"}},
        {"kubelet_clients": "yes"},
    ):
        with pytest.raises(csrkit.InputError):
            decide(**wrong)


def test_a_policy_and_a_request_are_written_out_again_without_what_came_with_them():
    assert "secret" not in csrkit.rewrite_policy("# secret\n" + FILE.read_text())
    assert csrkit.rewrite_requests("secret\n" + USER.read_text()) == USER.read_text()


def test_a_policy_is_copied_without_its_file(tmp_path):
    path = tmp_path / "policy.yaml"
    path.write_bytes(FILE.read_bytes())
    policy = csrkit.Policy(path)
    path.unlink()
    for other in (pickle.loads(pickle.dumps(policy)), copy.copy(policy), copy.deepcopy(policy)):
        assert (other, other.signer_names) == (policy, [SIGNER])


def test_a_policy_reaches_a_spawned_process():
    request = ROOT / "examples/user.csr"
    check = functools.partial(csrkit.check, policy=csrkit.Policy(FILE), requester="build-robot")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(check, [request]) == [check(request)]


def test_policies_are_equal_if_their_values_are():
    values = yaml.safe_load(FILE.read_text())
    same = [FILE, f"# A comment.\n{FILE.read_text()}", values, dict(reversed(values.items()))]
    assert len({csrkit.Policy(file) for file in same}) == 1
    assert csrkit.Policy(FILE) != csrkit.Policy(FILE.read_text().replace("oidc:developers", "oidc:others"))
    assert csrkit.Policy(FILE) != FILE.read_text()
