"""Approval of many requests, among many Nodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._files import to_object
from ._inputs import Data, one_input
from ._json import Model
from ._keywords import core_options, expand_options
from ._options import ApprovalOptions
from ._results import ApprovalDecision

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Approver:
    """`decide_approval` for many requests. Threads may share it.

    It keeps its index of the Nodes, so a decision takes no longer among thousands of them.
    """

    __slots__ = ("_approver",)

    @expand_options
    def __init__(self, **options: Unpack[ApprovalOptions]) -> None:
        """Takes the options of `decide_approval`, and starts with its `nodes`, if there are any."""
        self._approver = _native.Approver(core_options(ApprovalOptions, options))

    def set_node(self, node: Mapping[str, Any] | Model) -> None:
        """Adds or replaces a Node, given as a dict or a client's model. An `InputError` changes nothing."""
        self._approver.set_node(to_object("node", node))

    def remove_node(self, name: str) -> None:
        """Forgets a Node, if it is known."""
        self._approver.remove_node(name)

    def decide(self, request: Data) -> ApprovalDecision:
        """Says whether a pending request may be approved. It must come from an API server."""
        return ApprovalDecision._from_json(self._approver.decide(one_input(request)))
