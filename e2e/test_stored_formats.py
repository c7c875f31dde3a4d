"""What a release wrote, every later version must open."""

import json
import shutil
import socket
from base64 import b64encode
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from .harness import CSRS, User
from .harness.control_plane import write_kubeconfig
from .harness.process import LOOPBACK

SAMPLES = Path(__file__).parent.parent / "testdata/stored/v1"
NOW = "--now=2027-06-01T00:00:00Z"
SHOP = "system:serviceaccount:shop:web"
ETCD = "kubernetes/pki/etcd"
APP = [
    *("--signer=example.com/app", "--usage=digital signature", "--usage=server auth"),
    *("--cn=app", "--dns=app.example.com"),
]
NAMES = [
    x509.DNSName("localhost"),
    x509.DNSName("web.shop.svc"),
    *(x509.IPAddress(ip_address(each)) for each in ("10.1.2.3", "127.0.0.1", "fd00::1")),
    x509.UniformResourceIdentifier("spiffe://example.com/ns/shop/sa/web"),
    x509.RFC822Name("web@example.com"),
]


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "stored", symlinks=True)
    shutil.copytree(SAMPLES.with_name("v2"), folder / "v2", symlinks=True)
    # Git keeps no modes.
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return folder


@pytest.fixture
def run(csrkit, stored):
    return partial(csrkit, home=stored)


