from datetime import timedelta

import pytest

from .install import ROOT
from .replica import own_signer_flags, signing_flags
from .requests import DEVELOPER, ETCD_PEER, WEBHOOK, certificates, new_spec, person, service_account

POLICIES = ROOT / "examples/policies"


@pytest.fixture
def serve(start, with_own_signers, ca):
    return lambda file, signer: start(
        *own_signer_flags(POLICIES / file, signer, ca), installation=with_own_signers
    )


def test_a_service_account_gets_its_own_name_and_no_other(requests, serve, ca):
    serve("webhooks.yaml", WEBHOOK)

    def ask(name, namespace, *names):
        return requests.create(name, new_spec(WEBHOOK, "", names), service_account(namespace))

    own = ask("own", "shop", "hook.shop.svc", "hook.shop.svc.cluster.local")
    leaf = requests.await_certificate(own, ca)
    assert leaf.not_valid_after_utc - leaf.not_valid_before_utc == timedelta(days=30)
    assert requests.await_condition(own, "Approved")["reason"] == "AutoApproved"

    for number, (namespace, name) in enumerate(
        [
            ("shop", "hook.bank.svc"),
            ("shop", "other.shop.svc"),
            ("shop", "hook.shop-2.svc"),
            ("shop", "hook.bank.shop.svc"),
            ("shop", "*.shop.svc"),
            ("shop", "10.0.0.1"),
            ("default", "kubernetes.default.svc"),
        ]
    ):
        assert name in requests.await_left_pending(
            ask(f"bad-{number}", namespace, f"hook.{namespace}.svc", name)
        )


def test_a_persons_approval_does_not_widen_the_policy(requests, serve):
    name = requests.create("other", new_spec(WEBHOOK, "", ["hook.bank.svc"]), service_account("shop"))
    requests.decide(name, "Approved")
    serve("webhooks.yaml", WEBHOOK)
    failure = requests.await_condition(name, "Failed")
    assert failure["reason"] == "SignerValidationFailure"
    assert "hook.bank.svc" in failure["message"]
    assert certificates(requests.get(name)) == []


def test_etcd_members_are_approved_and_others_wait_for_a_person(requests, serve, ca):
    serve("etcd-peers.yaml", ETCD_PEER)
    member = person("etcd-1", "etcd-members")
    spec = new_spec(ETCD_PEER, "CN=etcd-member", ["one.etcd.example.com", "10.1.2.3"])
    requests.await_certificate(requests.create("member", spec, member), ca)
    assert "root" in requests.await_left_pending(
        requests.create("root", new_spec(ETCD_PEER, "CN=root"), member)
    )

    assert "mallory" in requests.await_left_pending(requests.create("outsider", spec, person("mallory")))
    requests.decide("outsider", "Approved")
    requests.await_certificate("outsider", ca)


def test_a_developer_gets_only_their_own_name(requests, serve, ca):
    serve("developers.yaml", DEVELOPER)

    def ask(name, user, subject):
        return requests.create(name, new_spec(DEVELOPER, subject), person(user, "oidc:developers"))

    leaf = requests.await_certificate(ask("own", "alice", "CN=alice,O=developers"), ca)
    assert leaf.not_valid_after_utc - leaf.not_valid_before_utc == timedelta(hours=12)
    for name, user, subject, why in [
        ("colleague", "alice", "CN=bob", "bob"),
        ("masters", "alice", "CN=alice,O=system:masters", "system:masters"),
        ("star", "*", "CN=bob", "bob"),
        ("system", "system:kube-scheduler", "CN=system:kube-scheduler", "system:kube-scheduler"),
    ]:
        assert why in requests.await_left_pending(ask(name, user, subject))


def test_the_policy_binds_only_the_own_signers_ca(requests, start, with_own_signers, ca, new_ca):
    own_flags = own_signer_flags(POLICIES / "webhooks.yaml", WEBHOOK, new_ca("own"))
    start(*signing_flags(ca), *own_flags, installation=with_own_signers)
    requests.await_certificate(requests.approved("alice"), ca)


def test_without_a_ca_it_approves_and_leaves_the_signing_to_others(requests, start, with_own_signers):
    replica = start(f"--policy={POLICIES / 'webhooks.yaml'}", installation=with_own_signers)
    name = requests.create("own", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))
    requests.await_condition(name, "Approved")
    replica.terminate()
    assert certificates(requests.get(name)) == []
    assert requests.events(name) == []
