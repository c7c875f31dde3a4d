import time
from datetime import UTC, datetime, timedelta

from ..harness import KeyPair
from ..harness.pki import Authority
from .install import ROOT, install
from .replica import eventually, own_signer_flags, signing_flags
from .requests import (
    CLIENT,
    KUBELET,
    SERVING,
    WEBHOOK,
    certificate_of,
    certificates,
    conditions,
    new_spec,
    node_subject,
    person,
    service_account,
)


def one_for_each_signer(requests):
    requests.approved("serving", new_spec(SERVING, node_subject("a"), ["a"]))
    # From someone whom the controller will not approve, or it would race with us.
    requests.decide(requests.create("kubelet", new_spec(KUBELET, node_subject("a")), person("a")), "Approved")
    requests.approved("client")


def test_each_signer_uses_its_own_ca(requests, start, new_ca):
    cas = {name: new_ca(name) for name in ["serving", "kubelet", "client"]}
    start(
        *signing_flags(cas["serving"], "kubelet-serving"),
        *signing_flags(cas["kubelet"], "kubelet-client"),
        *signing_flags(cas["client"], "kube-apiserver-client"),
    )
    one_for_each_signer(requests)
    for name, ca in cas.items():
        assert requests.await_certificate(name, ca).issuer == certificate_of(ca).subject


def test_the_general_pair_serves_every_built_in_signer_for_a_year(requests, start, ca):
    start(f"--cluster-signing-cert-file={ca.cert}", f"--cluster-signing-key-file={ca.key}")
    one_for_each_signer(requests)
    for name in requests.all():
        leaf = requests.await_certificate(name, ca)
        assert leaf.not_valid_after_utc - leaf.not_valid_before_utc == timedelta(days=365)
        age = datetime.now(UTC) - leaf.not_valid_before_utc
        assert timedelta(minutes=5) <= age < timedelta(minutes=7)


def test_it_touches_nothing_but_approved_requests_of_its_signers(requests, start, ca):
    for name, types in {"pending": [], "denied": ["Denied"], "failed": ["Approved", "Failed"]}.items():
        requests.decide(requests.create(name, new_spec(CLIENT, "CN=a")), *types)
    requests.put_certificate(requests.approved("issued"), ca.cert.read_bytes())
    requests.approved("no-ca", new_spec(SERVING, node_subject("a"), ["a"]))
    requests.approved("no-ca-and-bad", new_spec(SERVING, "CN=a"))
    requests.approved("foreign", new_spec("example.org/other", "CN=a"))
    before = requests.all()

    replica = start(*signing_flags(ca, "kube-apiserver-client"))
    requests.await_certificate(requests.approved("later"), ca)
    replica.terminate()
    assert {name: csr for name, csr in requests.all().items() if name != "later"} == before
    assert [event for name in before for event in requests.events(name)] == []


def test_without_csrsigning_it_only_approves(requests, start, ca):
    requests.approved("client")
    replica = start(*signing_flags(ca), "--controllers=csrapproving")
    requests.await_condition(requests.create("kubelet", new_spec(KUBELET, node_subject("a"))), "Approved")
    replica.terminate()
    assert [name for name, csr in requests.all().items() if certificates(csr)] == []


def test_chain_appends_the_intermediates(requests, start, tmp_path):
    root = Authority(tmp_path, "root")
    intermediate = root.subordinate("intermediate")
    bundle = KeyPair(tmp_path / "bundle.crt", intermediate.key)
    bundle.cert.write_bytes(root.files.cert.read_bytes() + intermediate.cert.read_bytes())
    for name, flags, rest in [("alone", [], []), ("chain", ["--chain"], [certificate_of(intermediate)])]:
        replica = start(*signing_flags(bundle), *flags)
        requests.await_certificate(requests.approved(name), intermediate)
        assert certificates(requests.get(name))[1:] == rest
        replica.stop()


def test_two_signers_that_race_issue_each_request_once(requests, start, new_ca):
    replicas = [start(*signing_flags(new_ca(name))) for name in ["first", "second"]]
    names = [requests.approved(f"csr-{number}") for number in range(40)]

    def issued():
        return sorted(line["request"] for replica in replicas for line in replica.logged("issued"))

    eventually(lambda: len(issued()) >= len(names), "every certificate")
    assert [replica.terminate() for replica in replicas] == [0, 0]
    assert issued() == sorted(names)
    assert [event for name in names for event in requests.events(name)] == []


def test_a_refused_write_is_explained_and_tried_again(cluster, requests, start, ca):
    installation = install(cluster, "late", ["own-signers"], ["example.com/other"])
    flags = own_signer_flags(ROOT / "examples/policies/webhooks.yaml", WEBHOOK, ca)
    name = requests.create("hook", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))
    requests.decide(name, "Approved")
    start(*flags, installation=installation)

    event = requests.await_event(name)
    assert event["reason"] == "CannotSign"
    assert "not permitted to sign" in event["message"]
    assert list(conditions(requests.get(name))) == ["Approved"]

    install(cluster, "late", ["own-signers"], [WEBHOOK])
    requests.await_certificate(name, ca)
    assert len(requests.events(name)) == 1


def test_kube_api_qps_holds_it_back(requests, start, ca):
    names = [requests.approved(f"csr-{number}") for number in range(30)]
    began = time.monotonic()
    start(*signing_flags(ca), "--kube-api-qps=20", "--kube-api-burst=5")
    for name in names:
        requests.await_certificate(name, ca)
    assert time.monotonic() - began >= (30 - 5) / 20
