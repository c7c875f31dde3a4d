"""What is pasted in the place of a manifest, and input that is made to exhaust the reader."""

import json
import os
import subprocess
from pathlib import Path

import pytest

MANIFEST = (Path(__file__).parents[1] / "examples/kubelet-serving.yaml").read_text()
MANIFEST = MANIFEST[MANIFEST.index("apiVersion") :]


@pytest.fixture
def check(binary):
    def call(text, status, *flags):
        result = subprocess.run([binary, "check", "-", *flags], input=text, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return call


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$ kubectl get csr a -o yaml\n" + MANIFEST, "line 1: it is a shell's prompt"),
        ("PS C:\\> kubectl get csr a -o yaml\n" + MANIFEST, "line 1: it is a shell's prompt"),
        (MANIFEST + "me@host:~$ ", "it is a shell's prompt"),
        (MANIFEST.replace("\n  ", "\n\xa0\xa0"), "no-break space"),
        (MANIFEST.replace("signerName: ", "signerName:\xa0"), "no-break space"),
        ("NAME   AGE   SIGNERNAME   REQUESTOR   CONDITION\ncsr-1   1m   a/b   me   Pending\n", "-o yaml"),
        ("- [" + ":," * 500_000, "the limit for YAML within brackets"),
        (MANIFEST + "a: [b, [" + "? " * 500_000, "the limit for YAML within brackets"),
        (json.dumps({"kind": "CertificateSigningRequest", "a": [0] * 40_000}), "30000 values"),
    ],
    ids=range(9),
)
def test_the_cause_is_named(check, text, cause):
    assert cause in check(text, 2)


@pytest.mark.parametrize("form", ["|\n    {}", "'{}'", '"{}"'])
def test_a_long_text_full_of_brackets_is_no_collection(check, form):
    config_map = "kind: ConfigMap\ndata:\n  é: " + form.format("[{a: 1}, " * 100_000)
    assert "Skipped 1 object" in check(f"{config_map}\n---\n{MANIFEST}", 0)


def test_a_long_list_in_kyaml_is_read(check):
    items = ",\n".join(['{kind: "Pod", metadata: {name: "a"}}'] * 20_000)
    assert "Skipped 20000" in check(f'---\n{{\n  kind: "List",\n  items: [{items}],\n}}\n', 0)


@pytest.mark.parametrize(
    "kind", ["CertificateSigningRequests", "CertficateSigningRequest", "CSR", "CertificateRequest"]
)
def test_a_mistyped_kind_is_a_finding(check, kind):
    both = MANIFEST + "---\n" + MANIFEST.replace("CertificateSigningRequest", kind)
    reports = [json.loads(line) for line in check(both, 1, "-o", "json").splitlines()]
    assert [[finding["code"] for finding in report["findings"]] for report in reports] == [
        [],
        ["api-version"],
    ]


def test_no_headline_promises_what_kubectl_refuses(check):
    assert "kubectl would refuse" in check(MANIFEST + "  duration: 1h\n", 0)


def test_a_pipe_that_nobody_writes_to_is_named(binary, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with subprocess.Popen(
        [binary, "check", pipe], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as waiting:
        said = waiting.stderr.readline()
        pipe.write_text(MANIFEST)
    assert (b"Waiting for" in said, waiting.returncode) == (True, 0)