def request(subject="CN=web,O=team-a", names=NAMES, curve=ec.SECP256R1):
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    return builder.sign(ec.generate_private_key(curve()), hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def errors(output):
    return [finding["code"] for finding in json.loads(output)["findings"] if finding["severity"] == "error"]


def contents(folder):
    return {
        path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def certificate(path):
    return x509.load_pem_x509_certificate(path.read_bytes())


@pytest.mark.parametrize(
    ("signer", "requester", "asked", "end"),
    [
        ("workload", SHOP, {}, "2027-06-30T23:55:00Z"),
        ("workload", SHOP, {"subject": ""}, "2027-06-30T23:55:00Z"),
        ("person", "jane", {"subject": "CN=jane", "names": []}, "2028-05-30T23:55:00Z"),
        (
            "node",
            "system:node:w1",
            {"subject": "", "names": [x509.DNSName("w1.nodes.example.com")]},
            "2027-06-01T01:30:00Z",
        ),
    ],
)
def test_the_policy_issues_for_the_requester_alone(run, signer, requester, asked, end):
    sign = ["sign", "-", "--policy=policy.yaml", f"--signer=example.com/{signer}", "--test-ca", "-ojson", NOW]
    issued = run(*sign, f"--requester={requester}", stdin=request(**asked))
    # Kubernetes counts a short lifetime from now, and a long one from five minutes before.
    assert json.loads(issued)["notAfter"] == end
    run(*sign, "--requester=system:serviceaccount:bank:db", stdin=request(**asked), status=1)


@pytest.mark.parametrize(
    ("asked", "usages", "code"),
    [
        ({"subject": "CN=db"}, [], "policy-common-name"),
        ({"subject": "O=guests"}, [], "policy-organization"),
        ({"names": [x509.DNSName("web.bank.svc")]}, [], "policy-dns-name"),
        ({"names": [x509.IPAddress(ip_address("127.0.0.2"))]}, [], "policy-ip-address"),
        (
            {"names": [x509.UniformResourceIdentifier("spiffe://example.com/ns/bank/sa/web")]},
            [],
            "policy-uri",
        ),
        ({"names": [x509.RFC822Name("web@example.org")]}, [], "policy-email-address"),
        ({"curve": ec.SECP384R1}, [], "policy-key"),
        ({}, ["server auth", "key encipherment"], "policy-usages"),
        ({}, ["server auth", "client auth", "code signing"], "policy-usages"),
    ],
)
def test_the_policy_refuses_what_it_does_not_list(run, asked, usages, code):
    flags = ["--policy=policy.yaml", "--signer=example.com/workload", f"--requester={SHOP}", "-ojson"]
    flags += [f"--usage={usage}" for usage in usages]
    assert errors(run("check", "-", *flags, stdin=request(**asked), status=1)) == [code]


def test_the_policy_approves_its_users_and_groups(run, cluster):
    spec = {
        "request": b64encode(request("O=team-a", NAMES[:1]).encode()).decode(),
        "signerName": "example.com/workload",
        "usages": ["server auth", "client auth", "key encipherment"],
    }
    askers = {"user": (SHOP, []), "group": ("jane", ["workloads"]), "neither": ("jane", [])}
    for name, (user, groups) in askers.items():
        cluster.api.create_csr(name, spec, User(user, ("system:masters", *groups)))
    run("approve", "--policy=policy.yaml", f"--kubeconfig={cluster.admin_kubeconfig}")
    filed = cluster.api.call("GET", CSRS)["items"]
    assert {csr["metadata"]["name"] for csr in filed if csr["status"]} == {"user", "group"}


@pytest.mark.parametrize(
    ("folder", "current", "flags"),
    [
        ("workload", "tls-current.pem", [*APP, "--certificate-authority=workload/ca.crt"]),
        ("v2/workload", "tls-current.pem", [*APP, "--certificate-authority=v2/workload/ca.crt"]),
        ("kubelet", "kubelet-client-current.pem", ["--signer=kubelet-client", "--node=worker-1"]),
        (
            "kubelet",
            "kubelet-server-current.pem",
            ["--signer=kubelet-serving", "--node=worker-1", "--ip=10.0.0.7"],
        ),
    ],
)
@pytest.mark.server
def test_rotate_takes_its_folder_as_it_stands(run, stored, folder, current, flags):
    before = contents(stored / folder)
    assert before[stored / folder / current].suffix == ".pem"
    # In place of an API server, a port that only notes whether anyone came.
    with socket.create_server((LOOPBACK, 0)) as server:
        cluster = {
            "server": f"https://{LOOPBACK}:{server.getsockname()[1]}",
            "certificate-authority": "workload/ca.crt",
        }
        user = dict.fromkeys(("client-certificate", "client-key"), "kubelet/kubelet-client-current.pem")
        write_kubeconfig(stored / "node.conf", cluster, user)
        run("rotate", *flags, f"--cert-dir={folder}", "--kubeconfig=node.conf", "--once", "--wait=20s")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert contents(stored / folder) == before


def test_the_pki_folder_is_whole_and_can_be_renewed(run, stored):
    def audit():
        found = json.loads(run("pki", "check", "kubernetes", "--strict", "-ojson", NOW))
        return {each["name"]: each["certificate"] for each in found["certificates"]}

    files, before = contents(stored), audit()
    assert len(before) == 15
    run("pki", "init", "kubernetes", "--node=cp-1", "--advertise-address=10.0.0.10", NOW)
    assert contents(stored) == files

    run("pki", "renew", "kubernetes", NOW)
    after = audit()
    assert after.keys() == before.keys()
    for name, old in before.items():
        changed = {field for field in old if after[name][field] != old[field]}
        # As with kubeadm, the kubelet renews its own.
        stays = old["isCa"] or name == "kubelet.conf"
        assert changed == (set() if stays else {"key", "serial", "fingerprint", "notBefore", "notAfter"}), (
            name
        )


def test_the_revocation_list_is_read_and_extended(run, stored):
    def verify(name, status):
        flags = [f"--ca-cert={ETCD}/ca.crt", "--for=peer", "--crl=etcd.crl", "-ojson", NOW]
        return errors(run("verify", f"{ETCD}/{name}.crt", *flags, status=status))

    def entries():
        return json.loads(run("inspect", "etcd.crl", "-ojson"))["entries"]

    peer, server = (certificate(stored / ETCD / f"{name}.crt").serial_number for name in ("peer", "server"))
    old = [
        {"serial": f"{peer:x}", "revokedAt": "2027-01-01T00:00:00Z", "notAfter": "2028-01-01T00:00:00Z"},
        {"serial": "5f3a9c", "revokedAt": "2027-01-01T00:00:00Z", "notAfter": None},
    ]
    assert entries() == old
    assert (verify("peer", 1), verify("server", 0)) == (["certificate-revoked"], [])

    ca = [f"--ca-cert={ETCD}/ca.crt", f"--ca-key={ETCD}/ca.key"]
    run("revoke", f"{ETCD}/server.crt", *ca, "--crl=etcd.crl", NOW)
    assert entries()[:2] == old
    assert verify("peer", 1) == verify("server", 1) == ["certificate-revoked"]
    crl = x509.load_der_x509_crl((stored / "etcd.crl").read_bytes())
    assert crl.is_signature_valid(certificate(stored / ETCD / "ca.crt").public_key())
    assert [entry.serial_number for entry in crl] == [peer, 0x5F3A9C, server]
    assert crl.extensions.get_extension_for_class(x509.CRLNumber).value.crl_number == 2
