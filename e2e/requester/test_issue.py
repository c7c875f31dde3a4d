"""`csrkit issue`. OpenSSL judges the results, in a strict handshake that needs no socket."""

import json
import os
import pty
import ssl
import subprocess
from base64 import b64decode
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from cryptography import x509

from ..harness.process import isolated_environment
from .workload import APP

CI_JOBS = f"--policy={Path(__file__).parents[2] / 'examples/policies/ci-jobs.yaml'}"
CLAIMS = ["--claim=project=shop", "--claim=job=deploy=prod"]
JOB = "--uri=spiffe://example.com/ci/shop/deploy=prod"
CA = ["--ca-cert=ca/ca.crt", "--ca-key=ca/ca.key"]
ISSUE = ["issue", *CA, "--key-out=tls.key"]
PKCS12 = ["-o", "pkcs12", "--password-file=password"]


@pytest.fixture(autouse=True)
def _authorities(run, tmp_path, monkeypatch):
    """The CA that signs is an intermediate, and peers trust only its root."""
    monkeypatch.chdir(tmp_path)
    run("ca", "new", "--cn=root", "--out=root")
    issuer = ["--ca-cert=root/ca.crt", "--ca-key=root/ca.key"]
    run("ca", "new", "--cn=services", "--out=ca", "--duration=900d", "--exclude=DNS:bank.example", *issuer)
    Path("password").write_text("pässword\n")


def handshake(host, server, client=None, ca="root/ca.crt"):
    """Each side is the files of a certificate and its key. Returns the client's certificate."""
    ends = []
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    for protocol, files in [(ssl.PROTOCOL_TLS_CLIENT, client), (ssl.PROTOCOL_TLS_SERVER, server)]:
        context = ssl.SSLContext(protocol)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        context.hostname_checks_common_name = False
        context.load_verify_locations(ca)
        if files:
            context.load_cert_chain(*files)
        if protocol == ssl.PROTOCOL_TLS_CLIENT:
            ends.append(context.wrap_bio(to_client, to_server, server_hostname=host))
        else:
            context.verify_mode = ssl.CERT_REQUIRED if client else ssl.CERT_NONE
            ends.append(context.wrap_bio(to_server, to_client, server_side=True))
    for end in ends * 2:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    ends[0].write(b"hello")
    assert ends[1].read() == b"hello"
    return ends[1].getpeercert()


def open_pkcs12(binary, *arguments):
    """Runs csrkit, and has OpenSSL convert what it prints to PEM."""
    printed = subprocess.run(
        [binary, *arguments, *PKCS12],
        stdout=subprocess.PIPE,
        env=isolated_environment(),
        check=True,
        timeout=60,
    )
    Path("file.p12").write_bytes(printed.stdout)
    command = ["openssl", "pkcs12", "-in", "file.p12", "-noenc", "-passin", "file:password"]
    return subprocess.check_output(command, text=True)


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("key_type", ["p256", "p384", "p521", "ed25519", "rsa2048"])
def test_a_server_completes_a_handshake_under_its_names_alone(run, key_type):
    result = run(*ISSUE, "--dns=localhost,*.example.com", "--ip=::1", f"--key-type={key_type}")
    Path("tls.crt").write_text(result.stdout)
    assert "PRIVATE KEY" not in result.stdout + result.stderr
    assert Path("tls.key").stat().st_mode & 0o777 == 0o600
    for host in ["localhost", "www.example.com", "::1"]:
        handshake(host, ["tls.crt", "tls.key"])
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        handshake("example.com", ["tls.crt", "tls.key"])


def test_a_client_from_pkcs12_logs_in_and_a_server_does_not(run, binary):
    server = ["tls.crt", "tls.key"]
    Path("tls.crt").write_text(run(*ISSUE, "--dns=localhost").stdout)
    jane = ["--cn=jane", "--usage=client auth", "--key-out=jane.key", "--name=work"]
    opened = open_pkcs12(binary, "issue", *CA, *jane)
    assert "friendlyName: work" in opened
    assert opened.count("BEGIN CERTIFICATE") == 3
    Path("jane.pem").write_text(opened)
    assert handshake("localhost", server, ["jane.pem"])["subject"] == ((("commonName", "jane"),),)
    with pytest.raises(ssl.SSLCertVerificationError, match="purpose"):
        handshake("localhost", server, server)


