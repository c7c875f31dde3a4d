"""One issuance in each host, beside that host's peers, on workloads A, B and C."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .rounds import Rounds, Run, whole_process, worker
from .workload import KINDS


def _times(rounds: Rounds, count: int) -> str:
    return ", ".join(f"{name} {rounds.time(name) * 1e6 / count:.0f} µs" for name in sorted(rounds.seconds[0]))


def _faster(
    host: str, kind: str, peers: dict[str, str], rounds: Rounds, count: int, targets: tuple[float, float]
) -> Figure:
    peer = min(peers, key=rounds.time)
    ratio, target = rounds.ratio(peer, "csrkit"), targets[kind != "A"]
    what, label = f"{kind}: {host}, times as fast as {peers[peer]}", f"{host} against {peers[peer]}, {kind}"
    return Figure(what, ratio, target, False, _times(rounds, count), (label, ratio))


def native(run: Run) -> Iterator[Figure]:
    # `cargo test` finds the unoptimised build that the tests have made.
    cargo = ["test", "--workspace"] if run.is_quick else ["bench", "-p", "csrkit-benches"]
    with worker("cargo", *cargo, "--quiet", "--locked", "--bench", "worker") as timer:
        for kind in KINDS:
            load = run.workload(kind, count := run.scaled(200))
            rounds = run.interleave({name: timer(name, load) for name in ("csrkit", "rcgen", "bare")}, 61)
            floor, peer = (rounds.ratio("csrkit", name) for name in ("bare", "rcgen"))
            what = f"{kind}: Rust, time over a bare verify and sign"
            yield Figure(what, floor, 1.15 if kind == "A" else 1.1, True, _times(rounds, count))
            bar = (f"Rust against rcgen, {kind}", 1 / peer)
            yield Figure(f"{kind}: Rust, time over rcgen's", peer, 1 if kind == "A" else 1.05, True, "", bar)


def go(run: Run) -> Iterator[Figure]:
    peer = run.folder / "go-peer"
    subprocess.run(
        ["go", "build", "-buildvcs=false", "-o", peer], cwd=Path(__file__).parent / "go", check=True
    )
    has_ifma = "avx512ifma" in Path("/proc/cpuinfo").read_text()
    for kind in KINDS:
        load = run.workload(kind, count := run.scaled(2000 if kind == "A" else 600))
        ours = run.sign(load, load.batch, "--signer", "kubelet-serving", "--jobs", "1")
        timers: dict[str, list[str | Path]] = {
            "csrkit": ours,
            "go": [peer, load.ca_cert, load.ca_key, load.batch],
        }
        rounds = run.interleave({name: whole_process(command, load) for name, command in timers.items()}, 9)
        yield _faster("sign --jobs 1", kind, {"go": "Go"}, rounds, count, (2.2, 2.8 if has_ifma else 1.5))


def python(run: Run) -> Iterator[Figure]:
    with worker(sys.executable, "-m", "benches.python.worker") as timer:
        for kind in KINDS:
            load = run.workload(kind, count := run.scaled(200))
            rounds = run.interleave({name: timer(name, load) for name in ("csrkit", "cryptography")}, 41)
            yield _faster("Python", kind, {"cryptography": "cryptography"}, rounds, count, (1.8, 1.1))


def _javascript(run: Run, host: str, targets: tuple[float, float]) -> Iterator[Figure]:
    peers = {"pkijs": "pkijs", "peculiar": "@peculiar/x509"}
    with worker("node", "benches/js/worker.js", host.lower()) as timer:
        for kind in KINDS:
            load = run.workload(kind, count := run.scaled(100))
            # The engine takes a thousand calls to compile all three.
            warm_up = 10 if kind == "A" else 2
            names = ["csrkit", *peers, *["bare"] * (host == "Node")]
            rounds = run.interleave({name: timer(name, load) for name in names}, 15, warm_up)
            yield _faster(host, kind, peers, rounds, count, targets)
            if "bare" in names:
                what = f"{kind}: Node, time over a bare verify and sign"
                yield Figure(what, rounds.ratio("csrkit", "bare"), 1.3 if kind == "A" else 1.1, True, "")


def node(run: Run) -> Iterator[Figure]:
    return _javascript(run, "Node", (12, 5))


def chromium(run: Run) -> Iterator[Figure]:
    return _javascript(run, "Chromium", (4, 2.5))
