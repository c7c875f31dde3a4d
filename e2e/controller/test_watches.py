"""Lists and watches, with an API server that is slow or busy, or that closes its connections."""

import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from threading import Event
from urllib.parse import parse_qs, urlsplit

import pytest

from ..harness import CSRS, ControlPlane, wait_until
from ..harness.gateway import BUSY, Gateway, Reply
from ..harness.process import LOOPBACK, isolated_environment
from ..harness.proxy import relay_to
from .replica import Replica, eventually, signing_flags
from .requests import SERVING, Requests, new_spec, node, node_subject

REQUESTS = "certificatesigningrequests"
RANGE = "--node-ip-range=10.0.0.0/16"


def error_event(code, **status):
    event = {"type": "ERROR", "object": {"kind": "Status", "code": code, "message": "made up", **status}}
    return Reply(200, json.dumps(event).encode() + b"\n")


def cut_at(marker, is_cut):
    """Cuts a watch's connection in place of the event that holds `marker`."""

    def translate(line):
        if marker in line:
            is_cut.set()
            raise ConnectionError
        return line

    return translate


def watch_timeouts(gateway):
    watches = [call for call in gateway.calls if call.watches(REQUESTS)]
    return [int(parse_qs(urlsplit(call.path).query)["timeoutSeconds"][0]) for call in watches]


def admin_gateway(cluster, folder):
    name = f"admin-{time.monotonic_ns()}"
    cluster.kubectl("create", "serviceaccount", name, "-n", "kube-system")
    account = f"--serviceaccount=kube-system:{name}"
    cluster.kubectl("create", "clusterrolebinding", name, "--clusterrole=cluster-admin", account)
    (folder := folder / name).mkdir()
    return Gateway(cluster, folder, name)


def survey(binary, gateway, *arguments):
    command = [binary, *arguments, f"--kubeconfig={gateway.kubeconfig}"]
    return subprocess.run(command, capture_output=True, text=True, env=isolated_environment(), timeout=90)


@pytest.fixture
def approver_gateway(cluster, gateway, with_serving_approval):
    gateway.token_file.write_text(cluster.new_token("kube-system", with_serving_approval.name))
    return gateway


def test_a_slow_list_waits_alone(binary, cluster, requests, start, approver_gateway, set_node, ca, tmp_path):
    def delay(plural):
        return lambda call: time.sleep(27) if call.lists(plural) else None

    set_node("node-1", "10.0.0.1")
    approver_gateway.intercept = delay("nodes")
    with admin_gateway(cluster, tmp_path) as slow, ThreadPoolExecutor() as pool:
        slow.intercept = delay(REQUESTS)
        commands = [("inventory", "--cluster"), ("doctor",)]
        surveys = [pool.submit(survey, binary, slow, *command) for command in commands]
        replica = start(RANGE, *signing_flags(ca), kubeconfig=approver_gateway.kubeconfig, ready=False)
        requests.await_certificate(requests.approved("meanwhile"), ca)
        requests.create("own", new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"]), node("node-1"))
        requests.await_certificate("own", ca)
        for result in (future.result() for future in surveys):
            assert result.returncode in (0, 1), result.stderr
            assert "could not look" not in result.stdout + result.stderr

    calls = approver_gateway.calls
    assert [sum(call.lists(plural) for call in calls) for plural in ("nodes", REQUESTS)] == [1, 1]
    assert 300 <= watch_timeouts(approver_gateway)[-1] <= 600
    assert len(watch_timeouts(approver_gateway)) <= 4
    assert [line for line in replica.lines() if line["message"].startswith("cannot watch")] == []


def test_a_lost_watch_is_resumed_and_misses_nothing(requests, start, approver_gateway, set_node):
    """The Node gives up an address while it is unwatched, so the request for that must not be approved."""
    busy = error_event(429, details={"retryAfterSeconds": 3})
    faults, times, filed = iter([busy, BUSY, Reply(503)]), [], Event()
    is_cut = Event()

    def disturb(call):
        if not call.watches("nodes"):
            return None
        if not is_cut.is_set():
            call.translate = cut_at(b"10.0.0.2", is_cut)
            return None
        times.append(time.monotonic())
        filed.wait()
        return next(faults, None)

    set_node("node-1", "10.0.0.1")
    approver_gateway.intercept = disturb
    replica = start(RANGE, kubeconfig=approver_gateway.kubeconfig)
    set_node("node-1", "10.0.0.2")
    replica.await_log("cannot watch nodes")
    replica.await_that(lambda: "nodes: " in replica.get("/readyz")[1], "the lost watch")
    for name, address in [("old", "10.0.0.1"), ("new", "10.0.0.2")]:
        requests.create(name, new_spec(SERVING, node_subject("node-1"), [address]), node("node-1"))
    filed.set()

    requests.await_condition("new", "Approved")
    requests.await_left_pending("old")
    replica.await_ready()
    assert sum(call.lists("nodes") for call in approver_gateway.calls) == 1
    assert times[1] - times[0] >= 3
    # One follows the cut and one the 503. None follows a 429.
    assert sum(call.is_version_check and "/nodes?" in call.path for call in approver_gateway.calls) == 2


@pytest.mark.parametrize("expired", [error_event(410), Reply(410)], ids=["event", "status"])
def test_an_expired_version_takes_one_list(requests, start, gateway, ca, expired):
    replies = iter([expired])
    gateway.intercept = lambda call: next(replies, None) if call.watches(REQUESTS) else None
    start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    requests.await_certificate(requests.approved("alice"), ca)
    eventually(lambda: sum(call.watches(REQUESTS) for call in gateway.calls) >= 2, "a second watch")
    assert sum(call.lists(REQUESTS) for call in gateway.calls) == 2


def test_lists_stand_in_for_a_watch_that_is_forbidden(requests, start, gateway, ca):
    gateway.intercept = lambda call: Reply(403) if call.is_watch else None
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig, ready=False)
    replica.await_log(f"cannot watch {REQUESTS}")
    requests.await_certificate(requests.approved("alice"), ca)


