import json
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from cryptography import x509

from ..harness.pki import Authority
from .certificates import lifetime, mode
from .filed import await_pending, filed

ALICE = ["kubeconfig", "--cn=alice", "--org=dev", "--org=on call", "--out=alice.conf"]
IDENTITY = ("alice", {"dev", "on call"})
BACKDATING = timedelta(minutes=5)


@pytest.fixture
def offline(cluster):
    return [f"--ca-cert={cluster.ca.cert}", f"--ca-key={cluster.ca.key}", f"--server={cluster.url}"]


@pytest.fixture
def written(tmp_path):
    return tmp_path / "alice.conf"


@pytest.fixture
def embedded(cluster, written):
    def read():
        config = json.loads(cluster.kubectl("config", "view", "--raw", "-o", "json", kubeconfig=written))
        return x509.load_pem_x509_certificate(
            b64decode(config["users"][0]["user"]["client-certificate-data"])
        )

    return read


def test_an_offline_kubeconfig_logs_in_for_thirty_days(cluster, requests, run, offline, written, embedded):
    result = run(*ALICE, *offline)
    assert cluster.who_am_i(written) == IDENTITY
    assert mode(written) == 0o600
    assert abs(lifetime(embedded()) - timedelta(days=30)) <= BACKDATING
    assert "RBAC" in result.stderr
    assert requests.all() == {}


def test_a_submitted_kubeconfig_logs_in_for_thirty_days(
    either_signer, cluster, run, as_admin, written, embedded
):
    either_signer("8760h")
    result = run(*ALICE, *as_admin, "--submit", "--approve")
    assert cluster.who_am_i(written) == IDENTITY
    assert mode(written) == 0o600
    assert abs(lifetime(embedded()) - timedelta(days=30)) <= BACKDATING
    assert "RBAC" in result.stderr


def test_without_approve_it_waits_for_a_person(controller, cluster, requests, run, as_app, written):
    controller()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, *ALICE, *as_app, "--submit", "--duration=20m")
        cluster.kubectl("certificate", "approve", name := await_pending(requests))
    waiting.result()
    assert requests.get(name)["spec"]["expirationSeconds"] == 1200
    assert cluster.who_am_i(written) == IDENTITY


@pytest.mark.parametrize(
    ("user", "fate", "left"), [("as_admin", "withdrawn", 0), ("as_app", "no more use", 1)]
)
def test_a_request_that_nobody_approves_in_time_is_withdrawn_if_that_is_allowed(
    request, requests, run, written, user, fate, left
):
    assert fate in run(*ALICE, *request.getfixturevalue(user), "--submit", "--wait=1s", status=1).stderr
    assert len(filed(requests)) == left
    assert not written.exists()


def test_approving_needs_the_right_to(requests, run, as_app, written):
    assert "approv" in run(*ALICE, *as_app, "--submit", "--approve", status=2).stderr
    assert [csr["status"] for csr in filed(requests)] == [{}]
    assert not written.exists()


@pytest.mark.parametrize("key_type", ["p384", "ed25519", "rsa2048"])
def test_kubectl_can_use_other_key_types(cluster, run, offline, written, key_type):
    run(*ALICE, *offline, f"--key-type={key_type}")
    assert cluster.who_am_i(written) == IDENTITY


def test_an_intermediate_logs_in_when_the_servers_ca_is_named(cluster, run, written):
    ca = cluster.authority.subordinate("users")
    flags = [f"--ca-cert={ca.cert}", f"--ca-key={ca.key}", f"--server={cluster.url}"]
    run(*ALICE, *flags, f"--certificate-authority={cluster.ca.cert}")
    assert cluster.who_am_i(written) == IDENTITY


def test_only_certificates_are_copied_from_the_servers_ca_file(cluster, run, offline, written, tmp_path):
    ca = Authority(tmp_path, "servers").files
    (both := tmp_path / "both.pem").write_text(ca.cert.read_text() + ca.key.read_text())
    run(*ALICE, *offline, f"--certificate-authority={both}")
    path = "jsonpath={.clusters[0].cluster.certificate-authority-data}"
    copied = cluster.kubectl("config", "view", "--raw", "-o", path, kubeconfig=written)
    assert b64decode(copied) == ca.cert.read_bytes()


def test_system_masters_is_refused_both_ways(requests, run, offline, as_admin, written):
    for way in (offline, [*as_admin, "--submit", "--approve"]):
        assert "system:masters" in run(*ALICE, "--org=system:masters", *way, status=1).stderr
    assert not written.exists()
    assert requests.all() == {}


def test_a_file_is_not_replaced_without_force(cluster, requests, run, offline, as_admin, written):
    written.write_text(before := cluster.admin_kubeconfig.read_text())
    for way in (offline, [*as_admin, "--submit", "--approve"]):
        assert "--force" in run(*ALICE, *way, status=2).stderr
    assert written.read_text() == before
    assert requests.all() == {}
