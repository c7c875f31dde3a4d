"""A CA and distinct requests in a folder, and the test of whatever was issued for them."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey

# Whether the requests' keys and the CA's are RSA-2048, rather than P-256.
KINDS = {"A": (False, False), "B": (False, True), "C": (True, True)}
# RSA keys are slow to make, so requests share these, each with a subject and a signature of its own.
RSA_KEYS = 16
MAX_VERIFIED = 2000

ITEM = """\
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: csr-{number}
  spec:
    request: {request}
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
"""


@cache
def _rsa_key(_: int) -> Key:
    return rsa.generate_private_key(65537, 2048)


def _new_key(is_rsa: bool, number: int) -> Key:
    return _rsa_key(number % RSA_KEYS) if is_rsa else ec.generate_private_key(ec.SECP256R1())


def new_ca(is_rsa: bool = False) -> tuple[Key, bytes, bytes]:
    """The key, and the PEM of certificate and key."""
    key, name = _new_key(is_rsa, -1), x509.Name.from_rfc4514_string("CN=benchmark CA")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime.now(UTC) - timedelta(hours=1))
        .not_valid_after(datetime.now(UTC) + timedelta(days=3650))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, SHA256())
    )
    key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return key, certificate.public_bytes(Encoding.PEM), key_pem


def new_request(number: int, is_rsa: bool = False, more_names: Sequence[str] = ()) -> bytes:
    """A kubelet's serving request in PEM: a node's subject, two DNS names and an address."""
    node = f"worker-{number}"
    names = [
        *map(x509.DNSName, [node, f"{node}.nodes.example.com", *more_names]),
        x509.IPAddress(IPv4Address("10.0.0.0") + number),
    ]
    subject = x509.Name.from_rfc4514_string(f"CN=system:node:{node},O=system:nodes")
    builder = x509.CertificateSigningRequestBuilder(subject).add_extension(
        x509.SubjectAlternativeName(names), False
    )
    return builder.sign(_new_key(is_rsa, number), SHA256()).public_bytes(Encoding.PEM)


class Workload:
    """`ca.crt`, `ca.key` and `requests.pem`. A contender leaves its certificates in `issued.pem`."""

    def __init__(self, folder: Path, kind: str, requests: int | list[bytes]) -> None:
        has_rsa_requests, has_rsa_ca = KINDS[kind]
        if isinstance(requests, int):
            requests = [new_request(number, has_rsa_requests) for number in range(requests)]
        self.folder, self.requests = folder, requests
        self.ca_cert, self.ca_key = folder / "ca.crt", folder / "ca.key"
        self.batch, self.issued = folder / "requests.pem", folder / "issued.pem"
        _, certificate, key = new_ca(has_rsa_ca)
        folder.mkdir(parents=True)
        self.ca_cert.write_bytes(certificate)
        self.ca_key.write_bytes(key)
        self.batch.write_bytes(b"".join(requests))

    def write_list(self) -> Path:
        items = (
            ITEM.format(number=number, request=b64encode(pem).decode())
            for number, pem in enumerate(self.requests)
        )
        path = self.folder / "list.yaml"
        path.write_text("apiVersion: v1\nkind: List\nitems:\n" + "".join(items))
        return path

    def verify(self) -> None:
        """Counts them all, and of a long batch looks at an even sample."""
        ca = x509.load_pem_x509_certificate(self.ca_cert.read_bytes())
        issued = x509.load_pem_x509_certificates(self.issued.read_bytes())
        self.issued.unlink()
        pairs = list(zip(self.requests, issued, strict=True))
        for pem, leaf in pairs[:: 1 + len(pairs) // MAX_VERIFIED]:
            request, held = x509.load_pem_x509_csr(pem), leaf.extensions.get_extension_for_class
            leaf.verify_directly_issued_by(ca)
            is_right = (
                (leaf.subject, leaf.public_key()) == (request.subject, request.public_key())
                and held(x509.SubjectAlternativeName).value == request.extensions[0].value
                and list(held(x509.ExtendedKeyUsage).value) == [ExtendedKeyUsageOID.SERVER_AUTH]
                and held(x509.KeyUsage).value.digital_signature
                and held(x509.AuthorityKeyIdentifier).value.key_identifier == ca.extensions[1].value.digest
                and not held(x509.BasicConstraints).value.ca
                and (leaf.not_valid_after_utc - leaf.not_valid_before_utc).days == 365
            )
            if not is_right:
                raise SystemExit(f"a wrong certificate was issued for {request.subject.rfc4514_string()}")
