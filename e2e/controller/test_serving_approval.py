import pytest

from .replica import signing_flags
from .requests import SERVING, certificates, new_spec, node, node_subject, person

RANGES = ["--node-ip-range=10.0.0.0/16", "--node-ip-range=fd00::/64"]
PATTERNS = ["--node-dns-name={node}.nodes.example.com", "--node-dns-name={node}.internal"]


@pytest.fixture
def approver(start, with_serving_approval):
    return lambda *flags: start(*RANGES, *flags, installation=with_serving_approval)


@pytest.fixture
def ask(requests):
    def create(name, host, *names, user=None):
        return requests.create(name, new_spec(SERVING, node_subject(host), names), user or node(host))

    return create


def test_a_node_gets_its_own_addresses(requests, approver, set_node, ask, ca):
    addresses = ["node-1", "node-1.nodes.example.com", "node-1.internal", "10.0.0.1", "fd00::1"]
    set_node("node-1", *addresses)
    approver(*PATTERNS, *signing_flags(ca))
    name = ask("own", "node-1", *addresses)
    requests.await_certificate(name, ca)
    assert requests.await_condition(name, "Approved")["reason"] == "AutoApproved"
    assert requests.events(name) == []


def test_it_approves_with_no_ca_at_all(requests, approver, set_node, ask):
    set_node("node-1", "10.0.0.1")
    replica = approver()
    name = ask("own", "node-1", "10.0.0.1")
    requests.await_condition(name, "Approved")
    replica.terminate()
    assert certificates(requests.get(name)) == []


def test_without_a_range_nothing_is_approved(requests, start, with_serving_approval, set_node, ask, ca):
    set_node("node-1", "node-1")
    name = ask("own", "node-1", "node-1")
    replica = start(*signing_flags(ca), installation=with_serving_approval)
    requests.await_certificate(requests.approved("later"), ca)
    replica.terminate()
    assert requests.get(name)["status"] == {}


def test_a_name_that_is_not_the_nodes_alone_stays_pending(requests, approver, set_node, ask, ca):
    claimed = [
        "node-10",
        "node-10.nodes.example.com",
        "node-1.nodes.example.com.example.org",
        "a.node-1.nodes.example.com",
        "bank.example.org",
        "kubernetes.default.svc",
        "10.0.0.2",
        "10.96.0.1",
        "fd01::1",
        "node-1.internal",
    ]
    unlisted = ["10.0.0.3", "10.0.0.9", "node-1.nodes.example.com"]
    set_node("node-1", "node-1", "10.0.0.1", *claimed)
    set_node("node-2", "10.0.0.2", "10.0.0.3", "NODE-1.internal")
    approver(*PATTERNS, *signing_flags(ca))
    for number, bad in enumerate(claimed + unlisted):
        assert bad in requests.await_left_pending(ask(f"bad-{number}", "node-1", "node-1", "10.0.0.1", bad))
    requests.await_certificate(ask("good", "node-1", "node-1", "10.0.0.1"), ca)


def test_reserved_names_stay_pending_whatever_the_patterns_and_the_nodes_name(
    requests, approver, set_node, ask
):
    reserved = {
        "localhost": "localhost",
        "kubernetes": "kubernetes",
        "kubernetes.default": "kubernetes.default",
        "kubernetes.default.svc": "kubernetes.default.svc",
        "kubernetes.default.svc.cluster.local": "kubernetes.default.svc.cluster.local",
        "hook.shop.svc": "hook.shop.svc",
        "node-1": "node-1.shop.svc",
        "node-2": "*.node-2.example.com",
    }
    for host, name in reserved.items():
        set_node(host, name)
    approver("--node-dns-name={node}.shop.svc", "--node-dns-name=*.{node}.example.com")
    for host, name in reserved.items():
        assert name in requests.await_left_pending(ask(host, host, name))


def test_only_the_node_itself_may_ask_and_within_the_signers_rules(requests, approver, set_node, ask):
    set_node("node-1", "10.0.0.1")
    set_node("node-10", "10.0.0.10")
    approver()
    for_clients_too = new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"])
    for_clients_too["usages"].append("client auth")
    no_organization = new_spec(SERVING, "CN=system:node:node-1", ["10.0.0.1"])
    for name, why in [
        (ask("neighbour", "node-10", "10.0.0.10", user=person("system:node:node-1")), "node-1"),
        (ask("person", "node-1", "10.0.0.1", user=person("mallory", "system:nodes")), "mallory"),
        (ask("no-group", "node-1", "10.0.0.1", user=person("system:node:node-1")), "system:nodes"),
        (ask("no-node", "node-7", "10.0.0.7"), "node-7"),
        (requests.create("usages", for_clients_too, node("node-1")), "usages"),
        (requests.create("subject", no_organization, node("node-1")), "organization"),
    ]:
        assert why in requests.await_left_pending(name)


def test_a_request_is_looked_at_again_when_nodes_change(cluster, requests, approver, set_node, ask):
    set_node("unlisted")
    set_node("contested", "10.0.0.3")
    set_node("rival", "10.0.0.3")
    set_node("successor", "10.0.0.4")
    set_node("retired", "10.0.0.4")
    approver()
    for host, address, change in [
        ("unborn", "10.0.0.1", lambda: set_node("unborn", "10.0.0.1")),
        ("unlisted", "10.0.0.2", lambda: set_node("unlisted", "10.0.0.2")),
        ("contested", "10.0.0.3", lambda: set_node("rival", "10.0.0.30")),
        ("successor", "10.0.0.4", lambda: cluster.api.call("DELETE", "/api/v1/nodes/retired")),
    ]:
        requests.await_left_pending(ask(host, host, address))
        change()
        requests.await_condition(host, "Approved")
        assert len(requests.events(host)) == 1
