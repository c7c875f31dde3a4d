"""`doctor` and `inventory` on a large cluster, beside kubectl's printing of the same objects."""

import subprocess
import sys
import time
from base64 import b64encode
from collections.abc import Iterator
from functools import partial

from e2e.controller.requests import (
    CLIENT,
    KUBELET,
    REQUESTERS,
    SERVING,
    Requests,
    new_spec,
    node,
    node_subject,
)
from e2e.harness import ControlPlane
from e2e.harness.daemon import eventually
from e2e.harness.process import isolated_environment

from .figure import Figure
from .limits import PEAK
from .rounds import Run

NODES = 500


def _fill(cluster: ControlPlane, count: int) -> None:
    """Of the requests, half are pending serving ones, a quarter pending renewals, and a quarter issued."""
    eventually(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "the namespaces")
    cluster.grant(REQUESTERS, "system:node-bootstrapper")
    requests = Requests(cluster.api)
    for number in range(count):
        name, address = f"n{number % NODES}", f"10.0.{number % NODES // 250}.{number % 250 + 1}"
        if number < NODES:
            addresses = [{"type": "InternalIP", "address": address}]
            cluster.api.call(
                "POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": {"addresses": addresses}}
            )
        pair = cluster.authority.issue("leaf", f"CN=service-{number}", [f"service-{number}.shop.svc"])
        files = {"tls.crt": pair.cert, "tls.key": pair.key, "ca.crt": cluster.ca.cert}
        data = {key: b64encode(path.read_bytes()).decode() for key, path in files.items()}
        secret = {"metadata": {"name": f"s{number}"}, "type": "kubernetes.io/tls", "data": data}
        cluster.api.call("POST", "/api/v1/namespaces/default/secrets", secret)
        match number * 4 // count:
            case 0:
                requests.put_certificate(
                    requests.approved(f"r{number}", new_spec(CLIENT, "CN=a")), pair.cert.read_bytes()
                )
            case 1:
                requests.create(f"r{number}", new_spec(KUBELET, node_subject(name)), node(name))
            case _:
                requests.create(f"r{number}", new_spec(SERVING, node_subject(name), [address]), node(name))


def survey(run: Run) -> Iterator[Figure]:
    count = run.scaled(20_000)
    with ControlPlane() as cluster:
        _fill(cluster, count)
        login = f"--kubeconfig={cluster.admin_kubeconfig}"
        kubectl = [
            "kubectl",
            login,
            f"--cache-dir={cluster.folder}/cache",
            "get",
            "--all-namespaces",
            "-ojson",
        ]
        for ours, objects, lines in (
            (["doctor", "--older-than=0s"], "csr", count - count // 4),
            (["inventory", "--cluster"], "csr,secrets", count * 2 + count // 4),
        ):
            command = [run.binary, *ours, login, "-ojson"]
            timers = {
                "ours": partial(_seconds, command, lines),
                "kubectl": partial(_seconds, [*kubectl, objects], count),
            }
            rounds = run.interleave(timers, 3)
            what = f"{ours[0]}, {count:,} requests and as many Secrets"
            detail = f"{rounds.time('ours'):.1f} s"
            yield Figure(f"{what}, time over kubectl's", rounds.ratio("ours", "kubectl"), 1.3, True, detail)
            peak = subprocess.check_output([sys.executable, "-c", PEAK, *command], env=isolated_environment())
            yield Figure(f"{what}, MiB", int(peak) / 1024, 100, True, "")


def _seconds(command: list[str], fewest_lines: int) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, env=isolated_environment())
    seconds = time.perf_counter() - start
    if result.stderr or result.stdout.count(b"\n") < fewest_lines:
        raise SystemExit(f"{command[1]} left something out: {result.stderr.decode()}")
    return seconds
