"""A key that stays behind a function."""

import asyncio
import gc
import threading
import weakref

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key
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
@pytest.mark.parametrize("method", ["sign", "sign_manifest"])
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


def public_key(name):
    key = load_pem_private_key(ca_files(name)[1].read_bytes(), None).public_key()
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


@pytest.mark.parametrize("name", SCHEMES)
def test_a_function_works_wherever_a_key_does(name):
    key, own = key_function(name), {"public_key": public_key(name)}
    root = csrkit.create_ca("root", key, path_length=1, **own)
    assert csrkit.create_request(csrkit.Template(common_name="a"), key, signer="client", **own).report.ok

    bundle = ca_files("no-ski")[0].read_text() + root
    request = csrkit.create_request(
        csrkit.Template(common_name="a"), csrkit.generate_key(), signer="client"
    ).pem
    below = csrkit.Authority(bundle, key, **own).create_intermediate("below", request, permit=["DNS:a.svc"])
    root, below = (x509.load_pem_x509_certificate(pem.encode()) for pem in (root, below))
    below.verify_directly_issued_by(root)
    assert below.extensions.get_extension_for_class(x509.BasicConstraints).value.path_length == 0
    constraints = below.extensions.get_extension_for_class(x509.NameConstraints)
    assert (constraints.critical, constraints.value.permitted_subtrees) == (True, [x509.DNSName("a.svc")])
    crl = x509.load_der_x509_crl(csrkit.revoke(bundle, key, serials=["0x01"], **own).der)
    assert crl.is_signature_valid(root.public_key())


def test_a_function_needs_its_own_public_key():
    with pytest.raises(csrkit.InputError) as raised:
        csrkit.create_ca("a", key_function("p256"))
    assert (raised.value.code, raised.value.option) == ("option-missing", "public_key")
    with pytest.raises(csrkit.AuthorityError, match="signature does not match"):
        csrkit.create_ca("a", key_function("p256"), public_key=public_key("no-ski"))
    with pytest.raises(csrkit.AuthorityError, match="does not match"):
        csrkit.Authority(CERT, key_function("p256"), public_key=public_key("no-ski"))


def test_one_failure_costs_a_batch_only_that_certificate():
    outage = TimeoutError()
    faults = iter([None, outage, None, KeyboardInterrupt()])

    def sign(message):
        if fault := next(faults):
            raise fault
        return key_function("p256")(message)

    ca = csrkit.Authority(CERT, sign)
    first, second, third = ca.sign_many([GOOD] * 3, now=NOW)
    assert issuer_of(first, CERT) == issuer_of(third, CERT) == ca.subject
    assert (type(second), second.transient, second.__cause__) == (csrkit.AuthorityError, True, outage)
    with pytest.raises(KeyboardInterrupt):
        ca.sign_many([GOOD], now=NOW)


def test_threads_call_it_at_once_when_asked_to():
    together = threading.Barrier(4, timeout=30)

    def sign(message):
        together.wait()
        return key_function("p256")(message)

    results = csrkit.Authority(CERT, sign).sign_many([GOOD, WRONG] * 8, now=NOW, concurrency=4)
    assert list(map(type, results)) == [csrkit.Certificate, csrkit.Refused] * 8


@pytest.mark.parametrize(("options", "limit"), [({}, 32), ({"concurrency": 3}, 3)])
def test_an_async_function_is_awaited_up_to_a_limit(options, limit):
    running, most = set(), []

    async def sign(message):
        running.add(message)
        most.append(len(running))
        await asyncio.sleep(0)
        running.remove(message)
        return key_function("p256")(message)

    ca = csrkit.Authority(CERT, sign)
    results = asyncio.run(ca.sign_many_async([GOOD, WRONG] * 50, now=NOW, **options))
    assert (list(map(type, results)), max(most)) == ([csrkit.Certificate, csrkit.Refused] * 50, limit)
    assert issuer_of(asyncio.run(ca.sign_async(GOOD, now=NOW)), CERT) == ca.subject
    assert asyncio.run(ca.sign_manifest_async(GOOD, now=NOW))["status"]["certificate"]
    with pytest.raises(csrkit.AuthorityError, match="_async"):
        ca.sign(GOOD, now=NOW)
