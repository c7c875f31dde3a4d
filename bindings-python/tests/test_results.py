"""The classes of results and errors."""

import base64
import dataclasses
import json
import pickle
import re
import typing
from datetime import timedelta

import pytest
from samples import BARE, GOOD, NOW, ROOT, WRONG, ca_files

import csrkit

CORE = "\n".join(path.read_text() for path in (ROOT / "core/src").rglob("*.rs"))
CLASSES = [value for value in vars(csrkit).values() if dataclasses.is_dataclass(value)]


@pytest.fixture(scope="module")
def results(ca):
    certificate = ca.sign(GOOD, now=NOW)
    return [
        csrkit.check(WRONG),
        csrkit.inspect(BARE),
        certificate,
        csrkit.inspect_certificate(certificate.pem),
    ]


def test_every_wire_type_of_the_core_has_a_class():
    serialised = re.findall(r"Serialize(?:, Deserialize)?\)\]\n(?:#.*\n)*pub struct (\w+) \{", CORE)
    assert sorted(serialised) == sorted(cls.__name__ for cls in CLASSES)


@pytest.mark.parametrize("cls", CLASSES)
def test_a_class_has_exactly_the_fields_of_the_core(cls):
    body = re.search(rf"^pub struct {cls.__name__} \{{(.*?)^\}}", CORE, re.M | re.S)[1]
    assert [field.name for field in dataclasses.fields(cls)] == re.findall(
        r"^    pub (?:r#)?(\w+):", body, re.M
    )


@pytest.mark.parametrize("name", ["Verdict", "Stage", "State", "Severity", "Purpose", "VerificationVerdict"])
def test_a_literal_has_exactly_the_words_of_the_core(name):
    body = re.search(rf"^    {name} \{{(.*?)^    \}}", CORE, re.M | re.S)[1]
    assert list(typing.get_args(getattr(csrkit, name))) == re.findall(r'= "(\w+)",', body)


def test_results_are_frozen_values(results):
    for result in results:
        assert pickle.loads(pickle.dumps(result)) == result
        assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, dataclasses.fields(result)[0].name, "")


def test_parts_are_results_too_and_times_are_aware(results):
    report, _, certificate, info = results
    assert report.request.subject_attributes[0] == csrkit.SubjectAttribute("O", "nodes", True)
    assert certificate.not_before == info.not_before == NOW - timedelta(minutes=5)
    assert info.to_dict()["not_before"] == "2026-12-31T23:55:00Z"
    assert [type(other) for other in csrkit.check(BARE).alternatives] == [csrkit.Alternative] * 2


def test_reprs_are_short_and_tell_what_matters(results):
    report, request, certificate, info = map(repr, results)
    assert report.startswith("<Report verdict='failed' name='worker-2-serving' message='subject organization")
    assert request == (
        "<RequestInfo subject='O=system:nodes, CN=system:node:worker-1'"
        " names=['worker-1', 'worker-1.nodes.example.com', '192.0.2.10'] key='p256'>"
    )
    assert certificate == f"<Certificate serial='{results[2].serial}' not_after='2027-12-31T23:55:00Z'>"
    assert "issuer='CN=conformance p256 CA'" in info


def test_errors_survive_pickling(ca):
    refused, unreadable = pickle.loads(pickle.dumps(ca.sign_many([WRONG, ""])))
    assert (type(refused), str(refused)) == (
        csrkit.Refused,
        "failed: subject organization is not system:nodes",
    )
    assert refused.report == csrkit.check(WRONG)
    assert isinstance(unreadable, csrkit.InputError)
    assert isinstance(unreadable, ValueError)
    assert "empty" in str(unreadable)


def test_a_throwaway_ca_describes_itself_and_keeps_to_its_longest_lifetime():
    ca = csrkit.Authority.throwaway(now=NOW, max_duration=timedelta(hours=1))
    info = csrkit.inspect_certificate(ca.certificate_pem)
    assert (info.is_ca, info.subject, info.not_after) == (True, ca.subject, ca.not_after)
    assert ca.not_after == NOW + timedelta(days=3650)
    assert ca.sign(GOOD, now=NOW).not_after == NOW + timedelta(hours=1)


@pytest.mark.parametrize(("chain", "count"), [(False, 1), (True, 2)])
def test_a_manifest_gets_the_intermediates_on_request(chain, count):
    manifest = csrkit.Authority(*ca_files("intermediate")).sign_manifest(GOOD, chain=chain, now=NOW)
    assert base64.b64decode(manifest["status"]["certificate"]).count(b"BEGIN CERTIFICATE") == count
