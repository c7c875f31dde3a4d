"""The controller outlasts what happens to its credentials, its connections and its log."""

import json
import socket
import subprocess
import time
from contextlib import closing, suppress
from datetime import timedelta
from http.client import HTTPConnection

import pytest

from ..harness.control_plane import write_kubeconfig
from ..harness.gateway import BUSY, Reply
from ..harness.process import LOOPBACK, Server, free_ports, isolated_environment
from ..harness.proxy import relay_to
from . import hostile
from .replica import eventually, signing_flags
from .requests import CLIENT, KUBELET, SERVING, new_spec, node, node_subject, person
from .test_credentials import VERSION, plugin

LEASES = "/apis/coordination.k8s.io/v1/namespaces/{}/leases/csrkit-controller"


@pytest.mark.parametrize("form", ["files", "embedded", "plugin"])
def test_a_replaced_client_certificate_is_read_again(cluster, requests, start, ca, tmp_path, form):
    def renew(lifetime):
        pair = cluster.authority.issue("controller", "CN=controller,O=system:masters", lifetime=lifetime)
        status = {"clientCertificateData": pair.cert.read_text(), "clientKeyData": pair.key.read_text()}
        credential = {"apiVersion": VERSION, "kind": "ExecCredential", "status": status}
        (tmp_path / "credential").write_text(json.dumps(credential))
        path = cluster.write_kubeconfig(pair)
        if form == "embedded":
            path.write_text(cluster.kubectl("config", "view", "--flatten", kubeconfig=path))
        elif form == "plugin":
            settings = {"server": cluster.url, "certificate-authority": str(cluster.ca.cert)}
            write_kubeconfig(path, settings, plugin(f"cat {tmp_path}/credential"))
        return path

    replica = start(
        *signing_flags(ca),
        "--leader-elect-lease-duration=7s",
        kubeconfig=renew(timedelta(seconds=4)),
        elect=True,
    )
    eventually(lambda: "Unauthorized" in replica.get("/readyz")[1], "it not to be ready")
    assert (replica.get("/healthz")[0], replica.get("/readyz")[0]) == (200, 503)
    name = requests.approved("alice")
    renew(timedelta(hours=1))
    requests.await_certificate(name, ca)
    replica.await_ready()


def test_it_does_not_follow_the_kubeconfig_to_another_context(requests, start, gateway, ca):
    start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    config = json.loads(gateway.kubeconfig.read_text())
    config["users"].append({"name": "other", "user": {"token": "other"}})
    config["contexts"].append({"name": "other", "context": {"cluster": "test", "user": "other"}})
    gateway.kubeconfig.write_text(json.dumps(config | {"current-context": "other"}))
    until = time.monotonic() + 2
    gateway.intercept = lambda call: Reply(401) if time.monotonic() < until else None
    requests.await_certificate(requests.approved("alice"), ca)
    assert "Bearer other" not in {call.headers["authorization"] for call in gateway.calls}


def test_silent_connections_are_left_and_logged(cluster, base, requests, start, gateway, ca, tmp_path):
    """The gateway offers only HTTP/1.1, and the relay leads to the API server's HTTP/2."""

    def await_both(name):
        requests.await_certificate(requests.approved(name), ca)
        requests.await_certificate(
            requests.approved(f"{name}-node", new_spec(KUBELET, node_subject(name))), ca
        )

    with relay_to(cluster.port) as relay:
        relayed = relay.rewrite(base.kubeconfig, tmp_path / "relayed.conf")
        http1 = start(*signing_flags(ca, "kube-apiserver-client"), kubeconfig=gateway.kubeconfig, elect=True)
        http2 = start(*signing_flags(ca, "kubelet-client"), kubeconfig=relayed)
        await_both("before")
        gateway.fail_over()
        relay.fail_over()
        await_both("after")
    for replica in (http1, http2):
        assert "does not answer" in replica.logged("cannot watch certificatesigningrequests")[0]["error"]
    assert http1.logged("no longer leading") == []
    assert sum(call.lists("certificatesigningrequests") for call in gateway.calls) == 1


def test_every_call_waits_as_long_as_it_is_asked_to(requests, run_to_end, gateway, ca):
    times = {}

    def busy_at_first(call):
        times.setdefault((call.method, call.path), []).append(time.monotonic())
        return BUSY if len(times[call.method, call.path]) == 1 else None

    gateway.intercept = busy_at_first
    requests.create("join", new_spec(KUBELET, node_subject("node-1")))
    result = run_to_end("approve", *signing_flags(ca), kubeconfig=gateway.kubeconfig)
    assert result.returncode == 0, result.stderr
    requests.await_condition("join", "Approved")
    assert all(second - first >= 1 for first, second in times.values())
    assert {call.headers["user-agent"].partition("/")[0] for call in gateway.calls} == {"csrkit"}


