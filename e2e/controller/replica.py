"""One running `csrkit controller`, and its flags."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..harness import KeyPair
from ..harness.daemon import Daemon, eventually

__all__ = ["Replica", "eventually", "own_signer_flags", "signing_flags"]


def signing_flags(ca: KeyPair, *signers: str) -> list[str]:
    """The pairs of flags for `signers`, by the flags' short names, or else for all three."""
    return [
        f"--cluster-signing-{signer}-{part}-file={path}"
        for signer in signers or ("kubelet-serving", "kubelet-client", "kube-apiserver-client")
        for part, path in (("cert", ca.cert), ("key", ca.key))
    ]


def own_signer_flags(policy: Path, signer: str, ca: KeyPair) -> list[str]:
    return [f"--policy={policy}", f"--signer-ca={signer}={ca.cert},{ca.key}"]


class Replica(Daemon):
    def __init__(
        self, binary: str, flags: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(binary, "controller", flags, folder, env)

    def waiting(self, signer: str, reason: str, kind: str = "CertificateSigningRequest") -> float | None:
        return self.metric("csrkit_waiting_requests", kind=kind, signer=signer, reason=reason)

    def await_count(self, signer: str, outcome: str, count: int) -> None:
        self.await_that(
            lambda: self.metric("csrkit_requests_total", signer=signer, outcome=outcome) == count,
            f"a count of {count} {outcome}",
        )
