"""The inputs of both packages' cases, at three sizes."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha256
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import csrkit
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from ..rounds import Run
from ..workload import Key, new_ca, new_request
from .python_peers import CA_USAGE, load_key

# The peers run at the first two sizes. Growth is measured between the last two.
SIZES = ("small", "large", "largest")
# What an input grows in, and how many of that each size has.
COUNTS = {
    "names": (1, 1000, 10_000),
    "constraints": (1, 300, 3000),
    "entries": (1, 2000, 20_000),
    "nodes": (1, 500, 5000),
    "CAs": (1, 200, 2000),
    "requests": (1, 100, 1000),
    "contexts": (1, 200, 2000),
    "lines": (1, 2000, 20_000),
}
KUBEADM_REQUESTS = Path("testdata/kubeadm/csrs")
NODE = "CN=system:node:worker-0,O=system:nodes"


def _certificate(
    subject: str, key: Key, issuer: str, issuer_key: Key, *extensions: x509.ExtensionType
) -> bytes:
    subject_name, issuer_name = map(x509.Name.from_rfc4514_string, (subject, issuer))
    start = datetime.now(UTC) - timedelta(hours=1)
    serial, end = x509.random_serial_number(), start + timedelta(days=3650)
    builder = x509.CertificateBuilder(issuer_name, subject_name, key.public_key(), serial, start, end)
    for extension in (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
        *extensions,
    ):
        is_critical = isinstance(extension, x509.BasicConstraints | x509.KeyUsage | x509.NameConstraints)
        builder = builder.add_extension(extension, is_critical)
    return builder.sign(issuer_key, SHA256()).public_bytes(Encoding.PEM)


def _ca(key: Key, name: str = "CN=CA", *more: x509.ExtensionType) -> bytes:
    return _certificate(name, key, name, key, x509.BasicConstraints(True, None), CA_USAGE, *more)


def _leaf(key: Key, ca_key: Key, names: Sequence[str]) -> bytes:
    usages = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH])
    return _certificate(NODE, key, "CN=CA", ca_key, usages, _alt_names(names))


def _alt_names(names: Sequence[str]) -> x509.SubjectAlternativeName:
    return x509.SubjectAlternativeName(map(x509.DNSName, names))


def _request(subject: str, key: Key, names: Sequence[str]) -> bytes:
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    return builder.add_extension(_alt_names(names), False).sign(key, SHA256()).public_bytes(Encoding.PEM)


def _crl(ca_key: Key, serials: Sequence[str]) -> bytes:
    now = datetime.now(UTC) - timedelta(hours=1)
    entries = [x509.RevokedCertificateBuilder(int(serial, 16), now).build() for serial in serials]
    builder = x509.CertificateRevocationListBuilder(
        x509.Name.from_rfc4514_string("CN=CA"), now, now + timedelta(days=365), [], entries
    )
    return builder.add_extension(x509.CRLNumber(1), False).sign(ca_key, SHA256()).public_bytes(Encoding.DER)


def submitted(request: bytes) -> dict[str, Any]:
    """Returns a kubelet's pending request, as an API server hands it out."""
    spec = {
        "request": b64encode(request).decode(),
        "signerName": "kubernetes.io/kubelet-serving",
        "usages": ["digital signature", "server auth"],
        "username": "system:node:worker-0",
        "groups": ["system:nodes", "system:authenticated"],
    }
    kind = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    return {**kind, "metadata": {"name": "csr-0"}, "spec": spec}


def _policy(patterns: Sequence[str]) -> bytes:
    head = """\
version: 1
signers:
  - name: example.com/serving
    usages:
      required: [digital signature, server auth]
    commonNames: ["system:node:worker-0"]
    organizations: ["system:nodes"]
    dnsNames:
"""
    return (head + "".join(f'      - "{pattern}"\n' for pattern in patterns)).encode()


def _kubeconfig(admin: str, contexts: int) -> bytes:
    entry = "- name: context-{}\n  context:\n    cluster: kubernetes\n    user: kubernetes-admin\n"
    more = "".join(map(entry.format, range(contexts - 1)))
    return admin.replace("\ncontexts:\n", f"\ncontexts:\n{more}").encode()


