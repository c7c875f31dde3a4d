"""The files and times that the tests share."""

import re
from datetime import datetime, timezone
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "testdata/inputs"
CONFORMANCE = ROOT / "testdata/conformance"
GOOD = ROOT / "examples/kubelet-serving.yaml"
WRONG = ROOT / "examples/four-mistakes.yaml"
BARE = ROOT / "examples/kubelet-serving.csr"
PENDING = INPUTS / "manifest-kubelet-pending.json"
NOW = datetime(2027, 1, 1, tzinfo=timezone.utc)


def ca_files(name):
    return CONFORMANCE / f"ca/{name}.crt", CONFORMANCE / f"ca/{name}.key"


def snake_case(fields):
    """One object of the command's JSON, with its keys and its option as Python spells them."""

    def spell(name):
        return name and re.sub("([A-Z])", r"_\1", name).lower()

    return {spell(key): spell(value) if key == "option" else value for key, value in fields.items()}
