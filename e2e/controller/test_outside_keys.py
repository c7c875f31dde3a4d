"""The controller with a key in Vault, in a token, behind a program or under a password."""

import subprocess
import time
from itertools import count

import pytest

from ..harness import KeyPair
from ..harness.key_stores import PIN, SOFTHSM, Token, Vault, library_beside
from ..harness.process import isolated_environment
from .replica import eventually, signing_flags
from .requests import CLIENT, KUBELET, certificates, conditions, new_spec, node_subject

CLIENT_FLAG = "kube-apiserver-client"


@pytest.fixture
def vault(tmp_path):
    running = Vault(tmp_path)
    yield running
    running.server.stop()


@pytest.fixture
def ca_for(binary, tmp_path):
    def make(key, env, *flags):
        command = [
            binary,
            "ca",
            "new",
            "--cn=outside",
            f"--out={tmp_path}/ca",
            *flags,
            *([f"--key={key}"] if key else []),
        ]
        subprocess.run(command, env=isolated_environment() | env, check=True, capture_output=True)
        return KeyPair(tmp_path / "ca/ca.crt", key or tmp_path / "ca/ca.key")

    return make


def test_through_vaults_outages_every_request_is_signed_and_none_fails(
    cluster, base, requests, start, vault, ca_for, tmp_path
):
    name = vault.new_key()
    ca = ca_for(f"hashivault://{name}", vault.as_root)
    cluster.grant("system:serviceaccounts:kube-system", "system:auth-delegator")
    rules = f"""path "transit/sign/{name}" {{ capabilities = ["update"] }}
        path "transit/keys/{name}" {{ capabilities = ["read"] }}"""
    vault.call("sys/policies/acl/signer", policy=rules)
    vault.call("sys/auth/kubernetes", type="kubernetes")
    server = {"kubernetes_host": cluster.url, "kubernetes_ca_cert": cluster.ca.cert.read_text()}
    vault.call("auth/kubernetes/config", disable_local_ca_jwt=True, **server)
    account = {"bound_service_account_names": base.name, "bound_service_account_namespaces": "kube-system"}
    vault.call(
        "auth/kubernetes/role/csrkit", token_policies="signer", token_ttl=3, token_max_ttl=3, **account
    )
    (jwt := tmp_path / "jwt").write_text(cluster.new_token("kube-system", base.name))
    numbers, approved = count(), []

    def load():
        approved.extend(requests.approved(f"load-{next(numbers)}") for _ in range(40))
        return approved[-1]

    def key_up():
        return replica.metric("csrkit_ca_key_up", signer=CLIENT)

    vault.server.stop()
    flags = signing_flags(KeyPair(ca.cert, f"{ca.key}?role=csrkit&jwt-file={jwt}"), CLIENT_FLAG)
    replica = start(*flags, env=vault.address)
    assert "cannot reach" in requests.await_event(load())["message"]
    assert key_up() == 0
    vault.server.start()
    vault.unseal()
    requests.await_certificate(load(), ca)

    time.sleep(4)
    requests.await_certificate(past_the_lease := load(), ca)
    assert requests.events(past_the_lease) == []

    load()
    vault.call("sys/seal")
    assert "sealed" in requests.await_event(load())["message"]
    assert (key_up(), replica.get("/readyz")[0]) == (0, 200)
    vault.unseal()
    vault.call(f"transit/keys/{name}/rotate")
    requests.await_certificate(load(), ca)

    load()
    vault.server.stop()
    requests.await_event(load())
    vault.server.start()
    vault.unseal()
    for each in approved:
        requests.await_certificate(each, ca)
    assert {kind for csr in requests.all().values() for kind in conditions(csr)} == {"Approved"}
    assert key_up() == 1
    assert [secret for secret in ("hvs.", jwt.read_text()) if secret in replica.log.read_text()] == []


def test_a_wrong_pin_is_tried_once_and_a_token_that_comes_back_is_used(requests, start, ca_for, tmp_path):
    token = Token(tmp_path)
    ca = ca_for(token.new_key(), token.env)
    spy, calls = library_beside("pkcs11-tool", "pkcs11-spy.so"), tmp_path / "calls"
    env = token.env | {"PKCS11SPY": SOFTHSM, "PKCS11SPY_OUTPUT": str(calls)}
    token.pin_file.write_text("made-up-secret")
    replica = start(*signing_flags(KeyPair(ca.cert, ca.key.replace(SOFTHSM, spy))), env=env, ready=False)
    assert "the PIN is wrong" in requests.await_event(requests.approved("first"))["message"]
    eventually(lambda: calls.read_text().count("C_OpenSession") >= 2, "another attempt")
    assert calls.read_text().count("C_Login") == 1
    assert "the PIN is wrong" in replica.get("/readyz")[1]
    token.pin_file.write_text(PIN)
    requests.await_certificate("first", ca)

    token.files.rename(tmp_path / "unplugged")
    assert "no such token" in requests.await_event(requests.approved("second"))["message"]
    (tmp_path / "unplugged").rename(token.files)
    for name in ["second", *(requests.approved(f"more-{number}") for number in range(50))]:
        requests.await_certificate(name, ca)
    assert [secret for secret in (PIN, "made-up-secret") if secret in replica.log.read_text()] == []
    assert replica.terminate() == 0


def test_signatures_overlap_and_a_slow_key_holds_up_nothing_else(requests, start, ca, new_ca, tmp_path):
    slow = new_ca("slow")
    (program := tmp_path / "signer").write_text(f"""#!/bin/sh
        [ "$1" = sign ] || exec openssl pkey -in {slow.key} -pubout
        touch {tmp_path}/asked-$$
        until [ -e {tmp_path}/go ] || ! kill -0 $PPID; do sleep 0.5; done
        exec openssl dgst -sha256 -sign {slow.key}""")
    program.chmod(0o755)
    flags = signing_flags(KeyPair(slow.cert, f"exec:{program}"), CLIENT_FLAG) + signing_flags(
        ca, "kubelet-client"
    )
    replica = start(*flags, elect=True)
    names = [requests.approved(f"slow-{number}") for number in range(40)]
    eventually(lambda: len(list(tmp_path.glob("asked-*"))) >= 20, "signatures to overlap")
    requests.await_certificate(requests.create("join", new_spec(KUBELET, node_subject("a"))), ca)
    assert replica.get("/readyz")[0] == 200
    assert not any(certificates(requests.get(name)) for name in names)
    (tmp_path / "go").touch()
    for name in names:
        requests.await_certificate(name, slow)


def test_it_opens_an_encrypted_key(requests, start, run_to_end, ca_for, tmp_path):
    (password := tmp_path / "password").write_text("made-up-secret\n")
    ca = ca_for(None, {}, f"--key-password-file={password}")
    assert "ENCRYPTED PRIVATE KEY" in ca.key.read_text()
    assert "--ca-key-password-file" in run_to_end("controller", *signing_flags(ca)).stderr
    start(*signing_flags(ca), f"--ca-key-password-file={password}")
    requests.await_certificate(requests.approved("alice"), ca)


@pytest.mark.parametrize(
    ("key", "cause"),
    [("exec:./nothing", "cannot be run"), ("pkcs11:object=a?pin-value=made-up-secret", "never into a flag")],
)
def test_a_key_that_can_never_work_ends_the_start(run_to_end, ca, key, cause):
    result = run_to_end("controller", *signing_flags(KeyPair(ca.cert, key)))
    assert (result.returncode, cause in " ".join(result.stderr.split())) == (2, True), result.stderr
    assert "made-up-secret" not in result.stderr
