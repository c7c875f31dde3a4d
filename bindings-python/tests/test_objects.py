"""Objects of `cryptography`, `ipaddress`, the Kubernetes client and csrkit stand for files and text."""

import base64
import json
import ssl
from datetime import timedelta
from ipaddress import ip_address, ip_interface, ip_network

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from kubernetes import client
from samples import BARE, GOOD, NOW, PENDING, ROOT, ca_files

import csrkit

CERT_FILE, KEY_FILE = ca_files("p256")
CERT = x509.load_pem_x509_certificate(CERT_FILE.read_bytes())
KEY = serialization.load_pem_private_key(KEY_FILE.read_bytes(), None)
REQUEST = x509.load_pem_x509_csr(BARE.read_bytes())
POLICY = ROOT / "examples/policies/workloads.yaml"
POD = list(yaml.safe_load_all((ROOT / "examples/pod-request.yaml").read_text()))
NODE = {"node": "cp-1", "advertise_address": "10.0.0.10", "key_type": "p256"}


@pytest.fixture(scope="module")
def middle(ca):
    key = csrkit.generate_key()
    return csrkit.Authority(ca.create_intermediate("middle", key), key)


@pytest.fixture(scope="module")
def issued(middle):
    return middle.sign(REQUEST, signer="client")


def test_cryptography_objects_are_taken_in_arguments_options_and_lists(ca):
    assert csrkit.Authority(CERT, KEY).certificate_pem == ca.certificate_pem
    assert csrkit.Authority([CERT], bytes, public_key=KEY.public_key()).subject == ca.subject
    assert csrkit.inspect(REQUEST) == csrkit.inspect(BARE)
    assert [len(csrkit.check_many(items)) for items in (REQUEST, [REQUEST, BARE])] == [1, 2]
    assert csrkit.bundle(iter([CERT])) == csrkit.bundle([CERT_FILE])
    for key in (REQUEST, REQUEST.public_key()):
        assert csrkit.inspect_certificate(ca.create_intermediate("a", key)).key == csrkit.inspect(BARE).key


@pytest.mark.parametrize("key_type", ["p384", "ed25519", "rsa2048"])
def test_every_kind_of_key_object_is_taken(ca, key_type):
    key = serialization.load_pem_private_key(csrkit.generate_key(key_type).encode(), None)
    for pem in (csrkit.create_ca("a", key), ca.create_intermediate("a", key.public_key())):
        assert x509.load_pem_x509_certificate(pem.encode()).public_key() == key.public_key()


def test_a_revocation_list_object_is_judged_as_its_der(ca):
    leaf = ca.sign(REQUEST, signer="client")
    revoked = csrkit.revoke(ca, KEY, certificates=[leaf])
    forms = (revoked, revoked.der, x509.load_der_x509_crl(revoked.der))
    for crl in forms:
        findings = csrkit.verify(leaf, CERT, purpose="client", crl=crl).findings
        assert [finding.code for finding in findings] == ["certificate-revoked"]


def test_a_list_of_certificates_is_a_chain_or_a_bundle(ca, middle, issued):
    objects = x509.load_pem_x509_certificates(issued.chain_pem.encode())
    ders = [ssl.PEM_cert_to_DER_cert(pem) for pem in (issued.pem, middle.certificate_pem)]
    for chain in (issued, objects, tuple(ders), [issued.pem.strip(), ders[1]], [objects[0], middle]):
        assert csrkit.verify(chain, [csrkit.Authority.throwaway(), ca], purpose="client").ok
    assert not csrkit.verify(objects[:1], csrkit.bundle([ca]), purpose="client").ok


@pytest.mark.parametrize("item", [7, CERT_FILE, "junk", {"kind": "Secret"}, [CERT], csrkit.revoke(CERT, KEY)])
def test_no_entry_of_a_list_is_silently_dropped(item):
    with pytest.raises(csrkit.InputError, match=f"ca_bundle .* has a {type(item).__name__}") as raised:
        csrkit.verify(CERT, [CERT, item], purpose="client")
    assert (raised.value.code, raised.value.option) == ("option-type", "ca_bundle")


