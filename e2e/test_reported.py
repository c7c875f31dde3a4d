"""The inputs of testdata/reported, each with its right result."""

import json
import subprocess
from pathlib import Path

import pytest

from .harness.process import isolated_environment
from .pki.folder import Folder

CASES = sorted((Path(__file__).parents[1] / "testdata/reported").glob("*/expect.json"))
assert CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_a_reported_input_gives_its_result(binary, tmp_path, case):
    expected = json.loads(case.read_text())
    folder = Folder(case.parent).copy_to(tmp_path / "case")
    time = [] if case.parent.name.startswith("client-") else ["--now=2026-12-30T00:00:00Z"]
    command, env = [binary, *expected["args"], *time], isolated_environment() | expected.get("env", {})

    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    said = result.stdout + result.stderr
    assert result.returncode == expected["exit"], said
    assert [text for text in expected["stdout_has"] if text not in result.stdout] == [], said
    assert any(text in said.lower() for text in expected["output_has_any"] or [""]), said
