"""Keys, templates, new requests and CAs, and what is done with a certificate."""

import base64
import pickle
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from kubernetes.client import V1NodeAddress
from samples import NOW, ROOT

import csrkit
from csrkit import Template
from e2e.harness import CSRS, ControlPlane

KEY, CA_KEY = csrkit.generate_key(), csrkit.generate_key("p384")
CA_PEM = csrkit.create_ca("root", CA_KEY, now=NOW)
CA = csrkit.Authority(CA_PEM, CA_KEY)
ALICE = Template("alice", ["dev"])
ASKED = csrkit.create_request(ALICE, KEY, signer="client", expiration_seconds=9700)
ISSUED = CA.sign(ASKED.manifest, now=NOW)
ADDRESSES = [{"type": "Hostname", "address": "worker-1"}, {"type": "InternalIP", "address": "10.0.0.7"}]


@pytest.fixture(scope="module")
def cluster():
    with ControlPlane() as running:
        yield running


def openssl(stdin, *arguments):
    return subprocess.run(["openssl", *arguments], input=stdin, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("key_type", csrkit.key_types())
def test_openssl_and_an_api_server_accept_every_key_type(cluster, key_type):
    key = csrkit.generate_key(key_type)
    template = csrkit.node_serving_template("worker-1", ADDRESSES)
    request = csrkit.create_request(template, key, signer="kubelet-serving")

    assert request.report.request.key.type == key_type
    verified = openssl(request.pem, "req", "-verify", "-noout", "-pubkey")
    assert "verify OK" in verified.stderr + verified.stdout
    assert openssl(key, "pkey", "-pubout").stdout in verified.stdout
    assert cluster.api.call("POST", CSRS, request.manifest)["metadata"]["name"] == request.name


def test_an_api_server_takes_the_kubeconfig_and_the_secret(cluster, tmp_path):
    pem = csrkit.Authority(cluster.ca.cert, cluster.ca.key).sign(ASKED.manifest).pem
    server = cluster.kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.server}")
    path = tmp_path / "kubeconfig"
    path.write_text(csrkit.to_kubeconfig(pem, KEY, server, certificate_authority=cluster.ca.cert))
    user = yaml.safe_load(cluster.kubectl("auth", "whoami", "-o", "yaml", kubeconfig=path))["status"][
        "userInfo"
    ]
    assert (user["username"], user["groups"]) == ("alice", ["dev", "system:authenticated"])

    cluster.kubectl("create", "-f", "-", stdin=csrkit.to_secret(pem, KEY, "alice", namespace="kube-system"))
    data = cluster.api.call("GET", "/api/v1/namespaces/kube-system/secrets/alice")["data"]
    assert [base64.b64decode(data[name]).decode() for name in ("tls.crt", "tls.key")] == [pem, KEY]


def test_a_kubeconfig_says_how_to_reach_the_server():
    config = csrkit.to_kubeconfig(
        ISSUED.pem, KEY, "https://api.example", tls_server_name="api", proxy_url="http://proxy.example"
    )
    assert yaml.safe_load(config)["clusters"][0]["cluster"] == {
        "server": "https://api.example",
        "tls-server-name": "api",
        "proxy-url": "http://proxy.example",
    }


def test_a_key_is_new_each_time_and_of_the_first_type():
    assert csrkit.generate_key() != KEY
    assert ASKED.report.request.key.type == csrkit.key_types()[0] == "p256"


def test_a_nodes_addresses_may_be_dicts_or_models():
    node = csrkit.node_template("worker-1")
    assert node == Template("system:node:worker-1", ["system:nodes"])
    for addresses in (ADDRESSES, (V1NodeAddress(**each) for each in ADDRESSES)):
        serving = csrkit.node_serving_template("worker-1", addresses)
        assert serving == replace(node, dns_names=["worker-1"], ip_addresses=["10.0.0.7"])
    by_name = csrkit.node_serving_template("worker-1", ADDRESSES[:1], allow_dns_only=True)
    assert by_name == replace(node, dns_names=["worker-1"])


def test_a_new_request_comes_with_its_manifest_and_that_manifests_report():
    assert base64.b64decode(ASKED.manifest["spec"]["request"]).decode() == ASKED.pem
    assert ASKED.report == csrkit.check(ASKED.manifest)
    assert pickle.loads(pickle.dumps(ASKED)) == ASKED
    assert repr(ASKED) == f"<NewRequest name={ASKED.name!r}>"

    template = Template("a", ["b"], ["c.example"], ["::1"], ["d@e.example"], ["spiffe://f/g"])
    request = csrkit.create_request(template, KEY, signer="client", name="mine", usages=iter(["client auth"]))
    assert template.to_dict().items() <= request.report.request.to_dict().items()
    assert (request.name, request.manifest["spec"]["usages"]) == ("mine", ["client auth"])


