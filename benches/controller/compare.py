"""Rate, CPU and memory, as ratios to kube-controller-manager's, with its client limits lifted.

Both run as the same admin, with one P-256 CA.
"""

from collections.abc import Iterator
from statistics import median

from e2e.harness import ControlPlane
from e2e.harness.pki import Authority

from ..figure import Figure
from ..rounds import Run
from .backlog import Backlog
from .measure import Round, drain, revision

OURS, THEIRS = "csrkit", "kube-controller-manager"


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
                results[name].append(drain(cluster, signer, before, size))
                backlog.verify_issued(ca)
                cluster.stop(signer)
    return results


def medians(rounds: list[Round]) -> Round:
    return Round(
        median(each.per_second for each in rounds),
        median(each.cpu_ms_each for each in rounds),
        median(each.peak_mib for each in rounds),
    )


def _figures(run: Run, size: int) -> Iterator[Figure]:
    results = compare(run.binary, size, 1 if run.is_quick else 3)
    ours, theirs = medians(results[OURS]), medians(results[THEIRS])
    what, rate = (
        f"The controller on {size:,} requests",
        max(ours.per_second, 1) / max(theirs.per_second, 1),
    )
    bar = (f"{what} against Kubernetes'", rate)
    yield Figure(f"{what}, times the rate", rate, 1, False, f"{ours.per_second:.0f} a second", bar)
    cpu, memory = ours.cpu_ms_each / theirs.cpu_ms_each, ours.peak_mib / theirs.peak_mib
    yield Figure(f"{what}, share of the CPU", cpu, 0.333, True, f"{ours.cpu_ms_each:.2f} ms each")
    yield Figure(f"{what}, share of the memory", memory, 0.333, True, f"{ours.peak_mib:.0f} MiB")


def controller(run: Run) -> Iterator[Figure]:
    return _figures(run, 30 if run.is_quick else 1000)


def backlog(run: Run) -> Iterator[Figure]:
    return _figures(run, run.scaled(10_000))
