"""What the controller asks of the API server, and what a slow, busy or silent one costs it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from e2e.harness import wait_until
from e2e.harness.gateway import BUSY, Call, Reply
from e2e.harness.proxy import relay_to

from ..figure import Figure
from ..rounds import Run
from .hardship import Stage

# The Lease's calls are left out, since they are the same for every controller.
ALONE = "--leader-elect=false"


def _lists(stage: Stage) -> int:
    return sum(call.lists("nodes") for call in stage.gateway.calls)


def _idle(stage: Stage) -> Iterator[Figure]:
    with stage.controller(ALONE, is_behind_gateway=True):
        time.sleep(2)
        stage.gateway.calls.clear()
        time.sleep(seconds := stage.run.scaled(180))
        calls = stage.gateway.calls
        detail = f"{sum(call.is_watch for call in calls)} watches in {seconds} s"
        yield Figure("Calls in an idle minute, over HTTP/1.1", len(calls) * 60 / seconds, 8, True, detail)


def _silent(stage: Stage) -> Iterator[Figure]:
    with relay_to(stage.cluster.port) as relay:
        stage.kubeconfig = relay.rewrite(stage.kubeconfig, stage.folder / "relayed.conf")
        for version, balancer in (("1.1", stage.gateway), ("2", relay)):
            with stage.controller(is_behind_gateway=balancer is stage.gateway):
                stage.renew(f"before-{version}")
                balancer.fail_over()
                start = time.perf_counter()
                stage.renew(f"after-{version}")
                seconds = time.perf_counter() - start
                yield Figure(f"Silent HTTP/{version} connections, s without signing", seconds, 30, True, "")


def _slow_list(stage: Stage) -> Iterator[Figure]:
    seconds = stage.run.scaled(55)
    stage.gateway.intercept = lambda call: time.sleep(seconds) if call.lists("nodes") else None
    with stage.controller(ALONE, is_behind_gateway=True, ready=False):
        time.sleep(seconds + 10)
        yield Figure(f"Lists repeated because one takes {seconds} s", _lists(stage) - 1, 0, True, "")


def _busy(stage: Stage) -> Iterator[Figure]:
    refusals = iter([BUSY] * (count := stage.run.scaled(10)))

    def refuse(call: Call) -> Reply | None:
        return next(refusals, None) if call.watches("nodes") else None

    stage.gateway.intercept = refuse
    with stage.controller(ALONE, is_behind_gateway=True, ready=False) as replica:
        replica.await_that(lambda: sum(call.watches("nodes") for call in stage.gateway.calls) > 1, "a retry")
        wait_until(lambda: replica.get("/readyz")[0] == 200, "the watch")
        yield Figure(f"Lists repeated because of {count} 429s on a watch", _lists(stage) - 1, 0, True, "")


def connections(run: Run) -> Iterator[Figure]:
    for measure in (_idle, _silent, _slow_list, _busy):
        with ExitStack() as stack:
            yield from measure(Stage(run, stack))
