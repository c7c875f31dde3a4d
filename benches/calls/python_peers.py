"""csrkit's calls, written with `cryptography`. The results have csrkit's field names, so one check fits both.

`cryptography` parses lazily, so a peer reads out every field that csrkit returns.
"""

import random
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from types import SimpleNamespace as Result
from typing import Any, TypeVar, cast

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
    pkcs12,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from cryptography.x509.verification import PolicyBuilder, Store

from ..workload import Key

E = TypeVar("E", bound=x509.ExtensionType)
Signed = x509.Certificate | x509.CertificateSigningRequest

CA_USAGE = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
KEY_USAGES = ("digital_signature", "key_encipherment", "key_agreement", "key_cert_sign", "crl_sign")
KEY_TYPES: dict[str, Callable[[], Key | ed25519.Ed25519PrivateKey]] = {
    "p256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "p384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "p521": lambda: ec.generate_private_key(ec.SECP521R1()),
    "ed25519": ed25519.Ed25519PrivateKey.generate,
    "rsa2048": lambda: rsa.generate_private_key(65537, 2048),
}


def load_key(pem: bytes) -> Key:
    # The validation tests an RSA key's primes. csrkit does not, and it would hide the rest of a call's time.
    return cast(Key, load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True))


def _extension(signed: Signed, kind: type[E]) -> E | None:
    try:
        return signed.extensions.get_extension_for_class(kind).value
    except x509.ExtensionNotFound:
        return None


def _is_ca(certificate: x509.Certificate) -> bool:
    constraints = _extension(certificate, x509.BasicConstraints)
    return constraints is not None and constraints.ca


def _values(name: x509.Name, oid: x509.ObjectIdentifier) -> list[str | bytes]:
    return [attribute.value for attribute in name.get_attributes_for_oid(oid)]


def _of_type(names: x509.SubjectAlternativeName | None, kind: Any) -> list[Any]:
    return names.get_values_for_type(kind) if names else []


def _key_hash(signed: Signed) -> str:
    return sha256(
        signed.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    ).hexdigest()


def _names(signed: Signed) -> dict[str, Any]:
    subject = signed.subject
    names = _extension(signed, x509.SubjectAlternativeName)
    return {
        "common_name": _values(subject, NameOID.COMMON_NAME)[0],
        "organizations": _values(subject, NameOID.ORGANIZATION_NAME),
        "dns_names": _of_type(names, x509.DNSName),
        "ip_addresses": [str(address) for address in _of_type(names, x509.IPAddress)],
        "email_addresses": _of_type(names, x509.RFC822Name),
        "uris": _of_type(names, x509.UniformResourceIdentifier),
    }


def _identity(signed: Signed) -> dict[str, Any]:
    subject = signed.subject
    return _names(signed) | {
        "subject": subject.rfc4514_string(),
        "subject_attributes": [(each.rfc4514_attribute_name, each.value) for each in subject],
        "key": _key_hash(signed),
    }


def _describe(certificate: x509.Certificate) -> Result:
    usage, extended = _extension(certificate, x509.KeyUsage), _extension(certificate, x509.ExtendedKeyUsage)
    return Result(
        **_identity(certificate),
        issuer=certificate.issuer.rfc4514_string(),
        usages=[*(name for name in KEY_USAGES if getattr(usage, name, False)), *(extended or [])],
        is_ca=_is_ca(certificate),
        serial=f"{certificate.serial_number:x}",
        not_before=certificate.not_valid_before_utc,
        not_after=certificate.not_valid_after_utc,
        fingerprint=certificate.fingerprint(SHA256()).hex(),
    )


def _describe_request(request: x509.CertificateSigningRequest, is_valid: bool) -> Result:
    return Result(
        **_identity(request),
        signature_algorithm=request.signature_algorithm_oid,
        signature_valid=is_valid,
        extensions=[(each.oid, each.critical) for each in request.extensions],
    )


def _report(info: Result) -> Result:
    """Applies the main rules of the kubelet serving signer."""
    is_node = info.organizations == ["system:nodes"] and info.common_name.startswith("system:node:")
    has_host_names = bool(info.dns_names or info.ip_addresses) and not (info.email_addresses or info.uris)
    return Result(ok=info.signature_valid and is_node and has_host_names, request=info)