@pytest.mark.parametrize("value", [7, [], {}, CERT.subject, csrkit.check(GOOD), ip_address("::1")], ids=type)
def test_other_objects_are_still_refused(value):
    with pytest.raises(csrkit.InputError, match=r"^data must be text or bytes$"):
        csrkit.inspect_certificate(value)


def test_a_password_is_never_an_object():
    for password in (KEY, {"a": "b"}, ["-----BEGIN "]):
        with pytest.raises(csrkit.InputError, match="password must be text or bytes"):
            csrkit.Authority(CERT, KEY, password=password)


def test_a_key_that_cannot_be_exported_is_an_error_that_shows_nothing_of_it():
    class HsmKey:
        def private_bytes(self, encoding, format, encryption_algorithm):
            raise NotImplementedError("slot 7 has the PIN 1234")

    with pytest.raises(
        csrkit.InputError, match=r"HsmKey raised NotImplementedError.*give a function"
    ) as raised:
        csrkit.Authority(CERT, HsmKey())
    assert "1234" not in str(raised.value)
    assert (raised.value.option, raised.value.__context__) == ("key", None)
    assert [type(entry) for entry in csrkit.check_many([HsmKey(), GOOD])] == [
        csrkit.InputError,
        csrkit.Report,
    ]


@pytest.mark.parametrize(
    "call",
    [
        csrkit.check,
        csrkit.inspect_certificate,
        csrkit.Policy,
        lambda key: csrkit.Policy([key]),
        csrkit.node_template,
    ],
)
def test_a_key_object_in_the_wrong_place_is_not_shown(call):
    with pytest.raises(csrkit.InputError) as raised:
        call(KEY)
    pem = KEY.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    assert not any(line[:16] in str(raised.value) for line in pem.decode().splitlines()[1:-1])


def test_a_new_request_brings_its_signer_and_lifetime(ca):
    request = csrkit.create_request(
        csrkit.Template("a"), csrkit.generate_key(), signer="client", expiration_seconds=3600
    )
    assert ca.sign(request, now=NOW).not_after == NOW + timedelta(hours=1)
    assert csrkit.check_many([request]).ok
    assert csrkit.inspect_certificate(ca.create_intermediate("a", request)).key == request.report.request.key


def test_a_folder_may_hold_objects_or_be_a_whole_plan():
    plan = csrkit.pki_init({}, **NODE)
    assert csrkit.pki_check(plan).findings == []
    assert csrkit.pki_check({file.path: file for file in plan.files}).findings == []

    completed = csrkit.pki_init({"pki/ca.crt": CERT, "pki/ca.key": KEY}, **NODE)
    [admin] = [file for file in completed.files if file.path == "admin.conf"]
    assert csrkit.verify(admin, CERT, purpose="client").ok
    for partial in (completed, csrkit.pki_renew(plan), csrkit.pki_rotate(plan, step="start")):
        with pytest.raises(csrkit.InputError, match="only part of a folder"):
            csrkit.pki_check(partial)


def test_a_nested_folder_is_not_taken_for_an_empty_one():
    with pytest.raises(csrkit.InputError, match="must be text or bytes"):
        csrkit.pki_init({"pki": {"ca.crt": CERT_FILE.read_text(), "ca.key": KEY_FILE.read_text()}}, **NODE)


def test_a_clients_secret_and_config_map_are_read_as_their_yaml_is(ca):
    data = {"tls.crt": CERT_FILE, "tls.key": KEY_FILE}
    secret = client.V1Secret(
        metadata=client.V1ObjectMeta(name="a"),
        data={name: base64.b64encode(path.read_bytes()).decode() for name, path in data.items()},
    )
    config_map = client.V1ConfigMap(
        metadata=client.V1ObjectMeta(name="b"), data={"ca.crt": ca.certificate_pem}
    )
    loaded = csrkit.Authority(secret, secret)
    for trust in (config_map, [config_map], client.V1ConfigMapList(items=[config_map])):
        assert csrkit.verify(loaded.sign(REQUEST, signer="client"), trust, purpose="client").ok
    assert csrkit.inspect_contents([]) == []


def test_a_mapping_reaches_the_core_as_json():
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"tls.key": KEY_FILE.read_text()}}
    assert csrkit.contains_private_key(secret)
    assert csrkit.Authority(CERT, secret).subject == csrkit.inspect_certificate(CERT).subject


