"""No CA signs before it is published, and no unrelated CA is published, with the RBAC of deploy/."""

import shlex
import shutil
import subprocess
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from itertools import count
from threading import Event

import pytest

from ..harness import ControlPlane, KeyPair
from ..harness.bundles import find_bundles
from ..harness.bundles import new_ca as ca_new
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.gateway import Gateway, Reply
from ..harness.manual import ROOT
from ..pods.objects import marked
from .install import install
from .replica import Replica, eventually, own_signer_flags
from .requests import REQUESTERS, WEBHOOK, Requests, certificates, new_spec, service_account

SIGN, PUBLISH, BOTH = "csrsigning,csrapproving", "trustpublishing", "csrsigning,csrapproving,trustpublishing"
MAPS = "/api/v1/namespaces/default/configmaps"
NUMBERS = count()


@pytest.fixture(scope="module", params=["ClusterTrustBundle", "ConfigMap"])
def bundle_kind(request):
    return request.param


@pytest.fixture(scope="module")
def control_plane(bundle_kind):
    with ControlPlane(*(POD_CERTIFICATES if bundle_kind == "ClusterTrustBundle" else ())) as plane:
        eventually(lambda: plane.api.call("GET", "/api/v1/services")["items"], "the namespace default")
        plane.grant(REQUESTERS, "system:node-bootstrapper")
        # So that only the rights of deploy/ count.
        plane.kubectl(
            "delete", "clusterrolebinding", "system:cluster-trust-bundle-discovery", "--ignore-not-found"
        )
        yield plane


@pytest.fixture(scope="module")
def accounts(control_plane):
    """A signer's account has no right of a publisher's."""
    signer = install(control_plane, "signer", ["no-builtin-signers", "own-signers"])
    both = install(control_plane, "both", ["no-builtin-signers", "own-signers", "trust-publishing"])
    return {SIGN: signer, PUBLISH: both, BOTH: both}


@pytest.fixture
def requests(cluster):
    return Requests(cluster.api)


@pytest.fixture
def start(binary, cluster, accounts, tmp_path):
    """Each replica has its own copy of the CA's files, as a pod has of a Secret."""
    replicas = []

    def run(controllers, ca, kubeconfig=None):
        (folder := tmp_path / f"replica-{len(replicas)}").mkdir()
        mounted = KeyPair(folder / "tls.crt", folder / "tls.key")
        overwrite(mounted, ca)
        flags = [
            f"--kubeconfig={kubeconfig or accounts[controllers].kubeconfig}",
            *("--leader-elect=false", f"--controllers={controllers}"),
            *own_signer_flags(ROOT / "examples/policies/webhooks.yaml", WEBHOOK, mounted),
        ]
        replicas.append(replica := Replica(binary, flags, folder))
        replica.mounted = mounted
        replica.await_ready()
        return replica

    yield run
    for replica in replicas:
        replica.stop()
        print(replica.log.read_text()[-5000:])


@pytest.fixture
def peer(cluster):
    """Reads the CAs that a marked ConfigMap has."""
    name = f"peer-{next(NUMBERS)}"
    cluster.api.call("POST", MAPS, {"metadata": marked(name, WEBHOOK)})
    yield lambda: cluster.api.call("GET", f"{MAPS}/{name}").get("data", {}).get("ca.crt")
    cluster.api.call("DELETE", f"{MAPS}/{name}")


@pytest.fixture
def forbid(cluster, accounts, tmp_path):
    """A gateway that refuses the calls that its `is_forbidden` picks."""
    with Gateway(cluster, tmp_path, accounts[BOTH].name) as gateway:
        refusal = Reply(403, b'{"message": "forbidden by the test"}')
        gateway.intercept = lambda call: refusal if gateway.is_forbidden(call) else None
        yield gateway


def is_about_bundles(call):
    return "/clustertrustbundles" in call.path or "/kube-public/" in call.path


def overwrite(mounted, ca):
    shutil.copy(ca.cert, mounted.cert)
    shutil.copy(ca.key, mounted.key)


def ask(requests):
    name = f"hook-{next(NUMBERS)}"
    return requests.create(name, new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))


def await_held(requests, name):
    """Returns the Event's message."""
    eventually(lambda: requests.events(name) or certificates(requests.get(name)), "a look at the request")
    assert certificates(requests.get(name)) == []
    event = requests.await_event(name)
    assert event["reason"] == "CannotSign"
    return event["message"]


