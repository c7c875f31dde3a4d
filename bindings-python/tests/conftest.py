import os
import subprocess

import pytest
from samples import ca_files

import csrkit


@pytest.fixture(scope="session")
def ca():
    return csrkit.Authority(*ca_files("p256"))


@pytest.fixture(scope="session")
def cli():
    binary = os.environ.get("CSRKIT") or pytest.fail(
        "set CSRKIT to the csrkit binary, or run `make test-python`"
    )
    return lambda *arguments: subprocess.run([binary, *arguments], capture_output=True, text=True, timeout=60)
