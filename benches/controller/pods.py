"""Draining pods' requests, beside the rate at which the same API server takes their answers and no more."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import csrkit

from e2e.controller.replica import eventually, own_signer_flags
from e2e.harness import ControlPlane, Json, KeyPair, Server
from e2e.harness.control_plane import POD_CERTIFICATES
from e2e.harness.manual import ROOT
from e2e.harness.pki import Authority
from e2e.pods.node import NODE, WORKLOAD, Namespace

from ..figure import Figure
from ..rounds import Run
from .backlog import Saved
from .measure import Round, drain, revision

POLICY = ROOT / "examples/policies/workloads.yaml"


def _start_bare(
    cluster: ControlPlane, program: Path, shop: Namespace, ca: KeyPair, pods: list[Json]
) -> Server:
    """The answers are signed beforehand."""
    signer = csrkit.Authority(ca.cert, ca.key, policy=POLICY)
    [service] = cluster.api.call("GET", f"{shop.path}/services")["items"]
    by_name = {pod["metadata"]["name"]: pod for pod in pods}
    with (updates := cluster.folder / "updates").open("w") as file:
        for request in cluster.api.call("GET", shop.requests)["items"]:
            del request["metadata"]["managedFields"]
            answer = signer.sign_manifest([request, by_name[request["spec"]["podName"]], service])
            answer["apiVersion"] = "certificates.k8s.io/v1alpha1"
            print(f"{shop.requests}/{request['metadata']['name']}/status", json.dumps(answer), file=file)
    return cluster.run(
        *map(str, [program, cluster.url, cluster.ca.cert, cluster.admin.cert, cluster.admin.key, updates])
    )


def _rounds(run: Run, cluster: ControlPlane, shop: Namespace, pods: list[Json]) -> dict[bool, list[Round]]:
    """By whether it is the controller's."""
    ca, program = Authority(cluster.folder, "signer").files, cluster.folder / "statuses"
    subprocess.run(
        ["go", "build", "-buildvcs=false", "-o", program, "./statuses"], cwd=ROOT / "benches/go", check=True
    )
    flags = [
        f"--kubeconfig={cluster.admin_kubeconfig}",
        "--leader-elect=false",
        *own_signer_flags(POLICY, WORKLOAD, ca),
    ]
    saved = Saved(cluster)
    results: dict[bool, list[Round]] = {True: [], False: []}
    for number in range(1 if run.is_quick else 3):
        for is_ours in (number % 2 == 0, number % 2 == 1):
            saved.restore()
            before = revision(cluster)
            signer = (
                cluster.run(run.binary, "controller", *flags)
                if is_ours
                else _start_bare(cluster, program, shop, ca, pods)
            )
            results[is_ours].append(drain(cluster, signer, before, len(pods)))
            eventually(lambda: _are_issued(shop), "the last certificates")
            cluster.stop(signer)
    saved.restore()
    return results


def _are_issued(shop: Namespace) -> bool:
    return all(
        "certificateChain" in each.get("status", {}) for each in shop.api.call("GET", shop.requests)["items"]
    )


def pods(run: Run) -> Iterator[Figure]:
    sizes, pod_count = ((20, 40), 50) if run.is_quick else ((500, 5000), 10_000)
    rates = []
    with ControlPlane(*POD_CERTIFICATES) as cluster:
        cluster.api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
        shop = Namespace(cluster.api, "shop")
        shop.service("web", "web")
        made = [shop.pod(f"web-{number}") for number in range(pod_count)]
        for start, size in zip((0, *sizes), sizes, strict=False):
            for pod in made[start:size]:
                shop.ask(pod)
            results = _rounds(run, cluster, shop, made[:size])
            ours, bare = (max(1, median(each.per_second for each in results[key])) for key in (True, False))
            rates.append(ours)
            what = f"{size:,} pod requests among {pod_count:,} Pods"
            yield Figure(f"{what}, share of the bare rate", ours / bare, 0.9, False, f"{ours:.0f} a second")
            yield Figure(f"{what}, MiB", max(each.peak_mib for each in results[True]), 64, True, "")
    yield Figure(
        f"Time for each of {sizes[1]:,} pod requests over {sizes[0]:,}", rates[0] / rates[1], 1.3, True, ""
    )
