import time
from dataclasses import replace

import pytest

from ..harness.gateway import Gateway, Reply
from .replica import eventually, signing_flags

LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/csrkit-controller"
# The promise is 2 s; the rest is for a busy machine.
EXIT_SECONDS = 4


@pytest.fixture
def candidate(start, ca):
    return lambda *flags, **options: start(*signing_flags(ca), *flags, elect=True, **options)


def assert_ends_promptly(replica):
    began = time.monotonic()
    assert replica.terminate() == 0
    assert time.monotonic() - began < EXIT_SECONDS


def test_only_the_leader_signs_and_sigterm_hands_over(cluster, requests, candidate, ca):
    leader = candidate()
    leader.await_log("leading")
    # A standby must be ready too, or no rollout of two replicas would finish.
    standby = candidate()
    requests.await_certificate(requests.approved("first"), ca)
    assert [leader.metric("csrkit_leader"), standby.metric("csrkit_leader")] == [1, 0]
    holder = cluster.api.call("GET", LEASE)["spec"]["holderIdentity"]

    assert_ends_promptly(leader)
    assert cluster.api.call("GET", LEASE)["spec"].get("holderIdentity") != holder
    requests.await_certificate(requests.approved("second"), ca)
    standby.await_log("issued")
    assert [[line["request"] for line in replica.logged("issued")] for replica in (leader, standby)] == [
        ["first"],
        ["second"],
    ]


def test_a_standby_that_ends_leaves_the_lease_alone(cluster, candidate):
    candidate().await_log("leading")
    holder = cluster.api.call("GET", LEASE)["spec"]["holderIdentity"]
    assert_ends_promptly(candidate())
    assert cluster.api.call("GET", LEASE)["spec"]["holderIdentity"] == holder


def test_the_flags_name_the_lease(cluster, start, base, ca):
    # deploy/ grants only the default Lease.
    start(
        *signing_flags(ca),
        "--leader-elect-resource-name=renamed",
        "--leader-elect-resource-namespace=kube-public",
        "--leader-elect-lease-duration=42s",
        installation=replace(base, kubeconfig=cluster.admin_kubeconfig),
        elect=True,
    ).await_log("leading")
    lease = cluster.api.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-public/leases/renamed")
    assert lease["spec"]["leaseDurationSeconds"] == 42


def test_sigterm_ends_it_while_the_server_hangs(cluster, candidate):
    leader = candidate()
    leader.await_log("leading")
    with cluster.api_server.frozen():
        starting = candidate(ready=False)
        eventually(lambda: starting.get("/healthz")[0] == 200, "/healthz")
        assert_ends_promptly(starting)
        assert_ends_promptly(leader)


def test_a_leader_that_cannot_renew_stops_leading(cluster, candidate):
    leader = candidate("--leader-elect-lease-duration=3s")
    leader.await_log("leading")
    with cluster.api_server.frozen():
        eventually(lambda: leader.metric("csrkit_leader") != 1, "it to step down")
    leader.await_log("leading", 2)
    assert leader.is_running()


@pytest.mark.parametrize("standby_starts", ["before", "after"])
def test_a_standby_signs_long_before_it_may_take_a_killed_leaders_lease(
    cluster, requests, candidate, ca, standby_starts
):
    flag = "--leader-elect-lease-duration=1h"
    leader = candidate(flag)
    leader.await_log("leading")
    holder = cluster.api.call("GET", LEASE)["spec"]["holderIdentity"]
    standby = candidate(flag) if standby_starts == "before" else None
    leader.stop()
    standby = standby or candidate(flag)

    requests.await_certificate(requests.approved("meanwhile"), ca)
    assert standby.metric("csrkit_leader") == 0
    assert cluster.api.call("GET", LEASE)["spec"]["holderIdentity"] == holder


def test_a_standby_stops_signing_when_the_leader_is_back(requests, candidate, ca):
    flag = "--leader-elect-lease-duration=1h"
    leader = candidate(flag)
    leader.await_log("leading")
    standby = candidate(flag)
    with leader.frozen():
        requests.await_certificate(requests.approved("meanwhile"), ca)
    standby.await_log("standing by", 2)
    requests.await_certificate(requests.approved("afterwards"), ca)
    assert leader.await_log("issued")["request"] == "afterwards"
    assert [line["request"] for line in standby.logged("issued")] == ["meanwhile"]


def test_a_lease_that_another_program_holds_is_respected_to_its_end(cluster, requests, candidate, ca):
    spec = {"holderIdentity": "someone-else", "leaseDurationSeconds": 6}
    cluster.api.call(
        "POST", LEASE.rpartition("/")[0], {"metadata": {"name": "csrkit-controller"}, "spec": spec}
    )
    requests.approved("waits")
    replica = candidate()
    replica.await_log("issued")
    assert [line["message"] for line in replica.lines()][-3:] == ["standing by", "leading", "issued"]


def test_a_leader_that_loses_only_its_lease_goes_on_signing(cluster, base, requests, candidate, ca, tmp_path):
    with Gateway(cluster, tmp_path, base.name) as gateway:
        leader = candidate("--leader-elect-lease-duration=3s", kubeconfig=gateway.kubeconfig)
        leader.await_log("leading")
        gateway.intercept = lambda call: Reply(500) if "/leases" in call.path else None
        leader.await_log("no longer leading")
        requests.await_certificate(requests.approved("meanwhile"), ca)
        assert "Lease" in leader.get("/readyz")[1]


def test_a_standby_signs_while_the_leader_is_not_ready(requests, candidate, gateway, ca):
    gateway.intercept = lambda call: Reply(500) if "/certificatesigningrequests" in call.path else None
    leader = candidate(kubeconfig=gateway.kubeconfig, ready=False)
    leader.await_log("leading")
    standby = candidate()
    requests.await_certificate(requests.approved("meanwhile"), ca)
    assert [leader.metric("csrkit_leader"), standby.metric("csrkit_leader")] == [1, 0]

    standing_by = len(standby.logged("standing by"))
    gateway.intercept = lambda call: None
    standby.await_log("standing by", standing_by + 1)


def test_a_deleted_lease_stays_with_a_leader_that_cannot_know_of_it(cluster, requests, candidate, ca):
    flag = "--leader-elect-lease-duration=1h"
    leader = candidate(flag)
    leader.await_log("leading")
    standby = candidate(flag)
    with leader.frozen():
        cluster.api.call("DELETE", LEASE)
        requests.await_certificate(requests.approved("meanwhile"), ca)
        assert standby.metric("csrkit_leader") == 0
    standby.await_log("standing by", 2)
    assert leader.metric("csrkit_leader") == 1