def test_a_clients_list_is_a_batch():
    spec = csrkit.to_manifest(GOOD)["spec"]
    request = client.V1CertificateSigningRequest(
        metadata=client.V1ObjectMeta(name="a"),
        spec=client.V1CertificateSigningRequestSpec(
            request=spec["request"], signer_name=spec["signerName"], usages=spec["usages"]
        ),
    )
    listed = client.V1CertificateSigningRequestList(items=[request, request])
    for items in (listed, listed.items, [listed]):
        assert [report.verdict for report in csrkit.check_many(items)] == ["accepted"] * 2


def test_a_batch_takes_each_pod_as_a_list():
    ca = csrkit.Authority.throwaway(policy=POLICY)
    with_service, without, no_pod = ca.sign_many([POD, tuple(POD[:2]), POD[:1]])
    assert "web.shop.svc" in csrkit.inspect_certificate(with_service).dns_names
    assert csrkit.inspect_certificate(without).dns_names == []
    assert isinstance(no_pod, csrkit.Refused | csrkit.InputError)
    assert csrkit.check_many([POD], policy=POLICY, now=NOW) == [csrkit.check(POD, policy=POLICY, now=NOW)]


def test_a_policy_may_be_a_dict():
    policy = yaml.safe_load(POLICY.read_text())
    assert csrkit.check(POD, policy=policy).verdict == "accepted"
    policy["signers"][0]["maxDuration"] = timedelta(hours=2)
    certificate = csrkit.Authority.throwaway(policy=policy, now=NOW).sign(POD, now=NOW)
    assert certificate.not_after - certificate.not_before <= timedelta(hours=2, minutes=5)
    with pytest.raises(csrkit.InputError, match="signer"):
        csrkit.Policy({"version": 1, "singers": []})
    with pytest.raises(csrkit.InputError, match=r"policy cannot be written as JSON: .* type object"):
        csrkit.Policy({"version": object()})


def test_an_address_or_an_interface_is_taken_for_an_address():
    template = csrkit.Template(ip_addresses=[ip_address("::1"), ip_interface("10.0.0.1/8")])
    assert template == csrkit.Template(ip_addresses=["::1", "10.0.0.1"])
    addresses = [{"type": "InternalIP", "address": ip_address("10.0.0.1")}]
    assert csrkit.node_serving_template("a", addresses).ip_addresses == ["10.0.0.1"]

    plan = csrkit.pki_init({}, **NODE | {"advertise_address": ip_interface("10.0.0.10/24")})
    files = {file.path: file for file in plan.files}
    peer = files["pki/etcd/peer.crt"], files["pki/etcd/ca.crt"]
    sources = [ip_address("10.0.0.10"), ip_address("10.0.0.11")]
    assert [csrkit.verify(*peer, purpose="peer", source_ip=ip).ok for ip in sources] == [True, False]


def test_a_network_is_taken_for_a_range():
    permit = [ip_network("10.0.0.0/8"), ip_interface("192.168.1.7/24"), ip_address("::1")]
    pem = csrkit.create_ca("a", KEY, permit=permit)
    extensions = x509.load_pem_x509_certificate(pem.encode()).extensions
    permitted = extensions.get_extension_for_class(x509.NameConstraints).value.permitted_subtrees
    assert [str(name.value) for name in permitted] == ["10.0.0.0/8", "192.168.1.0/24", "::1/128"]

    def decide(address, network):
        return csrkit.decide_approval(
            json.loads(PENDING.read_text()),
            node_ip_ranges=[network("10.0.0.0/8")],
            node_ip_excludes=[address("10.0.0.2")],
            service_ranges=[network("10.96.0.0/12")],
            api_server_endpoints=[address("10.0.0.3")],
            nodes={"a": [address("10.0.0.1")]},
        )

    assert decide(ip_address, ip_network) == decide(str, str)


@pytest.mark.parametrize("option", ["ip_addresses", "dns_names"])
def test_a_network_is_never_expanded_to_its_addresses(option):
    with pytest.raises(csrkit.InputError, match=f"{option} must be a list"):
        csrkit.pki_init({}, **NODE, **{option: ip_network("::/0")})