def published(cluster):
    return list(find_bundles(cluster.api).values())


def alarms_logged(replica):
    return [line for line in replica.lines() if "alarm" in line]


def test_an_overwritten_ca_is_neither_used_nor_published_until_the_bundle_is_deleted(
    start, cluster, requests, peer, new_ca
):
    old, new = new_ca("old"), new_ca("new")
    replica = start(BOTH, old)
    requests.await_certificate(ask(requests), old)
    eventually(lambda: peer() == old.cert.read_text(), "the first CA")

    overwrite(replica.mounted, new)
    replica.await_log("reloaded")
    waiting = ask(requests)
    assert "CA is not published" in await_held(requests, waiting)
    replica.await_alarms("ca-not-published", "unrelated-ca")
    replica.stop()

    replica = start(BOTH, new)
    replica.await_alarms("ca-not-published", "unrelated-ca")
    await_held(requests, waiting)
    assert [peer(), *published(cluster)] == [old.cert.read_text()] * 2

    cluster.kubectl(*shlex.split(replica.await_advice("unrelated-ca").partition("run: kubectl")[2]))
    requests.await_certificate(waiting, new)
    eventually(lambda: [peer(), *published(cluster)] == [new.cert.read_text()] * 2, "the new CA")
    replica.await_alarms()

    # The deletion has allowed that one file.
    overwrite(replica.mounted, old)
    replica.await_alarms("ca-not-published", "unrelated-ca")
    assert [peer(), *published(cluster)] == [new.cert.read_text()] * 2
    overwrite(replica.mounted, new)
    replica.await_alarms()
    requests.await_certificate(ask(requests), new)


def test_a_signer_waits_for_a_separate_publisher_which_takes_no_unrelated_ca(
    start, cluster, requests, peer, new_ca
):
    old, new = new_ca("old"), new_ca("new")
    publisher = start(PUBLISH, old)
    eventually(lambda: peer() and published(cluster), "the first CA")
    signer = start(SIGN, new)
    waiting = ask(requests)
    assert "both the old CA and this one" in await_held(requests, waiting)
    signer.await_alarms("ca-not-published")

    overwrite(publisher.mounted, new)
    publisher.await_alarms("unrelated-ca")
    assert [peer(), *published(cluster)] == [old.cert.read_text()] * 2
    await_held(requests, waiting)

    publisher.mounted.cert.write_text(both := old.cert.read_text() + new.cert.read_text())
    requests.await_certificate(waiting, new)
    eventually(lambda: peer() == both, "both CAs")
    for replica in (signer, publisher):
        replica.await_alarms()
        assert replica.logged("missing permission") == []


def test_a_bundle_that_is_deleted_and_put_back_lets_no_other_ca_sign(start, cluster, requests, new_ca):
    start(PUBLISH, new_ca("old"))
    eventually(lambda: published(cluster), "the bundle")
    start(SIGN, new_ca("new"))
    await_held(requests, waiting := ask(requests))
    cluster.api.call("DELETE", *find_bundles(cluster.api))
    eventually(lambda: published(cluster), "the bundle again")
    await_held(requests, ask(requests))
    await_held(requests, waiting)


def test_the_first_certificate_waits_for_the_first_bundle(start, cluster, requests, forbid, ca):
    waiting = ask(requests)
    forbid.intercept = lambda call: Reply(500) if call.method == "POST" and is_about_bundles(call) else None
    replica = start(BOTH, ca, forbid.kubeconfig)
    assert "yet to be published" in await_held(requests, waiting)
    replica.await_alarms("ca-not-published")

    forbid.intercept = lambda call: None
    requests.await_certificate(waiting, ca)
    assert published(cluster) == [ca.cert.read_text()]
    replica.await_alarms()


def test_a_tenants_config_map_blocks_nothing(start, cluster, requests, peer, new_ca, ca):
    foreign = {"ca.crt": new_ca("tenant").cert.read_text()}
    for name, fields in [("example.com.webhook.csrkit", {}), ("frozen", {"immutable": True})]:
        cluster.api.call("POST", MAPS, {"metadata": marked(name, WEBHOOK), "data": foreign, **fields})
    signer = start(SIGN, ca)
    requests.await_certificate(ask(requests), ca)
    assert published(cluster) == []

    publisher = start(PUBLISH, ca)
    eventually(lambda: [peer(), *published(cluster)] == [ca.cert.read_text()] * 2, "the CA")
    assert publisher.await_log("cannot publish")["name"] == "default/frozen"
    requests.await_certificate(ask(requests), ca)
    assert alarms_logged(signer) + alarms_logged(publisher) == []
    for name in ("example.com.webhook.csrkit", "frozen"):
        cluster.api.call("DELETE", f"{MAPS}/{name}")


