"""One running `csrkit controller`, seen through its log and its HTTP endpoints."""

import json
import re
from collections.abc import Callable, Sequence
from http.client import HTTPConnection
from pathlib import Path

from ..harness import Json, KeyPair, Server, wait_until
from ..harness.process import LOOPBACK, free_ports

PATIENCE = 40

_SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="([^"]*)"')


def eventually(done: Callable[[], object], what: str) -> None:
    wait_until(lambda: bool(done()), what, seconds=PATIENCE, pause=0.03)


def signing_flags(ca: KeyPair, *signers: str) -> list[str]:
    """The pairs of flags for `signers`, by the flags' short names, or else for all three."""
    return [
        f"--cluster-signing-{signer}-{part}-file={path}"
        for signer in signers or ("kubelet-serving", "kubelet-client", "kube-apiserver-client")
        for part, path in (("cert", ca.cert), ("key", ca.key))
    ]


def own_signer_flags(policy: Path, signer: str, ca: KeyPair) -> list[str]:
    return [f"--policy={policy}", f"--signer-ca={signer}={ca.cert},{ca.key}"]


class Replica(Server):
    def __init__(self, binary: str, flags: Sequence[str], folder: Path) -> None:
        [self._port] = free_ports(1)
        super().__init__([binary, "controller", f"--metrics-address={LOOPBACK}:{self._port}", *flags], folder)

    def lines(self) -> list[Json]:
        # What follows the last newline is still being written.
        *lines, _ = self.log.read_bytes().split(b"\n")
        return [json.loads(line) for line in lines]

    def logged(self, message: str) -> list[Json]:
        return [line for line in self.lines() if line["message"] == message]

    def await_log(self, message: str, count: int = 1) -> Json:
        """Returns the last such line, once there are `count`."""
        self._await(lambda: len(self.logged(message)) >= count, f"{message!r} in the log")
        return self.logged(message)[-1]

    def await_ready(self) -> None:
        self._await(lambda: self.get("/readyz")[0] == 200, "/readyz")

    def get(self, path: str) -> tuple[int | None, str]:
        connection = HTTPConnection(LOOPBACK, self._port, timeout=PATIENCE)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionError:
            return None, ""
        finally:
            connection.close()

    def metric(self, name: str, **labels: str) -> float | None:
        for found, its_labels, value in _SAMPLE.findall(self.get("/metrics")[1]):
            if found == name and dict(_LABEL.findall(its_labels)) == labels:
                return float(value)
        return None

    def await_count(self, signer: str, outcome: str, count: int) -> None:
        self._await(
            lambda: self.metric("csrkit_requests_total", signer=signer, outcome=outcome) == count,
            f"a count of {count} {outcome}",
        )

    def _await(self, done: Callable[[], bool], what: str) -> None:
        def alive_and_done() -> bool:
            self.ensure_running()
            return done()

        eventually(alive_and_done, what)
