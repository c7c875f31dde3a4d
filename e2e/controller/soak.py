"""Two replicas under load, and one seeded fault after another."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

from cryptography import x509

from ..harness import CSRS, ControlPlane, Json, wait_until
from ..harness.gateway import BUSY, Call, Gateway, Reply
from ..harness.pki import Authority
from . import hostile
from .install import install
from .replica import Replica, signing_flags
from .requests import CLIENT, REQUESTERS, Requests, certificate_of, certificates, new_spec, node, person

NODES = "/api/v1/nodes"
BETWEEN_FAULTS = 1.5
# So many stay in the cluster, as if a cleaner removed the others.
KEPT = 400


@dataclass(frozen=True)
class Outcome:
    faults: int
    issued: int
    peak_mib: float
    # The most that a replica held at the start and at the end of the last third, in which none is killed.
    before_mib: float
    after_mib: float


def soak(binary: str, folder: Path, seconds: float, seed: int) -> Outcome:
    """Raises unless every approved request gets its certificate, and no other gets one."""
    with ExitStack() as stack:
        return _Soak(binary, folder, Random(seed), stack).run(seconds)


class _Soak:
    def __init__(self, binary: str, folder: Path, dice: Random, stack: ExitStack) -> None:
        self.binary, self.folder, self.dice, self.stack = binary, folder, dice, stack
        self.cluster = cluster = stack.enter_context(ControlPlane())
        wait_until(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        cluster.grant(REQUESTERS, "system:node-bootstrapper")
        self.account = install(cluster, "soak", ["serving-approval", "cleaner"]).name
        self.gateway = stack.enter_context(Gateway(cluster, folder, self.account))
        self.gateway.intercept = self.intercept
        self.revoked: set[str] = set()
        self.busy_until = self.watches_end_until = self.peak_mib = 0.0
        self.requests, self.numbers = Requests(cluster.api), count()
        self.approved: set[str] = set()
        self.serials: set[int] = set()
        self.cas: list[x509.Certificate] = []
        self.swap_ca()
        self.replicas = [self.launch(), self.launch()]

    def run(self, seconds: float) -> Outcome:
        kills = [self.kill, self.terminate]
        others = [
            *(
                self.restart_api_server,
                self.swap_ca,
                self.replace_token,
                self.gateway.fail_over,
                self.be_busy,
            ),
            *(self.end_watches, self.odd_metadata, self.large, self.flood, self.restless_node, self.headers),
        ]
        faults = self.go_on(kills + others, seconds * 2 / 3, len(kills + others))
        before = max(replica.memory_mib("VmRSS") for replica in self.replicas)
        faults += self.go_on(others, seconds / 3, 1)
        wait_until(lambda: not self.audit(), "every certificate", pause=1)
        for replica in self.replicas:
            replica.await_ready()
        after = max(replica.memory_mib("VmRSS") for replica in self.replicas)
        return Outcome(faults, len(self.serials), self.peak_mib, before, after)

    def go_on(self, faults: list[Callable[[], None]], seconds: float, least: int) -> int:
        """It goes on until it has played `least` faults, however slow the machine is."""
        end, deck, played = time.monotonic() + seconds, list[Callable[[], None]](), 0
        while time.monotonic() < end or played < least:
            self.load()
            deck = deck or self.dice.sample(faults, len(faults))
            deck.pop()()
            played += 1
            time.sleep(BETWEEN_FAULTS * self.dice.random())
            self.audit()
        return played

    def load(self) -> None:
        for types in [[], ["Denied"], ["Approved", "Failed"]]:
            self.requests.decide(self.requests.create(self.name(), new_spec(CLIENT, "CN=a")), *types)
        self.requests.approved(self.name(), new_spec("example.org/other", "CN=a"))
        self.approved |= {self.requests.approved(self.name()) for _ in range(20)}

    def audit(self) -> set[str]:
        """Checks and removes what is issued, and returns what has yet to be."""
        listed = sorted(self.requests.all().items())
        others = [name for name, _ in listed if name not in self.approved]
        for name, csr in listed:
            if not (chain := certificates(csr)):
                continue
            if name not in self.approved or chain[0].subject.rfc4514_string() != f"CN={name}":
                raise AssertionError(f"{name} has a certificate that it must not have")
            chain[0].verify_directly_issued_by(
                next(ca for ca in self.cas if _key_id(ca) == _issuer_id(chain[0]))
            )
            self.serials.add(chain[0].serial_number)
            self.approved.remove(name)
            self.cluster.api.call("DELETE", f"{CSRS}/{name}")
        for name in others[:-KEPT]:
            self.cluster.api.call("DELETE", f"{CSRS}/{name}")
        self.gateway.calls.clear()
        for replica in self.replicas:
            replica.ensure_running()
            self.peak_mib = max(self.peak_mib, replica.memory_mib())
        return self.approved

    def name(self) -> str:
        return f"request-{next(self.numbers):06}"

    def launch(self) -> Replica:
        (folder := self.folder / self.name()).mkdir()
        flags = [f"--kubeconfig={self.gateway.kubeconfig}", "--controllers=*", "--node-ip-range=10.0.0.0/16"]
        replica = Replica(
            self.binary, [*flags, *signing_flags(self.ca), "--leader-elect-lease-duration=5s"], folder
        )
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

    def swap_ca(self) -> None:
        self.ca = Authority(self.folder, "signer").files
        self.cas.append(certificate_of(self.ca))

    def replace_token(self) -> None:
        self.revoked.add(f"Bearer {self.gateway.token_file.read_text()}")
        self.gateway.token_file.write_text(self.cluster.new_token("kube-system", self.account))

    def be_busy(self) -> None:
        self.busy_until = time.monotonic() + 2

    def end_watches(self) -> None:
        self.watches_end_until = time.monotonic() + 5

    def odd_metadata(self) -> None:
        oddities: list[Json] = [{"time": hostile.LAST_SECOND}, {"depth": 130}]
        oddity = self.dice.choice(oddities)
        body = hostile.with_odd_metadata(name := self.name(), new_spec(CLIENT, f"CN={name}"), **oddity)
        self.cluster.api.approve(self.cluster.api.call("POST", CSRS, body))
        self.approved.add(name)

    def large(self) -> None:
        self.approved.add(
            self.requests.approved(name := self.name(), hostile.padded(new_spec(CLIENT, f"CN={name}")))
        )
        self.requests.approved(self.name(), hostile.many_names("a", CLIENT))
        self.requests.create(self.name(), hostile.many_names("restless"), node("restless"))

    def flood(self) -> None:
        for _ in range(100):
            self.requests.create(self.name(), hostile.unallowed(), person("mallory"))

    def restless_node(self) -> None:
        self.cluster.api.call("DELETE", NODES)
        self.cluster.api.call(
            "POST", NODES, {"metadata": {"name": "restless"} | hostile.managed_fields(hostile.LAST_SECOND)}
        )
        for number in range(10):
            status = {"addresses": [{"type": "InternalIP", "address": f"10.0.0.{number}"}]}
            self.cluster.api.call(
                "PUT", f"{NODES}/restless/status", {"metadata": {"name": "restless"}, "status": status}
            )

    def headers(self) -> None:
        with hostile.unfinished_headers((replica := self.dice.choice(self.replicas)).port, 300):
            if replica.get("/healthz")[0] != 200:
                raise AssertionError("a probe was locked out")


def _key_id(ca: x509.Certificate) -> bytes:
    return ca.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value.key_identifier


def _issuer_id(leaf: x509.Certificate) -> bytes | None:
    return leaf.extensions.get_extension_for_class(x509.AuthorityKeyIdentifier).value.key_identifier
