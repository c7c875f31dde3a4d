"""What a pod gets, and who gets nothing. Each test runs for every version of the API."""

import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from spiffe import X509Svid

from ..controller.replica import Replica, eventually, own_signer_flags
from ..harness import ControlPlane
from ..harness.pki import Authority
from ..harness.process import LOOPBACK
from .node import WORKLOAD, new_key, stub_of
from .objects import BUNDLE

PEER = """
import socket, ssl, sys
role, own, trusted, socket_number, name = sys.argv[1:]
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if role == "server" else ssl.PROTOCOL_TLS_CLIENT)
tls.verify_mode = ssl.CERT_REQUIRED
tls.load_cert_chain(own)
tls.load_verify_locations(trusted)
plain = socket.socket(fileno=int(socket_number))
with tls.wrap_socket(plain, server_side=role == "server", server_hostname=name or None) as stream:
    stream.sendall(b"x")
    assert stream.recv(1) == b"x"
    print(dict(stream.getpeercert()["subjectAltName"])["URI"])
"""


def names(leaf):
    return {
        str(name.value) for name in leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    }


def times(status):
    return [datetime.fromisoformat(status[field]) for field in ("notBefore", "beginRefreshAt", "notAfter")]


def test_each_key_type_gets_an_svid_with_no_right_missing(start, shop, ca, tmp_path):
    shop.service("web", "web")
    replica = start()
    pod = shop.pod("web-0")
    for key_type in ["RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519"]:
        asked = shop.ask(pod, new_key(key_type))
        leaf = shop.await_leaf(asked)
        leaf.verify_directly_issued_by(x509.load_pem_x509_certificate(ca.cert.read_bytes()))
        bundle = shop.mount(asked, tmp_path / "bundle.pem").read_bytes()
        key, end, chain = bundle.partition(b"-----END PRIVATE KEY-----\n")
        assert (
            str(X509Svid.parse(chain, key + end).spiffe_id) == f"spiffe://example.com/ns/{shop.name}/sa/web"
        )
    start_time, refresh, end_time = times(shop.status(asked))
    assert (refresh - start_time, end_time - start_time) == (timedelta(minutes=10), timedelta(hours=24))
    assert timedelta(minutes=2) <= datetime.now(UTC) - start_time < timedelta(minutes=3)
    replica.await_count(WORKLOAD, "issued", 6)
    assert replica.logged("issued")[0]["pod"] == f"{shop.name}/web-0"
    assert [line["message"] for line in replica.lines() if line["level"] != "INFO"] == []


def test_two_processes_complete_mutual_tls_by_the_published_bundle(start, cluster, shop, tmp_path):
    shop.service("db", "db")
    start("--controllers=csrsigning,trustpublishing")
    web, db = (shop.mount(shop.ask(shop.pod(name, name)), tmp_path / f"{name}.pem") for name in ("web", "db"))
    eventually(lambda: cluster.api.call("GET", BUNDLE)["items"], "the bundle")
    published = cluster.api.call("GET", f"{BUNDLE}/example.com:workload:csrkit")["spec"]
    assert published["signerName"] == WORKLOAD
    (trusted := tmp_path / "trusted.pem").write_text(published["trustBundle"])

    with socket.create_server((LOOPBACK, 0)) as listener:
        ends = [socket.create_connection(listener.getsockname()), listener.accept()[0]]
    roles = [("client", web, f"db.{shop.name}.svc"), ("server", db, "")]
    peers = [
        subprocess.Popen(
            [sys.executable, "-c", PEER, role, own, trusted, str(end.fileno()), name],
            pass_fds=[end.detach()],
            stdout=subprocess.PIPE,
            text=True,
        )
        for (role, own, name), end in zip(roles, ends, strict=True)
    ]
    seen = [peer.communicate(timeout=30)[0].strip() for peer in peers]
    assert seen == [f"spiffe://example.com/ns/{shop.name}/sa/{account}" for account in ("db", "web")]