def test_a_submitted_request_can_be_printed_as_pkcs12(binary, controller, as_app):
    controller()
    flags = [f"--signer={APP}", "--policy=policy.yaml", "--cn=app", "--key-out=app.key", "--submit"]
    opened = open_pkcs12(binary, "request", *flags, *as_app)
    assert Path("app.key").read_text() in opened
    assert x509.load_pem_x509_certificate(opened.encode()).subject.rfc4514_string() == "CN=app"


def test_a_cluster_stores_a_secret_that_has_all_that_both_ends_need(run, cluster):
    flags = ["--dns=web", "--key-out=web.key", "-o", "secret", "--name=issued", "--namespace=default"]
    secret = run("issue", "--test-ca", *flags).stdout
    data = json.loads(cluster.kubectl("create", "-o", "json", "-f", "-", stdin=secret))["data"]
    for name, value in data.items():
        Path(name).write_bytes(b64decode(value))
    assert Path("tls.key").read_text() == Path("web.key").read_text()
    handshake("web", ["tls.crt", "tls.key"], ca="ca.crt")


def test_a_key_is_reused_with_key_and_replaced_only_with_force(run):
    run(*ISSUE, "--dns=web")
    first = Path("tls.key").read_text()
    assert "--force" in run(*ISSUE, "--dns=web", status=2).stderr
    run(*ISSUE, "--dns=bank.example", "--force", status=1)
    Path("tls.crt").write_text(run("issue", *CA, "--key=tls.key", "--dns=web").stdout)
    assert Path("tls.key").read_text() == first
    handshake("web", ["tls.crt", "tls.key"])
    run(*ISSUE, "--dns=web", "--force")
    assert Path("tls.key").read_text() != first


def test_json_has_the_certificate_for_the_given_time_or_the_refusal(run):
    flags = ["issue", "--test-ca", "--dns=web", "--key-out=tls.key", "-o", "json"]
    refusal = json.loads(run(*flags, "--org=system:masters", status=1).stdout)
    assert not refusal["ok"]
    issued = json.loads(run(*flags, "--duration=90s", "--now=2040-01-01T00:00:00Z").stdout)
    certificate = x509.load_pem_x509_certificate(issued["pem"].encode())
    assert certificate.not_valid_after_utc == datetime(2040, 1, 1, 0, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--cn=web", "--strict"], 1, "alt-name-required"),
        (["--dns=bank.example"], 1, "ca-name-constraint"),
        (["--dns=web", "--org=system:masters"], 1, "subject-privileged"),
        (["--dns=web", "--duration=400d", "--strict"], 1, "--strict allows no warning"),
        ([CI_JOBS, *CLAIMS, "--uri=spiffe://example.com/ci/bank/deploy"], 1, "policy-uri"),
        ([CI_JOBS, JOB], 2, "--claim"),
        ([CI_JOBS, JOB, "--claim=project"], 2, "NAME=VALUE"),
        ([*CLAIMS, JOB], 2, "--policy"),
        (["--dns=web", "--signer=client"], 2, "no policy"),
        (["--dns=web", "--cn=services"], 2, "self-signed"),
        (["--dns=web", "--duration=0"], 2, "--duration"),
        (["--dns=web", "--usage=server"], 2, "--usage"),
        (["--ip=web"], 2, "malformed"),
        (["--dns=web", "--name=web"], 2, "--name is for"),
        (["--dns=web", "--namespace=shop"], 2, "--namespace is for"),
        (["--dns=web", "-o", "secret"], 2, "--name"),
        (["--dns=web", "-o", "secret", "--name=Web"], 2, "no Secret can be called"),
        (["--dns=web", "-o", "pkcs12"], 2, "--password-file"),
        (["--dns=web", "-o", "pkcs12", "--password-file=absent"], 2, "absent"),
        (["--dns=web", *PKCS12, "--name="], 2, "--name"),
        (["--dns=web", "--password-file=password"], 2, "is for -o pkcs12"),
    ],
)
def test_without_a_certificate_nothing_is_written_and_the_cause_is_named(run, flags, status, cause):
    before = files_here()
    result = run(*ISSUE, *flags, status=status)
    assert cause in result.stderr
    assert (result.stdout, files_here()) == ("", before)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--key-out=ca/ca.key", "--force"], "will not replace it"),
        (["--key-out=absent/tls.key"], "absent/tls.key"),
        (["--key-out=absent/"], "absent/"),
        (["--key-out=-"], "name a file"),
        (["--key=ca/ca.key"], "the CA's own"),
        ([], "--key-out"),
    ],
)
def test_nothing_is_issued_unless_the_key_has_a_file_of_its_own(run, flags, cause):
    before = files_here()
    result = run("issue", *CA, "--dns=web", *flags, status=2)
    assert cause in result.stderr
    assert (result.stdout, files_here()) == ("", before)


