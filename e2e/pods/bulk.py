"""Objects that cost a signer memory or time, and a count of the calls that it makes."""

from ..harness import Json
from ..harness.gateway import Gateway
from .node import WORKLOAD, Namespace

_LONGEST_DOMAIN = ".".join(["a" * 62] * 4)


def long_labels(count: int) -> dict[str, str]:
    """Each takes 378 bytes."""
    return {f"{_LONGEST_DOMAIN}/{number:063}": "v" * 63 for number in range(count)}


def foreign_volumes(count: int) -> list[Json]:
    """One source of our signer, and `count` of others."""
    signers = [WORKLOAD, *(f"other.example/s{number}" for number in range(count))]
    sources = [
        {"podCertificate": {"signerName": signer, "keyType": "ED25519", "credentialBundlePath": f"{number}"}}
        for number, signer in enumerate(signers)
    ]
    return [{"name": "identity", "projected": {"sources": sources}}]


def add_services(namespace: Namespace, prefix: str, count: int, app: str) -> None:
    for number in range(count):
        namespace.service(f"{prefix}-{number}", app)


def lists(gateway: Gateway, plural: str) -> list[str]:
    """The paths of the lists that have been asked for. A read of one object is a list too."""
    return [
        call.path
        for call in gateway.calls
        if call.method == "GET"
        and call.path.partition("?")[0].endswith(f"/{plural}")
        and not call.is_watch
        and not call.is_version_check
    ]
