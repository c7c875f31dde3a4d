"""The soak's CertificateSigningRequests, for the built-in signers."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from random import Random

from cryptography import x509

from ...harness import CSRS, Api, Json
from ...harness.pki import Authority
from .. import hostile
from ..requests import CLIENT, Requests, certificate_of, certificates, new_spec, node, person
from .chains import verify

NODES = "/api/v1/nodes"
# So many stay in the cluster, as if a cleaner removed the others.
KEPT = 400


class Csrs:
    def __init__(self, api: Api, folder: Path, dice: Random) -> None:
        self.api, self.folder, self.dice = api, folder, dice
        self.requests, self.numbers = Requests(api), count()
        self.waiting: set[str] = set()
        self.issued = 0
        self.cas: list[x509.Certificate] = []
        self.swap_ca()

    def faults(self) -> list[Callable[[], None]]:
        return [self.swap_ca, self.odd_metadata, self.large, self.flood, self.restless_node]

    def load(self) -> None:
        for types in [[], ["Denied"], ["Approved", "Failed"]]:
            self.requests.decide(self.requests.create(self.name(), new_spec(CLIENT, "CN=a")), *types)
        self.requests.approved(self.name(), new_spec("example.org/other", "CN=a"))
        self.waiting |= {self.requests.approved(self.name()) for _ in range(20)}

    def audit(self) -> None:
        """Checks and removes what is issued."""
        listed = sorted(self.requests.all().items())
        others = [name for name, _ in listed if name not in self.waiting]
        for name, csr in listed:
            if not (chain := certificates(csr)):
                continue
            if name not in self.waiting or chain[0].subject.rfc4514_string() != f"CN={name}":
                raise AssertionError(f"{name} has a certificate that it must not have")
            verify(chain[0], self.cas)
            self.issued += 1
            self.waiting.remove(name)
            self.api.call("DELETE", f"{CSRS}/{name}")
        for name in others[:-KEPT]:
            self.api.call("DELETE", f"{CSRS}/{name}")

    def name(self) -> str:
        return f"request-{next(self.numbers):06}"

    def swap_ca(self) -> None:
        self.ca = Authority(self.folder, "signer").files
        self.cas.append(certificate_of(self.ca))

    def odd_metadata(self) -> None:
        oddities: list[Json] = [{"time": hostile.LAST_SECOND}, {"depth": 130}]
        oddity = self.dice.choice(oddities)
        body = hostile.with_odd_metadata(name := self.name(), new_spec(CLIENT, f"CN={name}"), **oddity)
        self.api.approve(self.api.call("POST", CSRS, body))
        self.waiting.add(name)

    def large(self) -> None:
        self.waiting.add(
            self.requests.approved(name := self.name(), hostile.padded(new_spec(CLIENT, f"CN={name}")))
        )
        self.requests.approved(self.name(), hostile.many_names("a", CLIENT))
        self.requests.create(self.name(), hostile.many_names("restless"), node("restless"))

    def flood(self) -> None:
        for _ in range(100):
            self.requests.create(self.name(), hostile.unallowed(), person("mallory"))

    def restless_node(self) -> None:
        self.api.call("DELETE", f"{NODES}?fieldSelector=metadata.name=restless")
        self.api.call(
            "POST", NODES, {"metadata": {"name": "restless"} | hostile.managed_fields(hostile.LAST_SECOND)}
        )
        for number in range(10):
            status = {"addresses": [{"type": "InternalIP", "address": f"10.0.0.{number}"}]}
            self.api.call(
                "PUT", f"{NODES}/restless/status", {"metadata": {"name": "restless"}, "status": status}
            )
