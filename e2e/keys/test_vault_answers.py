"""Answers that are slow, large or redirected."""

import json
import subprocess
from itertools import chain, repeat

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ..harness.pki import Authority
from ..harness.process import isolated_environment
from ..harness.vault_mock import many_values, mock_vault, response, slowly

REQUEST = ["ca", "request", "--cn=a", "--key=hashivault://ca"]


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "mock")


@pytest.fixture
def mock(authority):
    with mock_vault(authority.files) as running:
        yield running


@pytest.fixture
def tls_mock(authority):
    with mock_vault(authority.files, authority.issue("server", "CN=server")) as running:
        yield running


@pytest.fixture
def failure(run, authority):
    def message(server, **variables):
        variables = server.env | {"VAULT_CACERT": str(authority.files.cert)} | variables
        return " ".join(run(*REQUEST, status=2, **variables).stderr.split())

    return message


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nA: ", b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"]
)
def test_an_answer_that_drips_times_out(mock, tls_mock, failure, start):
    for server in (mock, tls_mock):
        server.override = lambda _: slowly(0.05, chain([start], repeat(b"a")))
        assert "timed out" in failure(server, VAULT_CLIENT_TIMEOUT="500ms")


@pytest.mark.parametrize(
    ("action", "status", "cause"),
    [("keys", 200, "larger than 10240 KiB"), ("sign", 200, "larger than 64 KiB"), ("sign", 503, "503")],
)
def test_an_endless_answer_is_cut_off(mock, failure, action, status, cause):
    endless = chain([b"HTTP/1.1 %d X\r\n\r\n" % status], repeat(b" " * 65536))
    mock.override = lambda path: endless if action in path else None
    assert cause in failure(mock)


@pytest.mark.parametrize("body", [b"", b"<html>", b"[" * 1_000_000, many_values(1000)], ids=len)
def test_an_answer_that_holds_no_key_is_an_error(mock, failure, body):
    mock.override = lambda _: response(body)
    assert "the Vault key transit/ca" in failure(mock)


def test_a_key_with_20_000_versions_opens(run, mock, authority):
    def version(key):
        public = key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
        return {"public_key": public, "name": "P-256", "creation_time": "2026-01-01T00:00:00.123456789Z"}

    ours = x509.load_pem_x509_certificate(authority.files.cert.read_bytes()).public_key()
    keys = dict.fromkeys(range(1, 20_000), version(ec.generate_private_key(ec.SECP256R1()).public_key()))
    body = json.dumps({"data": {"keys": keys | {20_000: version(ours)}, "type": "ecdsa-p256"}}).encode()
    mock.override = lambda path: response(body) if "keys" in path else None
    assert x509.load_pem_x509_csr(run(*REQUEST, **mock.env).stdout.encode()).public_key() == ours


def redirect(url, status=307):
    return lambda path: response(b"", status, f"Location: {url}{path}\r\n")


def test_a_standbys_redirect_is_followed_as_by_the_vault_command(run, vault, mock, tmp_path):
    key, mock.override = vault.new_key(), redirect(vault.address["VAULT_ADDR"])
    for disabled, status in [("false", 0), ("true", 2)]:
        variables = {"VAULT_ADDR": mock.url, "VAULT_DISABLE_REDIRECTS": disabled}
        env = isolated_environment() | vault.as_root | variables | {"HOME": str(tmp_path)}
        reference = subprocess.run(["vault", "read", f"transit/keys/{key}"], env=env, capture_output=True)
        assert reference.returncode == status
        run("ca", "request", "--cn=a", f"--key=hashivault://{key}", status=status, **variables)


def test_no_other_redirect_gets_the_token(mock, tls_mock, failure):
    for source, target, override in [
        (tls_mock, mock, redirect(mock.url)),
        (mock, tls_mock, redirect(tls_mock.url, 302)),
        (mock, tls_mock, redirect(f"{tls_mock.url}/login?next=")),
    ]:
        source.override, target.calls = override, []
        assert ("does not follow this redirect" in failure(source), target.calls) == (True, [])
    mock.override, mock.calls = redirect(mock.url), []
    assert ("307" in failure(mock), len(mock.calls)) == (True, 2)


def test_headers_are_sent_but_never_shown(mock, failure):
    secret = "Bearer made-up-secret-too"
    mock.override = lambda _: response(json.dumps({"errors": ["no made-up-code"]}).encode(), 401)
    variables = {"VAULT_NAMESPACE": "team", "VAULT_MFA": "made-up-code"}
    assert "made-up" not in failure(mock, VAULT_HEADERS=json.dumps({"Authorization": secret}), **variables)
    [(_, headers)] = mock.calls
    sent = [headers[name] for name in ("Authorization", "X-Vault-Namespace", "X-Vault-MFA")]
    assert sent == [secret, "team", "made-up-code"]


@pytest.mark.parametrize(("retries", "status", "calls"), [("", 503, 1), ("1", 503, 2), ("1", 403, 1)])
def test_only_an_outage_is_retried_and_only_if_asked(mock, failure, retries, status, calls):
    mock.override = lambda _: response(b"{}", status)
    assert (str(status) in failure(mock, VAULT_MAX_RETRIES=retries), len(mock.calls)) == (True, calls)
