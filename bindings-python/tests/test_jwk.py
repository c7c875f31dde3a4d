"""A JSON Web Key stands for a key file."""

import json
from base64 import urlsafe_b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

import csrkit

TEMPLATE = csrkit.Template(dns_names=["localhost"])


def encode(value, size=None):
    if isinstance(value, int):
        value = value.to_bytes(size or (value.bit_length() + 7) // 8, "big")
    return urlsafe_b64encode(value).decode().rstrip("=")


def jwk_halves(key_type, key):
    """Returns the public members and the private ones."""
    if key_type == "ed25519":
        public = {"kty": "OKP", "crv": "Ed25519", "x": encode(key.public_key().public_bytes_raw())}
        return public, {"d": encode(key.private_bytes_raw())}
    secret, known = key.private_numbers(), key.public_key().public_numbers()
    if key_type.startswith("rsa"):
        numbers = {"d": secret.d, "p": secret.p, "q": secret.q, "dp": secret.dmp1, "dq": secret.dmq1}
        private = {name: encode(number) for name, number in numbers.items()} | {"qi": encode(secret.iqmp)}
        return {"kty": "RSA", "n": encode(known.n), "e": encode(known.e)}, private
    size = (key.key_size + 7) // 8
    public = {"kty": "EC", "crv": f"P-{key.key_size}", "x": encode(known.x, size), "y": encode(known.y, size)}
    return public, {"d": encode(secret.private_value, size)}


@pytest.mark.parametrize("form", [dict, json.dumps])
@pytest.mark.parametrize("key_type", ["p256", "p384", "p521", "ed25519", "rsa2048"])
def test_a_jwk_is_a_private_or_a_public_key(key_type, form):
    key = load_pem_private_key(csrkit.generate_key(key_type).encode(), None)
    known, secret = jwk_halves(key_type, key)
    public, private = form(known), form(known | secret)
    assert [csrkit.contains_private_key(each) for each in (public, private)] == [False, True]

    request = x509.load_der_x509_csr(csrkit.create_request(TEMPLATE, private).der)
    assert (request.public_key(), request.is_signature_valid) == (key.public_key(), True)
    assert csrkit.Authority(csrkit.create_ca("a", private), private).issue(TEMPLATE).pem
    ca = csrkit.Authority.throwaway()
    issued = ca.issue(TEMPLATE, key=public)
    assert (x509.load_der_x509_certificate(issued.der).public_key(), issued.key_pem) == (
        key.public_key(),
        None,
    )
    key_pem = ca.issue(TEMPLATE, key=private).key_pem
    assert load_pem_private_key(key_pem.encode(), None).public_key() == key.public_key()


def test_a_jwk_that_cannot_sign_is_an_error_that_shows_none_of_it():
    public, secret = jwk_halves("p256", load_pem_private_key(csrkit.generate_key().encode(), None))
    for wrong in (public, public | secret | {"crv": "secp256k1"}, {"kty": "oct", "k": secret["d"]}):
        with pytest.raises(csrkit.InputError) as raised:
            csrkit.create_request(TEMPLATE, wrong)
        assert secret["d"][:8] not in str(raised.value)
