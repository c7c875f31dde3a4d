"""Calls for mypy to check. They are never run, and each ignore comment marks one that it must refuse."""

import ssl
from ipaddress import ip_address, ip_interface, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from kubernetes import client
from typing_extensions import assert_type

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


def requests(template: csrkit.Template) -> None:
    assert_type(csrkit.create_request(template, ""), csrkit.PlainRequest)
    assert_type(csrkit.create_request(template, sign, public_key=""), csrkit.PlainRequest)
    assert_type(csrkit.create_request(template, "", signer="client", name="a"), csrkit.NewRequest)
    assert_type(csrkit.create_request(template, sign, public_key="", signer="client"), csrkit.NewRequest)
    csrkit.check(csrkit.create_request(template, ""))

    csrkit.create_request(template, sign)  # type: ignore[call-overload]
    csrkit.create_request(template, "", name="a")  # type: ignore[call-overload]
    csrkit.create_request(template, "", usages=["client auth"])  # type: ignore[call-overload]
    csrkit.create_request(template, sign, public_key="", strict=True)  # type: ignore[call-overload]


async def issuing(ca: csrkit.Authority, template: csrkit.Template, options: csrkit.IssueOptions) -> None:
    issued: csrkit.CertificateAndKey = ca.issue(template, key_type="p384", claims={"aud": ["a"], "exp": 1.5})
    assert_type(issued.key_pem, str)
    assert_type((await ca.issue_async(template)).key_pem, str)
    assert_type(ca.issue(template, key="").key_pem, str | None)
    assert_type((await ca.issue_async(template, **options)).key_pem, str | None)
    assert_type(issued.ssl_context(server_side=False, ca=ca), ssl.SSLContext)
    csrkit.to_pkcs12(issued, issued)

    ca.issue(template, duration=60)  # type: ignore[call-overload]


def approving(node: client.V1Node) -> None:
    approver = csrkit.Approver(node_ip_ranges=[ip_network("10.0.0.0/8")])
    approver.set_node(node)
    approver.set_node({"metadata": {"name": "a"}})

    approver.set_node("a")  # type: ignore[arg-type]


def sign(message: bytes) -> bytes:
    return message
