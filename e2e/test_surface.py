"""The command line's public names, so that none changes by accident."""

import json
import re
import subprocess
from pathlib import Path

from .harness.process import isolated_environment
from .harness.snapshot import assert_as_recorded
from .harness.usage import commands, repeatable_flags

ROOT = Path(__file__).parent.parent
STORED = "testdata/stored/v1"
PKI = f"{STORED}/kubernetes/pki"
# Between them they have an extension, a finding, other signers' verdicts and a manifest's fields.
REQUESTS = "testdata/inputs/csr-keytool.pem examples/four-mistakes.yaml examples/cluster-list.yaml"
CA = f"--ca-cert={PKI}/ca.crt --ca-key={PKI}/ca.key"
JSON_SAMPLES = {
    "inspect": [f"{REQUESTS} {PKI}/apiserver.crt {STORED}/kubernetes/admin.conf {STORED}/etcd.crl"],
    "check": [REQUESTS],
    "sign": [f"{REQUESTS} --signer=kubelet-serving {CA}", f"examples/kubelet-serving.yaml {CA}"],
    "issue": [f"--dns=localhost --key={PKI}/apiserver.key {CA}"],
    "inventory": [f"{STORED}/kubernetes --warn=400d"],
    "pki check": [f"{STORED}/kubernetes --warn=400d"],
    "pki rotate": [f"{STORED}/kubernetes start --dry-run"],
    "ca rotate": [f"testdata/stored/v2/rotation {step}" for step in ("", "finish --dry-run")],
    "verify": [f"{PKI}/etcd/peer.crt --ca-cert={PKI}/etcd/ca.crt --for=peer"],
}


def paths_in(value, path=""):
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in paths_in(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(paths_in(item, f"{path}[]") for item in value))
    return {path}


def test_commands_and_flags(binary):
    repeatable = repeatable_flags(binary)
    lines = []
    for command in sorted(commands(binary), key=lambda command: command.name):
        lines.append(f"csrkit {command.usage}")
        for argument in sorted(command.arguments, key=lambda argument: argument.name):
            repeats = ["[repeatable]"] * ((command.name, argument.name) in repeatable)
            lines.append(" ".join([" ", argument.form, *repeats, *argument.notes]))
    assert_as_recorded("cli.txt", lines)


def test_json_fields(binary):
    # The doctor needs a cluster, so its own test records its fields.
    assert JSON_SAMPLES.keys() | {"doctor"} == {
        command.name
        for command in commands(binary)
        if any("json" in note for argument in command.arguments for note in argument.notes)
    }
    paths = set()
    for command, samples in JSON_SAMPLES.items():
        for sample in samples:
            line = [binary, *f"{command} {sample} -o json --now=2027-01-01T00:00:00Z".split()]
            result = subprocess.run(
                line, cwd=ROOT, capture_output=True, text=True, env=isolated_environment(), timeout=60
            )
            assert result.stdout, result.stderr
            for found in map(json.loads, result.stdout.splitlines()):
                paths |= paths_in(
                    found, f"{command} ({found['kind']}) " if "kind" in found else f"{command} "
                )
    # What is null or empty in one sample may have fields in another.
    leaves = [path for path in paths if not any(other.startswith(f"{path}.") for other in paths)]
    assert_as_recorded("json.txt", sorted(leaves))


def test_finding_codes():
    # A test of the core holds this page to the codes that it has.
    page = (ROOT / "docs/findings.md").read_text()
    assert_as_recorded("findings.txt", sorted(re.findall(r"^\| `([^`]+)`", page, re.MULTILINE)))
