"""The alarm for a built-in signer whose CA the cluster has replaced."""

import shutil

import pytest

from ..harness import KeyPair
from ..harness.control_plane import write_kubeconfig
from .replica import Replica, signing_flags

REPLACED = "ca-replaced"


@pytest.fixture
def cas(cluster, tmp_path):
    """A copy of the cluster's CA, to be rotated."""
    (folder := tmp_path / "cas").mkdir()
    return KeyPair(
        shutil.copy(cluster.ca.cert, folder / "ca.crt"), shutil.copy(cluster.ca.key, folder / "ca.key")
    )


@pytest.fixture
def signer(binary, cluster, tmp_path):
    """Starts a controller that signs with `ca`, and whose kubeconfig trusts `trusted`."""
    started = []

    def start(ca, trusted):
        (folder := tmp_path / f"replica-{len(started)}").mkdir()
        server = {"server": cluster.url, "certificate-authority": str(trusted)}
        admin = {"client-certificate": str(cluster.admin.cert), "client-key": str(cluster.admin.key)}
        kubeconfig = write_kubeconfig(folder / "kubeconfig", server, admin)
        flags = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", *signing_flags(ca, "kubelet-client")]
        started.append(Replica(binary, flags, folder))
        started[-1].await_ready()
        return started[-1]

    yield start
    for replica in started:
        replica.stop()


def test_a_ca_that_the_cluster_no_longer_puts_first_raises_an_alarm(
    csrkit, cluster, cas, signer, new_ca, tmp_path
):
    stale = KeyPair(shutil.copy(cas.cert, tmp_path / "tls.crt"), shutil.copy(cas.key, tmp_path / "tls.key"))
    csrkit("ca", "rotate", cas.cert.parent, "start")
    before_switch = signer(stale, shutil.copy(cas.cert, tmp_path / "started.crt"))
    csrkit("ca", "rotate", cas.cert.parent, "switch")
    healthy = [before_switch, signer(cas, cas.cert), signer(new_ca("kubelets"), cas.cert)]
    withdrawn = signer(cas, cluster.ca.cert)
    behind = signer(stale, cas.cert)

    assert "once that rotation ends" in behind.await_advice(REPLACED)
    assert "has withdrawn this CA" in withdrawn.await_advice(REPLACED)
    assert [replica.alarms() for replica in healthy] == [set()] * 3

    shutil.copy(cas.cert, stale.cert)
    shutil.copy(cas.key, stale.key)
    behind.await_alarms()


def test_a_kubeconfig_that_still_has_the_old_ca_first_is_no_cause_for_alarm(
    csrkit, cluster, signer, tmp_path
):
    def with_server(name):
        (tmp_path / name).write_bytes((own / "ca.crt").read_bytes() + cluster.ca.cert.read_bytes())
        return tmp_path / name

    own = tmp_path / "own"
    csrkit("ca", "new", "--cn=kubernetes", "--out", own, "--now=2026-01-01T00:00:00Z")
    csrkit("ca", "rotate", own, "start")
    started = with_server("started.crt")
    csrkit("ca", "rotate", own, "switch")
    ahead = signer(KeyPair(own / "ca.crt", own / "ca.key"), started)
    behind = signer(KeyPair(own / "ca.crt", own / "ca-old.key"), with_server("switched.crt"))
    behind.await_alarms(REPLACED)
    assert ahead.alarms() == set()