def _manifest(request: x509.CertificateSigningRequest, pem: bytes) -> dict[str, Any]:
    return {
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": f"csr-{_key_hash(request)[:12]}"},
        "spec": {
            "request": b64encode(pem).decode(),
            "signerName": "kubernetes.io/kubelet-serving",
            "usages": ["digital signature", "server auth"],
        },
    }


def inspect(pem: bytes) -> Result:
    request = x509.load_pem_x509_csr(pem)
    return _describe_request(request, request.is_signature_valid)


def check(pem: bytes) -> Result:
    return _report(inspect(pem))


def to_manifest(pem: bytes) -> dict[str, Any]:
    request = x509.load_pem_x509_csr(pem)
    # csrkit judges the request too, and returns the manifest whatever the verdict.
    _report(Result(**_names(request), signature_valid=request.is_signature_valid))
    return _manifest(request, pem)


def inspect_certificate(pem: bytes) -> Result:
    return _describe(x509.load_pem_x509_certificate(pem))


def inspect_contents(pem: bytes) -> list[Result]:
    return [_describe(certificate) for certificate in x509.load_pem_x509_certificates(pem)]


def _describe_crl(crl: x509.CertificateRevocationList) -> Result:
    return Result(
        issuer=crl.issuer.rfc4514_string(),
        number=crl.extensions.get_extension_for_class(x509.CRLNumber).value.crl_number,
        this_update=crl.last_update_utc,
        next_update=crl.next_update_utc,
        entries=[(f"{entry.serial_number:x}", entry.revocation_date_utc) for entry in crl],
    )


def inspect_revocation_list(der: bytes) -> Result:
    return _describe_crl(x509.load_der_x509_crl(der))


def generate_key(key_type: str) -> str:
    return KEY_TYPES[key_type]().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def _with_key(pem: bytes, key_pem: bytes) -> tuple[x509.Certificate, Key]:
    """Finds the certificate that belongs to the key."""
    key = load_key(key_pem)
    public_key = key.public_key()
    return next(each for each in x509.load_pem_x509_certificates(pem) if each.public_key() == public_key), key


def authority(pem: bytes, key_pem: bytes) -> Result:
    certificate, key = _with_key(pem, key_pem)
    if not _is_ca(certificate):
        raise ValueError("the certificate is no CA")
    return Result(subject=certificate.subject.rfc4514_string(), certificate=certificate, key=key)


def sign_manifest(manifest: dict[str, Any], sign: Callable[[list[bytes]], list[str]]) -> dict[str, Any]:
    [pem] = sign([b64decode(manifest["spec"]["request"])])
    return manifest | {"status": {"certificate": b64encode(pem.encode()).decode()}}


def create_ca(common_name: str, key: Key, permit: Sequence[str] = (), parent: Result | None = None) -> str:
    """`parent` is a result of `authority`. Without one, the certificate is self-signed."""
    name, now = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)]), datetime.now(UTC)
    issuer, public_key = parent.certificate.subject if parent else name, key.public_key()
    builder = (
        x509.CertificateBuilder(issuer, name, public_key, x509.random_serial_number())
        .not_valid_before(now)
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.BasicConstraints(True, None), True)
        .add_extension(CA_USAGE, True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), False)
    )
    if parent:
        key_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(parent.key.public_key())
        builder = builder.add_extension(key_id, False)
    if permit:
        domains = [x509.DNSName(each.removeprefix("DNS:")) for each in permit]
        builder = builder.add_extension(x509.NameConstraints(domains, None), True)
    return builder.sign(parent.key if parent else key, SHA256()).public_bytes(Encoding.PEM).decode()


def throwaway() -> Result:
    key = ec.generate_private_key(ec.SECP256R1())
    return Result(certificate_pem=create_ca("throwaway", key), key=key)


def issuer(ca: Result) -> Callable[[Sequence[str]], Result]:
    """Returns a function that makes a key and a server's certificate for it. It applies no rules."""
    name, ca_key_id = (
        ca.certificate.subject,
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca.key.public_key()),
    )
    fixed = [
        (x509.KeyUsage(True, False, False, False, False, False, False, False, False), True),
        (x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False),
        (x509.BasicConstraints(ca=False, path_length=None), True),
        (ca_key_id, False),
    ]

    def issue(names: Sequence[str]) -> Result:
        key, start = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        serial, end = x509.random_serial_number(), start + timedelta(days=365)
        builder = x509.CertificateBuilder(name, x509.Name([]), key.public_key(), serial, start, end)
        for extension, is_critical in fixed:
            builder = builder.add_extension(extension, is_critical)
        builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), True)
        return Result(
            pem=builder.sign(ca.key, SHA256()).public_bytes(Encoding.PEM).decode(),
            key_pem=key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
        )

    return issue


