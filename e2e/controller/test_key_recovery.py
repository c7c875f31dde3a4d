"""The controller gets over a key's faults with no restart."""

import json
import os
from contextlib import ExitStack

from ..harness import CSRS, KeyPair
from ..harness.key_stores import PIN, Token
from ..harness.process import LOOPBACK, Server, free_ports, wait_until
from ..harness.vault_mock import mock_vault, response
from ..harness.vault_role import Role
from .replica import eventually, signing_flags
from .requests import CLIENT
from .test_outside_keys import CLIENT_FLAG, ca_for, vault

# These fixtures are shared.
__all__ = ["ca_for", "vault"]


def test_the_gauge_is_zero_until_the_key_signs_again_with_no_request(cluster, requests, start, ca, tmp_path):
    (cert := tmp_path / "copy.crt").write_text(ca.cert.read_text())
    with mock_vault(ca) as mock:
        replica = start(*signing_flags(KeyPair(cert, "hashivault://ca"), CLIENT_FLAG), env=mock.env)
        mock.override = lambda path: response(b"{}", 503) if "/sign/" in path else None
        requests.await_event(requests.approved("a"))
        cluster.api.call("DELETE", f"{CSRS}/a")
        cert.write_text(cert.read_text() + "\n")
        eventually(lambda: "reloaded" in replica.log.read_text(), "the reload")
        assert replica.metric("csrkit_ca_key_up", signer=CLIENT) == 0
        mock.override = lambda _: None
        wait_until(lambda: replica.metric("csrkit_ca_key_up", signer=CLIENT) == 1, "a probe", seconds=40)


def test_a_key_whose_open_hangs_is_opened_again_when_its_files_change(requests, start, ca_for, tmp_path):
    token = Token(tmp_path)
    ca = ca_for(token.new_key(), token.env)
    token.pin_file.unlink()
    os.mkfifo(token.pin_file)
    start(*signing_flags(ca, CLIENT_FLAG), env=token.env, ready=False)
    assert "has yet to answer" in requests.await_event(requests.approved("a"))["message"]
    token.pin_file.unlink()
    token.pin_file.write_text(PIN)
    ca.cert.write_text(ca.cert.read_text() + "\n")
    requests.await_certificate("a", ca)


def test_a_revoked_token_is_replaced_behind_a_caching_proxy(requests, start, vault, ca_for, tmp_path):
    key, [port] = vault.new_key(), free_ports(1)
    ca, role = ca_for(f"hashivault://{key}", vault.as_root), Role(vault, tmp_path, key)
    config = {
        "vault": {"address": vault.address["VAULT_ADDR"], "ca_cert": vault.address["VAULT_CACERT"]},
        "cache": {},
        "api_proxy": {},
        "listener": [{"tcp": {"address": f"{LOOPBACK}:{port}", "tls_disable": True}}],
    }
    (tmp_path / "proxy.json").write_text(json.dumps(config))
    with ExitStack() as stack:
        command = ["vault", "proxy", f"-config={tmp_path}/proxy.json"]
        stack.callback(Server(command, tmp_path, {"HOME": str(tmp_path)}, "proxy").stop)
        flags = signing_flags(KeyPair(ca.cert, role.uri), CLIENT_FLAG)
        start(*flags, env={"VAULT_ADDR": f"http://{LOOPBACK}:{port}"})
        requests.await_certificate(requests.approved("before"), ca)
        # A renewal that fails would drop the token from the cache.
        eventually(lambda: role.calls("auth/token/renew-self"), "the proxy to renew the token")
        role.revoke_tokens()
        requests.await_certificate(requests.approved("after"), ca)
        assert role.logins() == 2
