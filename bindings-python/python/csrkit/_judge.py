"""The calls that need no CA."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError
from ._inputs import Data, File, file_input, many_inputs, one_input
from ._options import FOR_CHECK, CheckOptions, native_options
from ._results import CertificateInfo, Report, RequestInfo

if TYPE_CHECKING:
    from typing_extensions import Unpack


def inspect(data: Data) -> RequestInfo:
    """Decodes one request, bare or in a manifest, without judging it.

    `data` is text, bytes, a path object, a dict, or a Kubernetes client's model. A `str` is never
    taken for a file's name. Raises `InputError` unless it holds exactly one readable request.
    """
    return _native.inspect(one_input(data))


def inspect_certificate(data: File) -> CertificateInfo:
    """Decodes the first certificate of PEM or DER, or of either in base64. Raises `InputError`."""
    return _native.inspect_certificate(file_input("data", data))


def check(data: Data, **options: Unpack[CheckOptions]) -> Report:
    """Says what Kubernetes would do with one request, and everything that must change.

    `data` is as for `inspect`. A bare request is judged with the options `signer` (by default the
    best fit), `usages` and `expiration_seconds`. A manifest's spec is judged whatever its state.
    `policy` adds signers of one's own, whose placeholders stand for `requester`.

    A bad request gets a report too. `InputError` is for unreadable input, and for options that are
    wrong or contradict the manifest.
    """
    return _native.check(one_input(data), native_options(options, FOR_CHECK))


def check_many(items: Data | Iterable[Data], **options: Unpack[CheckOptions]) -> list[Report | InputError]:
    """Checks every request of one input, or of an iterable of inputs, on all cores.

    The list has one entry for each request, in order, and an `InputError` in the place of whatever
    cannot be read or judged. The options are those of `check`.
    """
    return _native.check_many(many_inputs(items), native_options(options, FOR_CHECK))


def to_manifest(data: Data, **options: Unpack[CheckOptions]) -> dict[str, Any]:
    """The CertificateSigningRequest that `check` judges with these options, ready to be created.

    It is made whatever the verdict. Its keys are the API's, in camelCase.
    """
    return _native.to_manifest(one_input(data), native_options(options, FOR_CHECK))


def to_manifest_yaml(data: Data, **options: Unpack[CheckOptions]) -> str:
    """`to_manifest`, as YAML."""
    return _native.to_manifest_yaml(one_input(data), native_options(options, FOR_CHECK))


def contains_private_key(data: File) -> bool:
    """Whether there is a private key anywhere in the input, in PEM, DER or base64. A path is read."""
    return _native.contains_private_key(file_input("data", data))