@pytest.mark.parametrize("what", ["the bundle", "discovery"])
def test_a_signer_that_may_not_read_the_bundle_signs_and_says_so(start, requests, forbid, ca, what):
    def is_discovery(call):
        return call.path.rpartition("/")[0] == "/apis/certificates.k8s.io"

    forbid.is_forbidden = is_discovery if what == "discovery" else is_about_bundles
    replica = start(SIGN, ca, forbid.kubeconfig)
    requests.await_certificate(ask(requests), ca)
    assert "Grant that right" in replica.await_advice("bundle-unreadable")
    assert replica.get("/readyz")[0] == 200

    forbid.is_forbidden = lambda call: False
    replica.await_alarms()


def test_an_outage_of_the_bundle_does_not_lift_the_check(start, requests, forbid, ca):
    # A watch that is already open would outlast the outage.
    outage = Event()
    forbid.is_forbidden = lambda call: is_about_bundles(call) and call.is_watch and outage.wait()
    replica = start(SIGN, ca, forbid.kubeconfig)
    forbid.is_forbidden = is_about_bundles
    outage.set()
    replica.await_alarms("bundle-unreadable")
    waiting = ask(requests)
    assert "cannot read" in await_held(requests, waiting)
    forbid.is_forbidden = lambda call: False
    requests.await_certificate(waiting, ca)


@pytest.mark.parametrize("bundle_kind", ["ConfigMap"], indirect=True)
def test_a_publisher_that_may_not_create_the_config_map_still_signs_and_guards(
    start, requests, forbid, peer, new_ca, ca
):
    forbid.is_forbidden = lambda call: call.method == "POST" and is_about_bundles(call)
    replica = start(BOTH, ca, forbid.kubeconfig)
    requests.await_certificate(ask(requests), ca)
    assert replica.await_log("cannot publish")["name"] == "kube-public/example.com.webhook.csrkit"

    overwrite(replica.mounted, new_ca("new"))
    replica.await_alarms("ca-not-published", "unrelated-ca")
    await_held(requests, ask(requests))
    assert peer() == ca.cert.read_text()


@pytest.mark.parametrize("bundle_kind", ["ClusterTrustBundle"], indirect=True)
def test_bundles_that_were_made_by_hand_count_too(start, csrkit, cluster, requests, new_ca, ca, tmp_path):
    def publish(name, files):
        flags = [f"--signer={WEBHOOK}", f"--name={name}", "--kubernetes-version=1.34"]
        (path := tmp_path / name).write_text(csrkit("bundle", files.cert, "-o", "clustertrustbundle", *flags))
        cluster.kubectl("create", "-f", str(path))

    publish("old", new_ca("old"))
    start(SIGN, ca)
    await_held(requests, waiting := ask(requests))
    publish("new", ca)
    requests.await_certificate(waiting, ca)
    cluster.kubectl("delete", "clustertrustbundles", "--all")


@pytest.mark.parametrize("finish", ["--assume-renewed", "--force"])
def test_a_rotation_and_an_extension_raise_no_alarm(start, csrkit, cluster, requests, finish, tmp_path):
    ca = ca_new(csrkit, folder := tmp_path / "own", "own")
    replicas = [start(PUBLISH, ca), start(SIGN, ca)]

    def follow(reloads):
        for replica in replicas:
            overwrite(replica.mounted, ca)
        replicas[1].await_log("reloaded", reloads)
        eventually(lambda: published(cluster) == [ca.cert.read_text()], "the bundle")
        requests.await_certificate(ask(requests), ca)

    for number, step in enumerate([["start"], ["switch"], ["finish", finish]], 1):
        csrkit("ca", "rotate", folder, *step)
        follow(number)
    # The same name and key, with a later end.
    extend = ["openssl", "x509", "-in", ca.cert, "-key", ca.key, "-days", "9000"]
    ca.cert.write_bytes(subprocess.run(extend, capture_output=True, check=True).stdout)
    follow(4)
    assert [line for replica in replicas for line in alarms_logged(replica)] == []


