"""Looking at files, and showing what they hold."""

from datetime import timedelta

from . import _native
from ._errors import wrong_type
from ._inputs import Data, File, as_file
from ._keywords import seconds
from ._results import (
    CertificateInfo,
    KubeconfigInfo,
    RequestInfo,
    RevocationListInfo,
    SensitiveKind,
    Unreadable,
    Usage,
)
from ._wire import read, reader

_KINDS = {
    "certificate": CertificateInfo,
    "kubeconfig": KubeconfigInfo,
    "revocationList": RevocationListInfo,
    "request": RequestInfo,
    "unreadable": Unreadable,
}


def inspect_certificate(data: File) -> CertificateInfo:
    """Decodes the first certificate of PEM or DER, or of either in base64. Raises `InputError`."""
    return read(CertificateInfo, _native.inspect_certificate(data))


def inspect_kubeconfig(data: File) -> KubeconfigInfo:
    """Decodes a kubeconfig's current context, without its key or token."""
    return read(KubeconfigInfo, _native.inspect_kubeconfig(data))


def inspect_revocation_list(data: File) -> RevocationListInfo:
    """Decodes the first revocation list of a PEM or DER file."""
    return read(RevocationListInfo, _native.inspect_revocation_list(data))


def inspect_contents(
    data: Data,
) -> list[CertificateInfo | KubeconfigInfo | RevocationListInfo | RequestInfo | Unreadable]:
    """Decodes a kubeconfig's contexts, or the certificates and CRLs of a file or of its Kubernetes objects.

    It is empty if there is none. What cannot be read is an `Unreadable`, unless nothing can.
    `data` may also be a client library's object, its list, or the list's `items`.
    """
    return [reader(_KINDS[item["kind"]])(item) for item in _native.inspect_contents(as_file(data))]


def contains_private_key(data: File) -> bool:
    """Whether there is a private key anywhere in the input, in PEM, DER or base64. A path is read."""
    return _native.contains_private_key(data)


def sensitive_kind(data: File) -> SensitiveKind | None:
    """Whether the input looks like a Secret, a kubeconfig or a keystore, even a broken or partial one.

    Any value of those may be secret, so show none of the text.
    """
    return _native.sensitive_kind(data)


def rewrite_requests(data: File) -> str:
    """The requests of a file and nothing else of it, as PEM or YAML. A damaged request is an `InputError`."""
    return _native.rewrite_requests(data)


def rewrite_policy(data: File) -> str:
    """A policy file as YAML without its comments. A value that could hold a key is an `InputError`."""
    return _native.rewrite_policy(data)


def usage_names() -> list[Usage]:
    """Every usage that the API knows."""
    return _native.usage_names()


def parse_duration(text: str) -> timedelta:
    """A lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). Raises `InputError`."""
    return timedelta(seconds=_native.parse_duration(text))


def describe_duration(duration: timedelta) -> str:
    """A lifetime in words, such as `1 day 6 hours`."""
    return _native.describe_duration(seconds("duration", duration))


def printable(text: str) -> str:
    """Replaces control, invisible and direction-changing characters with escapes."""
    if not isinstance(text, str):
        raise wrong_type("text", "a str", text)
    return _native.printable(text)
