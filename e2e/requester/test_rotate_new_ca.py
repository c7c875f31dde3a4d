"""`csrkit rotate --once` while the CA is being replaced."""

import shutil
from base64 import b64decode

import pytest
from cryptography import x509

from ..controller.replica import Replica, own_signer_flags, signing_flags
from ..controller.requests import certificate_of
from ..harness import KeyPair
from ..harness.control_plane import write_kubeconfig
from .certificates import matching
from .workload import APP, FROM_APP_SIGNER

STALE = "the signer still uses a CA that another has taken over from"


@pytest.fixture
def cas(run, cluster, tmp_path):
    """The cluster's CA after `switch`: a folder whose `ca.crt` has the new CA first."""
    (folder := tmp_path / "cas").mkdir()
    shutil.copy(cluster.ca.cert, folder / "ca.crt")
    shutil.copy(cluster.ca.key, folder / "ca.key")
    for step in ("start", "switch"):
        run("ca", "rotate", folder, step)
    return KeyPair(folder / "ca.crt", folder / "ca.key")


@pytest.fixture
def signing_with(binary, background, as_admin, policy):
    """Replaces the running signer."""
    running = []

    def start(ca):
        while running:
            running.pop().stop()
        flags = [*as_admin, *signing_flags(ca), *own_signer_flags(policy, APP, ca), "--leader-elect=false"]
        running.append(
            background(lambda folder: Replica(binary, [*flags, "--node-ip-range=10.0.0.0/8"], folder))
        )
        running[0].await_ready()

    return start


@pytest.fixture
def serving(run, cluster, set_node, pki, tmp_path):
    """Renews the node's serving certificate, with a kubeconfig that trusts `cas`."""
    set_node("one", "InternalIP=10.0.0.1")
    node = cluster.authority.issue("one", "CN=system:node:one,O=system:nodes")
    user = {"client-certificate": str(node.cert), "client-key": str(node.key)}

    def renew(cas, *flags, status=0):
        server = {"server": cluster.url, "certificate-authority": str(cas)}
        kubeconfig = write_kubeconfig(tmp_path / "kubelet.conf", server, user)
        flags = ["--node=one", f"--kubeconfig={kubeconfig}", f"--cert-dir={pki}", "--once", *flags]
        log = run("rotate", "--signer=kubelet-serving", *flags, status=status).stderr
        return matching(pki / "kubelet-server-current.pem"), log

    return renew


def test_an_answer_from_the_old_ca_is_a_failure(cluster, cas, signing_with, serving):
    signing_with(cluster.ca)
    old, _ = serving(cluster.ca.cert)
    held, log = serving(cas.cert, status=1)
    assert (held, STALE in log, "csrkit-ca" in log) == (old, True, True)
    signing_with(cas)
    serving(cas.cert)[0].verify_directly_issued_by(certificate_of(cas))


def test_a_first_certificate_from_the_old_ca_is_stored_but_no_success(cluster, cas, signing_with, serving):
    signing_with(cluster.ca)
    held, log = serving(cas.cert, status=1)
    held.verify_directly_issued_by(certificate_of(cluster.ca))
    assert STALE in log


def test_a_certificate_of_a_withdrawn_ca_is_replaced(cluster, cas, signing_with, serving):
    signing_with(cas)
    serving(cas.cert)
    assert STALE in serving(cluster.ca.cert, status=1)[1]
    signing_with(cluster.ca)
    serving(cluster.ca.cert)[0].verify_directly_issued_by(certificate_of(cluster.ca))


def test_a_due_certificate_is_not_given_up_for_one_that_the_cluster_does_not_trust(
    cluster, cas, signing_with, serving, set_node
):
    signing_with(cluster.ca)
    working, _ = serving(cluster.ca.cert)
    signing_with(cas)
    set_node("one", "InternalIP=10.0.0.1", "InternalIP=10.0.0.2")
    held, log = serving(cluster.ca.cert, status=1)
    assert (held, STALE in log) == (working, True)


def test_a_named_issuer_also_takes_a_node_back_after_an_undo(run, cluster, cas, signing_with, serving):
    signing_with(cas)
    serving(cas.cert)
    run("ca", "rotate", cas.cert.parent, "switch", "--undo")
    signing_with(cas)
    held, _ = serving(cas.cert, f"--issued-by={cas.cert}")
    held.verify_directly_issued_by(certificate_of(cluster.ca))
    assert "missing.crt" in serving(cas.cert, "--issued-by=missing.crt", status=2)[1]


def test_a_secret_from_the_old_ca_is_no_success(run, cluster, cas, signing_with):
    user = cluster.authority.issue("admin-app", "CN=app,O=apps,O=system:masters")
    flags = [
        f"--kubeconfig={cluster.write_kubeconfig(user)}",
        *FROM_APP_SIGNER,
        "--cn=app",
        "--secret=default/new-ca",
        "--once",
    ]
    flags.append(f"--certificate-authority={cas.cert}")
    signing_with(cluster.ca)
    for _ in ("with no certificate", "with the old CA's"):
        assert STALE in run("rotate", *flags, status=1).stderr
    signing_with(cas)
    run("rotate", *flags)
    secret = cluster.api.call("GET", "/api/v1/namespaces/default/secrets/new-ca")
    leaf = x509.load_pem_x509_certificate(b64decode(secret["data"]["tls.crt"]))
    leaf.verify_directly_issued_by(certificate_of(cas))