def test_an_intermediate_from_before_its_file_had_the_root_signs_under_an_alarm(
    start, csrkit, cluster, requests, peer, tmp_path
):
    root = ca_new(csrkit, tmp_path / "root", "root")
    ca = ca_new(csrkit, tmp_path / "own", "own", issuer=tmp_path / "root")
    ca.cert.write_text(ca.cert.read_text().removesuffix(root.cert.read_text()))
    replicas = [start(PUBLISH, ca), start(SIGN, ca)]
    for replica in replicas:
        assert "Append the root's certificate" in replica.await_advice("no-root")
    requests.await_certificate(name := ask(requests), ca)
    chain = b64decode(requests.get(name)["status"]["certificate"]).decode()
    assert chain.endswith(ca.cert.read_text())

    replicas[0].mounted.cert.write_text(whole := ca.cert.read_text() + root.cert.read_text())
    for replica in replicas:
        replica.await_alarms()
    eventually(lambda: [peer(), *published(cluster)] == [whole] * 2, "the root")


def chain_of(requests, name):
    return b64decode(requests.get(name)["status"]["certificate"]).decode()


def is_trusted(cluster, chain, folder):
    [bundle] = published(cluster)
    (folder / "bundle.pem").write_text(bundle)
    (folder / "chain.pem").write_text(chain)
    verify = "openssl verify -CAfile bundle.pem -untrusted chain.pem chain.pem"
    return subprocess.run(verify.split(), cwd=folder).returncode == 0


@pytest.mark.parametrize("mistake", ["a missed switch", "a restored file"])
def test_the_signing_ca_is_not_dropped(start, cluster, requests, new_ca, mistake, tmp_path):
    # The bundle's order counts, and not that of the names.
    signing, other = map(new_ca, ["z", "a"] if mistake == "a missed switch" else ["a", "z"])
    replica = start(BOTH, signing)
    replica.mounted.cert.write_text(both := signing.cert.read_text() + other.cert.read_text())
    eventually(lambda: published(cluster) == [both], "both CAs")
    requests.await_certificate(before := ask(requests), signing)

    overwrite(replica.mounted, other)
    assert "has the next CA first" in replica.await_advice("unrelated-ca")
    requests.await_certificate(after := ask(requests), other)
    assert all(is_trusted(cluster, chain_of(requests, name), tmp_path) for name in (before, after))

    for file in (other.cert.read_text() + signing.cert.read_text(), other.cert.read_text()):
        replica.mounted.cert.write_text(file)
        eventually(lambda file=file: published(cluster) == [file], "the next step")
        replica.await_alarms()


def test_an_expired_ca_does_not_block_its_replacement(start, cluster, requests, ca, tmp_path):
    brief = KeyPair(tmp_path / "brief.crt", tmp_path / "brief.key")
    end = datetime.now(UTC) + timedelta(seconds=10)
    command = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=brief -not_after {end:%Y%m%d%H%M%SZ}"
    subprocess.run([*command.split(), "-out", brief.cert, "-keyout", brief.key], check=True)
    publisher = start(PUBLISH, brief)
    eventually(lambda: published(cluster) and datetime.now(UTC) > end, "the published CA to expire")
    overwrite(publisher.mounted, ca)
    start(SIGN, ca)
    requests.await_certificate(ask(requests), ca)
    assert alarms_logged(publisher) == []


def test_a_leaked_intermediate_is_shut_out_only_by_another_root(start, csrkit, cluster, requests, tmp_path):
    for root in ("root", "next-root"):
        ca_new(csrkit, tmp_path / root, root)
    leaked, sibling, unrelated = (
        ca_new(csrkit, tmp_path / name, name, issuer=tmp_path / root)
        for name, root in [("leaked", "root"), ("sibling", "root"), ("unrelated", "next-root")]
    )
    replica = start(BOTH, leaked)
    requests.await_certificate(old := ask(requests), leaked)
    overwrite(replica.mounted, sibling)
    eventually(lambda: published(cluster) == [sibling.cert.read_text()], "the sibling")
    assert is_trusted(cluster, chain_of(requests, old), tmp_path)

    overwrite(replica.mounted, unrelated)
    cluster.kubectl(*shlex.split(replica.await_advice("unrelated-ca").partition("run: kubectl")[2]))
    requests.await_certificate(new := ask(requests), unrelated)
    assert [is_trusted(cluster, chain_of(requests, name), tmp_path) for name in (old, new)] == [False, True]