def test_watches_that_end_at_once_are_neither_hurried_nor_relied_on(requests, start, gateway, ca):
    times = []

    def end_at_once(call):
        times.extend([time.monotonic()] if call.is_watch else [])
        return Reply(200) if call.is_watch else None

    gateway.intercept = end_at_once
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig, ready=False)
    assert "ended at once" in replica.await_log("cannot watch certificatesigningrequests", 2)["error"]
    requests.await_certificate(requests.approved("alice"), ca)
    assert times[2] - times[0] >= 2


@pytest.mark.parametrize("reply", [BUSY, Reply(500)], ids=["busy", "broken"])
def test_nothing_is_approved_while_the_nodes_go_unwatched(
    cluster, requests, start, gateway, set_node, with_serving_approval, reply
):
    gateway.token_file.write_text(cluster.new_token("kube-system", with_serving_approval.name))
    set_node("node-1", "10.0.0.1")
    listed = []

    def refuse_after_one_list(call):
        listed.extend([call] if "/nodes" in call.path else [])
        return reply if "/nodes" in call.path and len(listed) > 1 else None

    gateway.intercept = refuse_after_one_list
    replica = start("--node-ip-range=10.0.0.0/16", kubeconfig=gateway.kubeconfig, ready=False)
    replica.await_log("cannot watch nodes")
    name = requests.create("own", new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"]), node("node-1"))
    assert "cannot watch the Nodes" in requests.await_left_pending(name)
    assert "nodes: " in replica.get("/readyz")[1]
    gateway.intercept = lambda call: None
    requests.await_condition(name, "Approved")


def test_a_busy_server_is_not_waited_out_for_an_event(requests, start, gateway, ca):
    gateway.intercept = lambda call: (
        Reply(429, headers=(("Retry-After", "60"),)) if "/events" in call.path else None
    )
    for number in range(40):
        requests.create(f"flood-{number}", hostile.unallowed(), person("mallory"))
    start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    requests.await_certificate(requests.create("join", new_spec(KUBELET, node_subject("a"))), ca)


def test_unfinished_headers_are_cut_off_and_lock_out_no_probe(start, ca):
    replica = start(*signing_flags(ca))
    with hostile.unfinished_headers(replica.port, 700) as connections:
        assert replica.get("/readyz")[0] == 200
        for connection in connections[:300]:
            connection.settimeout(5)
            with suppress(ConnectionError):
                assert connection.recv(100)[:12] in (b"", b"HTTP/1.1 431")


def status_of(host, port):
    with closing(HTTPConnection(host, port, timeout=30)) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status


def test_a_log_that_nobody_reads_holds_up_nothing(binary, cluster, base, requests, start, ca):
    [port] = free_ports(1)
    command = [
        binary,
        "controller",
        f"--kubeconfig={base.kubeconfig}",
        f"--metrics-address={LOOPBACK}:{port}",
    ]
    names = [f"host-{number}.example.com" for number in range(100)]
    with subprocess.Popen(
        [*command, *signing_flags(ca)], stderr=subprocess.PIPE, env=isolated_environment()
    ) as process:
        try:
            # Their lines are more than a pipe holds.
            for name in [requests.approved(f"a{n}", new_spec(CLIENT, "CN=a", names)) for n in range(60)]:
                requests.await_certificate(name, ca)
            lease = cluster.api.call("GET", LEASES.format("kube-system"))
            eventually(lambda: cluster.api.call("GET", LEASES.format("kube-system")) != lease, "a renewal")
            assert status_of(LOOPBACK, port) == 200
            process.terminate()
            assert process.wait(timeout=10) == 0
        finally:
            process.kill()


def test_in_a_pod_it_finds_its_namespace_and_listens_on_both_families(
    binary, cluster, requests, ca, tmp_path
):
    cluster.kubectl("create", "namespace", "own")
    cluster.kubectl("create", "serviceaccount", "controller", "-n", "own")
    cluster.grant("system:serviceaccounts:own", "cluster-admin")
    (account := tmp_path / "run/secrets/kubernetes.io/serviceaccount").mkdir(parents=True)
    (account / "token").write_text(cluster.new_token("own", "controller"))
    (account / "ca.crt").write_bytes(cluster.ca.cert.read_bytes())
    (account / "namespace").write_text("own")
    [port] = free_ports(1)
    as_pod = ["unshare", "-rm", "sh", "-c", f'mount --bind {tmp_path}/run /var/run && exec "$@"', "-"]
    env = {
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(cluster.port),
        "HOME": str(tmp_path),
    }
    pod = Server(
        [*as_pod, binary, "controller", f"--metrics-address=:{port}", *signing_flags(ca)], tmp_path, env
    )
    try:
        requests.await_certificate(requests.approved("alice"), ca)
        assert cluster.api.call("GET", LEASES.format("own"))["spec"]["holderIdentity"]
        hosts = [LOOPBACK, "::1"] if has_ipv6() else [LOOPBACK]
        assert {status_of(host, port) for host in hosts} == {200}
    finally:
        pod.stop()


def has_ipv6():
    with suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False