def _build_request(
    common_name: str, organization: str, names: Sequence[str], key_pem: bytes
) -> x509.CertificateSigningRequest:
    subject = [
        x509.NameAttribute(NameOID.ORGANIZATION_NAME, organization),
        x509.NameAttribute(NameOID.COMMON_NAME, common_name),
    ]
    return (
        x509.CertificateSigningRequestBuilder(x509.Name(subject))
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), False)
        .sign(load_key(key_pem), SHA256())
    )


def create_plain_request(common_name: str, organization: str, names: Sequence[str], key_pem: bytes) -> Result:
    request = _build_request(common_name, organization, names, key_pem)
    return Result(pem=request.public_bytes(Encoding.PEM).decode())


def create_request(common_name: str, organization: str, names: Sequence[str], key_pem: bytes) -> Result:
    request = _build_request(common_name, organization, names, key_pem)
    pem = request.public_bytes(Encoding.PEM)
    # csrkit does not verify a signature that it has just made either.
    report = _report(_describe_request(request, is_valid=True))
    return Result(pem=pem.decode(), manifest=_manifest(request, pem), report=report)


def missing_from(common_name: str, organization: str, names: Sequence[str], pem: bytes) -> list[str]:
    certificate = x509.load_pem_x509_certificate(pem)
    subject, held = certificate.subject, _extension(certificate, x509.SubjectAlternativeName)
    dns_names = set(_of_type(held, x509.DNSName))
    missing = [name for name in names if name not in dns_names]
    for oid, wanted in ((NameOID.COMMON_NAME, common_name), (NameOID.ORGANIZATION_NAME, organization)):
        if wanted not in _values(subject, oid):
            missing.append(wanted)
    return missing


def renewal_time(pem: bytes) -> datetime:
    certificate = x509.load_pem_x509_certificate(pem)
    start = certificate.not_valid_before_utc
    return start + (certificate.not_valid_after_utc - start) * random.uniform(0.7, 0.9)


def needs_renewal(pem: bytes, key_pem: bytes, ca_pem: bytes) -> list[str]:
    (certificate, _), ca = _with_key(pem, key_pem), x509.load_pem_x509_certificate(ca_pem)
    certificate.verify_directly_issued_by(ca)
    now, start, end = datetime.now(UTC), certificate.not_valid_before_utc, certificate.not_valid_after_utc
    is_current = start <= now < start + (end - start) * 0.7 and now < ca.not_valid_after_utc
    return [] if is_current else ["renewal-due"]


def inventory(pem: bytes) -> Result:
    entries, now = sorted(inspect_contents(pem), key=lambda entry: entry.not_after), datetime.now(UTC)
    for entry in entries:
        entry.seconds_left = int((entry.not_after - now).total_seconds())
    return Result(certificates=entries, ok=all(entry.seconds_left > 0 for entry in entries))


def to_pkcs12(pem: bytes, key_pem: bytes, password: bytes) -> bytes:
    """The rounds apply to the encryption. The MAC always gets 2,048, where csrkit's has 10,000."""
    certificate, key = _with_key(pem, key_pem)
    encryption = (
        PrivateFormat.PKCS12.encryption_builder()
        .kdf_rounds(10_000)
        .key_cert_algorithm(pkcs12.PBES.PBESv2SHA256AndAES256CBC)
        .hmac_hash(SHA256())
        .build(password)
    )
    return pkcs12.serialize_key_and_certificates(b"certificate", key, certificate, None, encryption)


