"""The conformance corpus and the sample inputs, through the wheel and through the command line."""

import base64
import json
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
import yaml
from cryptography import x509
from samples import CONFORMANCE, GOOD, INPUTS, NOW, ca_files, snake_case

import csrkit

INDEX = json.loads((INPUTS / "index.json").read_text())
LEGACY = "kubernetes.io/legacy-unknown"


def load_corpus():
    """The manifests of each CA, signing duration and named signer, so that the CLI starts only so often."""
    groups = defaultdict(list)
    for file, api in [("cases", "v1"), ("found", "v1"), ("v1beta1", "v1beta1")]:
        for case in map(json.loads, (CONFORMANCE / f"{file}.jsonl").read_text().splitlines()):
            case["manifest"] = {
                "apiVersion": f"certificates.k8s.io/{api}",
                "kind": "CertificateSigningRequest",
                "metadata": {"name": "csr"},
                "spec": case["spec"],
            }
            signer = LEGACY if case.get("defaulted_signerName") == LEGACY else None
            groups[case["ca"], case["signing_duration_seconds"], signer].append(case)
    return groups


CORPUS = load_corpus()


def signed_content(pem):
    """Every signed byte but the serial number, which is random."""
    certificate = x509.load_pem_x509_certificate(pem.encode())
    serial = certificate.serial_number
    return certificate.tbs_certificate_bytes.partition(
        serial.to_bytes((serial.bit_length() + 7) // 8, "big")
    )[2]


def comparable(line):
    if "signature_valid" in line:
        # Only the command says where an inspected request was read.
        return {key: value for key, value in line.items() if key != "source"}
    if "pem" not in line:
        return line
    kept = {key: line[key] for key in ("not_before", "not_after", "findings")}
    return kept | {
        "signed": signed_content(line["pem"]),
        "chain": line["chain_pem"].removeprefix(line["pem"]),
    }


def attempt(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except (csrkit.Refused, csrkit.InputError) as error:
        return error


def assert_same(results, printed):
    errors = [result for result in results if isinstance(result, csrkit.InputError)]
    values = [getattr(result, "report", result) for result in results if result not in errors]
    lines = [json.loads(line, object_hook=snake_case) for line in printed.stdout.splitlines()]
    assert [comparable(value.to_dict()) for value in values] == list(map(comparable, lines))
    assert (printed.returncode == 2) == bool(errors), printed.stderr
    # The CLI wraps its lines.
    said = "".join(printed.stderr.split())
    assert [error for error in errors if "".join(error.reason.split()) not in said] == []


def test_no_case_is_left_out():
    assert sum(map(len, CORPUS.values())) >= 458


@pytest.mark.parametrize("group", CORPUS, ids=str)
def test_the_corpus_gives_the_same_results(group, cli, tmp_path):
    ca_name, seconds, signer = group
    paths = [tmp_path / f"{number}.json" for number in range(len(CORPUS[group]))]
    for path, case in zip(paths, CORPUS[group], strict=True):
        path.write_text(json.dumps(case["manifest"]))
    cert, key = ca_files(ca_name)
    ca = csrkit.Authority(cert, key, max_duration=timedelta(seconds=seconds))
    flags = [f"--ca-cert={cert}", f"--ca-key={key}", f"--max-duration={seconds}s", f"--now={NOW.isoformat()}"]
    flags += [f"--signer={signer}"] if signer else []

    assert_same([attempt(csrkit.inspect, path) for path in paths], cli("inspect", *paths, "-ojson"))

    checked = cli("check", *paths, "-ojson")
    reports = csrkit.check_many(paths)
    assert_same(reports, checked)
    assert_same([csrkit.check(path) for path in paths], checked)
    from_dicts = csrkit.check_many(case["manifest"] for case in CORPUS[group])
    assert from_dicts == [replace(report, source=csrkit.Source(None, 1)) for report in reports]

    signed = cli("sign", *paths, *flags, "-ojson")
    assert_same(ca.sign_many(paths, signer=signer, now=NOW), signed)
    assert_same([attempt(ca.sign, path, signer=signer, now=NOW) for path in paths], signed)

    manifests = [attempt(ca.sign_manifest, path, signer=signer, now=NOW) for path in paths]
    ours = [manifest for manifest in manifests if isinstance(manifest, dict)]
    theirs = list(yaml.safe_load_all(cli("sign", *paths, *flags, "-omanifest").stdout))
    for status in (manifest["status"] for manifest in ours + theirs if "certificate" in manifest["status"]):
        status["certificate"] = signed_content(base64.b64decode(status["certificate"]).decode())
    assert ours == theirs


def test_every_certificate_is_the_one_that_kubernetes_issued():
    compared = 0
    for (ca_name, seconds, signer), cases in CORPUS.items():
        ca = csrkit.Authority(*ca_files(ca_name), max_duration=timedelta(seconds=seconds))
        for case in (case for case in cases if case["outcome"] == "issued"):
            now = datetime.fromisoformat(case["now"].replace("Z", "+00:00"))
            release = "1.21" if case["manifest"]["apiVersion"].endswith("beta1") else "1.34"
            ours = ca.sign(case["manifest"], signer=signer, kubernetes_version=release, now=now)
            assert signed_content(ours.pem) == signed_content(case["certificate"]) != b"", case["name"]
            compared += 1
    assert compared > 200


@pytest.mark.parametrize("name", [entry["file"] for entry in INDEX if entry["kind"] != "ca"])
def test_a_sample_request_gives_the_same_results(name, ca, cli):
    path, (cert, key) = INPUTS / name, ca_files("p256")
    inspected, checked = cli("inspect", path, "-ojson"), cli("check", path, "-ojson")
    # The command line inspects other kinds of file too. To us those are no requests, as to its check.
    is_other_kind = inspected.stdout.startswith('{"kind":')
    assert_same([attempt(csrkit.inspect, path)], checked if is_other_kind else inspected)
    assert_same([attempt(csrkit.check, path)], checked)
    flags = [f"--ca-cert={cert}", f"--ca-key={key}", f"--now={NOW.isoformat()}", "--signer=client"]
    assert_same([attempt(ca.sign, path, signer="client", now=NOW)], cli("sign", path, *flags, "-ojson"))
    manifest = attempt(csrkit.to_manifest, path)
    printed = yaml.safe_load(cli("check", path, "-omanifest").stdout)
    assert printed == (None if isinstance(manifest, csrkit.InputError) else manifest)


@pytest.mark.parametrize(
    "entry", [entry for entry in INDEX if entry["kind"] == "ca"], ids=lambda entry: entry["file"]
)
def test_a_sample_ca_gives_the_same_results(entry, cli):
    cert, key = INPUTS / entry["file"], INPUTS / entry["key"]
    result = attempt(lambda: csrkit.Authority(cert, key).sign(GOOD, now=NOW))
    assert isinstance(result, csrkit.Certificate) == ("signs" in entry["expect"])
    flags = [f"--ca-cert={cert}", f"--ca-key={key}", f"--now={NOW.isoformat()}"]
    assert_same([result], cli("sign", GOOD, *flags, "-ojson"))
