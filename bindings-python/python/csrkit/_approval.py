"""Whether a pending request may be approved."""

from collections.abc import Iterable, Mapping

from . import _native
from ._errors import wrong_type
from ._inputs import Data, File, one_input
from ._options import flag, text, texts
from ._policy import Policy, native_policy
from ._results import ApprovalDecision


def decide_approval(
    manifest: Data,
    *,
    policy: Policy | File | None = None,
    kubelet_clients: bool | None = None,
    node_ip_ranges: Iterable[str] | None = None,
    node_dns_names: Iterable[str] | None = None,
    nodes: Mapping[str, Iterable[str]] | None = None,
) -> ApprovalDecision:
    """Says whether a pending request may be approved. None is ever denied.

    The manifest must come from an API server, which alone vouches for `spec.username` and
    `spec.groups`. A request is ignored unless one of these covers its signer:

    - `policy`: its signers, by their `approve` keys;
    - `kubelet_clients`: kubelet client requests, by the reviews that Kubernetes asks for;
    - `node_ip_ranges`, such as `10.0.0.0/8`: kubelet serving requests. `nodes` maps the name of every
      Node to the addresses of its status. `node_dns_names` has patterns for DNS names besides a
      node's own, such as `{node}.nodes.example.com`.
    """
    return _native.decide_approval(
        one_input(manifest),
        native_policy(policy),
        kubelet_clients is not None and flag("kubelet_clients", kubelet_clients),
        [] if node_ip_ranges is None else texts("node_ip_ranges", node_ip_ranges),
        [] if node_dns_names is None else texts("node_dns_names", node_dns_names),
        {} if nodes is None else _nodes(nodes),
    )


def _nodes(nodes: object) -> dict[str, list[str]]:
    if not isinstance(nodes, Mapping):
        raise wrong_type("nodes", "a mapping from names to addresses", nodes)
    return {text("a Node's name", name): texts("a Node's addresses", each) for name, each in nodes.items()}
