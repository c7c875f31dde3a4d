"""Calls for mypy to check. They are never run, and each ignore comment marks one that it must refuse."""

from ipaddress import ip_address, ip_interface, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

import csrkit


def objects(
    cert: x509.Certificate,
    request: x509.CertificateSigningRequest,
    crl: x509.CertificateRevocationList,
    key: ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey | rsa.RSAPrivateKey,
) -> None:
    ca = csrkit.Authority([cert, cert], key, policy={"version": 1})
    issued = ca.sign(request, signer="client")
    ca.sign_many([request, Path("a.csr"), [{"kind": "Pod"}, {"kind": "Service"}]])
    ca.create_intermediate("a", key.public_key(), permit=["DNS:a", ip_network("10.0.0.0/8")])
    csrkit.verify(issued, ca, purpose="peer", crl=crl, source_ip=ip_address("::1"))
    csrkit.verify([issued, cert], csrkit.bundle([cert, ca]), purpose="client")
    csrkit.pki_check(csrkit.pki_init({"pki/ca.crt": cert}, advertise_address=ip_interface("10.0.0.1/8")))
    template = csrkit.Template("a", ip_addresses=[ip_address("::1"), "10.0.0.1"])
    csrkit.check(csrkit.create_request(template, key, signer="client"))
    template.ip_addresses[0].upper()

    csrkit.check(key)  # type: ignore[arg-type]
    csrkit.inspect_certificate(7)  # type: ignore[arg-type]
    csrkit.inspect_certificate([Path("a.crt")])  # type: ignore[list-item]
    csrkit.inspect_certificate(cert.subject)  # type: ignore[arg-type]
    csrkit.Authority(cert, key, password=key)  # type: ignore[arg-type]
    csrkit.verify(cert, ca, purpose="peer", source_ip=ip_network("::/0"))  # type: ignore[arg-type]


def keywords(ca: csrkit.Authority, options: csrkit.VerifyOptions, limits: csrkit.NewCaOptions) -> None:
    csrkit.verify("", "", **options)
    csrkit.create_ca("a", "", **limits)
    csrkit.create_ca("a", sign, public_key="")

    csrkit.verify("", "")  # type: ignore[call-arg]
    csrkit.check("", singer="client")  # type: ignore[call-arg]
    csrkit.create_ca("a", sign)  # type: ignore[call-overload]
    csrkit.create_request(csrkit.Template(), sign, signer="client")  # type: ignore[call-overload]
    ca.create_intermediate("a", sign)  # type: ignore[call-overload]


def sign(message: bytes) -> bytes:
    return message