def test_pkcs12_is_not_printed_on_a_terminal(binary):
    controller, terminal = pty.openpty()
    command = [binary, *ISSUE, "--dns=web", *PKCS12]
    result = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(terminal)
    os.close(controller)
    assert result.returncode == 2
    assert "terminal" in result.stderr
    assert not Path("tls.key").exists()


def test_check_sign_and_issue_take_the_same_claims(run):
    Path("job.csr").write_text(run("request", JOB, "--key-out=job.key", "-o", "pem").stdout)
    for command in [
        ["check", "job.csr"],
        ["sign", "job.csr", "--signer=example.com/ci", *CA],
        ["issue", JOB, "--key=job.key", *CA],
    ]:
        run(*command, CI_JOBS, *CLAIMS)
        run(*command, CI_JOBS, CLAIMS[1], "--claim=project=bank", status=1)


def test_a_plain_request_needs_the_format_pem_and_takes_no_flag_for_a_signer(run):
    plain = ["request", "--dns=web", "--key-out=tls.key"]
    assert "--signer" in run(*plain, status=2).stderr
    assert "--signer" in run(*plain, "-o", "pem", "--duration=1h", status=2).stderr
    assert not Path("tls.key").exists()
    assert x509.load_pem_x509_csr(run(*plain, "-o", "pem").stdout.encode()).is_signature_valid
    assert Path("tls.key").stat().st_mode & 0o777 == 0o600


def test_the_output_may_not_go_to_the_keys_file():
    command = [os.environ["CSRKIT"], *ISSUE, "--dns=web", "--force"]
    with Path("tls.key").open("w") as both:
        result = subprocess.run(command, stdout=both, stderr=subprocess.PIPE, env=isolated_environment())
    assert result.returncode == 2
    assert b"a file of its own" in result.stderr


@pytest.mark.parametrize("command", [ISSUE, ["request", "--key-out=tls.key", "-o", "pem"]])
def test_the_old_key_stays_if_the_result_cannot_be_written(command):
    Path("tls.key").write_text("the old key")
    before = files_here()
    with Path("/dev/full").open("w") as full:
        arguments = [os.environ["CSRKIT"], *command, "--dns=web", "--force"]
        result = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, env=isolated_environment())
    assert (result.returncode, files_here()) == (2, before)
    assert b"the old key was kept" in result.stderr
    assert b"issued" not in result.stderr


def test_a_claim_has_only_one_value(run):
    assert "project twice" in run(*ISSUE, CI_JOBS, *CLAIMS, "--claim=project=bank", JOB, status=2).stderr


def test_a_password_file_that_is_not_text_encrypts_nothing(run):
    Path("password").write_bytes(bytes(range(128, 160)))
    before = files_here()
    for command in (
        ["ca", "new", "--cn=a", "--out=.", "--key-password-file=password"],
        [*ISSUE, "--dns=web", *PKCS12],
    ):
        assert "UTF-8" in run(*command, status=2).stderr
    assert files_here() == before
