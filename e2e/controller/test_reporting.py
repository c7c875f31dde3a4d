import subprocess
from datetime import UTC, datetime, timedelta

from ..harness import KeyPair
from .replica import eventually, signing_flags
from .requests import (
    CLIENT,
    KUBELET,
    SERVING,
    certificate_of,
    conditions,
    new_spec,
    node,
    node_subject,
    person,
)


def test_an_issuance_is_one_log_line_and_no_event(requests, start, ca):
    replica = start(*signing_flags(ca))
    spec = new_spec(SERVING, node_subject("node-1"), ["one.example.com", "10.0.0.1"])
    requests.decide(requests.create("serving", spec, node("node-1")), "Approved")
    leaf = requests.await_certificate("serving", ca)
    replica.await_log("issued")
    replica.terminate()

    [line] = replica.logged("issued")
    assert (line["request"], line["signer"], line["requester"]) == ("serving", SERVING, "system:node:node-1")
    assert int(line["serial"].replace(":", ""), 16) == leaf.serial_number
    assert datetime.fromisoformat(line["not_after"]) == leaf.not_valid_after_utc
    assert "CN=system:node:node-1" in line["subject"]
    assert "one.example.com" in line["names"]
    assert "10.0.0.1" in line["names"]
    assert {line["level"] for line in replica.lines()} == {"INFO"}
    assert requests.events("serving") == []


def test_a_certificate_that_nobody_will_accept_is_a_warning(requests, start, tmp_path):
    ca = KeyPair(tmp_path / "servers.crt", tmp_path / "servers.key")
    new_ca = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=servers -addext extendedKeyUsage=serverAuth"
    subprocess.run([*new_ca.split(), "-days", "900", "-out", ca.cert, "-keyout", ca.key], check=True)
    replica = start(*signing_flags(ca))
    event = requests.await_event(requests.approved("alice"))
    assert event["reason"] == "IssuedWithWarning"
    assert "is not for client auth" in event["message"]
    [warning], [issued] = replica.logged("may not be trusted"), replica.logged("issued")
    assert (warning["level"], warning["request"]) == ("WARN", "alice")
    assert warning["code"] in issued["warnings"]


def test_a_refusal_is_an_event_that_kubectl_shows(cluster, requests, start, ca):
    start(*signing_flags(ca))
    name = requests.approved("bad", new_spec(SERVING, "CN=node-1", ["node-1"]))
    event = requests.await_event(name)
    assert (event["type"], event["reason"]) == ("Warning", "SignerValidationFailure")
    assert event["involvedObject"]["kind"] == "CertificateSigningRequest"
    assert "subject organization is not system:nodes" in event["message"]
    assert "SignerValidationFailure" in cluster.kubectl("describe", "csr", name).partition("Events:")[2]


def test_a_restart_does_not_repeat_an_event(requests, start, ca):
    name = requests.create("stranger", new_spec(KUBELET, node_subject("node-1")), person("mallory"))
    for _ in range(2):
        replica = start(*signing_flags(ca))
        replica.await_count(KUBELET, "pending", 1)
        requests.await_left_pending(name)
        replica.terminate()
    assert len(requests.events(name)) == 1


def test_a_ca_that_expires_leaves_requests_stuck_with_a_reason_until_it_is_replaced(requests, start, new_ca):
    ca = new_ca("brief", lifetime=timedelta(seconds=4))
    replica = start(*signing_flags(ca))
    end = certificate_of(ca).not_valid_after_utc + timedelta(seconds=1)
    eventually(lambda: datetime.now(UTC) > end, "the CA to expire")
    name = requests.approved("late")
    event = requests.await_event(name)
    assert event["reason"] == "CannotSign"
    assert "expired" in event["message"]
    assert list(conditions(requests.get(name))) == ["Approved"]
    assert replica.metric("csrkit_requests_total", signer=CLIENT, outcome="stuck") >= 1
    eventually(lambda: "expired" in replica.get("/readyz")[1], "it not to be ready")

    renewed = new_ca("brief")
    requests.await_certificate(name, renewed)
    assert len(requests.events(name)) == 1
    expiry = certificate_of(renewed).not_valid_after_utc.timestamp()
    eventually(
        lambda: replica.metric("csrkit_ca_expiry_timestamp_seconds", signer=CLIENT) == expiry, "the gauge"
    )


def test_metrics_count_by_signer_and_outcome(requests, start, ca):
    replica = start(*signing_flags(ca))
    requests.approved("alice")
    requests.approved("bob")
    requests.approved("bad", new_spec(SERVING, "CN=node-1", ["node-1"]))
    requests.create("join", new_spec(KUBELET, node_subject("node-1")))
    requests.create("stranger", new_spec(KUBELET, node_subject("node-1")), person("mallory"))

    replica.await_count(CLIENT, "issued", 2)
    replica.await_count(SERVING, "failed", 1)
    for outcome in ["approved", "issued", "pending"]:
        replica.await_count(KUBELET, outcome, 1)
    assert replica.metric("csrkit_signing_duration_seconds_count", signer=CLIENT) == 2
    assert replica.metric("csrkit_signing_duration_seconds_sum", signer=CLIENT) > 0
    assert replica.metric("csrkit_leader") == 1
    expiry = certificate_of(ca).not_valid_after_utc.timestamp()
    for signer in [CLIENT, KUBELET, SERVING]:
        assert replica.metric("csrkit_ca_expiry_timestamp_seconds", signer=signer) == expiry
    assert replica.get("/elsewhere")[0] == 404


def test_it_is_alive_but_not_ready_until_the_server_answers(cluster, start, ca):
    with cluster.api_server.frozen():
        replica = start(*signing_flags(ca), ready=False)
        eventually(lambda: replica.get("/healthz")[0] == 200, "/healthz")
        assert replica.get("/readyz")[0] == 503
    replica.await_ready()
