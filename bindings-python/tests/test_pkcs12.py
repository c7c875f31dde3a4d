"""OpenSSL and `cryptography` read what `to_pkcs12` writes."""

import subprocess
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key, pkcs12
from samples import ca_files

import csrkit

CERT, KEY = ca_files("p256")


def openssl(file, password, *options):
    command = ["openssl", "pkcs12", "-passin", f"pass:{password}", *options]
    result = subprocess.run(command, input=file, capture_output=True)
    return result.returncode, (result.stdout + result.stderr).decode()


@pytest.mark.parametrize("password", [None, "", "sésame"])
@pytest.mark.parametrize("key_type", ["p256", "p384", "p521", "ed25519", "rsa2048"])
def test_every_key_is_read_back_with_and_without_a_password(key_type, password):
    key = csrkit.generate_key(key_type)
    cert = csrkit.create_ca("a", key)
    file = csrkit.to_pkcs12(cert, key, password=password)

    loaded_key, loaded_cert, others = pkcs12.load_key_and_certificates(
        file, (password and password.encode()) or None
    )
    assert loaded_key.public_key() == load_pem_private_key(key.encode(), None).public_key()
    assert (loaded_cert, others) == (x509.load_pem_x509_certificate(cert.encode()), [])
    status, text = openssl(file, password or "", "-noenc")
    assert status == 0, text
    assert cert in text
    assert "BEGIN PRIVATE KEY" in text


@pytest.mark.parametrize("repeats_root", [False, True])
def test_the_chain_comes_first_and_each_ca_only_once(ca, repeats_root):
    middle_key, key = csrkit.generate_key(), csrkit.generate_key()
    middle = csrkit.Authority(ca.create_intermediate("middle", middle_key), middle_key)
    issued = middle.sign(csrkit.create_request(csrkit.Template("alice"), key, signer="client"))
    cas = [middle, ca] if repeats_root else middle
    file = csrkit.to_pkcs12(issued, key, password=b"secret", name="alice's key", ca=cas)

    _, text = openssl(file, "secret", "-noenc")
    subjects = [each.subject for each in csrkit.inspect_contents(text)]
    assert subjects == ["CN=alice", "CN=middle", ca.subject]
    assert "friendlyName: alice's key" in text


def test_it_uses_aes_and_sha_256_and_needs_its_password():
    file = csrkit.to_pkcs12(CERT, KEY, password="secret")
    _, text = openssl(file, "secret", "-info", "-noout")
    assert "MAC: sha256, Iteration 10000" in text
    assert text.count("PBES2, PBKDF2, AES-256-CBC, Iteration 10000, PRF hmacWithSHA256") == 2
    assert openssl(file, "", "-noout")[0] != 0
    assert file != csrkit.to_pkcs12(CERT, KEY, password="secret")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"key": ca_files("p384")[1]}, "for another key"),
        ({"cert": KEY}, "holds a private key"),
        ({"ca": "junk"}, "CA certificate file cannot be used"),
        ({"password": b"\xff"}, "must be UTF-8"),
        ({"password": "a\0b"}, "password cannot hold NUL"),
        ({"password": "\N{KEY}"}, "emoji"),
        ({"password": 1234}, "password must be text or bytes"),
        ({"name": ""}, "must not be empty"),
        ({"name": "\N{KEY}"}, "name cannot hold"),
    ],
)
def test_a_bad_argument_is_an_input_error(arguments, complaint):
    with pytest.raises(csrkit.InputError, match=complaint):
        csrkit.to_pkcs12(**{"cert": CERT, "key": KEY} | arguments)


def test_the_chain_is_built_from_both_files_with_the_issuer_that_lasts(ca):
    key = csrkit.generate_key()
    brief, lasting = (
        csrkit.Authority(ca.create_intermediate("middle", key, duration=timedelta(days=days)), key)
        for days in (1, 900)
    )
    web = lasting.issue(csrkit.Template(dns_names=["web"]))
    for cert, cas in [(web.pem, [brief, lasting]), (web.pem + ca.certificate_pem, lasting.certificate_pem)]:
        _, _, issuers = pkcs12.load_key_and_certificates(csrkit.to_pkcs12(cert, web, ca=cas), None)
        assert [each.public_bytes(Encoding.DER) for each in issuers] == [
            lasting.certificate_der,
            ca.certificate_der,
        ]
    other = csrkit.Authority.throwaway()
    with pytest.raises(csrkit.InputError, match="none of the CAs has issued"):
        csrkit.to_pkcs12(web.pem + other.certificate_pem, web, ca=other)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\nsecret", "empty"), (b"p\xe4ss", "UTF-8")]
)
def test_a_password_file_must_protect_the_key(tmp_path, content, cause):
    (tmp_path / "password").write_bytes(content)
    with pytest.raises(csrkit.InputError, match=cause):
        csrkit.to_pkcs12(CERT, KEY, password=tmp_path / "password")
