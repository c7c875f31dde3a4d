"""Makes Pods and Services, and asks for certificates as their node's kubelet would."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from ..harness import Api, ControlPlane, Json, User
from ..harness.api import ApiError
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.daemon import eventually

WORKLOAD = "example.com/workload"
NODE = "worker-1"
KUBELET = User(f"system:node:{NODE}", ("system:nodes",))
ALPHA = "/apis/certificates.k8s.io/v1alpha1"

Key: TypeAlias = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey


@contextmanager
def control_plane_with_node() -> Iterator[ControlPlane]:
    """Runs a control plane that serves PodCertificateRequests and has the Node `NODE`."""
    with ControlPlane(*POD_CERTIFICATES) as plane:
        eventually(lambda: "kube-system" in str(plane.api.call("GET", "/api/v1/namespaces")), "kube-system")
        plane.api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
        yield plane


def new_key(key_type: str = "ECDSAP256") -> Key:
    if key_type.startswith("RSA"):
        return rsa.generate_private_key(65537, int(key_type[3:]))
    curves = {"ECDSAP256": ec.SECP256R1(), "ECDSAP384": ec.SECP384R1(), "ECDSAP521": ec.SECP521R1()}
    return (
        ec.generate_private_key(curves[key_type])
        if key_type in curves
        else ed25519.Ed25519PrivateKey.generate()
    )


def stub_of(key: Key, names: Sequence[str] = ()) -> str:
    builder = x509.CertificateSigningRequestBuilder(x509.Name([]))
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=True)
    request = builder.sign(key, None if isinstance(key, ed25519.Ed25519PrivateKey) else hashes.SHA256())
    return b64encode(request.public_bytes(Encoding.DER)).decode()


def _prove(key: Key, uid: bytes) -> bytes:
    if isinstance(key, rsa.RSAPrivateKey):
        # Go signs with the longest salt that fits.
        return key.sign(
            uid, padding.PSS(padding.MGF1(hashes.SHA256()), padding.PSS.MAX_LENGTH), hashes.SHA256()
        )
    return (
        key.sign(uid, ec.ECDSA(hashes.SHA256()))
        if isinstance(key, ec.EllipticCurvePrivateKey)
        else key.sign(uid)
    )


@dataclass
class Asked:
    path: str
    key: Key
    pod: Json


class Namespace:
    def __init__(self, api: Api, name: str) -> None:
        self.api, self.name, self.path = api, name, f"/api/v1/namespaces/{name}"
        self.requests = f"{ALPHA}/namespaces/{name}/podcertificaterequests"
        # What only a later API has, by the request's public key.
        self.later_fields: dict[str, Json] = {}
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self._accounts = {
            account: api.call("POST", f"{self.path}/serviceaccounts", {"metadata": {"name": account}})[
                "metadata"
            ]["uid"]
            for account in ("web", "db")
        }
        self._node_uid = api.call("GET", f"/api/v1/nodes/{NODE}")["metadata"]["uid"]

    def pod(self, name: str, account: str = "web", signer: str = WORKLOAD, **spec: object) -> Json:
        """Its label `app` is its account's name."""
        source = {"signerName": signer, "keyType": "ECDSAP256", "credentialBundlePath": "bundle.pem"}
        usual = {
            "serviceAccountName": account,
            "nodeName": NODE,
            "terminationGracePeriodSeconds": 0,
            "containers": [{"name": "main", "image": "example.com/none"}],
            "volumes": [{"name": "identity", "projected": {"sources": [{"podCertificate": source}]}}],
        }
        body = {"metadata": {"name": name, "labels": {"app": account}}, "spec": usual | spec}
        return self.api.call("POST", f"{self.path}/pods", body)

    def patch(self, path: str, change: Json) -> None:
        """Replaces fields of an object's parts, such as `spec.selector` of `services/web`."""
        whole = self.api.call("GET", f"{self.path}/{path}")
        self.api.call(
            "PUT", f"{self.path}/{path}", whole | {part: whole[part] | change[part] for part in change}
        )

    def set_phase(self, pod: Json, phase: str) -> None:
        self.api.call(
            "PUT", f"{self.path}/pods/{pod['metadata']['name']}/status", pod | {"status": {"phase": phase}}
        )

    def service(self, name: str, app: str | None, **spec: object) -> None:
        usual = {"ports": [{"port": 443}], "selector": {"app": app} if app else None, "clusterIP": "None"}
        self.api.call("POST", f"{self.path}/services", {"metadata": {"name": name}, "spec": usual | spec})

    def ask(
        self,
        pod: Json,
        key: Key | None = None,
        user: User | None = KUBELET,
        later: Json | None = None,
        **claims: object,
    ) -> Asked:
        """With no `user`, an admin asks, whom NodeRestriction does not check."""
        key = key or new_key()
        public = b64encode(
            key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        ).decode()
        self.later_fields[public] = {"stubPKCS10Request": stub_of(key)} | (later or {})
        spec: Json = {
            "signerName": WORKLOAD,
            "podName": pod["metadata"]["name"],
            "podUID": pod["metadata"]["uid"],
            "serviceAccountName": pod["spec"]["serviceAccountName"],
            "serviceAccountUID": self._accounts[pod["spec"]["serviceAccountName"]],
            "nodeName": NODE,
            "nodeUID": self._node_uid,
            "pkixPublicKey": public,
        } | claims
        spec["proofOfPossession"] = b64encode(_prove(key, spec["podUID"].encode())).decode()
        made: Json = {}

        def create() -> bool:
            try:
                made.update(
                    self.api.call(
                        "POST", self.requests, {"metadata": {"generateName": "req-"}, "spec": spec}, user
                    )
                )
            except ApiError as error:
                # The admission plugin's caches may have yet to see the Pod.
                if error.status not in (403, 500):
                    raise
            return bool(made)

        eventually(create, "the request to be taken")
        return Asked(f"{self.requests}/{made['metadata']['name']}", key, pod)

    def status(self, asked: Asked) -> Json:
        status: Json = self.api.call("GET", asked.path).get("status", {})
        return status

    def await_answer(self, asked: Asked) -> Json:
        eventually(lambda: self.status(asked), "an answer")
        return self.status(asked)

    def await_denial(self, asked: Asked) -> str:
        """Returns its reason."""
        [condition] = self.await_answer(asked)["conditions"]
        if condition["type"] != "Denied":
            raise AssertionError(f"it is not denied: {condition}")
        return str(condition["reason"])

    def await_leaf(self, asked: Asked) -> x509.Certificate:
        status = self.await_answer(asked)
        if "certificateChain" not in status:
            raise AssertionError(f"it is not issued: {status}")
        return x509.load_pem_x509_certificates(status["certificateChain"].encode())[0]

    def await_left_pending(self, asked: Asked) -> str:
        """Returns the message of the Pod's Event. Raises if the request is answered."""
        uid = self.api.call("GET", asked.path)["spec"]["podUID"]
        events = f"{self.path}/events?fieldSelector=involvedObject.uid={uid},involvedObject.kind=Pod"
        eventually(
            lambda: self.api.call("GET", events)["items"] or self.status(asked), "a look at the request"
        )
        if status := self.status(asked):
            raise AssertionError(f"it is not pending: {status}")
        return str(self.api.call("GET", events)["items"][0]["message"])

    def events(self) -> list[Json]:
        items: list[Json] = self.api.call("GET", f"{self.path}/events")["items"]
        return items

    def mount(self, asked: Asked, path: Path) -> Path:
        """Writes the credential bundle."""
        key = asked.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        path.write_bytes(key + self.await_answer(asked)["certificateChain"].encode())
        return path
