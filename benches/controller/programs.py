"""What a signing program that leaves children behind costs a controller that is process 1, as in a pod."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from e2e.controller.replica import Replica
from e2e.controller.requests import Requests, certificates
from e2e.harness import ControlPlane
from e2e.harness.pki import Authority
from e2e.harness.programs import (
    LEAVES_CHILDREN,
    as_process_one,
    children,
    descriptors,
    signing_program,
    threads,
)

from ..figure import Figure
from ..rounds import Run

COUNTS_ITSELF = "touch running-$$; sleep 0.02; ls running-* | wc -l >> counts; rm running-$$"
REQUESTS_AT_ONCE = 40
# Time for the last orphans to end and be reaped.
SETTLE_SECONDS = 2
TIMEOUT_SECONDS = 30


def programs(run: Run) -> Iterator[Figure]:
    folder, seconds = Path(mkdtemp(dir=run.folder)), run.scaled(60)
    ca = Authority(folder, "signer").files
    key = signing_program(folder, ca.key, f"{LEAVES_CHILDREN} {COUNTS_ITSELF}")
    with ControlPlane() as cluster:
        requests, numbers = Requests(cluster.api), count()
        flags = [
            f"--kubeconfig={cluster.admin_kubeconfig}",
            "--leader-elect=false",
            "--max-signing-programs=2",
        ]
        flags += [f"--cluster-signing-cert-file={ca.cert}", f"--cluster-signing-key-file={key}"]
        replica = Replica(as_process_one(run.binary, folder), flags, folder)
        try:
            replica.await_ready()
            [pid] = children(replica.pid)
            time.sleep(SETTLE_SECONDS)
            idle_threads, idle_descriptors = threads(pid), descriptors(pid)
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                names = [requests.approved(f"load-{next(numbers)}") for _ in range(REQUESTS_AT_ONCE)]
                while names and time.monotonic() < end + TIMEOUT_SECONDS:
                    names = [name for name in names if not certificates(requests.get(name))]
                    time.sleep(0.1)
            time.sleep(SETTLE_SECONDS)
            issued = [bool(certificates(csr)) for csr in requests.all().values()]
            values = {
                "requests not signed": (issued.count(False), 0),
                "more threads": (threads(pid) - idle_threads, 0),
                "more descriptors": (descriptors(pid) - idle_descriptors, 0),
                "zombies": (list(children(pid).values()).count("Z"), 0),
                "most programs at once": (max(map(int, (folder / "counts").read_text().split())), 2),
            }
        finally:
            replica.stop()
    for what, (value, target) in values.items():
        detail = f"{len(issued)} requests in {seconds} s"
        yield Figure(f"A signing program that leaves children: {what}", value, target, True, detail)
