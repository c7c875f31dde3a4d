"""How long nothing is signed after the leader is killed, with the default settings."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from ..figure import Figure
from ..rounds import Run
from .hardship import Stage


def failover(run: Run) -> Iterator[Figure]:
    gaps = []
    with ExitStack() as stack:
        stage = Stage(run, stack)
        for number in range(1 if run.is_quick else 5):
            with stage.controller() as leader:
                leader.await_log("leading")
                with stage.controller():
                    # Each round kills it at another point between two renewals.
                    time.sleep(1 + number / 5)
                    killed = time.perf_counter()
                    leader.stop()
                    stage.renew(f"node-{number}")
                    gaps.append(time.perf_counter() - killed)
            stage.cluster.kubectl("delete", "lease", "--namespace=kube-system", "csrkit-controller")
    yield Figure(
        "A killed leader, longest time without signing in s", max(gaps), 5, True, f"of {len(gaps)} kills"
    )
