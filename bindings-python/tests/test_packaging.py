"""The wheel itself, and the other ways to install the package."""

import importlib.metadata
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from samples import GOOD, ROOT

import csrkit

# Cargo takes a copy of the workspace for the checkout, and judges freshness by mtimes. A profile of
# their own keeps the copies' builds from being mistaken for the checkout's, and is quick too.
PROFILE = "from-source"
BUILD_ENVIRONMENT = os.environ | {
    "CARGO_TARGET_DIR": str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target")),
    "CARGO_PROFILE_FROM_SOURCE_INHERITS": "dev",
    "CARGO_PROFILE_FROM_SOURCE_OPT_LEVEL": "0",
    "CARGO_PROFILE_FROM_SOURCE_DEBUG": "false",
    "CARGO_PROFILE_FROM_SOURCE_INCREMENTAL": "false",
    "MATURIN_PEP517_ARGS": f"--profile {PROFILE}",
}


def run(*command, cwd=ROOT):
    result = subprocess.run(command, cwd=cwd, env=BUILD_ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_what_is_tested_is_the_installed_wheel(cli):
    package = Path(csrkit.__file__).parent
    assert package.is_relative_to(sys.prefix)
    assert not package.is_relative_to(ROOT)
    assert {"py.typed", "_native.pyi"} <= {path.name for path in package.iterdir()}
    assert csrkit.__version__ == importlib.metadata.version("csrkit") == cli("--version").stdout.split()[1]


def test_the_wheel_needs_nothing_but_the_system():
    distribution = importlib.metadata.distribution("csrkit")
    assert distribution.requires is None
    assert re.search(r"^Tag: cp310-abi3-manylinux_2_17_", distribution.read_text("WHEEL"), re.M)
    dynamic = run("readelf", "--dynamic", csrkit._native.__file__)
    assert not re.search("RPATH|RUNPATH", dynamic)
    needed = set(re.findall(r"NEEDED.*\[(?:lib)?(\w+)", dynamic))
    assert {"c"} <= needed <= {"c", "dl", "gcc_s", "ld", "m", "pthread", "rt"}


def test_the_wheel_and_the_binary_need_only_glibc_2_17():
    for path in (csrkit._native.__file__, os.environ["CSRKIT"]):
        needed = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "--version-info", path))
        assert max(map(int, needed)) <= 17, path


def sdist(folder):
    run("maturin", "sdist", "--out", folder)
    (archive,) = folder.glob("csrkit-*.tar.gz")
    return archive


def last_commit(_):
    return f"git+{ROOT.as_uri()}"


# pip fetches the build tools from a package index.
@pytest.mark.server
@pytest.mark.parametrize("source", [sdist, last_commit])
def test_it_installs_from_source_into_an_empty_environment(source, tmp_path):
    run("cargo", "clean", "--profile", PROFILE, "--package", "csrkit", "--package", "csrkit-python")
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-cache-dir", source(tmp_path))
    script = "import csrkit, sys; print(csrkit.Authority.throwaway().sign(sys.argv[1]).pem)"
    pem = run(python, "-c", script, GOOD.read_text(), cwd=tmp_path)
    assert csrkit.inspect_certificate(pem).common_name == "system:node:worker-1"
