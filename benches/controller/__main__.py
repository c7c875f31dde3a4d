"""Prints rate, CPU and memory as ratios to kube-controller-manager's, with its client limits lifted.

Both run as the same admin, with one P-256 CA. A machine drifts, so the rounds are interleaved.
"""

import os
import sys
from argparse import ArgumentParser
from statistics import median

from e2e.harness import ControlPlane
from e2e.harness.pki import Authority

from .backlog import Backlog
from .measure import Round, drain, revision

OURS, THEIRS = "csrkit", "kube-controller-manager"


def queue(text: str) -> tuple[int, int]:
    size, rounds = text.split(":")
    return int(size), int(rounds)


def compare(binary: str, size: int, rounds: int) -> dict[str, list[Round]]:
    results: dict[str, list[Round]] = {THEIRS: [], OURS: []}
    with ControlPlane() as cluster:
        ca = Authority(cluster.folder, "signer").files
        flags = [f"--cluster-signing-cert-file={ca.cert}", f"--cluster-signing-key-file={ca.key}"]
        ours = [binary, "controller", f"--kubeconfig={cluster.admin_kubeconfig}", "--leader-elect=false"]
        backlog = Backlog(cluster, size)
        for number in range(rounds):
            for name in (THEIRS, OURS) if number % 2 else (OURS, THEIRS):
                backlog.restore()
                before = revision(cluster)
                if name == OURS:
                    signer = cluster.run(*ours, "--controllers=csrsigning", *flags)
                else:
                    signer = cluster.start_controller_manager(*flags)
                results[name].append(result := drain(cluster, signer, before, size))
                backlog.verify_issued(ca)
                cluster.stop(signer)
                print(f"round {number + 1}:{row(name, result)}", file=sys.stderr)
    return results


def medians(rounds: list[Round]) -> Round:
    return Round(
        median(each.per_second for each in rounds),
        median(each.cpu_ms_each for each in rounds),
        median(each.peak_mib for each in rounds),
    )


def row(name: str, result: Round) -> str:
    rate, cpu, memory = result.per_second, result.cpu_ms_each, result.peak_mib
    return f"  {name:24}{rate:6.0f} a second{cpu:7.2f} ms of CPU each{memory:7.1f} MiB"


def main() -> None:
    parser = ArgumentParser(prog="python3 -m benches.controller", description=__doc__)
    parser.add_argument("queues", nargs="+", type=queue, metavar="SIZE:ROUNDS")
    queues = parser.parse_args().queues
    binary = os.environ.get("CSRKIT") or sys.exit(
        "set CSRKIT to the csrkit binary, or run `make bench-controller`"
    )

    rates = {}
    for size, rounds in queues:
        results = compare(binary, size, rounds)
        ours, theirs = medians(results[OURS]), medians(results[THEIRS])
        rates[size] = ours.per_second
        print(f"{size:,} requests, medians of {rounds} interleaved rounds, all verified:")
        print(row(THEIRS, theirs), row(OURS, ours), sep="\n")
        print(
            f"  csrkit has {ours.per_second / theirs.per_second:.2f} times the rate,"
            f" {ours.cpu_ms_each / theirs.cpu_ms_each:.2f} of the CPU"
            f" and {ours.peak_mib / theirs.peak_mib:.2f} of the memory",
            flush=True,
        )
    short, long = min(rates), max(rates)
    if long > short:
        print(
            f"A certificate takes {rates[short] / rates[long]:.2f} times as long at {long:,} as at {short:,}"
        )


if __name__ == "__main__":
    main()
