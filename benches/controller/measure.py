"""Watches one signer drain the queue. It reads /proc, and so needs Linux."""

import json
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection

from e2e.harness import ControlPlane, Server, wait_until
from e2e.harness.process import LOOPBACK


@dataclass(frozen=True)
class Round:
    per_second: float
    cpu_ms_each: float
    peak_mib: float


def revision(cluster: ControlPlane) -> int:
    """How many writes etcd has taken. Listing or watching the requests would slow the API server."""
    with closing(HTTPConnection(LOOPBACK, cluster.etcd_port, timeout=60)) as etcd:
        etcd.request("POST", "/v3/kv/range", json.dumps({"key": "AA==", "serializable": True}))
        return int(json.load(etcd.getresponse())["header"]["revision"])


def drain(cluster: ControlPlane, signer: Server, before: int, size: int) -> Round:
    """The rate leaves out the signer's start. CPU and memory are those of its whole life."""

    def reach(writes: int) -> tuple[int, float]:
        def reached() -> bool:
            signer.ensure_running()
            return revision(cluster) - before >= writes

        wait_until(reached, f"{writes} certificates", seconds=60 + size / 10, pause=0.025)
        return revision(cluster), time.perf_counter()

    # The API server renews a Lease every 10 s, so the first write need not be the signer's.
    first, began = reach(5)
    last, ended = reach(size)
    return Round((last - first) / (ended - began), signer.cpu_seconds() * 1000 / size, signer.memory_mib())
