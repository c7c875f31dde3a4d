"""Reads and alters a folder that is laid out as /etc/kubernetes, without csrkit."""

import re
import shutil
import ssl
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key

from ..harness.pki import KeyPair

FIXTURES = Path(__file__).resolve().parents[2] / "testdata/kubeadm"
# Six days into the fixtures' year.
THEN = datetime(2027, 1, 1, tzinfo=UTC)

CA, FRONT_PROXY_CA, ETCD_CA = CAS = ("pki/ca.crt", "pki/front-proxy-ca.crt", "pki/etcd/ca.crt")
KUBECONFIGS = ("admin.conf", "super-admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf")
# Each with its CA.
LEAVES = {
    "pki/apiserver.crt": CA,
    "pki/apiserver-kubelet-client.crt": CA,
    "pki/front-proxy-client.crt": FRONT_PROXY_CA,
    "pki/etcd/server.crt": ETCD_CA,
    "pki/etcd/peer.crt": ETCD_CA,
    "pki/etcd/healthcheck-client.crt": ETCD_CA,
    "pki/apiserver-etcd-client.crt": ETCD_CA,
    **dict.fromkeys(KUBECONFIGS, CA),
}

# The version field, and the header of a one-byte serial.
_SERIAL = bytes.fromhex("a003020102 0201")

Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@dataclass(frozen=True)
class Profile:
    """All that a certificate says, but for its key, serial and dates."""

    subject: str
    issuer: str
    names: frozenset[str]
    extensions: frozenset[x509.Extension[x509.ExtensionType]]


@dataclass(frozen=True)
class Folder:
    """A `file` is a certificate's or a kubeconfig's path inside it."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __truediv__(self, file: str) -> Path:
        return self.path / file

    def copy_to(self, path: Path) -> "Folder":
        """The copy has kubeadm's modes, which git does not keep."""
        shutil.copytree(self.path, path)
        for file in path.rglob("*"):
            file.chmod(0o755 if file.is_dir() else 0o600 if file.suffix in (".key", ".conf") else 0o644)
        return Folder(path)

    def contents(self) -> dict[str, bytes]:
        files = (file for file in self.path.rglob("*") if file.is_file())
        return {str(file.relative_to(self.path)): file.read_bytes() for file in files}

    def changed_since(self, contents: dict[str, bytes]) -> set[str]:
        """Leaves backups out."""
        files = {file for file, _ in self.contents().items() ^ contents.items()}
        return {file for file in files if not file.startswith("tmp/")}

    def leaves(self) -> list[str]:
        return [file for file in LEAVES if (self / file).exists()]

    def pair(self, file: str) -> KeyPair:
        return KeyPair(self / file, (self / file).with_suffix(".key"))

    def setting(self, kubeconfig: str, name: str) -> str:
        [value] = _setting(name).findall((self / kubeconfig).read_text())
        return str(value)

    def put(self, kubeconfig: str, name: str, value: str) -> None:
        path = self / kubeconfig
        path.write_text(_setting(name).sub(f"{name}: {value}", path.read_text()))

    def point_at(self, url: str) -> None:
        for kubeconfig in self.path.glob("*.conf"):
            self.put(kubeconfig.name, "server", url)

    def certificate(self, file: str) -> x509.Certificate:
        if file in KUBECONFIGS:
            return x509.load_pem_x509_certificate(b64decode(self.setting(file, "client-certificate-data")))
        # kubeadm 1.25's CAs have the serial 0, which cryptography is about to refuse.
        first, end, _ = (self / file).read_text().partition(ssl.PEM_FOOTER)
        der = ssl.PEM_cert_to_DER_cert(first + end)
        return x509.load_der_x509_certificate(der.replace(_SERIAL + b"\0", _SERIAL + b"\1", 1))

    def certificate_in(self, file: str) -> x509.Certificate:
        """From a file that may hold a key too."""
        return x509.load_pem_x509_certificate((self / file).read_bytes())

    def key_pem(self, file: str) -> bytes:
        if file in KUBECONFIGS:
            return b64decode(self.setting(file, "client-key-data"))
        return self.pair(file).key.read_bytes()

    def key(self, file: str) -> Key:
        # Validating an RSA key takes longer than all else that a test does with it.
        key = load_pem_private_key(self.key_pem(file), None, unsafe_skip_rsa_key_validation=True)
        assert isinstance(key, Key)
        return key

    def has_its_key(self, file: str) -> bool:
        return self.certificate(file).public_key() == self.key(file).public_key()

    def lifetime(self, file: str) -> timedelta:
        """Without the minutes by which its start is put back."""
        certificate = self.certificate(file)
        hours = (certificate.not_valid_after_utc - certificate.not_valid_before_utc) // timedelta(hours=1)
        return timedelta(hours=hours)

    def groups(self, file: str) -> list[str]:
        attributes = self.certificate(file).subject.get_attributes_for_oid(x509.NameOID.ORGANIZATION_NAME)
        return [str(attribute.value) for attribute in attributes]

    def profile(self, file: str) -> Profile:
        certificate = self.certificate(file)
        found = certificate.extensions
        return Profile(
            certificate.subject.rfc4514_string(),
            certificate.issuer.rfc4514_string(),
            frozenset(
                str(name.value)
                for each in found
                if isinstance(each.value, x509.SubjectAlternativeName)
                for name in each.value
            ),
            frozenset(
                each
                for each in found
                if isinstance(each.value, x509.KeyUsage | x509.ExtendedKeyUsage | x509.BasicConstraints)
            ),
        )

    def profiles(self) -> dict[str, Profile]:
        return {file: self.profile(file) for file in self.leaves()}

    def verify_leaves(self) -> None:
        for file in self.leaves():
            self.certificate(file).verify_directly_issued_by(self.certificate(LEAVES[file]))
            assert self.has_its_key(file), file

    def reissue(
        self,
        file: str,
        *,
        ca: str | None = None,
        subject: str | None = None,
        extension: x509.ExtensionType | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> None:
        """The same certificate for the same key, but for what is given."""
        old, ca = self.certificate(file), ca or LEAVES.get(file, file)
        issuer_key = self.key(ca)
        builder = x509.CertificateBuilder(
            self.certificate(ca).subject,
            x509.Name.from_rfc4514_string(subject) if subject else old.subject,
            old.public_key(),
            x509.random_serial_number(),
            start or old.not_valid_before_utc,
            end or old.not_valid_after_utc,
        )
        for each in old.extensions:
            # That one would name the old issuer.
            if not isinstance(each.value, x509.AuthorityKeyIdentifier):
                value = extension if extension and extension.oid == each.oid else each.value
                builder = builder.add_extension(value, each.critical)
        pem = builder.sign(issuer_key, hashes.SHA256()).public_bytes(Encoding.PEM)
        if file in KUBECONFIGS:
            self.put(file, "client-certificate-data", b64encode(pem).decode())
        else:
            (self / file).write_bytes(pem)

    def bring_up_to_date(self) -> None:
        """Moves every date to the present, since a real server has no --now."""
        start = datetime.now(UTC) - timedelta(hours=1)
        for file in (*CAS, *self.leaves()):
            self.reissue(file, start=start, end=start + self.lifetime(file))
        for kubeconfig in self.path.glob("*.conf"):
            self.put(
                kubeconfig.name, "certificate-authority-data", b64encode((self / CA).read_bytes()).decode()
            )


def _setting(name: str) -> re.Pattern[str]:
    return re.compile(rf'(?<= ){name}: "?([^\s"]+)"?')
