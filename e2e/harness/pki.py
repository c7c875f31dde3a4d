"""The control plane's own certificates, made without csrkit so that they cannot share its mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID

from .process import LOOPBACK


@dataclass(frozen=True)
class KeyPair:
    cert: Path
    key: Path


def write_new_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
    return key


def general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class Authority:
    """A new CA that keeps its files, and those of its leaves, in `folder`."""

    def __init__(self, folder: Path, name: str, lifetime: timedelta = timedelta(days=3650)) -> None:
        self._lifetime = lifetime
        self._folder = folder
        self._subject = x509.Name.from_rfc4514_string(f"CN={name}")
        self.files = self._files(name)
        self._key = write_new_key(self.files.key)
        public = self._key.public_key()
        extensions = [
            x509.BasicConstraints(ca=True, path_length=None),
            x509.SubjectKeyIdentifier.from_public_key(public),
        ]
        self.files.cert.write_bytes(self._certify(self._subject, public, extensions))

    def issue(
        self, name: str, subject: str, hosts: Sequence[str] = (), lifetime: timedelta | None = None
    ) -> KeyPair:
        """A certificate for both ends of a loopback connection. `subject` is an RFC 4514 string."""
        files = self._files(name)
        public = write_new_key(files.key).public_key()
        extensions = [
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]),
            x509.SubjectAlternativeName(map(general_name, [LOOPBACK, *hosts])),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ]
        files.cert.write_bytes(
            self._certify(x509.Name.from_rfc4514_string(subject), public, extensions, lifetime)
        )
        return files

    def subordinate(self, name: str) -> KeyPair:
        """An intermediate CA."""
        files = self._files(name)
        public = write_new_key(files.key).public_key()
        subject = x509.Name.from_rfc4514_string(f"CN={name}")
        files.cert.write_bytes(
            self._certify(subject, public, [x509.BasicConstraints(ca=True, path_length=0)])
        )
        return files

    def _files(self, name: str) -> KeyPair:
        return KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")

    def _certify(
        self,
        subject: x509.Name,
        public: ec.EllipticCurvePublicKey,
        extensions: list[x509.ExtensionType],
        lifetime: timedelta | None = None,
    ) -> bytes:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=self._subject,
            subject_name=subject,
            public_key=public,
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(hours=1),
            not_valid_after=now + (lifetime or self._lifetime),
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)


def version_1(certificate: Path, ca: KeyPair) -> bytes:
    """The same subject and key with no version and no extensions, as OpenSSL before 3.2 signed by default."""

    def element(tag: int, content: bytes) -> bytes:
        size = len(content).to_bytes(1 + (len(content) > 255))
        return bytes([tag]) + (size if len(content) < 128 else bytes([128 + len(size)]) + size) + content

    old = x509.load_pem_x509_certificate(certificate.read_bytes())
    ecdsa_with_sha256 = bytes.fromhex("300a06082a8648ce3d040302")
    validity = element(0x30, element(0x17, b"200101000000Z") + element(0x17, b"490101000000Z"))
    key = old.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    names = old.issuer.public_bytes() + validity + old.subject.public_bytes()
    signed = element(0x30, element(0x02, b"\x01") + ecdsa_with_sha256 + names + key)
    signer = load_pem_private_key(ca.key.read_bytes(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    signature = element(0x03, b"\0" + signer.sign(signed, ec.ECDSA(hashes.SHA256())))
    der = element(0x30, signed + ecdsa_with_sha256 + signature)
    return x509.load_der_x509_certificate(der).public_bytes(Encoding.PEM)
