"""Whatever waits is told: by an Event that stays, and by gauges."""

import time

from ..harness import ControlPlane
from . import hostile
from .install import ROOT, install_base
from .replica import eventually, own_signer_flags, signing_flags
from .requests import CLIENT, KUBELET, REQUESTERS, WEBHOOK, Requests, new_spec, person, service_account

POLICY = ROOT / "examples/policies/webhooks.yaml"


def test_an_event_outlives_the_servers_time_to_live(start, ca):
    with ControlPlane("--event-ttl=3s") as cluster:
        eventually(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        cluster.grant(REQUESTERS, "system:node-bootstrapper")
        requests = Requests(cluster.api)
        start(*signing_flags(ca), "--event-ttl=3s", installation=install_base(cluster))
        first = requests.await_event(requests.create("stranger", hostile.unallowed(), person("mallory")))
        time.sleep(12)
        [last] = requests.events("stranger")
        assert last["metadata"]["uid"] == first["metadata"]["uid"]
        assert last["lastTimestamp"] > first["lastTimestamp"]


def test_a_signer_with_no_ca_is_told_of(requests, start, with_own_signers):
    replica = start(f"--policy={POLICY}", installation=with_own_signers)
    name = requests.create(
        "hook", new_spec(WEBHOOK, "CN=hook.shop.svc", ["hook.shop.svc"]), service_account("shop")
    )
    event = requests.await_event(name)
    assert event["reason"] == "CannotSign"
    assert "no CA" in event["message"]
    assert [line["signer"] for line in replica.lines() if "has no --signer-ca" in line["message"]] == [
        WEBHOOK
    ]
    eventually(lambda: replica.waiting(WEBHOOK, "cannot-sign") == 1, "the gauge")


def test_a_signer_that_the_policy_gains_gets_the_requests_that_were_there(
    requests, start, with_own_signers, ca, tmp_path
):
    other = POLICY.read_text().replace(WEBHOOK, "example.com/first")
    (policy := tmp_path / "policy.yaml").write_text(other)
    name = requests.create(
        "hook", new_spec(WEBHOOK, "CN=hook.shop.svc", ["hook.shop.svc"]), service_account("shop")
    )
    start(*own_signer_flags(policy, "example.com/first", ca), installation=with_own_signers)
    policy.write_text(other + POLICY.read_text().partition("signers:\n")[2])
    requests.await_condition(name, "Approved")


def test_gauges_exist_from_the_start_and_follow_what_waits(requests, start, ca):
    replica = start(*signing_flags(ca))
    oldest = {"kind": "CertificateSigningRequest", "signer": CLIENT}
    assert replica.waiting(CLIENT, "needs-approval") == replica.waiting(KUBELET, "not-approved") == 0
    assert replica.metric("csrkit_requests_total", signer=CLIENT, outcome="failed") == 0
    assert replica.metric("csrkit_oldest_wait_seconds", **oldest) == 0

    requests.create("invented", new_spec("example.org/invented", "CN=a"))
    requests.create("stranger", hostile.unallowed(), person("mallory"))
    requests.create("alice", new_spec(CLIENT, "CN=alice"))
    eventually(lambda: replica.metric("csrkit_oldest_wait_seconds", **oldest) >= 1, "a wait")
    eventually(
        lambda: replica.waiting(CLIENT, "needs-approval") == replica.waiting(KUBELET, "not-approved") == 1,
        "both",
    )
    assert "invented" not in replica.get("/metrics")[1]

    requests.decide("alice", "Approved")
    eventually(lambda: replica.metric("csrkit_oldest_wait_seconds", **oldest) == 0, "no wait")
    assert replica.waiting(CLIENT, "needs-approval") == 0