def test_without_a_signer_a_request_is_plain_and_no_rules_apply(ca):
    request = csrkit.create_request(Template("a", ["system:masters"], ["b.example"]), KEY)
    assert (type(request), request.to_dict()) == (csrkit.PlainRequest, {"pem": request.pem})
    parsed = x509.load_der_x509_csr(request.der)
    assert (parsed.is_signature_valid, parsed.subject.rfc4514_string()) == (True, "CN=a,O=system:masters")
    assert csrkit.inspect(request) == csrkit.inspect(request.pem)
    assert csrkit.missing_from(ALICE, ca.sign(csrkit.create_request(ALICE, KEY), signer="client")) == []


def test_a_key_function_signs_a_plain_request():
    key = ed25519.Ed25519PrivateKey.generate()
    request = csrkit.create_request(ALICE, key.sign, public_key=key.public_key())
    assert request == csrkit.create_request(ALICE, key)


def test_a_request_that_breaks_a_policy_is_refused():
    options = {"signer": "example.com/developer", "policy": ROOT / "examples/policies/developers.yaml"}
    assert (
        csrkit.create_request(Template("bob"), KEY, requester="bob", **options).report.verdict == "accepted"
    )
    with pytest.raises(csrkit.Refused) as refusal:
        csrkit.create_request(Template("bob"), KEY, requester="alice", **options)
    assert refusal.value.report.verdict == "failed"


def test_a_certificate_is_compared_with_a_template_and_has_a_time_for_renewal():
    assert csrkit.missing_from(ALICE, ISSUED.pem) == []
    assert csrkit.missing_from(replace(ALICE, dns_names=["a"]), ISSUED.pem) == ['the DNS name "a"']
    start, end = ISSUED.not_before, ISSUED.not_after
    parts = {(csrkit.renewal_time(ISSUED.pem) - start) / (end - start) for _ in range(50)}
    assert 0.7 <= min(parts) < max(parts) <= 0.9
    late = csrkit.renewal_time(ISSUED.pem, received=end - timedelta(seconds=100))
    assert late >= end - timedelta(seconds=30)


def test_a_ca_is_made_and_makes_an_intermediate():
    day = timedelta(days=1)
    root = x509.load_pem_x509_certificate(CA_PEM.encode())
    root.verify_directly_issued_by(root)
    below = CA.create_intermediate("below", KEY, duration=day, now=NOW)
    x509.load_pem_x509_certificate(below.encode()).verify_directly_issued_by(root)
    for pem in (below, csrkit.create_ca("brief", KEY, duration=day, now=NOW)):
        assert csrkit.Authority(pem, KEY).not_after == NOW + day


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: csrkit.generate_key("dsa"), "must be one of p256"),
        (lambda: csrkit.node_serving_template("a", ADDRESSES[:1]), "no IP address"),
        (lambda: csrkit.node_serving_template("a", None), "addresses must be a list"),
        (lambda: csrkit.node_serving_template("a", ["10.0.0.7"]), "must be a mapping"),
        (lambda: csrkit.create_request(ALICE, KEY, name="a"), "needs a signer"),
        (lambda: csrkit.create_request(Template(dns_names="a"), KEY, signer="client"), "dns_names must be"),
        (lambda: csrkit.renewal_time(ISSUED.pem, received=NOW.replace(tzinfo=None)), "received must have"),
        (lambda: csrkit.create_ca("a", KEY, duration=timedelta(days=-1)), "one second or more"),
        (lambda: csrkit.Authority(CA_PEM, bytes).create_intermediate("a", KEY), "signature does not match"),
        (lambda: csrkit.to_secret(ISSUED.pem, CA_KEY, "a"), "another key"),
        (lambda: csrkit.to_kubeconfig(ISSUED.pem, KEY, "api.example"), "https:"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, complaint):
    with pytest.raises(csrkit.InputError, match=complaint):
        call()


@pytest.mark.parametrize(
    "call",
    [
        csrkit.generate_key,
        csrkit.node_template,
        csrkit.renewal_time,
        lambda key: csrkit.node_serving_template("a", [*ADDRESSES, {"type": "Hostname", "address": key}]),
        lambda key: csrkit.create_request(key, key, signer="client"),
        lambda key: csrkit.create_request(Template(key), key, signer="client"),
        lambda key: csrkit.create_request(Template("a", [key]), key, signer="client"),
        lambda key: csrkit.create_request(ALICE, key, signer=key),
        lambda key: csrkit.create_request(ALICE, key, signer="client", name=key),
        lambda key: csrkit.create_request(ALICE, key, signer="client", usages=[key]),
        lambda key: csrkit.create_ca(key, key),
        lambda key: csrkit.to_kubeconfig(ISSUED.pem, key, key),
        lambda key: csrkit.to_secret(key, ISSUED.pem, "a"),
        lambda key: csrkit.to_secret(ISSUED.pem, key, key),
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(call):
    with pytest.raises(csrkit.InputError) as error:
        call(KEY)
    assert KEY[28:60] not in repr(error.value)
