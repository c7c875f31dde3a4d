"""The chart's alerts, on the metrics of a real controller in each state that holds up a pod or its trust."""

import re
import time
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from ..chart.prometheus import Prometheus
from ..controller.replica import Replica, own_signer_flags
from ..harness import KeyPair
from ..harness.bundles import find_bundles
from ..harness.daemon import eventually
from ..harness.gateway import Reply
from ..harness.pki import Authority
from .node import WORKLOAD
from .objects import ADMISSION, marked, webhook

KIND = "PodCertificateRequest"
EVERYTHING = "--controllers=csrsigning,trustpublishing"
WAITING = {"CsrkitRequestsWaiting"}
STUCK = {"CsrkitCannotSign"} | WAITING
UNREADY = {"CsrkitNoLeader", "CsrkitNotReady"}


@pytest.fixture
def prometheus(tmp_path):
    return Prometheus(tmp_path)


@pytest.fixture
def version():
    return "v1alpha1"


@pytest.fixture
def kubeconfig(gateway):
    return gateway.kubeconfig


@pytest.fixture
def hang():
    """An interception that lasts until the test ends."""
    ended = Event()
    yield lambda: ended.wait() and Reply(500)
    ended.set()


def test_a_careless_tenant_fires_nothing(start, cluster, new_namespace, shop, prometheus):
    replica = start(EVERYTHING)
    assert shop.await_leaf(shop.ask(shop.pod("web")))

    careless = new_namespace("careless")
    careless.await_left_pending(careless.ask(careless.pod("outside-the-policy")))
    assert shop.await_denial(shop.ask(shop.pod("forged"), user=None, serviceAccountName="db"))
    maps = f"{careless.path}/configmaps"
    cluster.api.call("POST", maps, {"metadata": marked("frozen"), "immutable": True})
    cluster.api.call("POST", maps, {"metadata": marked("nameless") | {"annotations": {}}})
    replica.await_log("cannot publish", 2)
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 1, "the gauge")

    assert prometheus.firing(replica, minutes=120) == set()
    cluster.api.call("DELETE", maps)


def test_a_policy_that_refuses_many_namespaces(start, new_namespace, shop, prometheus):
    replica = start()
    for namespace in map(new_namespace, ["bank", "blog"]):
        namespace.ask(namespace.pod("web"))
    shop.ask(shop.pod("forged"), user=None, serviceAccountName="db")
    prometheus.await_firing({"CsrkitManyRefused"}, replica)


@pytest.mark.parametrize(("fault", "alerts"), [("hangs", WAITING), (500, STUCK), (403, STUCK)])
def test_an_answer_that_cannot_be_stored(start, gateway, hang, shop, prometheus, fault, alerts):
    def intercept(call):
        if call.path.endswith("/status"):
            return hang() if fault == "hangs" else Reply(fault)
        return None

    replica = start()
    gateway.intercept = intercept
    shop.ask(shop.pod("web"))
    prometheus.await_firing(alerts, replica)


@pytest.mark.parametrize("plural", ["pods", "services", "podcertificaterequests"])
def test_a_list_that_never_ends(binary, gateway, hang, policy, ca, shop, prometheus, tmp_path, plural):
    gateway.intercept = lambda call: hang() if f"/{plural}?" in call.path else None
    shop.ask(shop.pod("web"))
    flags = [f"--kubeconfig={gateway.kubeconfig}", "--leader-elect=false"]
    replica = Replica(binary, [*flags, *own_signer_flags(policy, WORKLOAD, ca)], tmp_path)
    try:
        replica.await_that(lambda: plural in replica.get("/readyz")[1], "the reason")
        is_seen = plural != "podcertificaterequests"
        prometheus.await_firing(UNREADY | (WAITING if is_seen else set()), replica)
    finally:
        replica.stop()


def test_an_api_server_that_refuses_our_credentials(start, gateway, prometheus):
    replica = start()
    gateway.intercept = lambda call: Reply(401)
    prometheus.await_firing(UNREADY, replica)


def test_a_key_store_that_fails(start, ca, shop, prometheus, tmp_path):
    (program := tmp_path / "sign").write_text(
        f'#!/bin/sh\n[ "$1" = public-key ] && exec openssl pkey -pubout -in {ca.key}\n'
    )
    program.chmod(0o755)
    replica = start(ca=KeyPair(ca.cert, f"exec:{program}"))
    shop.ask(shop.pod("web"))
    prometheus.await_firing(STUCK | {"CsrkitKeyDown"}, replica)


def test_a_ca_that_is_not_published(start, ca, shop, prometheus, tmp_path):
    start(EVERYTHING).await_log("published")
    signer = start(ca=Authority(tmp_path, "unrelated").files)
    prometheus.await_firing({"CsrkitCaNotPublished"}, signer)


