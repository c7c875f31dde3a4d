"""Every form of input, and clear errors for wrong ones."""

import json
import os
from array import array
from datetime import date, datetime, timedelta, timezone
from pathlib import Path, PurePath
from types import MappingProxyType

import pytest
from cryptography.hazmat.primitives import serialization
from samples import BARE, GOOD, INPUTS, NOW, PENDING, ca_files

import csrkit


@pytest.mark.parametrize("form", [bytes, bytes.decode, bytearray, memoryview, lambda pem: array("B", pem)])
def test_content_may_be_text_or_any_bytes(form):
    assert csrkit.inspect(form(BARE.read_bytes())) == csrkit.inspect(BARE)
    assert len(csrkit.check_many(form(BARE.read_bytes()))) == 1


def test_a_path_object_names_the_source_and_a_str_is_never_a_path():
    assert csrkit.check(PurePath(GOOD)).source == csrkit.Source(str(GOOD), 2)
    assert csrkit.check(GOOD.read_text()).source == csrkit.Source(None, 2)
    with pytest.raises(csrkit.InputError):
        csrkit.check(str(GOOD))


def test_a_file_name_need_not_be_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csr")
    path.write_bytes(BARE.read_bytes())
    assert csrkit.check(path).verdict == "accepted"


def test_a_dict_may_hold_what_yaml_and_base64_give():
    manifest = csrkit.to_manifest(GOOD)
    request = manifest["spec"]["request"]
    manifest["spec"]["request"] = request.encode()
    manifest["metadata"] |= {
        "creation_timestamp": NOW.astimezone(timezone(timedelta(hours=2))),
        "deletion_timestamp": NOW.replace(tzinfo=None),
        "labels": {"made_on": date(2027, 1, 1)},
        "uid": None,
    }
    again = csrkit.to_manifest(MappingProxyType(manifest))
    assert again["spec"]["request"] == request
    assert again["metadata"] == {
        "name": "worker-1-serving",
        "creationTimestamp": "2027-01-01T00:00:00Z",
        "deletionTimestamp": "2027-01-01T00:00:00Z",
        "labels": {"made_on": "2027-01-01"},
    }


def circular():
    manifest = {}
    manifest["spec"] = manifest
    return manifest


def nested(depth):
    manifest = {}
    for _ in range(depth):
        manifest = {"spec": manifest}
    return manifest


BAD_DATA = {
    "not NoneType": None,
    "not int": 7,
    "not list": [BARE],
    "empty": "",
    "request": "\ud800",
    "holds 2": BARE.read_text() * 2,
    "no-such-file: No such file": Path("no-such-file"),
    "directory": INPUTS,
    "limit for one input": Path("/dev/zero"),
    "no CertificateSigningRequest": {},
    "type object": {"spec": object()},
    "float": {"spec": float("nan")},
    "Circular": circular(),
    "nested too deep": nested(100),
    "recursion|nested too deep": nested(5000),
}


@pytest.mark.parametrize("complaint", BAD_DATA)
def test_bad_data_is_an_input_error(complaint):
    with pytest.raises(csrkit.InputError, match=complaint):
        csrkit.check(BAD_DATA[complaint])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"signer": None}, "name the signer"),
        ({"signer": 1}, "signer must be a str"),
        ({"signer": "\ud800"}, "signer"),
        ({"usages": "server auth"}, "usages must be a list"),
        ({"usages": [1]}, "usages has an entry that must be a string"),
        ({"expiration_seconds": "600"}, "expiration_seconds must be a whole number"),
        ({"expiration_seconds": True}, "must be a whole number"),
        ({"expiration_seconds": 2**63}, "must be a whole number"),
        ({"ignore_status": "false"}, "ignore_status must be true or false"),
        ({"now": datetime(2027, 1, 1)}, "time zone"),
        ({"now": 1_800_000_000}, "now must be a time"),
        ({"now": NOW.replace(year=1969)}, "1970"),
        ({"now": NOW.replace(year=9000)}, "expired"),
    ],
)
def test_a_bad_option_is_an_input_error(ca, options, complaint):
    with pytest.raises(csrkit.InputError, match=complaint):
        ca.sign(BARE, **{"signer": "kubelet-serving"} | options)


@pytest.mark.parametrize("keyword", ["singer", "chain"])
def test_an_unknown_option_is_not_passed_over(keyword):
    with pytest.raises(TypeError, match=keyword):
        csrkit.check(BARE, **{keyword: None})


def test_the_options_reach_the_certificate(ca):
    now = NOW.astimezone(timezone(timedelta(hours=-7)))
    certificate = ca.sign(
        BARE, signer="client", usages=iter(["client auth"]), expiration_seconds=3600, now=now
    )
    assert (certificate.not_before, certificate.not_after) == (
        NOW - timedelta(minutes=5),
        NOW + timedelta(hours=1),
    )
    assert csrkit.inspect_certificate(certificate.pem).usages == ["client auth"]


def test_a_pending_request_is_signed_only_if_the_status_is_ignored(ca):
    pending = json.loads(PENDING.read_text())
    with pytest.raises(csrkit.Refused, match="pending"):
        ca.sign_manifest(pending, now=NOW)
    assert "certificate" in ca.sign_manifest(pending, now=NOW, ignore_status=True)["status"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"cert": None}, "cert must be"),
        ({"key": {}}, "key must be"),
        ({"key": ca_files("p384")[1]}, "does not match"),
        ({"max_duration": 3600}, "must be a timedelta"),
        ({"max_duration": timedelta(days=-1)}, "at least one second"),
        ({"max_duration": timedelta(milliseconds=1)}, "at least one second"),
        ({"password": 1234}, "password must be text or bytes$"),
        ({"password": "\ud800"}, "not valid Unicode"),
    ],
)
def test_a_bad_ca_is_found_at_load(arguments, complaint):
    cert, key = ca_files("p256")
    with pytest.raises(csrkit.InputError, match=complaint):
        csrkit.Authority(**{"cert": cert, "key": key} | arguments)


def test_a_password_opens_an_encrypted_key_and_is_never_shown(tmp_path):
    cert, key = ca_files("p256")
    locked = serialization.load_pem_private_key(key.read_bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption("sésame".encode()),
    )
    files = [tmp_path / encoding for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    for file in files:
        file.write_text("sésame\r\n", encoding=file.name)
    for password in ("sésame", "sésame".encode(), *files):
        ca = csrkit.Authority(cert, locked, password=password)
        assert repr(ca) == f"<Authority subject={ca.subject!r} not_after='{ca.not_after:%FT%TZ}'>"
    with pytest.raises(csrkit.InputError, match="password") as raised:
        csrkit.Authority(cert, locked, password="barley")
    assert "barley" not in repr(raised.value)


def test_an_open_file_is_not_taken_for_a_list_of_lines(tmp_path):
    with (tmp_path / "request.csr").open("w+") as file, pytest.raises(csrkit.InputError, match="items"):
        csrkit.check_many(file)


def test_a_password_file_that_is_not_text_counts_whole(tmp_path):
    (tmp_path / "password").write_bytes(secret := bytes(range(256)))
    plan = csrkit.pki_init(
        {}, node="a", advertise_address="10.0.0.1", key_type="p256", password=tmp_path / "password"
    )
    [key] = [file.content for file in plan.files if file.path == "pki/ca.key"]
    assert serialization.load_pem_private_key(key.encode(), secret).key_size == 256
