"""100 MB of input that is no use ends with a clear error, within 1 GiB of address space."""

import subprocess

import pytest

from .harness.manual import ROOT
from .harness.process import isolated_environment

SIZE = 100_000_000
CAPPED = ["sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh"]
# Each input has a start, and a piece that is repeated.
INPUTS = {
    "no text": (b"", b"\xff"),
    "no text after a manifest's start": (b"apiVersion: v1\nkind: Secret\ndata: ", b"\xff"),
    "BEGIN lines": (b"", b"-----BEGIN CERTIFICATE-----\n"),
    "tiny certificates": (b"", b"-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----\n"),
    "tiny requests": (b"", b"-----BEGIN CERTIFICATE REQUEST-----\nAAAA\n-----END CERTIFICATE REQUEST-----\n"),
    "tiny values in DER": (b"\x30\x84" + SIZE.to_bytes(4), b"\x05\x00"),
    "BEGIN lines in base64": (b"", b"a: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t\n"),
}


@pytest.fixture(scope="module", params=INPUTS)
def path(request, tmp_path_factory):
    start, piece = INPUTS[request.param]
    file = tmp_path_factory.mktemp("large") / "input"
    file.write_bytes(start + piece * (SIZE // len(piece)))
    yield file
    file.unlink()


@pytest.mark.parametrize("command", ["inspect", "inventory", "check", "bundle", "verify"])
def test_it_ends_with_a_bounded_error(binary, path, command):
    flags = [f"--ca-cert={ROOT}/testdata/inputs/ca-p256.crt", "--for=client"] if command == "verify" else []
    # Each thread reserves address space, so their number must not depend on the machine.
    environment = isolated_environment() | {"RAYON_NUM_THREADS": "2"}
    result = subprocess.run(
        [*CAPPED, binary, command, path, *flags], capture_output=True, text=True, env=environment, timeout=300
    )
    assert (result.returncode, f"error: {path}" in result.stderr) == (2, True), result.stderr[-500:]
    assert result.stderr.count("\n") < 1100
