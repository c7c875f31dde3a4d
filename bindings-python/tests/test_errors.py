"""Errors and reports as data."""

import json
import pickle
from datetime import timedelta

import pytest
from samples import BARE, GOOD, NOW, ROOT, WRONG, ca_files

import csrkit

PENDING = ROOT / "testdata/inputs/manifest-kubelet-pending.json"
WARNED = ROOT / "examples/rebuilt-subject.csr"


def raised(call):
    with pytest.raises(csrkit.InputError) as caught:
        call()
    return caught.value


@pytest.mark.parametrize(
    ("call", "code", "option"),
    [
        (lambda ca: ca.sign(BARE), "option-missing", "signer"),
        (lambda ca: ca.sign(GOOD, expiration_seconds="1"), "option-type", "expiration_seconds"),
        (lambda ca: ca.sign("nonsense"), "no-request", None),
        (lambda _: csrkit.decide_approval(PENDING, node_ip_ranges=["x"]), "option-invalid", "node_ip_ranges"),
    ],
)
def test_a_callers_mistake_has_a_code_and_the_keyword_at_fault(ca, call, code, option):
    error = raised(lambda: call(ca))
    assert (type(error), error.code, error.option) == (csrkit.InputError, code, option)
    assert "--" not in str(error)
    assert str(error) in (error.reason, f"{error.reason} ({option})")


def test_an_unknown_option_is_refused(ca):
    with pytest.raises(TypeError, match="singer"):
        ca.sign(GOOD, singer="client")


def test_a_fault_of_the_ca_is_told_from_the_callers(ca):
    expired = raised(lambda: ca.sign(GOOD, now=NOW.replace(year=9000)))
    assert (type(expired), expired.code, expired.transient) == (csrkit.AuthorityError, "ca-expired", False)
    mismatched = raised(lambda: csrkit.Authority(ca_files("p256")[0], ca_files("p384")[1]))
    assert (type(mismatched), mismatched.code) == (csrkit.AuthorityError, "key-mismatch")


def test_json_and_pickle_keep_an_errors_fields(ca):
    error = raised(lambda: ca.sign(GOOD, now=NOW.replace(year=9000)))
    expected = {
        "name": "AuthorityError",
        "message": str(error),
        "code": "ca-expired",
        "option": None,
        "reason": str(error),
        "transient": False,
    }
    assert json.loads(json.dumps(error.to_dict())) == expected
    assert pickle.loads(pickle.dumps(error)).to_dict() == expected
    [refused] = ca.sign_many([WRONG])
    assert json.loads(json.dumps(refused.to_dict()))["report"]["ok"] is False


def test_strict_makes_a_warning_count(ca):
    assert csrkit.check(WARNED, signer="client").ok
    strict = csrkit.check(WARNED, signer="client", strict=True)
    assert (strict.verdict, strict.ok) == ("accepted", False)
    with pytest.raises(csrkit.Refused):
        ca.sign(WARNED, signer="client", strict=True, now=NOW)


def test_an_approved_object_is_signed(ca):
    with pytest.raises(csrkit.Refused):
        ca.sign_manifest(PENDING, now=NOW)
    approved = csrkit.approve_manifest(PENDING, "by the on-call")
    [condition] = approved["status"]["conditions"]
    assert (condition["type"], condition["status"], condition["message"]) == (
        "Approved",
        "True",
        "by the on-call",
    )
    assert ca.sign_manifest(approved, now=NOW)["status"]["certificate"]


def test_a_lifetime_may_be_a_timedelta():
    manifest = csrkit.to_manifest(BARE, signer="client", expiration_seconds=timedelta(hours=2))
    assert manifest["spec"]["expirationSeconds"] == 7200
