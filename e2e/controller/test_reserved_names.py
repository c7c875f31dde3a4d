"""What Services and the API server hold, no node may claim."""

import json
from dataclasses import replace

import pytest

from ..harness import ApiError, ControlPlane
from ..harness.control_plane import CONTROL_PLANE_ENDPOINT, CONTROL_PLANE_NODE, VIRTUAL_ADDRESS
from ..harness.proxy import proxy_to
from .install import install
from .replica import eventually
from .requests import REQUESTERS, SERVING, Requests, new_spec, node, node_subject

WIDE_RANGE = "--node-ip-range=10.0.0.0/8"
LABEL = "node-role.kubernetes.io/control-plane"
SLICES = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"
ENDPOINTS = "/api/v1/namespaces/default/endpoints"
SERVICE_CIDRS = "/apis/networking.k8s.io/v1/servicecidrs"


@pytest.fixture
def approver(start, with_serving_approval):
    return lambda *flags: start(WIDE_RANGE, *flags, installation=with_serving_approval)


@pytest.fixture
def claim(requests, set_node):
    """A node lists a name in its Node, and asks for it."""

    def ask(host, name):
        set_node(host, name)
        return requests.create(host, new_spec(SERVING, node_subject(host), [name]), node(host))

    return ask


@pytest.fixture
def create(cluster):
    made = []

    def post(path, body):
        made.append(f"{path}/{cluster.api.call('POST', path, body)['metadata']['name']}")

    yield post
    for path in made:
        cluster.api.call("DELETE", path)


def test_no_node_gets_an_address_of_a_service_range(requests, approver, claim, create):
    approver()
    requests.await_condition(claim("good", "10.0.0.1"), "Approved")
    assert "10.96.0.0/24, which is for Services" in requests.await_left_pending(claim("api", "10.96.0.1"))
    assert "for Services" in requests.await_left_pending(claim("unused", "10.96.0.77"))

    # The controller has just read the ranges, and must not approve by that reading.
    create(SERVICE_CIDRS, {"metadata": {"name": "added"}, "spec": {"cidrs": ["10.97.0.0/24"]}})
    assert "10.97.0.0/24" in requests.await_left_pending(claim("added", "10.97.0.1"))


def test_a_cluster_without_service_cidrs_has_its_services_read(run_to_end):
    with ControlPlane("--emulated-version=1.32") as old:
        eventually(lambda: old.api.call("GET", "/api/v1/services")["items"], "the first Service")
        old.grant(REQUESTERS, "system:node-bootstrapper")
        installation = install(old, "serving", ["serving-approval"])
        for name, address in [("web", "10.96.0.50"), ("headless", "None")]:
            service = {"metadata": {"name": name}, "spec": {"clusterIP": address, "ports": [{"port": 443}]}}
            old.api.call("POST", "/api/v1/namespaces/kube-system/services", service)
        for host, address in [("api", "10.96.0.1"), ("good", "10.0.0.1"), ("web", "10.96.0.50")]:
            status = {"addresses": [{"type": "InternalIP", "address": address}]}
            old.api.call("POST", "/api/v1/nodes", {"metadata": {"name": host}, "status": status})
            Requests(old.api).create(host, new_spec(SERVING, node_subject(host), [address]), node(host))
        api, good, web = run_to_end("approve", WIDE_RANGE, installation=installation).stdout.splitlines()
    assert "10.96.0.1/32, which is for Services" in api
    assert good.startswith("approved")
    assert "10.96.0.50/32, which is for Services" in web


