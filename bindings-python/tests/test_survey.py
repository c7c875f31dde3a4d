"""Renewal, diagnosis and inventory. e2e/ compares the last two with the command on a real cluster."""

from base64 import b64decode
from datetime import timedelta

import pytest
from cryptography import x509
from kubernetes import client
from samples import NOW, ca_files

import csrkit

CA, CA_KEY = ca_files("p256")
KEY = csrkit.generate_key()
TEMPLATE = csrkit.Template("alice")
REQUEST = csrkit.create_request(TEMPLATE, KEY, signer="client", expiration_seconds=36_000)
CERT = csrkit.Authority(CA, CA_KEY).sign(REQUEST, now=NOW)


def codes(findings):
    return [finding.code for finding in findings]


def test_needs_renewal_has_no_reason_until_something_changes():
    assert (
        csrkit.needs_renewal(CERT, template=TEMPLATE, usages=["client auth"], key=KEY, ca=CA, now=NOW) == []
    )
    assert codes(csrkit.needs_renewal(CERT, now=NOW + timedelta(hours=8))) == ["renewal-due"]
    others = csrkit.needs_renewal(CERT, template=csrkit.Template("bob"), key=CA_KEY, now=NOW)
    assert codes(others) == ["key-mismatch", "template-unmet"]


def test_a_secret_has_the_ca_without_its_key():
    secret = csrkit.to_secret_object(CERT, KEY, "alice", ca=CA_KEY.read_text() + CA.read_text())
    files = {name: b64decode(value).decode() for name, value in secret["data"].items()}
    assert files == {"ca.crt": CA.read_text(), "tls.crt": CERT.pem, "tls.key": KEY}


def test_inventory_tells_files_folders_and_objects_apart():
    def sources(inputs):
        return [
            each.source.file or each.source.place for each in csrkit.inventory(inputs, now=NOW).certificates
        ]

    data = csrkit.to_secret_object(CERT, KEY, "alice")["data"]
    secret = client.V1Secret(metadata=client.V1ObjectMeta(name="alice"), type="kubernetes.io/tls", data=data)
    assert sources(CERT) == sources(x509.load_pem_x509_certificate(CERT.pem.encode())) == ["file 1"]
    assert sources(iter([secret, CA])) == ["Secret alice, tls.crt", str(CA)]
    assert sources(client.V1SecretList(items=[secret])) == ["Secret alice, tls.crt"]

    folder = csrkit.inventory({"a.crt": CERT, "a.key": CA_KEY}, now=NOW, warn=timedelta(minutes=1))
    assert (codes(folder.certificates[0].findings), folder.ok) == (["key-mismatch"], False)


def test_an_inventory_with_a_gap_is_false(tmp_path):
    found = csrkit.inventory([CA, tmp_path / "missing.crt"], now=NOW)
    assert (bool(found), len(found.certificates), "missing.crt" in found.unreadable[0]) == (False, 1, True)
    assert not csrkit.inventory(tmp_path.glob("*.crt"))


@pytest.mark.parametrize("inputs", [5, [5], {"a.crt": 5}, None])
def test_inventory_refuses_other_types(inputs):
    with pytest.raises(csrkit.InputError) as raised:
        csrkit.inventory(inputs)
    assert raised.value.option == "inputs"


def test_diagnose_is_false_about_what_it_was_not_given():
    empty = client.V1CertificateSigningRequestList(kind="CertificateSigningRequestList", items=[])
    assert csrkit.diagnose(empty, kubernetes_version="v1.33.0")
    assert not csrkit.diagnose(empty.items, kubernetes_version="v1.33.0")
    denied = REQUEST.manifest | {"status": {"conditions": [{"type": "Denied", "status": "True"}]}}
    assert [each.cause for each in csrkit.diagnose([denied], older_than=timedelta(0)).stuck] == ["denied"]


def test_a_revocation_list_comes_as_pem_too():
    revoked = csrkit.revoke(CA, CA_KEY, certificates=[CERT], now=NOW)
    assert x509.load_pem_x509_crl(revoked.pem.encode()) == x509.load_der_x509_crl(revoked.der)
