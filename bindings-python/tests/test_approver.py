"""An `Approver` keeps its Nodes between decisions."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from kubernetes import client
from samples import BARE, ca_files

import csrkit

OPTIONS = {
    "node_ip_ranges": ["192.0.2.0/24"],
    "node_dns_names": ["{node}.nodes.example.com"],
    "service_ranges": ["10.96.0.0/12"],
    "api_server_certificate": ca_files("p256")[0],
    "api_server_endpoints": [],
}
ADDRESSES = {"Hostname": "worker-1", "InternalDNS": "worker-1.nodes.example.com", "InternalIP": "192.0.2.10"}
REQUEST = csrkit.to_manifest(BARE)
REQUEST["spec"].update(username="system:node:worker-1", groups=["system:nodes"])


def as_dict(name, addresses, labels=None):
    listed = [{"type": kind, "address": address} for kind, address in addresses.items()]
    return {"metadata": {"name": name, "labels": labels or {}}, "status": {"addresses": listed}}


def as_model(name, addresses, labels=None):
    listed = [client.V1NodeAddress(type=kind, address=address) for kind, address in addresses.items()]
    metadata = client.V1ObjectMeta(name=name, labels=labels)
    return client.V1Node(metadata=metadata, status=client.V1NodeStatus(addresses=listed))


FORMS = pytest.mark.parametrize("node", [as_dict, as_model])


@FORMS
def test_decisions_follow_the_nodes_as_they_come_change_and_go(node):
    approver = csrkit.Approver(**OPTIONS)
    assert approver.decide(REQUEST).action == "wait"
    approver.set_node(node("worker-1", ADDRESSES))
    assert approver.decide(REQUEST).action == "approve"

    approver.set_node(node("worker-2", {"InternalIP": "192.0.2.10"}))
    assert "worker-2" in approver.decide(REQUEST).message
    approver.set_node(node("worker-2", {"InternalIP": "192.0.2.11"}))
    approver.remove_node("unknown")
    assert approver.decide(REQUEST).action == "approve"

    approver.remove_node("worker-1")
    assert approver.decide(REQUEST).action == "wait"


@FORMS
def test_a_nodes_label_lets_it_share_the_api_servers_address(node):
    approver = csrkit.Approver(**OPTIONS | {"api_server_endpoints": ["192.0.2.10"]})
    for labels, action in (({}, "wait"), ({"node-role.kubernetes.io/control-plane": ""}, "approve")):
        approver.set_node(node("worker-1", ADDRESSES, labels))
        assert approver.decide(REQUEST).action == action


@pytest.mark.parametrize("options", [{}, OPTIONS, OPTIONS | {"nodes": {"worker-1": [*ADDRESSES.values()]}}])
def test_it_decides_as_decide_approval_does(options):
    assert csrkit.Approver(**options).decide(REQUEST) == csrkit.decide_approval(REQUEST, **options)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("worker-1", "node must be a dict or a client's model, not str"),
        ([as_dict("worker-1", {})], "not list"),
        ({}, "no Node"),
        ({"kind": "Pod", "metadata": {"name": "worker-1"}}, "another kind"),
        (client.V1NodeList(items=[], metadata=client.V1ListMeta()), "no Node"),
        ({"metadata": {"name": "worker-1"}, "status": {"addresses": 7}}, "type"),
        ({"metadata": {"name": "worker-1"}, "status": object()}, "node cannot be written as JSON"),
    ],
)
def test_what_is_no_node_is_an_error_and_changes_nothing(wrong, cause):
    approver = csrkit.Approver(**OPTIONS, nodes={"worker-1": ADDRESSES.values()})
    with pytest.raises(csrkit.InputError, match=cause):
        approver.set_node(wrong)
    assert approver.decide(REQUEST).action == "approve"


def test_other_wrong_arguments_are_named():
    with pytest.raises(csrkit.InputError, match="name must be"):
        csrkit.Approver().remove_node(as_dict("worker-1", {}))
    with pytest.raises(csrkit.InputError, match="data must be"):
        csrkit.Approver().decide(7)
    with pytest.raises(csrkit.InputError) as raised:
        csrkit.Approver(node_ip_ranges=["all"])
    assert raised.value.option == "node_ip_ranges"
    with pytest.raises(TypeError, match="node_ranges"):
        csrkit.Approver(node_ranges=[])


def test_threads_decide_while_others_change_the_nodes():
    approver = csrkit.Approver(**OPTIONS)

    def work(number):
        approver.set_node(as_dict("worker-1", ADDRESSES))
        approver.set_node(as_dict(f"other-{number}", {"InternalIP": "192.0.2.99"}))
        action = approver.decide(REQUEST).action
        approver.remove_node(f"other-{number}")
        return action

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1000))) == ["approve"] * 1000
