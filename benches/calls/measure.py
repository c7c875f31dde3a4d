"""Times each case in interleaved rounds, and compares it with its best peer and with its input's growth."""

import asyncio
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, inf
from statistics import mean

from ..figure import Figure
from ..rounds import Rounds, Run, Timer
from .case import Case, Host
from .inputs import COUNTS, SIZES
from .node_host import COMMAND, NodeHost
from .python_host import PythonHost

MAX_OVER_PEER = 1.25
MAX_GROWTH = 1.3

# Node compiles a function only after hundreds of calls. The small input comes first, and does that.
WARM_UP_CALLS = 400
# These are in seconds.
MAX_WARM_UP = {"Python": 0.01, "Node": 0.35}
MIN_WARM_UP = 0.01
SAMPLE = 0.004
BUDGET = 0.35
RANDOM_BUDGET = 8
# Such a round is long enough to be measured only once.
LONG_ROUND = 0.8
MIN_ROUNDS, MAX_ROUNDS = 3, 15


class Timing(Figure):
    """The time of a call that has no peer and whose input cannot grow. It has no target."""

    def line(self) -> str:
        return f"{self.what:90}{self.detail}"


@dataclass(frozen=True)
class Contender:
    timer: Timer
    # A first estimate of one call, and of one run of the timer.
    call_seconds: float
    sample_seconds: float


def _format(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def _warm_up(run: Run, host: Host, case: Case, name: str, size: str) -> Contender:
    calls = total = 1
    limit = MAX_WARM_UP[host.name] if size == "small" else MIN_WARM_UP
    spent = seconds = host.time(case.name, name, size, calls)
    while not run.is_quick and (spent < MIN_WARM_UP or (total < WARM_UP_CALLS and spent < limit)):
        calls = min(calls * 4, ceil(SAMPLE / max(seconds, 1e-8)))
        seconds = host.time(case.name, name, size, calls)
        spent, total = spent + seconds * calls, total + calls
    return Contender(lambda: host.time(case.name, name, size, calls), seconds, seconds * calls)


def _interleave(run: Run, case: Case, contenders: Mapping[str, Contender]) -> Rounds:
    timers = {name: each.timer for name, each in contenders.items()}
    if not case.is_random or run.is_quick:
        seconds = sum(each.sample_seconds for each in contenders.values())
        if seconds > LONG_ROUND:
            return Rounds([{name: each.call_seconds for name, each in contenders.items()}])
        return run.interleave(timers, min(max(int(BUDGET / seconds), MIN_ROUNDS), MAX_ROUNDS), warm_up=0)
    # The ratio of two random times says little, so all samples become one round of their means.
    samples: list[dict[str, float]] = []
    while sum(sum(each.values()) for each in samples) < RANDOM_BUDGET:
        samples += run.interleave(timers, len(timers), warm_up=0).seconds
    return Rounds([{name: mean(each[name] for each in samples) for name in timers}])


def _count(case: Case, size: str) -> int:
    return COUNTS[case.grows_in][SIZES.index(size)] if case.grows_in else 1


def _over_peer(run: Run, host: Host, case: Case, size: str) -> Figure:
    contenders = {name: _warm_up(run, host, case, name, size) for name in ("csrkit", *case.peers)}
    # A peer that is far behind another is not worth the rounds.
    limit = 3 * min(contenders[name].call_seconds for name in case.peers)
    peers = [name for name in case.peers if contenders[name].call_seconds <= limit]
    rounds = _interleave(run, case, {name: contenders[name] for name in ("csrkit", *peers)})
    best = min(peers, key=rounds.time)
    amount = "small" if size == "small" else f"{_count(case, size):,} {case.grows_in}"
    times = ", ".join(f"{name} {_format(rounds.time(name))}" for name in ("csrkit", best))
    what = f"{host.name} {case.name}: {amount}, over peer"
    return Figure(what, rounds.ratio("csrkit", best), MAX_OVER_PEER, True, times)


def _alone(run: Run, host: Host, case: Case) -> Figure:
    sizes = SIZES if case.grows_in else SIZES[:1]
    rounds = _interleave(run, case, {size: _warm_up(run, host, case, "csrkit", size) for size in sizes})
    if not case.grows_in:
        return Timing(
            f"{host.name} {case.name}", rounds.time("small"), inf, True, _format(rounds.time("small"))
        )
    expected = 1 if case.is_constant else _count(case, "largest") / _count(case, "large")
    growth = rounds.ratio("largest", "large") / expected
    times = ", ".join(f"{_format(rounds.time(size))} for {_count(case, size):,}" for size in sizes)
    return Figure(f"{host.name} {case.name}: growth in {case.grows_in}", growth, MAX_GROWTH, True, times)


def _figures(run: Run, host: Host) -> Iterator[Figure]:
    if missing := set(host.public_calls) - {case.call for case in host.cases}:
        raise SystemExit(f"these {host.name} calls have no benchmark case: {', '.join(sorted(missing))}")
    wanted = re.compile(os.environ.get("CALLS", "").replace("_", ""), re.IGNORECASE)
    cases = [case for case in host.cases if wanted.search(case.name.replace("_", ""))]
    if not cases:
        raise SystemExit(f"CALLS matches no {host.name} case")
    for case in cases:
        if case.peers:
            yield _over_peer(run, host, case, "small")
        if case.peers and case.grows_in:
            yield _over_peer(run, host, case, "large")
        if case.grows_in or not case.peers:
            yield _alone(run, host, case)


def python_calls(run: Run) -> Iterator[Figure]:
    with asyncio.Runner() as runner:
        yield from _figures(run, PythonHost(run, runner))


def node_calls(run: Run) -> Iterator[Figure]:
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield from _figures(run, NodeHost(run, process))


def calls(run: Run) -> Iterator[Figure]:
    yield from python_calls(run)
    yield from node_calls(run)
