import subprocess
from pathlib import Path

import pytest

from ..harness.key_stores import PIN, Token, Vault
from ..harness.process import isolated_environment


@pytest.fixture(scope="package")
def vault(tmp_path_factory):
    running = Vault(tmp_path_factory.mktemp("vault"))
    yield running
    running.server.stop()


@pytest.fixture
def token(tmp_path):
    return Token(tmp_path)


@pytest.fixture
def run(binary, tmp_path, vault, token):
    """Runs csrkit in the test's folder with both stores at hand, and sees that it shows no secret."""

    def to_end(*arguments, status=0, **variables):
        env = isolated_environment() | {"HOME": str(tmp_path)} | vault.as_root | token.env | variables
        result = subprocess.run(
            [binary, *arguments], cwd=tmp_path, input="", capture_output=True, text=True, env=env, timeout=60
        )
        said = result.stdout + result.stderr
        assert result.returncode == status, said
        assert [secret for secret in (vault.token, PIN, "made-up-secret") if secret in said] == []
        return result

    return to_end


@pytest.fixture(scope="package")
def go_accepts(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "accept"
    subprocess.run(["go", "build", "-o", program, Path(__file__).with_name("accept.go")], check=True)
    return lambda *files: subprocess.run([program, *files], capture_output=True, text=True).stderr or True


@pytest.fixture
def program(tmp_path):
    """Writes a shell script, and returns the key that it is."""

    def write(script, name="signer"):
        (path := tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return f"exec:{path}"

    return write
