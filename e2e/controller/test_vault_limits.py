"""What a Vault that refuses, or that answers with too much, costs the controller and Vault."""

import json
import time
from itertools import repeat

import pytest

from ..harness import KeyPair
from ..harness.vault_mock import many_values, mock_vault, response, slowly
from ..harness.vault_role import Role
from .replica import eventually, signing_flags
from .requests import certificates
from .test_outside_keys import CLIENT_FLAG, ca_for, vault

# These fixtures are shared.
__all__ = ["ca_for", "vault"]


@pytest.fixture
def load(requests):
    """Approves more requests than the controller signs at once."""
    return lambda name: [requests.approved(f"{name}-{number}") for number in range(40)]


def test_refusals_make_few_tokens_and_every_fix_is_picked_up(requests, start, vault, ca_for, load, tmp_path):
    key = vault.new_key()
    ca, role = ca_for(f"hashivault://{key}", vault.as_root), Role(vault, tmp_path, key)
    replica = start(*signing_flags(KeyPair(ca.cert, role.uri), CLIENT_FLAG), env=vault.address)
    requests.await_certificate(requests.approved("first"), ca)

    role.revoke_tokens()
    for name in load("revoked"):
        requests.await_certificate(name, ca)
    assert (role.logins(), role.valid_tokens()) == (2, 1)

    role.set_policy(role.name, "keys")
    began, denied = time.monotonic(), []
    for number in range(16):
        denied.append(requests.approved(f"denied-{number}"))
        time.sleep(0.5)
    assert any("The token is valid" in requests.await_event(name)["message"] for name in denied)
    assert role.logins() - 2 <= 1 + (time.monotonic() - began) // 10
    role.set_policy(role.name, "keys", "sign")
    requests.await_certificate(requests.approved("policy-fixed"), ca)

    # A token keeps the list of policies that it was made with, so this fix needs a new one.
    role.set_policy(role.name, "keys")
    role.set_policy("other", "keys", "sign")
    role.update(token_policies="other")
    requests.await_certificate(requests.approved("role-fixed"), ca)
    eventually(lambda: role.valid_tokens() == 1, "the old tokens to be revoked")

    assert (replica.terminate(), role.valid_tokens()) == (0, 0)
    assert "hvs." not in replica.log.read_text()


def test_a_login_that_hangs_holds_up_only_one_signature(requests, start, ca, load, tmp_path):
    (jwt := tmp_path / "jwt").write_text("made-up-secret")
    logins = [response(json.dumps({"auth": {"client_token": "made-up-too", "lease_duration": 1}}).encode())]

    def answer(path):
        if "login" not in path:
            return None
        return logins.pop() if logins else slowly(1, repeat(b"", 120))

    with mock_vault(ca) as mock:
        mock.override = answer
        flags = signing_flags(KeyPair(ca.cert, f"hashivault://ca?role=csrkit&jwt-file={jwt}"), CLIENT_FLAG)
        start(*flags, env=mock.env | {"VAULT_CLIENT_TIMEOUT": "5m"})
        time.sleep(1)
        names = load("during")

        def unsigned():
            return [name for name, csr in requests.all().items() if name in names and not certificates(csr)]

        eventually(lambda: len(unsigned()) == 1, "all other signatures")
        assert sum("login" in path for path, _ in mock.calls) == 2


def test_large_answers_to_every_signer_take_little_memory(requests, start, ca, load):
    large = response(many_values(9 << 20))
    with mock_vault(ca) as mock:
        mock.override = lambda path: slowly(0.25, large) if "sign" in path else None
        names = load("large")
        replica = start(*signing_flags(KeyPair(ca.cert, "hashivault://ca"), CLIENT_FLAG), env=mock.env)
        messages = [requests.await_event(name)["message"] for name in names]
        assert replica.memory_mib() < 96
        assert all("larger than" in message for message in messages)
        mock.override = lambda _: None
        for name in names:
            requests.await_certificate(name, ca)