def test_no_worker_gets_what_the_api_server_holds(requests, approver, claim, create):
    metadata = {"name": "kubernetes", "labels": {"kubernetes.io/service-name": "kubernetes"}}
    create(
        SLICES, {"metadata": metadata, "addressType": "IPv4", "endpoints": [{"addresses": ["10.0.0.101"]}]}
    )
    create(
        ENDPOINTS, {"metadata": {"name": "kubernetes"}, "subsets": [{"addresses": [{"ip": "10.0.0.102"}]}]}
    )
    approver("--node-dns-name=*.corp.example")
    for host, name, why in [
        ("virtual", VIRTUAL_ADDRESS, "in the API server's certificate"),
        (CONTROL_PLANE_ENDPOINT, CONTROL_PLANE_ENDPOINT, "in the API server's certificate"),
        ("slice", "10.0.0.101", "an endpoint of the API server"),
        ("endpoints", "10.0.0.102", "an endpoint of the API server"),
    ]:
        assert why in requests.await_left_pending(claim(host, name))


def test_the_control_plane_label_counts_and_no_kubelet_can_set_it(cluster, requests, approver, claim):
    approver()
    name = claim(CONTROL_PLANE_NODE, CONTROL_PLANE_NODE)
    assert LABEL in requests.await_left_pending(name)

    path = f"/api/v1/nodes/{CONTROL_PLANE_NODE}"
    labelled = cluster.api.call("GET", path)
    labelled["metadata"]["labels"] = {LABEL: ""}
    with pytest.raises(ApiError, match="not allowed to modify labels"):
        cluster.api.call("PUT", path, labelled, node(CONTROL_PLANE_NODE))
    cluster.api.call("PUT", path, labelled)
    requests.await_condition(name, "Approved")


def test_a_name_with_a_dot_needs_a_pattern_even_if_it_is_the_nodes_own(requests, approver, claim):
    approver("--node-dns-name=*.ec2.internal")
    reason = requests.await_left_pending(claim("payments.shop", "payments.shop"))
    assert "'*.shop' (--node-dns-name)" in reason
    requests.await_condition(claim("ip-1.ec2.internal", "ip-1.ec2.internal"), "Approved")
    requests.await_condition(claim("ip-2.ec2.internal", "ip-2.ec2.internal."), "Approved")


def test_an_excluded_address_is_no_nodes(requests, approver, claim):
    approver("--node-ip-exclude=10.0.5.0/24")
    assert "--node-ip-exclude" in requests.await_left_pending(claim("inside", "10.0.5.1"))
    requests.await_condition(claim("outside", "10.0.6.1"), "Approved")


@pytest.mark.parametrize("resource", ["nodes", "servicecidrs", "endpointslices", "endpoints"])
def test_a_missing_right_is_named_and_leaves_the_request_pending(
    cluster, requests, start, run_to_end, claim, resource
):
    installation = install(cluster, f"no-{resource}", ["serving-approval"])
    path = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/csrkit-serving-approval-no-{resource}"
    role = cluster.api.call("GET", path)
    rules = role["rules"]
    role = cluster.api.call("PUT", path, role | {"rules": [r for r in rules if r["resources"] != [resource]]})
    name = claim("node-1", "10.0.0.1")

    once = run_to_end("approve", WIDE_RANGE, installation=installation)
    assert once.returncode == 2
    assert f'resource "{resource}"' in once.stderr

    replica = start(WIDE_RANGE, installation=installation, ready=False)
    assert f'resource "{resource}"' in requests.await_left_pending(name)
    cluster.api.call("PUT", path, role | {"rules": rules})
    requests.await_condition(name, "Approved")
    replica.await_ready()


def test_the_api_servers_certificate_is_read_through_the_proxy(
    cluster, run_to_end, with_serving_approval, claim, tmp_path
):
    claim("virtual", VIRTUAL_ADDRESS)
    config = json.loads(with_serving_approval.kubeconfig.read_text())
    with proxy_to(cluster.url) as proxy:
        config["clusters"][0]["cluster"]["proxy-url"] = proxy.url
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        proxied = replace(with_serving_approval, kubeconfig=tmp_path / "kubeconfig")
        assert (
            "in the API server's certificate"
            in run_to_end("approve", WIDE_RANGE, installation=proxied).stdout
        )
    assert len(proxy.tunnels) >= 2
