"""The controller with a key that needs the PIN for each signature."""

import subprocess

from ..harness import KeyPair
from ..harness.key_stores import PIN, Token
from ..harness.process import isolated_environment
from ..harness.token_keys import Spy, new_key
from .replica import signing_flags


def test_a_pin_that_becomes_wrong_is_tried_once_for_all_requests(binary, requests, start, tmp_path):
    token = Token(tmp_path)
    new_key(token, "EC:prime256v1", "--label=ca", "--always-auth")
    spy = Spy(token, tmp_path)
    ca = KeyPair(tmp_path / "ca/ca.crt", f"pkcs11:object=ca?{spy.query}")
    new_ca = [binary, "ca", "new", "--cn=a", f"--out={tmp_path}/ca", f"--key={ca.key}"]
    subprocess.run(new_ca, env=isolated_environment() | spy.env, check=True, capture_output=True)
    replica = start(*signing_flags(ca), env=spy.env)
    requests.await_certificate(requests.approved("first"), ca)

    with replica.frozen():
        token.pin_file.write_text("made-up-secret")
        names = [requests.approved(f"waiting-{number}") for number in range(20)]
    for name in names:
        assert "the PIN is wrong" in requests.await_event(name)["message"]
    with replica.frozen():
        token.pin_file.write_text(PIN)
    for name in names:
        requests.await_certificate(name, ca)
    assert spy.count("CKR_PIN_INCORRECT") == 1