def test_an_idle_watch_moves_to_new_credentials_without_a_list(cluster, base, requests, start, gateway, ca):
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    gateway.token_file.write_text(token := cluster.new_token("kube-system", base.name))

    def has_moved():
        watches = [call for call in gateway.calls if call.watches(REQUESTS)]
        return bool(watches) and watches[-1].headers["authorization"] == f"Bearer {token}"

    wait_until(has_moved, "a watch with the new token", seconds=60)
    requests.await_certificate(requests.approved("alice"), ca)
    assert len(watch_timeouts(gateway)) <= 5
    assert sum(call.lists(REQUESTS) for call in gateway.calls) == 1
    assert replica.logged(f"cannot watch {REQUESTS}") == []


def test_a_buffered_watch_delivers_and_an_endless_relist_fails_the_readiness(
    cluster, requests, start, gateway, ca, tmp_path
):
    """Two controllers share the wait."""
    has_expired, may_end = Event(), Event()

    def relist_for_ever(call):
        if call.watches(REQUESTS) and not has_expired.is_set():
            has_expired.set()
            return error_event(410)
        if call.lists(REQUESTS) and has_expired.is_set():
            metadata = {"resourceVersion": version} if may_end.wait(0.5) else {"continue": "more"}
            return Reply(200, json.dumps({"metadata": metadata, "items": []}).encode())
        return None

    version = cluster.api.call("GET", CSRS)["metadata"]["resourceVersion"]
    with admin_gateway(cluster, tmp_path) as endless:
        endless.intercept = relist_for_ever
        flags = signing_flags(ca, "kubelet-client")
        relisting = start(*flags, kubeconfig=endless.kubeconfig)

        gateway.intercept = lambda call: setattr(call, "buffer_size", 32768)
        buffered = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
        for name in ("alice", "bob", "carol"):
            requests.await_certificate(requests.approved(name), ca)
        assert any("a proxy buffers" in line["message"] for line in buffered.lines())
        gateway.intercept = lambda call: None

        def has_long_watch():
            # Only an event can show that a watch streams.
            requests.approved(f"user-{time.monotonic_ns()}")
            return watch_timeouts(gateway)[-1] >= 300

        wait_until(has_long_watch, "a long watch", seconds=90, pause=3)
        assert sum(call.lists(REQUESTS) for call in gateway.calls) == 1

        wait_until(lambda: "takes over 60 s" in relisting.get("/readyz")[1], "the deadline", seconds=90)
        may_end.set()
        relisting.await_ready()


def test_what_changed_during_a_slow_list_is_seen_before_any_decision(
    requests, start, approver_gateway, set_node
):
    is_held, may_go_on = Event(), Event()

    def hold(line):
        is_held.set()
        may_go_on.wait()
        return line

    def delay_nodes(call):
        if call.lists("nodes"):
            call.translate = hold
        elif call.watches("nodes"):
            time.sleep(1)

    set_node("node-1", "10.0.0.1")
    approver_gateway.intercept = delay_nodes
    start(RANGE, kubeconfig=approver_gateway.kubeconfig, ready=False)
    assert is_held.wait(30)
    set_node("node-1", "10.0.0.2")
    for name, address in [("old", "10.0.0.1"), ("new", "10.0.0.2")]:
        requests.create(name, new_spec(SERVING, node_subject("node-1"), [address]), node("node-1"))
    time.sleep(2.5)
    may_go_on.set()
    requests.await_condition("new", "Approved")
    assert not requests.get("old")["status"]