def test_a_pod_gets_the_names_of_only_the_services_that_select_it(start, shop, new_namespace):
    shop.service("web", "web", clusterIP=None)
    shop.service("members", "web")
    shop.service("db", "db")
    shop.service("by-hand", None)
    shop.service("alias", "web", type="ExternalName", externalName="example.com", clusterIP=None)
    new_namespace("shop").service("elsewhere", "web")
    start()

    def hosts(subdomain):
        leaf = shop.await_leaf(shop.ask(shop.pod(subdomain, hostname="first", subdomain=subdomain)))
        return {name.removesuffix(f".{shop.name}.svc") for name in names(leaf) if name.endswith(".svc")}

    assert hosts("members") == {"web", "members", "first.members"}
    assert hosts("db") == hosts("web") == {"web", "members"}


def test_the_pod_is_believed_and_not_the_request(start, shop, new_namespace):
    pod, ended, old = shop.pod("web"), shop.pod("ended"), shop.pod("again")
    shop.set_phase(ended, "Succeeded")
    of_old = shop.ask(old)
    shop.api.call("DELETE", f"{shop.path}/pods/again")
    shop.pod("again")
    replica = start()

    invented = shop.ask(pod, user=None, podName="ghost", podUID="00000000-0000-0000-0000-000000000001")
    elsewhere = new_namespace("shop").ask(pod, user=None)
    replica.await_log("not needed", 3)
    assert [shop.status(asked) for asked in (of_old, invented, elsewhere)] == [{}] * 3
    for claim in [{"serviceAccountName": "db"}, {"nodeName": "worker-2"}]:
        assert shop.await_denial(shop.ask(pod, user=None, **claim)) == "PodMismatch"
    assert shop.await_denial(shop.ask(shop.pod("other", signer="example.com/other"))) == "PodMismatch"
    assert shop.await_denial(shop.ask(ended)) == "PodEnded"
    replica.await_count(WORKLOAD, "denied", 3)
    assert replica.logged("issued") == []


@pytest.mark.parametrize("version", ["v1"])
def test_a_stub_that_asks_for_more_is_denied_and_so_is_an_annotation(start, shop):
    start()
    pod, key = shop.pod("web"), new_key()
    greedy = shop.ask(pod, key, later={"stubPKCS10Request": stub_of(key, ["kubernetes.default.svc"])})
    assert shop.await_denial(greedy) == "InvalidStubRequest"
    annotated = shop.ask(pod, later={"unverifiedUserAnnotations": {"example.com/san": "a"}})
    assert shop.await_denial(annotated) == "InvalidUnverifiedUserAnnotations"


def test_a_pod_with_no_service_renews_early_or_waits_if_that_leaves_no_name(start, shop, policy):
    replica = start()
    asked = shop.ask(shop.pod("web"), maxExpirationSeconds=3600)
    assert names(shop.await_leaf(asked)) == {f"spiffe://example.com/ns/{shop.name}/sa/web"}
    start_time, refresh, end_time = times(shop.status(asked))
    assert (refresh - start_time, end_time - start_time) == (timedelta(minutes=10), timedelta(hours=1))

    policy.write_text(policy.read_text().replace("uris:", "# uris:"))
    replica.await_log("reloaded")
    asked = shop.ask(shop.pod("db", "db"))
    assert "no Service selects it yet" in shop.await_left_pending(asked)
    shop.service("db", "db")
    assert f"db.{shop.name}.svc" in names(shop.await_leaf(asked))


def test_an_expiring_ca_leaves_requests_pending_until_it_is_replaced(start, shop, tmp_path):
    start(ca=Authority(tmp_path, "brief", timedelta(minutes=50)).files)
    asked = shop.ask(shop.pod("web"))
    assert "must last an hour" in shop.await_left_pending(asked)
    ca = Authority(tmp_path, "brief", timedelta(hours=2)).files
    end = x509.load_pem_x509_certificate(ca.cert.read_bytes()).not_valid_after_utc
    assert shop.await_leaf(asked).not_valid_after_utc == end


def test_with_the_api_off_it_says_so_and_is_ready(binary, policy, ca, tmp_path):
    with ControlPlane() as plain:
        flags = [
            f"--kubeconfig={plain.admin_kubeconfig}",
            "--leader-elect=false",
            *own_signer_flags(policy, WORKLOAD, ca),
        ]
        replica = Replica(binary, flags, tmp_path)
        try:
            replica.await_log(
                "the API server does not serve podcertificaterequests, so no pod gets a certificate"
            )
            replica.await_ready()
            assert replica.metric("csrkit_api_served", kind="PodCertificateRequest") == 0
        finally:
            replica.stop()
