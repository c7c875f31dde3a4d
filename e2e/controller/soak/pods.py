"""The soak's Pods: in two ordinary namespaces, in a hostile one, and in one outside the policy."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from random import Random

from cryptography import x509

from ...harness import Api, Json
from ...pods.node import NODE, WORKLOAD, Asked, Namespace
from .chains import verify

IN_VAULT = "example.com/in-vault"
SIGNERS = [WORKLOAD, IN_VAULT]
FLOOD_SERVICES = 100


def write_policy(path: Path) -> Path:
    pods = {
        "serviceAccounts": ["shop:*", "bank:*", "noisy:*"],
        "uris": ["spiffe://example.com/ns/{namespace}/sa/{serviceAccount}"],
        "dnsNames": ["{service}.{namespace}.svc"],
    }
    rules = {"maxDuration": "24h", "usages": {"required": ["server auth", "client auth"]}, "pods": pods}
    path.write_text(json.dumps({"version": 1, "signers": [{"name": name} | rules for name in SIGNERS]}))
    return path


class Pods:
    def __init__(self, api: Api, dice: Random) -> None:
        self.api, self.dice, self.numbers = api, dice, count()
        api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
        self.served = [Namespace(api, "shop"), Namespace(api, "bank")]
        self.noisy, self.outsider = Namespace(api, "noisy"), Namespace(api, "outsider")
        for namespace in self.served:
            for app in ("web", "db"):
                namespace.service(app, app)
        # By the request's path.
        self.waiting: dict[str, Asked] = {}
        self.issued = 0

    def faults(self) -> list[Callable[[], None]]:
        return [self.flood_with_services, self.ask_from_outside, self.change_other_services]

    def load(self) -> None:
        for namespace in self.served:
            for signer in SIGNERS:
                asked = self.ask(namespace, self.dice.choice(["web", "db"]), signer)
                self.waiting[asked.path] = asked

    def audit(self, read_bundles: Callable[[], Mapping[str, Sequence[x509.Certificate]]]) -> None:
        """Checks and removes what is issued."""
        if any("certificateChain" in each["status"] for each in self.answered(self.outsider)):
            raise AssertionError("a Pod outside the policy has a certificate")
        answered = [(namespace, each) for namespace in self.served for each in self.answered(namespace)]
        # They are read last, since a CA is published before it signs.
        bundles = read_bundles()
        for namespace, request in answered:
            if (signer := request["spec"]["signerName"]) in bundles:
                asked = self.waiting.pop(f"{namespace.requests}/{request['metadata']['name']}")
                _check(asked, request["status"], bundles[signer])
                self.issued += 1
                self.api.call("DELETE", asked.path)
                self.api.call("DELETE", f"{namespace.path}/pods/{asked.pod['metadata']['name']}")

    def answered(self, namespace: Namespace) -> list[Json]:
        return [each for each in self.api.call("GET", namespace.requests)["items"] if each.get("status")]

    def ask(self, namespace: Namespace, account: str = "web", signer: str = WORKLOAD) -> Asked:
        return namespace.ask(namespace.pod(f"pod-{next(self.numbers)}", account, signer), signerName=signer)

    def replace_all(self, namespace: Namespace) -> None:
        """Many Services select the same Pods."""
        for collection in (namespace.requests, f"{namespace.path}/pods", f"{namespace.path}/services"):
            self.api.call("DELETE", collection)
        for _ in range(5):
            self.ask(namespace)
        for number in range(FLOOD_SERVICES):
            namespace.service(f"flood-{number}", "web")
        for _ in range(5):
            self.ask(namespace)

    def flood_with_services(self) -> None:
        self.replace_all(self.noisy)

    def ask_from_outside(self) -> None:
        self.replace_all(self.outsider)

    def change_other_services(self) -> None:
        """No certificate may get their names."""
        for namespace in self.served:
            self.api.call("DELETE", f"{namespace.path}/services?fieldSelector=metadata.name=other")
            namespace.service("other", self.dice.choice(["other", None]))


def _check(asked: Asked, status: Json, cas: Sequence[x509.Certificate]) -> None:
    if "certificateChain" not in status:
        raise AssertionError(f"{asked.path} is allowed, but was answered with {status}")
    leaf = x509.load_pem_x509_certificates(status["certificateChain"].encode())[0]
    verify(leaf, cas)
    namespace, account = asked.pod["metadata"]["namespace"], asked.pod["spec"]["serviceAccountName"]
    wanted = {f"spiffe://example.com/ns/{namespace}/sa/{account}", f"{account}.{namespace}.svc"}
    names = {
        name.value for name in leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    }
    if names != wanted or leaf.public_key() != asked.key.public_key():
        raise AssertionError(f"{asked.path} has another key, or the wrong names: {names}")
