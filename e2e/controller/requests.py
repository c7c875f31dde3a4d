"""Files requests, and reads what became of them."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from ..harness import CSRS, Api, Json, KeyPair, User
from ..harness.pki import general_name
from .replica import eventually

SERVING = "kubernetes.io/kubelet-serving"
KUBELET = "kubernetes.io/kube-apiserver-client-kubelet"
CLIENT = "kubernetes.io/kube-apiserver-client"
WEBHOOK = "example.com/webhook"
ETCD_PEER = "example.com/etcd-peer"
DEVELOPER = "example.com/developer"

# May create requests, and nothing more.
REQUESTERS = "requesters"

_PURPOSES = {SERVING: ["server auth"], WEBHOOK: ["server auth"], ETCD_PEER: ["server auth", "client auth"]}


def person(name: str, *groups: str) -> User:
    return User(name, (REQUESTERS, *groups))


def node(name: str) -> User:
    return person(f"system:node:{name}", "system:nodes")


def service_account(namespace: str) -> User:
    groups = "system:serviceaccounts", f"system:serviceaccounts:{namespace}"
    return person(f"system:serviceaccount:{namespace}:hook", *groups)


def node_subject(name: str) -> str:
    return f"CN=system:node:{name},O=system:nodes"


def new_spec(signer: str, subject: str, names: Sequence[str] = ()) -> Json:
    """With the signer's usual usages. `subject` is an RFC 4514 string; `names` are DNS names and IPs."""
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(general_name, names)), critical=False)
    pem = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(Encoding.PEM)
    usages = ["digital signature", *_PURPOSES.get(signer, ["client auth"])]
    return {"request": b64encode(pem).decode(), "signerName": signer, "usages": usages}


def conditions(csr: Json) -> dict[str, Json]:
    return {condition["type"]: condition for condition in csr["status"].get("conditions", [])}


def certificates(csr: Json) -> list[x509.Certificate]:
    encoded = csr["status"].get("certificate")
    return x509.load_pem_x509_certificates(b64decode(encoded)) if encoded else []


def certificate_of(ca: KeyPair) -> x509.Certificate:
    return x509.load_pem_x509_certificate(ca.cert.read_bytes())


class Requests:
    def __init__(self, api: Api) -> None:
        self._api = api

    def create(self, name: str, spec: Json, user: User | None = None) -> str:
        self._api.create_csr(name, spec, user)
        return name

    def approved(self, name: str, spec: Json | None = None) -> str:
        """By default, one that the client signer issues."""
        self._api.approve(self._api.create_csr(name, spec or new_spec(CLIENT, f"CN={name}")))
        return name

    def decide(self, name: str, *types: str, **fields: str) -> None:
        added = [{"type": kind, "status": "True", "reason": "Test", **fields} for kind in types]
        self._api.call("PUT", f"{CSRS}/{name}/approval", self.get(name) | {"status": {"conditions": added}})

    def put_certificate(self, name: str, pem: bytes) -> None:
        csr = self.get(name)
        csr["status"]["certificate"] = b64encode(pem).decode()
        self._api.call("PUT", f"{CSRS}/{name}/status", csr)

    def get(self, name: str) -> Json:
        return self._api.call("GET", f"{CSRS}/{name}")

    def all(self) -> dict[str, Json]:
        return {csr["metadata"]["name"]: csr for csr in self._api.call("GET", CSRS)["items"]}

    def events(self, name: str) -> list[Json]:
        selector = f"involvedObject.uid={self.get(name)['metadata']['uid']}"
        events: list[Json] = self._api.call(
            "GET", f"/api/v1/namespaces/default/events?fieldSelector={selector}"
        )["items"]
        return events

    def await_certificate(self, name: str, ca: KeyPair) -> x509.Certificate:
        """Raises unless `ca` signed it."""
        eventually(lambda: certificates(self.get(name)), f"the certificate of {name}")
        leaf = certificates(self.get(name))[0]
        leaf.verify_directly_issued_by(certificate_of(ca))
        return leaf

    def await_condition(self, name: str, kind: str) -> Json:
        eventually(lambda: kind in conditions(self.get(name)), f"{name} to be {kind}")
        return conditions(self.get(name))[kind]

    def await_event(self, name: str) -> Json:
        eventually(lambda: self.events(name), f"an Event about {name}")
        [event] = self.events(name)
        return event

    def await_left_pending(self, name: str) -> str:
        """Returns why, once the controller has looked at it. Raises if it decided anything."""
        eventually(lambda: self.events(name) or self.get(name)["status"], f"a look at {name}")
        if status := self.get(name)["status"]:
            raise AssertionError(f"{name} is not pending: {status}")
        [why] = [event["message"] for event in self.events(name) if event["reason"] == "NotApproved"]
        return str(why)
