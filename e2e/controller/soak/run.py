"""The soak's course, and the faults of the replicas and of their way to the API server."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from ...harness import ControlPlane, wait_until
from ...harness.control_plane import POD_CERTIFICATES
from ...harness.gateway import BUSY, Call, Gateway, Reply
from .. import hostile
from ..install import install
from ..replica import Replica, signing_flags
from ..requests import REQUESTERS
from .csrs import Csrs
from .pods import SIGNERS, Pods, write_policy
from .trust import STEPS, Trust

BETWEEN_FAULTS = 1.0
# After the first rotation the steps are rarer, since each has the controller look at every target again.
FAULTS_FOR_A_STEP = 10
COMPONENTS = ["serving-approval", "cleaner", "own-signers", "pod-certificates", "trust-publishing"]


@dataclass(frozen=True)
class Outcome:
    faults: int
    issued: int
    issued_to_pods: int
    rotations: int
    peak_mib: float
    # The most that a replica held at the start and at the end of the last third.
    before_mib: float
    after_mib: float


def soak(binary: str, folder: Path, seconds: float, seed: int) -> Outcome:
    """Raises unless every allowed request is issued, no other is, and all trust converges."""
    with ExitStack() as stack:
        return _Soak(binary, folder, Random(seed), stack).run(seconds)


class _Soak:
    def __init__(self, binary: str, folder: Path, dice: Random, stack: ExitStack) -> None:
        self.binary, self.folder, self.dice, self.stack = binary, folder, dice, stack
        self.cluster = cluster = stack.enter_context(ControlPlane(*POD_CERTIFICATES))
        wait_until(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        cluster.grant(REQUESTERS, "system:node-bootstrapper")
        self.account = install(cluster, "soak", COMPONENTS, SIGNERS).name
        self.gateway = stack.enter_context(Gateway(cluster, folder, self.account))
        self.gateway.intercept = self.intercept
        self.revoked: set[str] = set()
        self.busy_until = self.watches_end_until = self.peak_mib = 0.0
        self.policy = write_policy(folder / "policy.json")
        self.csrs, self.pods = Csrs(cluster.api, folder, dice), Pods(cluster.api, dice)
        self.trust = Trust(binary, cluster.api, folder, dice, stack)
        self.replicas = [self.launch(), self.launch()]

    def run(self, seconds: float) -> Outcome:
        kills = [self.kill, self.terminate]
        others = [
            *(self.restart_api_server, self.replace_token, self.gateway.fail_over),
            *(self.be_busy, self.end_watches, self.headers),
            *(*self.csrs.faults(), *self.pods.faults(), *self.trust.faults()),
        ]
        faults = self.go_on(kills + others, seconds / 3, len(kills + others))
        # A replica that has just started holds little, so it does a third of the work before it is measured.
        faults += self.go_on(others, seconds / 3, 1)
        before = self.memory_mib()
        faults += self.go_on(others, seconds / 3, 1)
        self.finish_first_rotation()
        self.await_convergence()
        rotations = self.trust.steps // len(STEPS)
        issued = self.csrs.issued, self.pods.issued
        return Outcome(faults, *issued, rotations, self.peak_mib, before, self.memory_mib())

    def go_on(self, faults: list[Callable[[], None]], seconds: float, least: int) -> int:
        """It goes on until it has played `least` faults, however slow the machine is."""
        end, deck, played = time.monotonic() + seconds, list[Callable[[], None]](), 0
        while time.monotonic() < end or played < least:
            self.csrs.load()
            self.pods.load()
            deck = deck or self.dice.sample(faults, len(faults))
            deck.pop()()
            played += 1
            time.sleep(BETWEEN_FAULTS * self.dice.random())
            self.audit()
            if self.trust.steps < len(STEPS) or played % FAULTS_FOR_A_STEP == 0:
                self.trust.rotate()
        return played

    def finish_first_rotation(self) -> None:
        def is_finished() -> bool:
            if self.trust.steps < len(STEPS):
                self.pods.load()
                self.audit()
                self.trust.rotate()
            return self.trust.steps >= len(STEPS)

        wait_until(is_finished, "a whole rotation", pause=1)

    def await_convergence(self) -> None:
        def is_done() -> bool:
            self.audit()
            return not self.unfinished()

        try:
            wait_until(is_done, "every certificate and all trust", pause=1)
        except TimeoutError as error:
            raise AssertionError(f"still unfinished: {self.unfinished()}") from error
        for replica in self.replicas:
            replica.await_ready()

    def unfinished(self) -> list[str]:
        alerts = [
            "the careless tenant raises an alert"
            for replica in self.replicas
            if replica.metric("csrkit_stale_trust_objects", resource="configmaps")
        ]
        return [*self.csrs.waiting, *self.pods.waiting, *self.trust.stale(), *alerts]

    def audit(self) -> None:
        self.csrs.audit()
        self.trust.audit(lambda: self.pods.audit(self.trust.bundles))
        self.gateway.calls.clear()
        for replica in self.replicas:
            replica.ensure_running()
            self.peak_mib = max(self.peak_mib, replica.memory_mib())

    def memory_mib(self) -> float:
        return max(replica.memory_mib("VmRSS") for replica in self.replicas)

    def launch(self) -> Replica:
        flags = [
            *(f"--kubeconfig={self.gateway.kubeconfig}", "--controllers=*,trustpublishing"),
            *("--node-ip-range=10.0.0.0/16", f"--policy={self.policy}"),
            *signing_flags(self.csrs.ca),
            *self.trust.flags,
        ]
        folder = Path(mkdtemp(prefix="replica-", dir=self.folder))
        replica = Replica(self.binary, flags, folder, self.trust.vault.as_root)
        self.stack.callback(replica.stop)
        replica.await_that(lambda: replica.get("/healthz")[0] == 200, "its start")
        return replica

    def intercept(self, call: Call) -> Reply | None:
        if call.headers["authorization"] in self.revoked:
            return Reply(401)
        if time.monotonic() < self.busy_until:
            return BUSY
        return Reply(200) if call.is_watch and time.monotonic() < self.watches_end_until else None

    def take_leader(self) -> Replica:
        self.replicas.sort(key=lambda replica: replica.metric("csrkit_leader") or 0)
        self.replicas.insert(0, self.launch())
        return self.replicas.pop()

    def kill(self) -> None:
        self.take_leader().stop()

    def terminate(self) -> None:
        if status := self.take_leader().terminate():
            raise AssertionError(f"SIGTERM ended a replica with status {status}")

    def restart_api_server(self) -> None:
        with self.cluster.stopped(self.cluster.api_server):
            pass

    def replace_token(self) -> None:
        self.revoked.add(f"Bearer {self.gateway.token_file.read_text()}")
        self.gateway.token_file.write_text(self.cluster.new_token("kube-system", self.account))

    def be_busy(self) -> None:
        self.busy_until = time.monotonic() + 2

    def end_watches(self) -> None:
        self.watches_end_until = time.monotonic() + 5

    def headers(self) -> None:
        with hostile.unfinished_headers((replica := self.dice.choice(self.replicas)).port, 300):
            if replica.get("/healthz")[0] != 200:
                raise AssertionError("a probe was locked out")