def to_secret_object(pem: bytes, key_pem: bytes, name: str) -> dict[str, Any]:
    _with_key(pem, key_pem)
    data = {"tls.crt": b64encode(pem).decode(), "tls.key": b64encode(key_pem).decode()}
    kind = {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls"}
    return {**kind, "metadata": {"name": name}, "data": data}


def to_secret(pem: bytes, key_pem: bytes, name: str) -> str:
    _with_key(pem, key_pem)
    data = f"data:\n  tls.crt: {b64encode(pem).decode()}\n  tls.key: {b64encode(key_pem).decode()}\n"
    return f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\ntype: kubernetes.io/tls\n{data}"


def to_kubeconfig(pem: bytes, key_pem: bytes, server: str, ca_bundle: bytes) -> str:
    _with_key(pem, key_pem)
    cas = _join(x509.load_pem_x509_certificates(ca_bundle))
    return f"""\
apiVersion: v1
kind: Config
clusters:
- name: default
  cluster:
    server: {server}
    certificate-authority-data: {b64encode(cas).decode()}
users:
- name: default
  user:
    client-certificate-data: {b64encode(pem).decode()}
    client-key-data: {b64encode(key_pem).decode()}
contexts:
- name: default
  context: {{cluster: default, user: default}}
current-context: default
"""


def verify(pem: bytes, ca_bundle: bytes, crl_der: bytes | None = None) -> Result:
    leaf, now = x509.load_pem_x509_certificate(pem), datetime.now(UTC)
    issuer, subject = leaf.issuer, leaf.subject
    ca = next(each for each in x509.load_pem_x509_certificates(ca_bundle) if each.subject == issuer)
    leaf.verify_directly_issued_by(ca)
    ok = (
        _is_ca(ca)
        and all(each.not_valid_before_utc <= now <= each.not_valid_after_utc for each in (leaf, ca))
        and ExtendedKeyUsageOID.CLIENT_AUTH in (_extension(leaf, x509.ExtendedKeyUsage) or [])
    )
    if crl_der:
        # Like etcd, this looks for the serial and does not verify the list's signature.
        crl = x509.load_der_x509_crl(crl_der)
        ok = ok and crl.get_revoked_certificate_by_serial_number(leaf.serial_number) is None
    user, groups = _values(subject, NameOID.COMMON_NAME)[0], _values(subject, NameOID.ORGANIZATION_NAME)
    return Result(ok=ok, user=user, groups=groups)


def verify_path(pem: bytes, ca_bundle: bytes) -> Result:
    """Uses the library's own path validation, which also applies name constraints."""
    verifier = (
        PolicyBuilder().store(Store(x509.load_pem_x509_certificates(ca_bundle))).build_client_verifier()
    )
    return Result(ok=bool(verifier.verify(x509.load_pem_x509_certificate(pem), []).chain))


def revoke(pem: bytes, key_pem: bytes, serials: Sequence[str], crl_der: bytes | None = None) -> Result:
    (ca, key), now = _with_key(pem, key_pem), datetime.now(UTC)
    entries: list[x509.RevokedCertificate] = []
    number = 1
    if crl_der:
        old = x509.load_der_x509_crl(crl_der)
        if not old.is_signature_valid(key.public_key()):
            raise ValueError("the list is another CA's")
        entries = list(old)
        number += old.extensions.get_extension_for_class(x509.CRLNumber).value.crl_number
    new = {int(serial, 16) for serial in serials} - {entry.serial_number for entry in entries}
    entries += [x509.RevokedCertificateBuilder(serial, now).build() for serial in new]
    # `add_revoked_certificate` copies the list each time, so the constructor takes the entries.
    crl = (
        x509.CertificateRevocationListBuilder(ca.subject, now, ca.not_valid_after_utc, [], entries)
        .add_extension(x509.CRLNumber(number), False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
        .sign(key, SHA256())
    )
    return Result(der=crl.public_bytes(Encoding.DER), info=_describe_crl(crl))


def _distinct_cas(files: Sequence[bytes]) -> list[x509.Certificate]:
    found = dict.fromkeys(each for file in files for each in x509.load_pem_x509_certificates(file))
    return [certificate for certificate in found if _is_ca(certificate)]


def _join(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in certificates)


def bundle(files: Sequence[bytes]) -> Result:
    cas = _distinct_cas(files)
    pem = _join(cas)
    return Result(pem=pem.decode(), base64=b64encode(pem).decode(), certificates=[*map(_describe, cas)])


def to_cluster_trust_bundle(pem: bytes) -> dict[str, Any]:
    kind = {"apiVersion": "certificates.k8s.io/v1", "kind": "ClusterTrustBundle"}
    return {
        **kind,
        "metadata": {"name": "bundle"},
        "spec": {"trustBundle": _join(_distinct_cas([pem])).decode()},
    }
