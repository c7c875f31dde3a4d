"""Nothing that can be put into the cluster stops the controller."""

import json

import pytest

from ..harness import CSRS
from . import hostile
from .replica import eventually, signing_flags
from .requests import CLIENT, KUBELET, SERVING, certificates, new_spec, node, node_subject, person

ROLE = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient"
RANGE = "--node-ip-range=10.0.0.0/16"


@pytest.mark.parametrize("oddity", [{"time": hostile.LAST_SECOND}, {"depth": 130}], ids=["time", "depth"])
def test_odd_metadata_hides_neither_its_object_nor_any_other(
    cluster, requests, start, with_serving_approval, set_node, run_to_end, ca, oddity
):
    spec = new_spec(SERVING, node_subject("odd"), ["10.0.0.1"])
    body = hostile.with_odd_metadata("odd", spec, **oddity)
    body["metadata"] |= {"labels": {"a": "b"}, "annotations": {"c": "d"}}
    status = {"addresses": [{"type": "InternalIP", "address": "10.0.0.1"}]}
    odd_node = {"metadata": {"name": "odd"} | hostile.managed_fields(**oddity), "status": status}
    for stored in [
        cluster.api.call("POST", CSRS, body, node("odd")),
        cluster.api.call("POST", "/api/v1/nodes", odd_node),
    ]:
        assert "a" in [entry["manager"] for entry in stored["metadata"]["managedFields"]]

    assert (
        "would approve  odd"
        in run_to_end("approve", RANGE, "--dry-run", installation=with_serving_approval).stdout
    )
    start(RANGE, *signing_flags(ca), installation=with_serving_approval)
    requests.await_certificate("odd", ca)
    requests.await_certificate(requests.approved("plain"), ca)
    metadata = requests.get("odd")["metadata"]
    assert (metadata["labels"], metadata["annotations"]) == ({"a": "b"}, {"c": "d"})


def test_a_condition_of_the_year_9999_goes_back_as_it_came(requests, start, ca):
    requests.decide(
        requests.create("late", new_spec(SERVING, "CN=a")), "Approved", lastUpdateTime=hostile.LAST_SECOND
    )
    start(*signing_flags(ca))
    requests.await_condition("late", "Failed")
    assert requests.await_condition("late", "Approved")["lastUpdateTime"] == hostile.LAST_SECOND


def test_fields_of_a_later_release_go_back_with_the_status(requests, start, gateway, ca):
    def add_fields(call):
        call.translate = lambda line: line.replace(
            b'"spec":{"request"', b'"future":1,"spec":{"future":2,"request"'
        ).replace(b'"status":{"conditions":[{', b'"status":{"future":3,"conditions":[{"future":4,')

    gateway.intercept = add_fields
    start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    requests.await_certificate(requests.approved("later"), ca)
    body = next(json.loads(call.body) for call in gateway.calls if call.path.endswith("/later/status"))
    parts = [body, body["spec"], body["status"], body["status"]["conditions"][0]]
    assert [part["future"] for part in parts] == [1, 2, 3, 4]


def test_an_object_that_cannot_be_read_is_named_and_passed_over(cluster, requests, start, gateway, ca):
    def damage(call):
        call.translate = lambda line: line.replace(b'"username":"mallory"', b'"username":7')

    gateway.intercept = damage
    requests.decide(requests.create("damaged", new_spec(CLIENT, "CN=a"), person("mallory")), "Approved")
    requests.create("n" * 100_000, new_spec(CLIENT, "CN=a"))
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    requests.await_certificate(requests.approved("plain"), ca)
    replica.await_log(message := "passing over an object that cannot be read", 2)
    assert {line["name"] for line in replica.logged(message)} == {"damaged", "n" * 253}


def test_large_requests_are_answered_like_any_other(requests, start, with_cleaner, ca):
    requests.decide(requests.create("denied", hostile.padded(new_spec(CLIENT, "CN=a"))), "Denied")
    requests.approved("foreign", hostile.padded(new_spec("example.org/other", "CN=a")))
    names = [requests.approved(f"large-{n}", hostile.padded(new_spec(CLIENT, "CN=a"))) for n in range(3)]
    start(*signing_flags(ca), "--controllers=*", installation=with_cleaner)
    for name in names:
        requests.await_certificate(name, ca)
    assert {name for name, csr in requests.all().items() if certificates(csr)} == set(names)


def test_a_certificate_too_large_to_store_is_said_once(requests, start, gateway, ca):
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    event = requests.await_event(requests.approved("huge", hostile.many_names("a", CLIENT)))
    assert event["reason"] == "CannotSign"
    assert "too large" in event["message"]
    eventually(lambda: replica.waiting(CLIENT, "cannot-sign") == 1, "the gauge")
    requests.await_certificate(requests.approved("plain"), ca)
    assert sum(call.path.endswith("/huge/status") for call in gateway.calls) == 1
    assert [line["message"] for line in replica.lines() if line.get("request") == "huge"] == ["stuck"]


def test_a_log_line_is_bounded(requests, start, ca):
    replica = start(*signing_flags(ca))
    requests.approved(
        "many", new_spec(CLIENT, "CN=a", [f"host-{number}.example.com" for number in range(2000)])
    )
    line = replica.await_log("issued")
    assert line["names"].endswith("more bytes)")
    assert len(json.dumps(line)) < 3000


def test_a_node_that_changes_wakes_only_the_requests_that_it_concerns(
    requests, start, gateway, cluster, set_node, with_serving_approval
):
    gateway.token_file.write_text(cluster.new_token("kube-system", with_serving_approval.name))
    set_node("rival", "10.0.0.1")
    set_node("victim", "10.0.0.1")
    start(RANGE, kubeconfig=gateway.kubeconfig)
    requests.await_left_pending(requests.create("large", hostile.many_names("idle"), node("idle")))
    requests.await_left_pending(
        requests.create("own", new_spec(SERVING, node_subject("victim"), ["10.0.0.1"]), node("victim"))
    )
    for number in range(10):
        set_node("restless", f"10.0.1.{number}")
    set_node("rival", "10.0.0.2")
    requests.await_condition("own", "Approved")
    # A large request is fetched for each of its turns. One may have come before the Nodes were listed.
    assert sum("metadata.name%3Dlarge" in call.path for call in gateway.calls) <= 2


def test_a_flood_does_not_hold_up_a_renewal(requests, grant, start, ca):
    grant("renewers", ROLE)
    for number in range(300):
        requests.create(f"flood-{number}", hostile.unallowed(), person("mallory"))
    replica = start(*signing_flags(ca), "--kube-api-qps=20")
    renewer = person("system:node:a", "system:nodes", "renewers")
    requests.await_certificate(requests.create("renewal", new_spec(KUBELET, node_subject("a")), renewer), ca)
    assert len(replica.logged("pending")) < 150


def test_retries_of_one_requester_share_a_review(requests, start, gateway, ca):
    for number in range(40):
        requests.create(f"flood-{number}", hostile.unallowed(), person("mallory"))
    replica = start(*signing_flags(ca), kubeconfig=gateway.kubeconfig)
    replica.await_count(KUBELET, "pending", 40)
    age = {"kind": "CertificateSigningRequest", "signer": KUBELET}
    first = replica.metric("csrkit_oldest_wait_seconds", **age)
    eventually(lambda: replica.metric("csrkit_oldest_wait_seconds", **age) > first + 3, "some retries")
    assert 40 <= sum(call.path.endswith("/subjectaccessreviews") for call in gateway.calls) < 100
