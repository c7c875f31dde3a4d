"""The command line as a user meets it: formats, exit statuses, pipes and terminals."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
from cryptography import x509

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "testdata/inputs"
GOOD, WRONG, BARE = (
    ROOT / "examples" / name for name in ("kubelet-serving.yaml", "four-mistakes.yaml", "user.csr")
)
CA = (
    "--ca-cert",
    INPUTS / "ca-p256.crt",
    "--ca-key",
    INPUTS / "key-ec-parameters.pem",
    "--now",
    "2027-01-01T01:00:00+01:00",
)


@pytest.fixture
def run(binary):
    def run(*arguments, stdin=""):
        return subprocess.run([binary, *arguments], input=stdin, capture_output=True, text=True, timeout=60)

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def on_a_terminal(command, **variables):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", **variables}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
        except OSError:  # How Linux says that the other side has closed.
            pass
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("check", GOOD), 0),
        (("check", INPUTS / "csr-keytool.pem"), 0),
        (("check", INPUTS / "csr-keytool.pem", "--strict"), 1),
        (("check", WRONG, GOOD), 1),
        (("check", INPUTS / "manifest-copied-from-script.yaml"), 1),
        (("check", INPUTS / "csr-wrong-file-1.pem", WRONG), 2),
        (("check", "no-such-file"), 2),
        (("check", BARE, "--duration", "soon"), 2),
        (("check", BARE, "--signer", "example.com/own", "-o", "manifest"), 2),
        (("sign", GOOD, *CA), 0),
        (("sign", WRONG, *CA), 1),
        (("sign", INPUTS / "manifest-kubelet-pending.json", *CA), 1),
        (("sign", INPUTS / "manifest-kubelet-pending.json", "--ignore-status", *CA), 0),
        (("sign", INPUTS / "csr-keytool.pem", "--signer", "client", "--strict", *CA), 1),
        (("sign", BARE, *CA), 2),
        (("sign", GOOD), 2),
        (("sign", GOOD, "--test-ca", *CA), 2),
        (("sign", GOOD, *CA[:4], "--now", "2090-01-01T00:00:00Z"), 2),
    ],
)
def test_exit_status(run, arguments, status):
    result = run(*arguments)
    assert result.returncode == status, result.stdout + result.stderr
    assert ("BEGIN CERTIFICATE-----" in result.stdout) == (arguments[0] == "sign" and status == 0)


def test_the_verdict_comes_first_and_each_finding_has_its_remedy(run):
    text = run("check", WRONG).stdout
    assert text.startswith("✗ failed  worker-2-serving")
    assert text.count("  error [") == text.count("fix: ") == 4


def test_the_reason_for_ignoring_a_request_is_given_once(run):
    policy = ("--policy", ROOT / "examples/policies/workloads.yaml")
    running = (ROOT / "examples/pod-request.yaml").read_text()
    ended = running.replace("kind: Pod\n", "kind: Pod\nstatus: {phase: Succeeded}\n")
    assert "Because: the Pod has ended" in run("check", "-", *policy, stdin=ended).stdout
    unserved = run("check", "-", stdin=running).stdout
    assert unserved.count("Kubernetes signs for no pod") == 1
    assert "Because" not in unserved
    strict = run("sign", ROOT / "examples/rebuilt-subject.csr", "--signer=client", "--strict", *CA)
    assert "Because: the request has a warning, and the call is strict" in strict.stderr


def test_the_other_signers_repeat_no_validation_error(run):
    page = run("check", BARE, "--duration", "1m").stdout
    others = page.partition("The others would judge:\n")[2].splitlines()
    assert [line.split()[1] for line in others] == ["invalid", "invalid"]


def test_a_list_gets_a_line_for_each_request_and_a_summary(run):
    *rows, _, summary = run("check", GOOD, WRONG, BARE).stdout.splitlines()
    assert [row.split()[1] for row in rows] == ["accepted", "failed", "accepted"]
    assert summary.startswith("3 requests: 2 accepted, 1 failed.")


def test_a_policys_findings_are_shown_when_it_is_loaded_and_fail_a_strict_check(run, tmp_path):
    good = ROOT / "examples/policies/developers.yaml"
    careless = tmp_path / "policy.yaml"
    careless.write_text(good.read_text().replace("oidc:developers", "developers"))
    flags = [BARE, "--signer=example.com/developer", "--requester=build-robot", "--policy"]
    for command in (["check"], ["sign", *CA]):
        result = run(*command, *flags, careless)
        assert (result.returncode, result.stderr.count("[policy-self-renewal]")) == (0, 1)
        assert "warning" not in run(*command, *flags, good).stderr
    assert [run("check", "--strict", *flags, policy).returncode for policy in (good, careless)] == [0, 1]


def test_a_request_to_a_signer_without_rules_fails_the_check_but_can_be_made(run, tmp_path):
    flags = ["--signer=example.com/own", "--usage=client auth"]
    made = run("request", "--cn=a", *flags, f"--key-out={tmp_path}/key")
    assert made.returncode == 0
    assert run("check", "-", stdin=made.stdout).returncode == 1
    assert "signerName: example.com/own" in run("check", BARE, *flags, "-o", "manifest").stdout


def test_a_bad_input_does_not_stop_the_rest(run):
    result = run("sign", GOOD, "no-such-file", WRONG, GOOD, "-o", "json", *CA)
    assert [(line["verdict"], "pem" in line) for line in lines(result)] == [
        ("accepted", True),
        ("failed", False),
        ("accepted", True),
    ]
    assert "no-such-file" in result.stderr


def test_a_certificate_has_the_fields_that_its_line_says(run):
    (line,) = lines(run("sign", BARE, "--signer", "client", "--duration", "1h", "-o", "json", *CA))
    certificate = x509.load_pem_x509_certificate(line["pem"].encode())
    assert certificate.serial_number == int(line["serial"], 16)
    assert (line["notBefore"], line["notAfter"]) == ("2026-12-31T23:55:00Z", "2027-01-01T01:00:00Z")
    assert certificate.not_valid_after_utc.isoformat() == "2027-01-01T01:00:00+00:00"


def test_the_test_ca_says_so_on_stderr(run):
    result = run("sign", GOOD, "--test-ca")
    assert "throw-away" in result.stderr
    assert len(x509.load_pem_x509_certificates(result.stdout.encode())) == 1


def test_chain_adds_the_intermediates(run):
    ca = (
        "--ca-cert",
        INPUTS / "ca-intermediate-and-root.crt",
        "--ca-key",
        INPUTS / "key-p384-sec1.pem",
        *CA[4:],
    )
    assert [run("sign", GOOD, *ca, *flag).stdout.count("BEGIN") for flag in ((), ("--chain",))] == [1, 2]


@pytest.mark.parametrize(
    "saved", [b"made-up-phrase", b"made-up-phrase\r\n", "made-up-phrase\n".encode("utf-16")]
)
def test_a_password_file_opens_an_encrypted_key(run, tmp_path, saved):
    (tmp_path / "password").write_bytes(saved)
    ca = (
        "--ca-cert",
        INPUTS / "ca-with-locked-key.crt",
        "--ca-key",
        INPUTS / "key-locked-pkcs8.pem",
        *CA[4:],
    )
    assert run("sign", GOOD, *ca, "--ca-key-password-file", tmp_path / "password").returncode == 0


def test_a_folder_is_searched_in_order_and_other_files_are_passed_over(run, tmp_path):
    (tmp_path / "sub").mkdir()
    for source, name in [
        (BARE, "sub/a.csr"),
        (GOOD, "b.yml"),
        (INPUTS / "key-ed25519.pem", "a.pem"),
        (BARE, ".hidden.csr"),
    ]:
        shutil.copy(source, tmp_path / name)
    (tmp_path / "large.json").write_text(json.dumps({"a": "b" * 5_000_000}))
    (tmp_path / "chart.yaml").write_text("kind: {{ .Values.kind }}\n")
    result = run("inspect", tmp_path, "-o", "json")
    assert [line["commonName"] for line in lines(result)] == ["system:node:worker-1", "build-robot"]
    assert result.returncode == 0


def test_a_batch_keeps_its_order(run, new_request):
    names = [f"user-{number}" for number in range(1200)]
    result = run(
        "sign",
        "-",
        "--signer",
        "client",
        *CA,
        stdin="".join(new_request("k", f"CN={name}") for name in names),
    )
    issued = x509.load_pem_x509_certificates(result.stdout.encode())
    assert [certificate.subject.rfc4514_string() for certificate in issued] == [
        f"CN={name}" for name in names
    ]
    assert len({certificate.serial_number for certificate in issued}) == len(names)


@pytest.mark.parametrize(
    "arguments", [("inspect",), ("inspect", "-o", "json"), ("check", "--signer", "kubelet-client")]
)
def test_control_characters_stay_text(run, new_request, arguments):
    shown = run(*arguments, "-", stdin=new_request("k", "CN=a\x1b[2J\x9b\u202eb")).stdout
    assert "202e" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


def test_colour_only_on_a_terminal_and_not_with_no_color(run, binary):
    assert "\x1b[" in on_a_terminal([binary, "check", WRONG])
    assert "\x1b[" not in on_a_terminal([binary, "check", WRONG], NO_COLOR="1")
    assert "\x1b[" not in run("check", WRONG).stdout


def test_a_long_batch_shows_progress_on_a_terminal(binary, tmp_path):
    (tmp_path / "many.pem").write_text(BARE.read_text() * 30_000)
    assert "/30000" in on_a_terminal([binary, "check", tmp_path / "many.pem"])


def test_a_closed_pipe_is_no_crash(binary):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([binary, "check", "-o", "json", *[GOOD] * 500], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_full_disk_is_an_error(binary):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [binary, "sign", GOOD, "--test-ca"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 2
    assert "cannot write" in result.stderr


def test_an_endless_stream_is_refused_by_name(run):
    result = run("check", "/dev/zero")
    assert result.returncode == 2
    assert "256 MiB" in result.stderr


def test_completions_are_a_script_for_their_shell(run):
    script = run("completions", "bash").stdout
    loaded = subprocess.run(["bash", "-c", f"{script}\ncomplete -p csrkit"], capture_output=True, text=True)
    assert "_csrkit" in loaded.stdout
