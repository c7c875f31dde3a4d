"""`csrkit rotate --secret`, and a folder's key that a group may read."""

import json
import os
import time
from base64 import b64decode, b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from ..harness.daemon import eventually
from ..harness.manual import ROOT
from ..harness.pki import Authority
from .workload import FROM_APP_SIGNER

SECRETS = "/api/v1/namespaces/default/secrets"
SECRET = f"{SECRETS}/app-tls"


@pytest.fixture
def app(cluster, as_app):
    """It may get and update that one Secret."""
    role = {
        "metadata": {"generateName": "tls-"},
        "rules": [
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]},
            {
                "apiGroups": [""],
                "resources": ["secrets"],
                "verbs": ["get", "update"],
                "resourceNames": ["app-tls"],
            },
        ],
    }
    cluster.grant(
        "apps",
        cluster.api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterroles", role)["metadata"]["name"],
    )
    yield [*as_app, *FROM_APP_SIGNER, "--cn=app", "--secret=default/app-tls"]
    cluster.api.call("DELETE", SECRETS)


def files(cluster):
    return {name: b64decode(content) for name, content in cluster.api.call("GET", SECRET)["data"].items()}


def leaf(cluster):
    held = files(cluster)
    certificate = x509.load_pem_x509_certificate(held["tls.crt"])
    assert certificate.public_key() == load_pem_private_key(held["tls.key"], None).public_key()
    return certificate


def version(cluster):
    return cluster.api.call("GET", SECRET)["metadata"]["resourceVersion"]


def test_once_writes_only_what_has_changed(controller, cluster, run, app, tmp_path):
    controller()
    (cas := tmp_path / "cas.crt").write_text(cluster.ca.cert.read_text())
    once = ["rotate", *app, f"--certificate-authority={cas}", "--once"]
    run(*once, "--exec", "false", status=2)
    run(*once, "--exec", "touch", "ran")
    first, written = leaf(cluster), version(cluster)
    assert files(cluster)["ca.crt"] == cas.read_bytes()
    assert cluster.api.call("GET", SECRET)["type"] == "kubernetes.io/tls"
    (tmp_path / "ran").unlink()
    run(*once, "--exec", "touch", "ran")
    assert version(cluster) == written
    assert not (tmp_path / "ran").exists()

    cas.write_text(cas.read_text() + Authority(tmp_path, "next").files.cert.read_text())
    run(*once)
    assert (files(cluster)["ca.crt"].count(b"BEGIN"), leaf(cluster)) == (2, first)
    run(*once, "--dns=new.example.com")
    assert "new.example.com" in str(leaf(cluster).extensions)


def test_anothers_secret_is_replaced_only_by_force(controller, cluster, requests, run, app):
    controller()
    data = {name: b64encode(b"theirs").decode() for name in ("tls.crt", "tls.key", "extra")}
    theirs = {
        "metadata": {"name": "app-tls", "labels": {"a": "b"}},
        "type": "kubernetes.io/tls",
        "data": data,
    }
    cluster.api.call("POST", SECRETS, theirs)
    for flags in [["--once"], []]:
        assert "--force" in run("rotate", *app, *flags, status=2).stderr
    assert (cluster.api.call("GET", SECRET)["data"], requests.all()) == (data, {})
    run("rotate", *app, "--once", "--force")
    assert leaf(cluster).subject.rfc4514_string() == "CN=app"
    assert (files(cluster)["extra"], cluster.api.call("GET", SECRET)["metadata"]["labels"]) == (
        b"theirs",
        {"a": "b"},
    )

    cluster.api.call("DELETE", SECRET)
    cluster.api.call("POST", SECRETS, theirs | {"type": "Opaque"})
    assert "delete it" in run("rotate", *app, "--once", "--force", status=2).stderr


def test_two_agents_do_not_fight(controller, cluster, run, agent, app, tmp_path):
    controller()
    (more := tmp_path / "more.crt").write_text(
        cluster.ca.cert.read_text() + Authority(tmp_path, "b").files.cert.read_text()
    )
    older = agent(*app, "--dns=a.example.com", "--force")
    assert older.await_log("stored")["secret"] == "default/app-tls"
    replicas = [
        agent(*app, "--dns=b.example.com", f"--certificate-authority={cas}")
        for cas in (cluster.ca.cert, more)
    ]
    assert "came later" in older.await_log("cannot renew")["error"]
    for replica in replicas:
        replica.await_ready()
    time.sleep(4)
    settled = version(cluster)
    time.sleep(5)
    assert "came later" in run("rotate", *app, "--dns=a.example.com", "--once", status=2).stderr
    assert (version(cluster), older.get("/readyz")[0]) == (settled, 503)
    assert "b.example.com" in str(leaf(cluster).extensions)


def test_what_is_deleted_or_damaged_is_put_back(controller, cluster, agent, app):
    controller()
    running = agent(*app, f"--certificate-authority={cluster.ca.cert}")
    running.await_log("stored")
    secret = cluster.api.call("GET", SECRET)
    secret["data"]["ca.crt"] = b64encode(b"other").decode()
    cluster.api.call("PUT", SECRET, secret)
    eventually(lambda: files(cluster)["ca.crt"] == cluster.ca.cert.read_bytes(), "ca.crt")
    cluster.api.call("DELETE", SECRET)
    running.await_log("stored", 2)
    running.await_ready()
    end = leaf(cluster).not_valid_after_utc.timestamp()
    assert running.metric("csrkit_certificate_expiry_timestamp_seconds") == end


def test_the_stored_sample_is_still_known_as_this_agents_own(cluster, requests, run, app):
    cluster.api.call("POST", SECRETS, json.loads((ROOT / "testdata/stored/v2/secret.json").read_text()))
    written = version(cluster)
    run("rotate", *app, "--once", "--wait=10s")
    assert (version(cluster), requests.all()) == (written, {})


def test_a_group_may_read_a_folders_key(controller, run, as_app, pki):
    controller()
    group = 4242 if os.geteuid() == 0 else os.getegid()
    once = ["rotate", *as_app, *FROM_APP_SIGNER, "--cn=app", f"--cert-dir={pki}", "--once"]
    run(*once)
    for flags in [[], ["--dns=new.example.com"]]:
        run(*once, f"--key-group={group}", *flags)
        for name in ["tls.key", "tls-current.pem"]:
            assert ((pki / name).stat().st_mode & 0o777, (pki / name).stat().st_gid) == (0o640, group)


def test_a_program_that_hangs_delays_no_renewal(controller, cluster, agent, app, tmp_path):
    controller("10s")
    runs = tmp_path / "runs"
    running = agent(*app, "--exec", "sh", "-c", 'echo run >> "$0"; exec sleep 300', runs)
    running.await_log("stored")
    first = leaf(cluster)
    running.await_log("stored", 3)
    assert leaf(cluster) != first
    # The first run has not ended, and no other starts beside it.
    assert runs.read_text() == "run\n"
