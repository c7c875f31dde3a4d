"""One running `csrkit controller` or `csrkit rotate`, seen through its log and its HTTP endpoints."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from http.client import HTTPConnection
from pathlib import Path

from .api import Json
from .process import LOOPBACK, Server, free_ports, wait_until

START_TIMEOUT = 40

_SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="([^"]*)"')


def eventually(done: Callable[[], object], what: str) -> None:
    wait_until(lambda: bool(done()), what, seconds=START_TIMEOUT, pause=0.03)


class Daemon(Server):
    def __init__(
        self,
        binary: str,
        command: str,
        flags: Sequence[str],
        folder: Path,
        env: Mapping[str, str] | None = None,
    ) -> None:
        [self.port] = free_ports(1)
        super().__init__([binary, command, f"--metrics-address={LOOPBACK}:{self.port}", *flags], folder, env)

    def lines(self) -> list[Json]:
        # What follows the last newline is still being written.
        *lines, _ = self.log.read_bytes().split(b"\n")
        return [json.loads(line) for line in lines]

    def logged(self, message: str) -> list[Json]:
        return [line for line in self.lines() if line["message"] == message]

    def await_log(self, message: str, count: int = 1) -> Json:
        """Returns the last such line, once there are `count`."""
        self.await_that(lambda: len(self.logged(message)) >= count, f"{message!r} in the log")
        return self.logged(message)[-1]

    def await_ready(self) -> None:
        self.await_that(lambda: self.get("/readyz")[0] == 200, "/readyz")

    def get(self, path: str) -> tuple[int | None, str]:
        connection = HTTPConnection(LOOPBACK, self.port, timeout=START_TIMEOUT)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionError:
            return None, ""
        finally:
            connection.close()

    def samples(self) -> list[tuple[str, str, str]]:
        """The name, the labels and the value of each series, as text."""
        return _SAMPLE.findall(self.get("/metrics")[1])

    def metric(self, name: str, **labels: str) -> float | None:
        for found, its_labels, value in self.samples():
            if found == name and dict(_LABEL.findall(its_labels)) == labels:
                return float(value)
        return None

    def await_that(self, done: Callable[[], bool], what: str) -> None:
        def alive_and_done() -> bool:
            self.ensure_running()
            return done()

        eventually(alive_and_done, what)
