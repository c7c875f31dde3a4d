"""One tenant's CertificateSigningRequests fire none of the chart's alerts, and a node's do."""

from ..chart.prometheus import Prometheus
from ..harness import User
from . import hostile
from .replica import signing_flags
from .requests import CLIENT, KUBELET, REQUESTERS, new_spec, node_subject


def test_only_a_nodes_unapproved_request_fires_an_alert(requests, start, ca, tmp_path):
    prometheus, replica = Prometheus(tmp_path), start(*signing_flags(ca))
    for name in ["a", "b", "c"]:
        requests.create(name, hostile.unallowed(), User(f"system:serviceaccount:shop:{name}", (REQUESTERS,)))
    requests.approved("huge", hostile.many_names("a", CLIENT))
    replica.await_that(lambda: replica.waiting(KUBELET, "not-approved") == 3, "the refusals")
    replica.await_that(lambda: replica.waiting(CLIENT, "cannot-sign") == 1, "the huge request's turn")
    assert prometheus.firing(replica, minutes=60) == set()

    requests.create(
        "node", new_spec(KUBELET, node_subject("a")), User("system:bootstrap:abcdef", (REQUESTERS,))
    )
    replica.await_that(lambda: replica.waiting(KUBELET, "not-approved") == 4, "the node's turn")
    assert prometheus.firing(replica, minutes=60) == {"CsrkitNotApproved"}