@pytest.mark.parametrize("fault", ["hangs", 403])
@pytest.mark.parametrize("target", ["webhook", "ConfigMap"])
def test_trust_that_cannot_be_written(start, cluster, gateway, hang, shop, prometheus, target, fault):
    def intercept(call):
        if call.method == "PATCH" and call.path.partition("?")[0].endswith("/stale"):
            return hang() if fault == "hangs" else Reply(fault)
        if fault == 403 and b'"patch"' in call.body and call.path.endswith("/selfsubjectaccessreviews"):
            return Reply(201, b'{"metadata": {}, "status": {"allowed": false}}')
        return None

    replica = start(EVERYTHING)
    gateway.intercept = intercept
    if target == "webhook":
        collection, fields = f"{ADMISSION}/validatingwebhookconfigurations", {"webhooks": [webhook("a")]}
    else:
        collection, fields = f"{shop.path}/configmaps", {}
    cluster.api.call("POST", collection, {"metadata": marked("stale"), **fields})
    try:
        prometheus.await_firing({"CsrkitTrustStale"}, replica)
    finally:
        cluster.api.call("DELETE", f"{collection}/stale")


def test_admission_that_denies_trust_in_many_namespaces(start, cluster, gateway, new_namespace, prometheus):
    denial = Reply(403, b'{"message": "admission webhook \\"a.example.com\\" denied the request"}')
    replica = start(EVERYTHING)
    gateway.intercept = lambda call: (
        denial if call.method == "PATCH" and "/configmaps/" in call.path else None
    )
    collections = [f"{new_namespace('team').path}/configmaps" for _ in range(3)]
    for collection in collections:
        cluster.api.call("POST", collection, {"metadata": marked("trust")})
    try:
        prometheus.await_firing({"CsrkitManyTrustStale"}, replica)
    finally:
        for collection in collections:
            cluster.api.call("DELETE", collection)


@pytest.mark.parametrize("mistake", ["a typo", "a missing signer", "half a CA"])
def test_a_file_that_the_next_start_would_refuse(start, policy, ca, prometheus, tmp_path, mistake):
    replica = start()
    path = ca.cert if mistake == "half a CA" else policy
    right = path.read_text()
    wrong = {
        "a typo": right.replace("dnsNames", "dnsName"),
        "a missing signer": right.replace(WORKLOAD, "example.com/other"),
        "half a CA": Authority(tmp_path, "next").files.cert.read_text(),
    }
    path.write_text(wrong[mistake])
    prometheus.await_firing({"CsrkitReloadFailed"}, replica)
    path.write_text(right)
    prometheus.await_firing(set(), replica)


@pytest.mark.parametrize("wrong_clock", ["ours", "the load balancer's"])
def test_a_wrong_clock_is_reported_and_does_not_date_certificates(
    start, gateway, shop, prometheus, wrong_clock
):
    # Our clock cannot be changed, so everything else is moved back. With the two minutes of backdating,
    # that stays within the five that the real API server allows.
    shift = timedelta(seconds=-150)

    def shifted(match):
        return (datetime.fromisoformat(match[0].decode()) + shift).strftime("%FT%TZ").encode()

    def shift_creation(call):
        call.translate = lambda line: re.sub(rb'(?<="creationTimestamp":")[^"]+', shifted, line)

    gateway.clock_shift = shift.total_seconds()
    if wrong_clock == "ours":
        gateway.intercept = shift_creation
    replica = start()
    assert replica.await_log("the clock differs from the API server's")["seconds_ahead"] >= 149
    prometheus.await_firing({"CsrkitClockSkew"}, replica)
    leaf = shop.await_leaf(shop.ask(shop.pod("web")))
    is_shifted = leaf.not_valid_before_utc <= datetime.now(UTC) + shift - timedelta(seconds=119)
    assert is_shifted == (wrong_clock == "ours")

    gateway.clock_shift = 0
    prometheus.await_firing(set(), replica)


def test_only_the_holder_of_the_lease_publishes(
    binary, cluster, installation, policy, ca, shop, prometheus, tmp_path
):
    def launch(name):
        (folder := tmp_path / name).mkdir()
        flags = [f"--kubeconfig={installation.kubeconfig}", EVERYTHING, "--leader-elect-lease-duration=12s"]
        replicas.append(replica := Replica(binary, [*flags, *own_signer_flags(policy, WORKLOAD, ca)], folder))
        replica.await_ready()
        return replica

    def messages(replica):
        return [line["message"] for line in replica.lines()]

    replicas = []
    try:
        leader = launch("leader")
        eventually(lambda: find_bundles(cluster.api), "the bundle")
        standby = launch("standby")
        assert prometheus.firing(leader, standby, minutes=120) == set()

        with leader.frozen():
            cluster.api.call("POST", f"{shop.path}/configmaps", {"metadata": marked("trust")})
            assert shop.await_leaf(shop.ask(shop.pod("web")))
            standby.await_log("published")
            cluster.api.call("POST", f"{shop.path}/configmaps", {"metadata": marked("more-trust")})
            before = len(leader.logged("published"))
        told = messages(standby)
        assert told.index("issued") < told.index("leading") < told.index("published")

        leader.await_log("standing by")
        time.sleep(1)
        assert len(leader.logged("published")) == before
        prometheus.await_firing(set(), leader, standby)
    finally:
        for replica in replicas:
            replica.terminate()
        cluster.api.call("DELETE", f"{shop.path}/configmaps")
