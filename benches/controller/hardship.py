"""What each way to stop the controller costs it. These have bounds, and no peer."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from e2e.controller import hostile
from e2e.controller.install import install
from e2e.controller.replica import Replica, signing_flags
from e2e.controller.requests import (
    CLIENT,
    KUBELET,
    REQUESTERS,
    SERVING,
    Requests,
    new_spec,
    node,
    node_subject,
    person,
)
from e2e.controller.soak import soak as run_soak
from e2e.harness import ControlPlane, wait_until
from e2e.harness.gateway import Gateway, Reply
from e2e.harness.pki import Authority

from ..figure import Figure
from ..rounds import Run

RENEWAL_ROLE = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient"
NODES = "/api/v1/nodes"


class Stage:
    """A new cluster, and the controller as `deploy/` installs it."""

    def __init__(self, run: Run, stack: ExitStack) -> None:
        self.run, self.folder, self._stack = run, Path(mkdtemp(dir=run.folder)), stack
        self.cluster = cluster = stack.enter_context(ControlPlane())
        wait_until(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        cluster.grant(REQUESTERS, "system:node-bootstrapper")
        cluster.grant("system:nodes", RENEWAL_ROLE)
        self._installation = install(cluster, "bench", ["serving-approval", "cleaner"])
        self.gateway = stack.enter_context(Gateway(cluster, self.folder, self._installation.name))
        self.kubeconfig = self._installation.kubeconfig
        self.requests = Requests(cluster.api)
        self.ca = Authority(self.folder, "signer").files

    @contextmanager
    def controller(
        self, *flags: str, is_behind_gateway: bool = False, ready: bool = True
    ) -> Iterator[Replica]:
        kubeconfig = self.gateway.kubeconfig if is_behind_gateway else self.kubeconfig
        common = [f"--kubeconfig={kubeconfig}", "--controllers=*", "--node-ip-range=10.0.0.0/16"]
        replica = Replica(
            self.run.binary, [*common, *signing_flags(self.ca), *flags], Path(mkdtemp(dir=self.folder))
        )
        self._stack.callback(replica.stop)
        wait_until(lambda: replica.get("/readyz")[0] == (200 if ready else 503), "the controller")
        yield replica
        replica.terminate()

    def renew(self, name: str) -> None:
        self.requests.create(name, new_spec(KUBELET, node_subject(name)), node(name))
        self.requests.await_certificate(name, self.ca)


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def _large(stage: Stage) -> Iterator[Figure]:
    count = stage.run.scaled(250)
    for number in range(count):
        stage.requests.create(f"large-{number}", hostile.padded(hostile.unallowed()), person("mallory"))
    with stage.controller() as replica:
        wait_until(lambda: replica.waiting(KUBELET, "not-approved") == count, "their turns", seconds=600)
        yield Figure(
            f"{count} requests of 1.4 MB, peak MiB", replica.memory_mib(), 64, True, "with the cleaner"
        )


def _restless_node(stage: Stage) -> Iterator[Figure]:
    count, api = stage.run.scaled(40), stage.cluster.api
    api.call("POST", NODES, {"metadata": {"name": "restless"}})
    for number in range(count):
        stage.requests.create(f"names-{number}", hostile.many_names("restless"), node("restless"))
    with stage.controller() as replica:
        wait_until(lambda: replica.waiting(SERVING, "not-approved") == count, "their turns")
        probes, before = [], replica.cpu_seconds()
        for number in range(changes := stage.run.scaled(40)):
            status = {"addresses": [{"type": "InternalIP", "address": f"10.0.0.{number}"}]}
            api.call("PUT", f"{NODES}/restless/status", {"metadata": {"name": "restless"}, "status": status})
            probes.append(_seconds(lambda: replica.get("/readyz")))
            time.sleep(0.5)
        detail = f"{(replica.cpu_seconds() - before) / (changes / 2):.1%} of a core"
        yield Figure("A restless Node with large requests, slowest probe in s", max(probes), 1, True, detail)


def _flood(stage: Stage) -> Iterator[Figure]:
    count = stage.run.scaled(3000)
    for number in range(count):
        stage.requests.create(f"flood-{number}", hostile.unallowed(), person("mallory"))
    with stage.controller("--kube-api-qps=20"):
        time.sleep(stage.run.scaled(5))
        yield Figure(
            f"A renewal behind {count:,} refusals at 20 calls a second, in s",
            _seconds(lambda: stage.renew("a")),
            5,
            True,
            "",
        )
    with stage.controller(is_behind_gateway=True):
        time.sleep(seconds := stage.run.scaled(70))
        reviews = sum(call.path.endswith("/subjectaccessreviews") for call in stage.gateway.calls)
        yield Figure(f"Reviews for each of them in {seconds} s, with no limit", reviews / count, 2, True, "")


def _connections(stage: Stage) -> Iterator[Figure]:
    gateway = stage.gateway
    with stage.controller(is_behind_gateway=True) as replica:
        with hostile.unfinished_headers(replica.port, 700):
            yield Figure("700 unfinished headers, peak MiB", replica.memory_mib(), 64, True, "")

        logged = replica.log.stat().st_size
        stage.requests.await_event(stage.requests.approved("huge", hostile.many_names("a", CLIENT)))
        time.sleep(stage.run.scaled(30))
        yield Figure(
            "A certificate too large for etcd, kB of log",
            (replica.log.stat().st_size - logged) / 1000,
            5,
            True,
            "",
        )

    gateway.intercept = lambda call: Reply(200) if call.is_watch else None
    with stage.controller(is_behind_gateway=True, ready=False):
        gateway.calls.clear()
        time.sleep(seconds := stage.run.scaled(10))
        watches = sum(call.is_watch and "certificates" in call.path for call in gateway.calls)
        yield Figure("Watches that end at once, begun each second", watches / seconds, 2, True, "")


def hardship(run: Run) -> Iterator[Figure]:
    for measure in (_large, _restless_node, _flood, _connections):
        with ExitStack() as stack:
            yield from measure(Stage(run, stack))


def soak(run: Run) -> Iterator[Figure]:
    outcome = run_soak(run.binary, Path(mkdtemp(dir=run.folder)), seconds=run.scaled(600), seed=17)
    issued = f"{outcome.issued:,} certificates and {outcome.issued_to_pods:,} for pods"
    detail = f"{outcome.faults} faults, {issued}, {outcome.rotations} rotations"
    yield Figure("Ten minutes of faults, peak MiB", outcome.peak_mib, 64, True, detail)
    detail = f"{outcome.before_mib:.0f} MiB, then {outcome.after_mib:.0f}"
    yield Figure(
        "Its memory at the end, over that at two thirds",
        outcome.after_mib / outcome.before_mib,
        1.2,
        True,
        detail,
    )
