"""A P-256 CA, and distinct P-256 requests with a node's subject, two DNS names and an address."""

from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

CA_KEY = ec.generate_private_key(ec.SECP256R1())
_NAME = x509.Name.from_rfc4514_string("CN=benchmark CA")
CA = (
    x509.CertificateBuilder(_NAME, _NAME, CA_KEY.public_key(), x509.random_serial_number())
    .not_valid_before(datetime.now(UTC) - timedelta(hours=1))
    .not_valid_after(datetime.now(UTC) + timedelta(days=3650))
    .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    .add_extension(x509.SubjectKeyIdentifier.from_public_key(CA_KEY.public_key()), critical=False)
    .sign(CA_KEY, SHA256())
)
CA_PEM = CA.public_bytes(Encoding.PEM)
CA_KEY_PEM = CA_KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def new_request(number: int) -> bytes:
    """A kubelet's serving request in PEM, with a key of its own."""
    node = f"worker-{number}"
    names = [
        x509.DNSName(node),
        x509.DNSName(f"{node}.nodes.example.com"),
        x509.IPAddress(IPv4Address("10.0.0.0") + number),
    ]
    return (
        x509.CertificateSigningRequestBuilder(
            x509.Name.from_rfc4514_string(f"CN=system:node:{node},O=system:nodes")
        )
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(ec.generate_private_key(ec.SECP256R1()), SHA256())
        .public_bytes(Encoding.PEM)
    )
