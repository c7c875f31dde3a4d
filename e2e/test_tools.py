"""What `make test` says on a machine that lacks something."""

import shutil
import subprocess

from .harness.manual import ROOT


def test_make_names_all_that_is_missing_before_it_builds_anything(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in ("cmp", "dirname", "grep", "make", "mount", "sed", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    # These fail as they do where ptrace and namespaces are forbidden.
    for name in ("strace", "unshare"):
        (programs / name).write_text("#!/bin/sh\nexit 1\n")
        (programs / name).chmod(0o755)

    env = {"PATH": str(programs), "HOME": str(tmp_path)}
    result = subprocess.run(["make", "test"], cwd=ROOT, env=env, capture_output=True, text=True, timeout=60)

    assert result.returncode != 0
    causes = ["git", "micromamba", "apt-get", "chromium", "promtool", "qemu", "ptrace", "namespaces"]
    assert [cause for cause in causes if cause not in result.stderr] == []
    assert not (tmp_path / ".cache").exists()


def test_a_missing_tool_is_named_even_when_the_environment_is_installed(tmp_path):
    shutil.copy(ROOT / "environment.yml", tmp_path)
    command = [ROOT / "scripts/ensure-tools", tmp_path, "sh", "no-such-tool"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "Missing: no-such-tool." in result.stderr
