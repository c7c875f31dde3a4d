"""The processes of a signing program, under a command that ends by itself."""

import os
import signal
import subprocess

import pytest

from ..harness.manual import ROOT
from ..harness.process import isolated_environment
from ..harness.programs import HANGS, await_end, await_ids, signing_program, write_script
from .test_commands import AWS_STUB, USER, signing


@pytest.fixture
def behind(run, tmp_path):
    run("ca", "new", "--cn=a", "--out=ca")
    return lambda script: signing(signing_program(tmp_path, tmp_path / "ca/ca.key", script))


def test_the_answer_counts_when_the_program_exits_and_its_child_is_killed(run, behind, tmp_path):
    assert "BEGIN CERTIFICATE" in run("sign", *USER, *behind("sleep 100 & echo $! > ids")).stdout
    await_end(await_ids(tmp_path))


@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL], ids=lambda stop: stop.name
)
def test_a_program_and_its_child_end_with_the_command(binary, behind, tmp_path, stop):
    # A shell has its background jobs ignore SIGINT, and the tests may be one.
    command = ["env", "--default-signal", binary, "sign", *USER, *behind(HANGS)]
    with subprocess.Popen(command, cwd=tmp_path, env=isolated_environment(), process_group=0) as process:
        ids = await_ids(tmp_path)
        os.killpg(process.pid, stop)
    assert process.returncode == -stop
    await_end(ids)


@pytest.mark.parametrize(("flags", "limit"), [(["--jobs=2"], 2), (["--jobs=1"], 1)])
def test_a_batch_runs_few_programs_at_once(run, behind, tmp_path, flags, limit):
    (tmp_path / "batch").write_text(USER[0].read_text() * 8)
    counts = "touch running-$$; sleep 0.2; ls running-* | wc -l >> counts; rm running-$$"
    result = run("sign", "batch", "--signer=client", *behind(counts), *flags)
    assert result.stdout.count("BEGIN CERTIFICATE") == 8
    assert max(map(int, (tmp_path / "counts").read_text().split())) <= limit


@pytest.mark.parametrize("end", ["exit 1", "exit 0", "echo None; exit 0"])
def test_the_error_names_the_way_to_see_stderr(run, behind, end):
    key = behind(rf"printf 'access denied\033[2J\n' >&2; {end}")
    said = run("sign", *USER, *key, status=2).stderr
    assert "CSRKIT_SHOW_PROGRAM_STDERR=1" in said
    assert "access denied" not in said
    said = run("sign", *USER, *key, status=2, CSRKIT_SHOW_PROGRAM_STDERR="1").stderr
    assert "access denied" in said
    assert "\x1b" not in said


def test_the_example_needs_no_temporary_folder_and_fails_when_aws_does(run, tmp_path):
    key = f"exec:{ROOT}/examples/aws-kms-sign"
    stub = write_script(tmp_path / "bin/aws", AWS_STUB)
    env = {
        "PATH": f"{stub.parent}:{os.environ['PATH']}",
        "TMPDIR": str(tmp_path / "missing"),
        "KMS_KEY_ID": str(ROOT / "testdata/conformance/ca/p256.key"),
    }
    run("ca", "new", "--cn=a", "--out=ca", f"--key={key}", **env)
    assert "BEGIN CERTIFICATE" in run("sign", *USER, *signing(key), **env).stdout
    write_script(stub, f'[ "$2" = sign ] && exit 254\n{AWS_STUB}')
    assert "exit status: 254" in " ".join(run("sign", *USER, *signing(key), status=2, **env).stderr.split())
