"""Keys that need the PIN for each signature, and the URIs of RFC 7512, against SoftHSM."""

import re
from urllib.parse import quote

import pytest

from ..harness.key_stores import SOFTHSM
from ..harness.token_keys import new_key, pkcs11_tool
from .test_commands import USER, openssl, signing


@pytest.fixture
def query(token):
    return f"module-path={SOFTHSM}&pin-source={token.pin_file}"


@pytest.fixture
def fault(run):
    return lambda key: " ".join(run("ca", "request", "--cn=a", f"--key={key}", status=2).stderr.split())


@pytest.mark.parametrize("kind", ["EC:prime256v1", "EC:secp521r1", "rsa:2048", "EC:edwards25519"])
def test_a_key_that_always_authenticates_signs_a_batch(run, token, query, tmp_path, kind):
    new_key(token, kind, "--label=ca", "--id=01", "--always-auth")
    key = f"pkcs11:object=ca?{query}"
    run("ca", "new", "--cn=a", "--out=ca", f"--key={key}")
    (tmp_path / "batch").write_text(USER[0].read_text() * 20)
    issued = run("sign", "batch", "--signer=client", *signing(key)).stdout
    assert issued.count("BEGIN CERTIFICATE") == 20
    (tmp_path / "leaf.crt").write_text(issued)
    assert openssl("verify", "-CAfile", "ca/ca.crt", "leaf.crt", folder=tmp_path) == "leaf.crt: OK\n"


def test_every_attribute_is_matched(run, fault, token, query):
    new_key(token, "EC:prime256v1", "--label=R&D key", "--id=0a10")
    shown = pkcs11_tool(token, "--show-info", "--list-slots")

    def field(pattern):
        return re.search(pattern, shown, re.M)[1].strip()

    attributes = {
        "library-manufacturer": field(r"^Manufacturer (.*)"),
        "library-description": field(r"^Library (.*) \(ver"),
        "library-version": field(r"^Library .* \(ver (.*)\)"),
        "slot-manufacturer": "SoftHSM project",
        "slot-description": field(r"^Slot 0 \S+ (.*)"),
        "slot-id": str(int(field(r"^Slot 0 \((\w+)\)"), 16)),
        "model": field(r"token model +:(.*)"),
        "manufacturer": field(r"token manufacturer +:(.*)"),
        "serial": field(r"serial num +:(.*)"),
        "token": "test",
        "id": "\x0a\x10",
        "object": "R&D key",
        "type": "private",
    }

    def uri(changes):
        path = ";".join(f"{name}={quote(value, safe='&')}" for name, value in (attributes | changes).items())
        return f"pkcs11:{path}?{query}"

    run("ca", "request", "--cn=a", f"--key={uri({})}")
    for name in attributes:
        for wrong in ["99", ""]:
            assert re.search(f"no such token|private key|{name}", fault(uri({name: wrong}))), name


def test_the_forms_that_other_tools_take_work(run, token, query):
    new_key(token, "EC:prime256v1", "--id=01")
    for key in [
        f"PKCS11:token=test;id=%01;object=;type=private?{query}",
        f"pkcs11:?{query}",
        f"pkcs11:module-path={SOFTHSM};id=%01?pin-source=file://localhost{token.pin_file}",
    ]:
        run("ca", "request", "--cn=a", f"--key={key}")


def test_an_id_in_hex_gets_a_hint_that_works(run, fault, token, query):
    new_key(token, "EC:prime256v1", "--id=0a10")
    for spelling in ["0a10", "%0a10"]:
        assert "write it as id=%0a%10" in fault(f"pkcs11:id={spelling}?{query}")
    run("ca", "request", "--cn=a", f"--key=pkcs11:id=%0a%10?{query}")


def test_what_is_not_supported_is_named(fault, query, tmp_path):
    assert "module-name is not supported" in fault("pkcs11:object=a?module-name=softhsm2")
    assert "x-pool is not supported" in fault(f"pkcs11:object=a?{query}&x-pool=made-up-secret")
    assert "a folder as module-path" in fault(f"pkcs11:object=a?module-path={tmp_path}")
