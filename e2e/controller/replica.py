"""One running `csrkit controller`, and its flags."""

import re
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

    def alarms(self) -> set[str]:
        """The reasons of those that are raised."""
        return set(re.findall(r'^csrkit_alarm\{.*reason="(.*)"\} 1$', self.get("/metrics")[1], re.M))

    def await_alarms(self, *reasons: str) -> None:
        self.await_that(lambda: self.alarms() == set(reasons), f"the alarms to be {reasons}")

    def await_advice(self, reason: str) -> str:
        """What the log says of an alarm, once that is raised."""

        def logged() -> list[str]:
            return [line["error"] for line in self.lines() if line.get("alarm") == reason and "error" in line]

        self.await_that(lambda: reason in self.alarms() and bool(logged()), f"the alarm {reason}")
        return logged()[-1]

    def await_count(self, signer: str, outcome: str, count: int) -> None:
        self.await_that(
            lambda: self.metric("csrkit_requests_total", signer=signer, outcome=outcome) == count,
            f"a count of {count} {outcome}",
        )