@pytest.mark.server
def test_requests_are_answered_after_etcd_is_restored(binary, ca, tmp_path):
    with ControlPlane() as cluster:
        requests, backup = Requests(cluster.api), tmp_path / "backup"
        shutil.copytree(cluster.etcd_data, backup)
        for number in range(500):
            cluster.api.call("POST", "/api/v1/nodes", {"metadata": {"name": f"n{number}"}})
        flags = [f"--kubeconfig={cluster.admin_kubeconfig}", "--leader-elect=false", *signing_flags(ca)]
        replica = Replica(binary, flags, tmp_path)
        try:
            requests.await_certificate(requests.approved("before"), ca)
            with cluster.stopped(cluster.api_server, cluster.etcd):
                shutil.rmtree(cluster.etcd_data)
                shutil.copytree(backup, cluster.etcd_data)
            requests.await_certificate(requests.approved("after"), ca)
            assert any("gone back in time" in line["message"] for line in replica.lines())
        finally:
            replica.stop()


def test_an_outage_ends_even_if_there_is_no_more_work(cluster, requests, start, gateway, ca):
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    gateway.intercept = lambda call: Reply(401)
    requests.approved("alice")
    replica.await_that(lambda: "API server: " in replica.get("/readyz")[1], "the outage")
    cluster.api.call("DELETE", f"{CSRS}/alice")
    time.sleep(1)
    gateway.intercept = lambda call: None
    replica.await_ready()


@pytest.fixture(scope="module")
def strict_cluster():
    """It allows few streams, often ends a connection, and keeps no snapshot beyond etcd's."""
    flags = ["--http2-max-streams-per-connection=2", "--goaway-chance=0.02", "--watch-cache=false"]
    with ControlPlane(*flags) as cluster:
        eventually(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        yield cluster


@pytest.fixture
def start_strict(binary, strict_cluster, ca, tmp_path):
    """The requests are there before the controller starts. It returns once all are signed."""
    requests, replicas = Requests(strict_cluster.api), []
    strict_cluster.api.call("DELETE", CSRS)

    def run(kubeconfig, count):
        names = [requests.approved(f"a{number}") for number in range(count)]
        flags = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", RANGE, *signing_flags(ca)]
        replicas.append(replica := Replica(binary, flags, tmp_path))
        for name in names:
            requests.await_certificate(name, ca)
        return replica

    yield run
    for replica in replicas:
        replica.stop()


def test_no_call_fails_for_the_stream_limit_or_a_goaway(strict_cluster, start_strict, tmp_path):
    with relay_to(strict_cluster.port) as relay:
        replica = start_strict(relay.rewrite(strict_cluster.admin_kubeconfig, tmp_path / "relayed.conf"), 150)
    assert [line for line in replica.lines() if "error" in line] == []


def test_a_list_outlasts_its_continue_token(binary, strict_cluster, start_strict, tmp_path):
    def etcd(path, body):
        with closing(HTTPConnection(LOOPBACK, strict_cluster.etcd_port, timeout=60)) as connection:
            connection.request("POST", f"/v3/kv/{path}", json.dumps(body))
            return json.load(connection.getresponse())

    def expire_every_first_page(call):
        if not call.lists(REQUESTS):
            return
        call.path = call.path.replace("limit=500", "limit=3")
        if "continue=" in call.path:
            revision = etcd("put", {"key": "AQ=="})["header"]["revision"]
            etcd("compaction", {"revision": revision, "physical": True})

    with admin_gateway(strict_cluster, tmp_path) as gateway:
        gateway.intercept = expire_every_first_page
        start_strict(gateway.kubeconfig, 5).terminate()
        assert ["limit" in call.path for call in gateway.calls if call.lists(REQUESTS)] == [True, True, False]

        gateway.calls.clear()
        result = survey(binary, gateway, "inventory", "--cluster", "-o", "json")
        assert sum(call.lists(REQUESTS) for call in gateway.calls) == 3
        assert "could not look" not in result.stdout + result.stderr
        assert [result.stdout.count(f"CN=a{number}") for number in range(5)] == [1] * 5
