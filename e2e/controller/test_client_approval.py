import pytest

from .replica import signing_flags
from .requests import CLIENT, KUBELET, new_spec, node, node_subject, person

ROLES = "system:certificates.k8s.io:certificatesigningrequests"


@pytest.fixture(scope="module", autouse=True)
def bindings(grant):
    grant("joiners", f"{ROLES}:nodeclient")
    grant("system:nodes", f"{ROLES}:selfnodeclient")


@pytest.mark.parametrize(
    ("user", "whose"),
    [
        (person("system:bootstrap:abcdef", "joiners"), "kubelet"),
        (node("node-1"), "self kubelet"),
        # Refused as a renewal, it is still allowed as a first request.
        (person("system:node:node-1", "joiners"), "kubelet"),
    ],
)
def test_a_permitted_requester_is_approved_in_kubernetes_words(requests, start, ca, user, whose):
    replica = start(*signing_flags(ca))
    name = requests.create("join", new_spec(KUBELET, node_subject("node-1")), user)
    approval = requests.await_condition(name, "Approved")
    assert approval["reason"] == "AutoApproved"
    assert approval["message"] == f"Auto approving {whose} client certificate after SubjectAccessReview."
    requests.await_certificate(name, ca)
    assert replica.await_log("approved")["request"] == name
    assert requests.events(name) == []


def test_all_others_stay_pending(requests, start, ca):
    start(*signing_flags(ca))
    joiner = person("system:bootstrap:abcdef", "joiners")
    requests.create("other-signer", new_spec(CLIENT, node_subject("node-1")), joiner)
    for name, spec, user, why in [
        ("stranger", new_spec(KUBELET, node_subject("node-1")), person("mallory"), "nodeclient"),
        (
            "other-node",
            new_spec(KUBELET, node_subject("node-10")),
            person("node-1", "system:nodes"),
            "nodeclient",
        ),
        ("with-names", new_spec(KUBELET, node_subject("node-1"), ["node-1"]), joiner, "DNS"),
    ]:
        assert why in requests.await_left_pending(requests.create(name, spec, user))
    assert requests.get("other-signer")["status"] == {}


def test_a_later_grant_takes_effect(requests, start, grant, ca):
    start(*signing_flags(ca))
    name = requests.create("early", new_spec(KUBELET, node_subject("node-1")), person("early", "latecomers"))
    requests.await_left_pending(name)
    grant("latecomers", f"{ROLES}:nodeclient")
    requests.await_certificate(name, ca)
    assert len(requests.events(name)) == 1


@pytest.mark.parametrize(
    ("signers", "flags"), [(["kube-apiserver-client"], []), ([], ["--controllers=csrsigning"])]
)
def test_it_approves_only_with_that_signers_ca_and_csrapproving(requests, start, ca, signers, flags):
    name = requests.create("renewal", new_spec(KUBELET, node_subject("node-1")), node("node-1"))
    replica = start(*signing_flags(ca, *signers), *flags)
    requests.await_certificate(requests.approved("later"), ca)
    replica.terminate()
    assert requests.get(name)["status"] == {}
