"""Whether a pending request may be approved."""

from collections.abc import Iterable, Mapping

from . import _native
from ._errors import wrong_type
from ._inputs import Data, File, file_input, one_input
from ._options import flag, text, texts
from ._policy import Policy, native_policy
from ._results import ApprovalDecision


def decide_approval(
    manifest: Data,
    *,
    policy: Policy | File | None = None,
    kubelet_clients: bool | None = None,
    node_ip_ranges: Iterable[str] | None = None,
    node_ip_excludes: Iterable[str] | None = None,
    node_dns_names: Iterable[str] | None = None,
    nodes: Mapping[str, Iterable[str]] | None = None,
    control_plane_nodes: Iterable[str] | None = None,
    service_ranges: Iterable[str] | None = None,
    api_server_certificate: File | None = None,
    api_server_endpoints: Iterable[str] | None = None,
) -> ApprovalDecision:
    """Says whether a pending request may be approved. None is ever denied.

    The manifest must come from an API server, which alone vouches for `spec.username` and
    `spec.groups`. A request is ignored unless one of these covers its signer:

    - `policy`: its signers, by their `approve` keys;
    - `kubelet_clients`: kubelet client requests, by the reviews that Kubernetes asks for;
    - `node_ip_ranges`, such as `192.168.10.0/24`: kubelet serving requests.

    The other options are for kubelet serving requests, which wait unless the last three are all given:

    - `node_ip_excludes`: ranges or addresses that no node gets, even inside `node_ip_ranges`;
    - `node_dns_names`: patterns such as `{node}.nodes.example.com`. Every name with a dot needs one;
    - `nodes`: the name of every Node, mapped to the addresses of its status;
    - `control_plane_nodes`: those labelled `node-role.kubernetes.io/control-plane`, which may share
      the API server's names;
    - `service_ranges`: `spec.cidrs` of every ServiceCIDR; on a cluster that has none,
      `spec.clusterIPs` of every Service;
    - `api_server_certificate`: the one that the API server presents, as PEM or DER;
    - `api_server_endpoints`: the addresses behind the Service `kubernetes` in the namespace `default`.
    """
    reserved = None
    if service_ranges is not None and api_server_certificate is not None and api_server_endpoints is not None:
        reserved = (
            texts("service_ranges", service_ranges),
            file_input("api_server_certificate", api_server_certificate),
            texts("api_server_endpoints", api_server_endpoints),
        )
    return _native.decide_approval(
        one_input(manifest),
        native_policy(policy),
        kubelet_clients is not None and flag("kubelet_clients", kubelet_clients),
        [] if node_ip_ranges is None else texts("node_ip_ranges", node_ip_ranges),
        [] if node_ip_excludes is None else texts("node_ip_excludes", node_ip_excludes),
        [] if node_dns_names is None else texts("node_dns_names", node_dns_names),
        {} if nodes is None else _nodes(nodes),
        [] if control_plane_nodes is None else texts("control_plane_nodes", control_plane_nodes),
        reserved,
    )


def _nodes(nodes: object) -> dict[str, list[str]]:
    if not isinstance(nodes, Mapping):
        raise wrong_type("nodes", "a mapping from names to addresses", nodes)
    return {text("a Node's name", name): texts("a Node's addresses", each) for name, each in nodes.items()}
