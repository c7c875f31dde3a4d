"""`csrkit inspect` on what is not a request."""

import json

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from .folder import FIXTURES, Folder
from .forge import concatenate, read_certificate

KUBEADMS = Folder(FIXTURES / "v1.34")
APISERVER = KUBEADMS / "pki/apiserver.crt"


@pytest.fixture
def inspect(run):
    return lambda path: [json.loads(line) for line in run("inspect", path, "-o", "json").stdout.splitlines()]


def test_a_certificate_in_pem_or_der(run, inspect, tmp_path):
    certificate, der = read_certificate(APISERVER), tmp_path / "apiserver.der"
    der.write_bytes(certificate.public_bytes(Encoding.DER))

    for path in (APISERVER, der):
        [shown] = inspect(path)
        assert (shown["kind"], shown["commonName"]) == ("certificate", "kube-apiserver")
        assert {*shown["dnsNames"], *shown["ipAddresses"]} == KUBEADMS.profile("pki/apiserver.crt").names
        assert int(shown["serial"], 16) == certificate.serial_number
        assert shown["notAfter"] == "2027-12-25T10:51:21Z"
        assert "kubernetes.default.svc" in run("inspect", path).stdout


def test_each_certificate_of_a_chain(inspect, tmp_path):
    chain = concatenate(tmp_path / "chain.pem", APISERVER, KUBEADMS / "pki/ca.crt", KUBEADMS / "pki/ca.key")

    shown = [(each["commonName"], each["isCa"]) for each in inspect(chain)]

    assert shown == [("kube-apiserver", False), ("kubernetes", True)]


@pytest.mark.parametrize("output", [[], ["-o", "json"]])
def test_a_kubeconfig_without_its_secrets(run, copy_of, nowhere, output):
    folder = copy_of("v1.34")
    with (folder / "admin.conf").open("a") as kubeconfig:
        kubeconfig.write("- name: robot\n  user:\n    token: a-secret-token\n")

    shown = run("inspect", folder / "admin.conf", *output).stdout

    for word in ("kubeconfig", nowhere, "kubernetes-admin", "kubeadm:cluster-admins"):
        assert word in shown
    assert folder.setting("admin.conf", "client-key-data")[100:140] not in shown
    assert "a-secret-token" not in shown


def test_a_revocation_list_in_der_or_pem(run, inspect, ca, tmp_path):
    der, pem = tmp_path / "ca.crl", tmp_path / "ca.crl.pem"
    run("revoke", "--serial=c0ffee", *ca.flags, "--crl", der)
    pem.write_bytes(x509.load_der_x509_crl(der.read_bytes()).public_bytes(Encoding.PEM))

    for path in (der, pem):
        [shown] = inspect(path)
        assert (shown["kind"], shown["issuer"]) == ("revocationList", "CN=ca")
        assert "c0ffee" in str(shown)
        assert "c0ffee" in run("inspect", path).stdout


def test_a_request_comes_before_a_certificate_in_the_same_file(inspect, tmp_path):
    both = concatenate(tmp_path / "both.pem", APISERVER, FIXTURES / "csrs/scheduler.conf.csr")

    assert [each["commonName"] for each in inspect(both)] == ["system:kube-scheduler", "kube-apiserver"]


@pytest.mark.parametrize("command", [["check"], ["sign", "--test-ca", "--signer=client"]])
def test_a_certificate_is_still_no_request(run, command):
    assert "a certificate" in run(*command, APISERVER, status=2).stderr
