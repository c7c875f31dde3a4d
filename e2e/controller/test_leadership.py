import time
from dataclasses import replace

import pytest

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