def _kubeadm_requests(names: Sequence[str]) -> dict[str, str]:
    """Returns the output of `kubeadm certs generate-csr`, with these names for the API server."""
    paths = (path for path in KUBEADM_REQUESTS.rglob("*") if path.is_file())
    folder = {str(path.relative_to(KUBEADM_REQUESTS)): path.read_text() for path in paths}
    key = load_key(folder["pki/apiserver.key"].encode())
    return folder | {"pki/apiserver.csr": _request("CN=kube-apiserver", key, names).decode()}


class Inputs:
    """The inputs of one size. JavaScript gets each attribute in camelCase, with bytes as text."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = counts
        ca_key, _, self.ca_key = new_ca()
        key, _, self.key = new_ca()
        rsa_key, _, self.rsa_key = new_ca(is_rsa=True)
        self.ca_cert, self.rsa_ca_cert = _ca(ca_key), _ca(rsa_key)
        # The CA that is looked for comes last.
        others = [_ca(new_ca()[0], f"CN=CA {number}") for number in range(counts["CAs"] - 1)]
        self.ca_files = [*others, self.ca_cert]
        self.ca_bundle = b"".join(self.ca_files)

        self.names = [f"alias-{number}.nodes.example.com" for number in range(counts["names"])]
        self.request = _request(NODE, key, self.names)
        self.manifest = submitted(self.request)
        self.certificate = _leaf(key, ca_key, self.names)
        self.leaf, self.rsa_leaf = _leaf(key, ca_key, self.names[:1]), _leaf(key, rsa_key, self.names[:1])
        self.addresses = [
            {"type": "InternalIP", "address": "10.0.0.1"},
            *({"type": "InternalDNS", "address": name} for name in self.names),
        ]
        self.requests = [new_request(number) for number in range(counts["requests"])]
        self.request_file = b"".join(self.requests)

        # Each name matches a different constraint, or a different pattern of the policy.
        domains = [f"team-{number}.example.com" for number in range(counts["constraints"])]
        hosts = [f"app.{domain}" for domain in domains]
        self.permit = [f"DNS:{domain}" for domain in domains]
        self.constrained_ca = _ca(ca_key, "CN=CA", x509.NameConstraints(map(x509.DNSName, domains), None))
        self.constrained_request = _request(NODE, key, hosts)
        self.constrained_leaf = _leaf(key, ca_key, hosts)
        self.policy = _policy([f"*.{domain}" for domain in domains])

        self.serials = [f"4{sha256(b'%d' % number).hexdigest()[:31]}" for number in range(counts["entries"])]
        # etcd reads a list as DER, which JSON cannot hold.
        self.crl_base64 = b64encode(_crl(ca_key, self.serials))

        self.node_manifest = submitted(new_request(0))
        self.nodes = {
            f"worker-{number}": [
                f"worker-{number}",
                f"worker-{number}.nodes.example.com",
                str(IPv4Address("10.0.0.0") + number),
            ]
            for number in range(counts["nodes"])
        }

        plan = csrkit.pki_init(
            {}, node="cp-1", advertise_address="10.0.0.10", dns_names=self.names, key_type="p256"
        )
        self.pki = {file.path: file.content for file in plan.files}
        # Without these two, signing would spend a random time on a new RSA key.
        service_account = {path: self.pki[path] for path in ("pki/sa.key", "pki/sa.pub")}
        self.pki_requests = _kubeadm_requests(self.names) | service_account
        self.kubeconfig = _kubeconfig(self.pki["admin.conf"], counts["contexts"])
        self.text = "A line of a log, with a name\u202e in it: worker-0.example.com\n" * counts["lines"]

    def to_json(self) -> str:
        return json.dumps(vars(self), default=bytes.decode)


@cache
def inputs(run: Run, size: str) -> Inputs:
    index = SIZES.index(size)
    return Inputs({unit: run.scaled(counts[index]) if index else 1 for unit, counts in COUNTS.items()})
