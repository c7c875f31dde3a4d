"""The classes of results and errors."""

import base64
import dataclasses
import json
import pickle
from datetime import timedelta

import pytest
from samples import BARE, GOOD, NOW, WRONG, ca_files

import csrkit


@pytest.fixture(scope="module")
def results(ca):
    certificate = ca.sign(GOOD, now=NOW)
    return [
        csrkit.check(WRONG),
        csrkit.inspect(BARE),
        certificate,
        csrkit.inspect_certificate(certificate.pem),
    ]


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
