"""The calls on requests that need no CA."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._batch import Results, to_results
from ._errors import InputError
from ._inputs import Data, many_inputs, one_input
from ._keywords import core_options, expand_options
from ._options import ApprovalOptions, CheckOptions
from ._results import ApprovalDecision, Report, RequestInfo

if TYPE_CHECKING:
    from typing_extensions import Unpack


def inspect(data: Data) -> RequestInfo:
    """Decodes one request, bare or in a manifest, without judging it.

    `data` is text, bytes, a path object, a request object, a dict, or a Kubernetes client's model.
    A `str` is never taken for a file's name. Raises `InputError` unless it holds exactly one
    readable request.
    """
    return RequestInfo._from_json(_native.inspect(one_input(data)))


@expand_options
def check(data: Data, **options: Unpack[CheckOptions]) -> Report:
    """Says what Kubernetes would do with one request, and everything that must change.

    `data` is as for `inspect`. A bare request is judged with the options `signer` (by default the
    best fit), `usages` and `expiration_seconds`. A manifest's spec is judged whatever its state.
    `policy` adds custom signers, whose placeholders stand for `requester`.

    A bad request gets a report too. `InputError` is for unreadable input, and for options that are
    wrong or contradict the manifest.
    """
    return Report._from_json(_native.check(one_input(data), core_options(CheckOptions, options)))


@expand_options
def check_many(items: Data | Iterable[Data], **options: Unpack[CheckOptions]) -> Results[Report | InputError]:
    """Checks every request of one input, or of an iterable of inputs, on all cores.

    The list has one entry for each request, in order, and an `InputError` in the place of whatever
    cannot be read or judged. The options are those of `check`.
    """
    return to_results(
        *_native.check_many(many_inputs(items), core_options(CheckOptions, options), Report._from_json)
    )


@expand_options
def to_manifest(data: Data, **options: Unpack[CheckOptions]) -> dict[str, Any]:
    """Returns the CertificateSigningRequest that `check` judges with these options, ready to be created.

    It is made whatever the verdict. Its keys are the API's, in camelCase.
    """
    return _native.to_manifest(one_input(data), core_options(CheckOptions, options))


@expand_options
def to_manifest_yaml(data: Data, **options: Unpack[CheckOptions]) -> str:
    """Returns the result of `to_manifest` as YAML."""
    return _native.to_manifest_yaml(one_input(data), core_options(CheckOptions, options))


@expand_options
def decide_approval(manifest: Data, **options: Unpack[ApprovalOptions]) -> ApprovalDecision:
    """Says whether a pending request may be approved. None is ever denied.

    The manifest must come from an API server, which alone vouches for `spec.username` and
    `spec.groups`. A request is ignored unless `policy`, `kubelet_clients` or `node_ip_ranges`
    covers its signer. `help(csrkit.ApprovalOptions)` describes every option.
    """
    return ApprovalDecision._from_json(
        _native.decide_approval(one_input(manifest), core_options(ApprovalOptions, options))
    )


def approve_manifest(manifest: Data, message: str) -> dict[str, Any]:
    """Adds the Approved condition to a pending object, for the `approval` subresource. It decides nothing."""
    return _native.approve_manifest(one_input(manifest), message)
