"""What a large cluster, and each way in which one tenant can burden the pods' signer, costs it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from uuid import UUID

from e2e.controller.install import install
from e2e.controller.replica import Replica, own_signer_flags
from e2e.harness import ControlPlane, Json, wait_until
from e2e.harness.control_plane import POD_CERTIFICATES
from e2e.harness.gateway import Gateway
from e2e.harness.pki import Authority
from e2e.pods.bulk import add_services, foreign_volumes, lists, long_labels
from e2e.pods.node import NODE, WORKLOAD, Namespace, new_key, stub_of

from ..figure import Figure
from ..rounds import Run
from .mock_cluster import MockCluster
from .pods import POLICY

NAMESPACES = 100
REPLICAS = 5
EXPIRED = {"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}


@contextmanager
def _controller(run: Run, kubeconfig: Path) -> Iterator[Replica]:
    """It serves the namespaces `shop-*`."""
    folder = Path(mkdtemp(dir=run.folder))
    (policy := folder / "policy.yaml").write_text(POLICY.read_text().replace('"shop:*"', '"shop-*:*"'))
    flags = own_signer_flags(policy, WORKLOAD, Authority(folder, "signer").files)
    replica = Replica(run.binary, [f"--kubeconfig={kubeconfig}", "--leader-elect=false", *flags], folder)
    try:
        wait_until(
            lambda: replica.get("/readyz")[0] == 200,
            "the controller",
            seconds=run.scaled(900) + 60,
            pause=0.2,
        )
        yield replica
    finally:
        replica.stop()


def _seconds_to_certificate(namespace: Namespace, pod: Json) -> float:
    asked = namespace.ask(pod)
    start = time.perf_counter()
    wait_until(lambda: bool(namespace.status(asked)), "the certificate", seconds=300, pause=0.01)
    namespace.await_leaf(asked)
    return time.perf_counter() - start


def _many_names(run: Run, cluster: ControlPlane, gateway: Gateway) -> Iterator[Figure]:
    crowded, other = Namespace(cluster.api, "shop-crowded"), Namespace(cluster.api, "shop-other")
    count = max(run.scaled(10_000), 501)
    add_services(crowded, "web", count, "web")
    pods, victim = [crowded.pod(f"web-{number}") for number in range(run.scaled(110))], other.pod("web")
    with _controller(run, gateway.kubeconfig) as replica:
        for pod in pods:
            crowded.ask(pod)
        what = f"{count:,} Services select {len(pods)} Pods"
        yield Figure(f"{what}, another pod's wait in s", _seconds_to_certificate(other, victim), 2, True, "")
        wait_until(lambda: len(crowded.events()) == len(pods), "their Events", seconds=600)
        yield Figure(f"{what}, peak MiB", replica.memory_mib(), 96, True, "")
        writes = sum(call.method == "PUT" and crowded.name in call.path for call in gateway.calls)
        yield Figure(f"{what}, certificates signed for them", writes, 0, True, "")


def _unserved(run: Run, cluster: ControlPlane, gateway: Gateway) -> Iterator[Figure]:
    outsider, services, pods = Namespace(cluster.api, "outsider"), run.scaled(14_000), run.scaled(2700)
    selector = {f"k{number}": "v" for number in range(150)}
    for number in range(services):
        outsider.service(f"s-{number}", None, selector=selector)
    for number in range(pods):
        outsider.pod(f"p-{number}", volumes=foreign_volumes(400))
    with _controller(run, gateway.kubeconfig) as replica:
        what = f"{services:,} Services and {pods:,} Pods outside the policy, peak MiB"
        yield Figure(what, replica.memory_mib(), 48, True, "")


def _many_services(run: Run, cluster: ControlPlane, gateway: Gateway) -> Iterator[Figure]:
    large, count = Namespace(cluster.api, "shop-large"), run.scaled(10_000)
    small = Namespace(cluster.api, "shop-small")
    for number in range(count):
        large.service(f"s-{number}", f"app-{number}")
    for namespace in (large, small):
        namespace.service("web", "web")
    add_services(large, "db", 501, "db")
    pods = {namespace: namespace.pod("web") for namespace in (large, small)}
    waiting = [large.pod(f"db-{number}", "db") for number in range(run.scaled(110))]
    with _controller(run, gateway.kubeconfig) as replica:
        # They alternate, so that a change in the machine's load affects both. No sum may be 0.
        cpu = dict.fromkeys(pods, 0.001)
        for namespace, pod in list(pods.items()) * 5:
            before = replica.cpu_seconds()
            for asked in [namespace.ask(pod) for _ in range(run.scaled(200))]:
                namespace.await_leaf(asked)
            cpu[namespace] += replica.cpu_seconds() - before
        what = f"CPU for a certificate among {count:,} Services, over that among one"
        yield Figure(what, cpu[large] / cpu[small], 1.2, True, "")

        for pod in waiting:
            large.await_left_pending(large.ask(pod))
        gateway.calls.clear()
        add_services(large, "more", changes := run.scaled(200), "db")
        _seconds_to_certificate(large, pods[large])
        what = f"Lists for {changes} Service changes while {len(waiting)} Pods wait"
        yield Figure(what, len(lists(gateway, "pods")), 0, True, "")


def _identity(number: int) -> tuple[str, str]:
    """The namespace and the name of a workload."""
    return f"shop-team-{number % NAMESPACES}", f"checkout-service-{number}"


def _pod(number: int) -> Json:
    """Every fourth workload is a StatefulSet, so that each of its Pods has labels of its own."""
    workload, replica = divmod(number, REPLICAS)
    namespace, app = _identity(workload)
    labels = {
        "app.kubernetes.io/name": app,
        "app.kubernetes.io/instance": f"{app}-production",
        "app.kubernetes.io/version": "1.24.3",
        "app.kubernetes.io/component": "backend",
        "app.kubernetes.io/part-of": "storefront",
        "app.kubernetes.io/managed-by": "Helm",
        "helm.sh/chart": "checkout-service-4.11.2",
        "pod-template-hash": f"{workload:010x}",
    }
    name = f"{app}-{workload:010x}-{replica:05}"
    spec: Json = {
        "serviceAccountName": app,
        "nodeName": f"ip-10-0-{number % 250}-{number % 19}.eu-central-1.compute.internal",
        "containers": [{"name": "main", "image": "registry.example.com/storefront/checkout:1.24.3"}],
        "volumes": foreign_volumes(0),
    }
    if workload % 4 == 0:
        labels |= {"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": str(replica)}
        spec |= {"hostname": name, "subdomain": app}
    metadata = {"namespace": namespace, "name": name, "uid": str(UUID(int=number)), "labels": labels}
    return {"metadata": metadata, "spec": spec, "status": {"phase": "Running"}}


def _service(workload: int, suffix: str = "") -> Json:
    namespace, app = _identity(workload)
    selector = {"app.kubernetes.io/name": app, "app.kubernetes.io/instance": f"{app}-production"}
    metadata = {"namespace": namespace, "name": app + suffix, "resourceVersion": "1"}
    return {"metadata": metadata, "spec": {"selector": selector, "clusterIP": "None"}}


def _await_mock_certificate(mock: MockCluster, pod: Json) -> None:
    issued = len(mock.written["status"])
    spec = {
        "signerName": WORKLOAD,
        "podName": pod["metadata"]["name"],
        "podUID": pod["metadata"]["uid"],
        "serviceAccountName": pod["spec"]["serviceAccountName"],
        "nodeName": pod["spec"]["nodeName"],
        "stubPKCS10Request": stub_of(new_key()),
    }
    metadata = {"namespace": pod["metadata"]["namespace"], "name": f"req-{issued}", "resourceVersion": "1"}
    mock.events["podcertificaterequests"].put(
        {"type": "ADDED", "object": {"metadata": metadata, "spec": spec}}
    )
    wait_until(lambda: len(mock.written["status"]) > issued, "the certificate")
    if "certificateChain" not in mock.written["status"][-1]["status"]:
        raise AssertionError(f"it is not issued: {mock.written['status'][-1]}")


def _await_idle(replica: Replica) -> None:
    def is_idle() -> bool:
        before = replica.cpu_seconds()
        time.sleep(1.5)
        return replica.cpu_seconds() - before < 0.05

    wait_until(is_idle, "the check of every Pod's names", seconds=600)


def _large_cluster(run: Run) -> Iterator[Figure]:
    services = run.scaled(20_000)
    pods = services * REPLICAS
    mock = MockCluster(
        Path(mkdtemp(dir=run.folder)), {"pods": (pods, _pod), "services": (services, _service)}
    )
    with mock, _controller(run, mock.kubeconfig) as replica:
        _await_idle(replica)
        # An Event for each Pod of a new Service shows that their names are tracked.
        mock.events["services"].put({"type": "ADDED", "object": _service(services - 1, "-late")})
        wait_until(lambda: len(mock.written["events"]) == REPLICAS, "the Events")

        for plural in ("pods", "services"):
            mock.events[plural].put(EXPIRED)
        _await_mock_certificate(mock, _pod(0))
        wait_until(lambda: mock.finished_lists.count("pods") == 2, "the second list", seconds=900)
        _await_idle(replica)
        _await_mock_certificate(mock, _pod(pods - 1))
        if suspended := replica.logged("a namespace's Pods must wait"):
            raise AssertionError(f"not every Pod is held: {suspended[0]}")
        what = f"{pods:,} Pods and {services:,} Services, peak MiB"
        yield Figure(what, replica.memory_mib(), 128, True, "through a second list")


def _full_budgets(run: Run) -> Iterator[Figure]:
    """Six namespaces that are each just within their budget."""
    each, selector = run.scaled(5500), long_labels(22)

    def service(number: int) -> Json:
        if number == 6 * each:
            return _service(0)
        metadata = {"namespace": f"shop-full-{number // each}", "name": f"s-{number}"}
        return {"metadata": metadata, "spec": {"selector": selector}}

    mock = MockCluster(
        Path(mkdtemp(dir=run.folder)), {"pods": (1, _pod), "services": (6 * each + 1, service)}
    )
    with mock, _controller(run, mock.kubeconfig) as replica:
        _await_mock_certificate(mock, _pod(0))
        time.sleep(run.scaled(30))
        yield Figure("Six namespaces at their budgets, peak MiB", replica.memory_mib(), 224, True, "")


def large_cluster(run: Run) -> Iterator[Figure]:
    yield from _large_cluster(run)
    yield from _full_budgets(run)


def tenants(run: Run) -> Iterator[Figure]:
    for measure in (_many_names, _unserved, _many_services):
        with ControlPlane(*POD_CERTIFICATES) as cluster:
            wait_until(
                lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system"
            )
            cluster.api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
            account = install(
                cluster, "bench", ["no-builtin-signers", "own-signers", "pod-certificates"], [WORKLOAD]
            )
            with Gateway(cluster, cluster.folder, account.name) as gateway:
                yield from measure(run, cluster, gateway)
