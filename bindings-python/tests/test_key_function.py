"""A key that stays behind a function."""

import gc
import threading
import weakref

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from samples import GOOD, NOW, WRONG, ca_files

import csrkit

CERT = ca_files("p256")[0]
SCHEMES = {
    "p256": [ec.ECDSA(hashes.SHA256())],
    "p384": [ec.ECDSA(hashes.SHA384())],
    "p521": [ec.ECDSA(hashes.SHA512())],
    "rsa2048": [padding.PKCS1v15(), hashes.SHA256()],
    "ed25519": [],
}


def key_function(name):
    key = load_pem_private_key(ca_files(name)[1].read_bytes(), None)
    return lambda message: key.sign(message, *SCHEMES[name])


def issuer_of(certificate, cert):
    leaf = x509.load_pem_x509_certificate(certificate.pem.encode())
    leaf.verify_directly_issued_by(x509.load_pem_x509_certificate(cert.read_bytes()))
    return leaf.issuer.rfc4514_string()


@pytest.mark.parametrize("name", SCHEMES)
def test_every_kind_of_key_signs(name):
    cert = ca_files(name)[0]
    ca = csrkit.Authority(cert, key_function(name))
    assert issuer_of(ca.sign(GOOD, now=NOW), cert) == ca.subject


@pytest.mark.parametrize("form", [bytes, bytearray, memoryview])
def test_a_signature_may_be_r_and_s(form):
    def sign(message):
        r, s = utils.decode_dss_signature(key_function("p256")(message))
        return form(r.to_bytes(32, "big") + s.to_bytes(32, "big"))

    ca = csrkit.Authority(CERT, sign)
    assert issuer_of(ca.sign(GOOD, now=NOW), CERT) == ca.subject


def test_it_is_called_once_for_each_certificate_in_order_on_the_callers_thread():
    calls, real = [], key_function("p256")

    def sign(message):
        calls.append((type(message), message, threading.get_ident()))
        return real(message)

    ca = csrkit.Authority(CERT, sign)
    assert calls == []
    issued = ca.sign_many([GOOD, WRONG] * 20, now=NOW)[::2]
    signed = [x509.load_pem_x509_certificate(each.pem.encode()).tbs_certificate_bytes for each in issued]
    assert calls == [(bytes, message, threading.get_ident()) for message in signed]


@pytest.mark.parametrize(
    "sign",
    [
        lambda message: ec.generate_private_key(ec.SECP256R1()).sign(message, *SCHEMES["p256"]),
        lambda message: key_function("p256")(message + b"."),
        lambda message: key_function("p256")(message).hex(),
        lambda message: message,
        lambda _: b"",
        lambda _: bytes(64),
        lambda _: None,
        lambda _: 2**60,
    ],
    ids=["wrong key", "wrong message", "hex", "echo", "empty", "zeros", "None", "number"],
)
def test_garbage_is_an_error_and_never_a_certificate(sign):
    ca = csrkit.Authority(CERT, sign)
    for call in (ca.sign, ca.sign_manifest):
        with pytest.raises(csrkit.InputError, match=r"signature does not match|must return bytes"):
            call(GOOD, now=NOW)
    assert [type(result) for result in ca.sign_many([GOOD] * 10, now=NOW)] == [csrkit.AuthorityError] * 10


def test_each_signature_is_verified_not_only_the_first():
    keys = iter([key_function("p256"), key_function("p384"), key_function("p256")])
    results = csrkit.Authority(CERT, lambda message: next(keys)(message)).sign_many([GOOD] * 3, now=NOW)
    assert list(map(type, results)) == [csrkit.Certificate, csrkit.AuthorityError, csrkit.Certificate]


@pytest.mark.parametrize("kind", [TimeoutError, KeyboardInterrupt, StopIteration, csrkit.InputError])
@pytest.mark.parametrize("method", ["sign", "sign_many", "sign_manifest"])
def test_what_it_raises_reaches_the_caller_unchanged(method, kind):
    error = kind("from the key")

    def sign(_):
        raise error

    with pytest.raises(kind) as raised:
        getattr(csrkit.Authority(CERT, sign), method)(GOOD, now=NOW)
    assert raised.value is error
    assert raised.traceback[-1].name == "sign"


def test_a_service_that_owns_its_ca_is_collected():
    class Service:
        def __init__(self):
            self.ca = csrkit.Authority(CERT, self.sign)

        def sign(self, message):
            return message

    service = weakref.ref(Service())
    gc.collect()
    assert service() is None
