"""`csrkit verify` beside real etcd members that share one CA with everyone else."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography import x509

from ..harness import KeyPair
from ..harness.process import LOOPBACK
from .etcd import etcd_cluster
from .forge import (
    ANY_USAGE,
    CLIENT,
    EXPIRED,
    IS_CA,
    NOT_YET_VALID,
    SERVER,
    UNKNOWN_EXTENSION,
    Ca,
    concatenate,
    only_below,
)

POLICY = Path(__file__).resolve().parents[2] / "examples/policies/etcd-peers.yaml"
AS_A_PEER = ["--signer=example.com/etcd-peer", f"--policy={POLICY}"]
MEMBER = "CN=etcd-member"


@pytest.fixture(scope="module")
def etcd(run, tmp_path_factory):
    """Three members, set up as docs/etcd.md says. They trust an expired root too."""
    folder = tmp_path_factory.mktemp("etcd")
    ca, expired_ca = Ca.new(folder, "ca"), Ca.new(folder, "expired-ca", days=EXPIRED)
    bundle, crl = (
        concatenate(folder / "bundle.crt", ca.files.cert, expired_ca.files.cert),
        folder / "etcd.crl",
    )

    def enrol(name, signer, *contents):
        pair, manifest = KeyPair(folder / f"{name}.crt", folder / f"{name}.key"), folder / f"{name}.yaml"
        manifest.write_text(run("request", *signer, *contents, "--key-out", pair.key).stdout)
        pair.cert.write_text(run("sign", manifest, *signer, *ca.flags).stdout)
        return pair

    def revoked(pair, listed=None):
        run("revoke", listed or pair.cert, *ca.flags, "--crl", crl)
        return pair

    pairs = [enrol(f"member-{n}", AS_A_PEER, "--cn=etcd-member", f"--ip={LOOPBACK}") for n in range(3)]
    run("revoke", *ca.flags, "--crl", crl)
    flags = ["--peer-cert-allowed-cn=etcd-member", f"--peer-crl-file={crl}"]
    with etcd_cluster(folder, bundle, pairs, *flags) as members:
        yield SimpleNamespace(
            members=members,
            pairs=pairs,
            ca=ca,
            expired_ca=expired_ca,
            bundle=bundle,
            crl=crl,
            enrol=enrol,
            revoked=revoked,
        )


@pytest.fixture
def predict(etcd, verify):
    def call(peer, source=LOOPBACK):
        flags = ["--allowed-cn=etcd-member", f"--source-ip={source}", f"--crl={etcd.crl}"]
        return verify(peer.cert, etcd.bundle, "peer", *flags)

    return call


def issued(subject=MEMBER, **options):
    return lambda etcd, _: etcd.ca.issue("peer", subject, **options)


def below(names=(LOOPBACK,), **options):
    return lambda etcd, _: etcd.ca.subordinate("between", **options).issue("peer", MEMBER, names=names)


def without_its_intermediate(etcd, _):
    between = etcd.ca.subordinate("between")
    return Ca(between.files, between.name, between.key).issue("peer", MEMBER)


def below_a_revoked_intermediate(etcd, _):
    between = etcd.ca.subordinate("between")
    return etcd.revoked(between.issue("peer", MEMBER), between.files.cert)


def below_too_many(etcd, _):
    last = etcd.ca.subordinate("last", extensions=[x509.BasicConstraints(ca=True, path_length=0)])
    return last.subordinate("between").issue("peer", MEMBER)


CONSTRAINED = [IS_CA, only_below("example.com")]

ADMITTED = {
    "a member's": lambda etcd, _: etcd.pairs[1],
    "client only": issued(usages=[CLIENT]),
    "no usages": issued(usages=[]),
    "any usage": issued(usages=[ANY_USAGE]),
    "no names": issued(names=[]),
    "the address among others": issued(names=["10.0.0.7", "a.etcd.example.com", LOOPBACK]),
    "the last of two common names": issued(f"{MEMBER},CN=other"),
    "a CA as a leaf": issued(extensions=[IS_CA]),
    "version 1": lambda etcd, _: etcd.ca.issue_version_1("peer", "etcd-member"),
    "by way of an intermediate": below(),
    "within name constraints": below([LOOPBACK, "a.example.com"], extensions=CONSTRAINED),
    "a user's with the members' name": lambda etcd, _: etcd.enrol(
        "user", ["--signer=client"], "--cn=etcd-member"
    ),
}
REFUSED = {
    "a kubelet's": lambda etcd, _: etcd.enrol("kubelet", ["--signer=kubelet-client"], "--node=worker-1"),
    "wrong common name": issued("CN=etcd-peer"),
    "wrong case": issued("CN=Etcd-Member"),
    "the first of two common names": issued(f"CN=other,{MEMBER}"),
    "wrong address": lambda etcd, _: etcd.enrol("far", AS_A_PEER, "--cn=etcd-member", "--ip=10.0.0.7"),
    "server only": issued(usages=[SERVER]),
    "expired": issued(days=EXPIRED),
    "not yet valid": issued(days=NOT_YET_VALID),
    "an unknown critical extension": issued(extensions=[UNKNOWN_EXTENSION]),
    "revoked": lambda etcd, _: etcd.revoked(etcd.ca.issue("peer", MEMBER)),
    "another CA's": lambda _, folder: Ca.new(folder, "other").issue("peer", MEMBER),
    "another CA's of the same name": lambda _, folder: Ca.new(folder, "ca").issue("peer", MEMBER),
    "an expired root's": lambda etcd, _: etcd.expired_ca.issue("peer", MEMBER),
    "without its intermediate": without_its_intermediate,
    "below a revoked intermediate": below_a_revoked_intermediate,
    "below an expired intermediate": below(days=EXPIRED),
    "below a certificate that is no CA": below(extensions=[x509.BasicConstraints(False, None)]),
    "below an intermediate for servers": below(extensions=[IS_CA, x509.ExtendedKeyUsage([SERVER])]),
    "below too many intermediates": below_too_many,
    "outside name constraints": below([LOOPBACK, "a.example.org"], extensions=CONSTRAINED),
}


def test_three_members_form_one_cluster(etcd):
    first, *others = etcd.members

    assert first.call("/v3/kv/put", etcd.pairs[0], {"key": "a2V5", "value": "dmFsdWU="})

    for member in others:
        assert member.call("/v3/kv/range", etcd.pairs[0], {"key": "a2V5"})["kvs"][0]["value"] == "dmFsdWU="


@pytest.mark.parametrize("case", ADMITTED | REFUSED)
def test_verify_says_what_the_peer_port_does(etcd, predict, tmp_path, case):
    peer = (ADMITTED | REFUSED)[case](etcd, tmp_path)

    answer = predict(peer)

    assert [member.admits_peer(peer) for member in etcd.members] == [case in ADMITTED] * 3
    assert answer["verdict"] == ("admitted" if case in ADMITTED else "refused"), answer["findings"]


def test_the_source_address_decides(etcd, predict):
    peer = etcd.ca.issue("peer", MEMBER, names=["127.0.0.2"])

    for source, verdict in [("127.0.0.2", "admitted"), ("127.0.0.3", "refused")]:
        assert predict(peer, source)["verdict"] == verdict
        assert etcd.members[0].admits_peer(peer, source) == (verdict == "admitted")


def test_an_answer_that_depends_on_dns_is_left_open(etcd, predict):
    peer = etcd.ca.issue("peer", MEMBER, names=["localhost"])

    answer = predict(peer)

    assert answer["verdict"] == "undecided"
    assert [each["code"] for each in answer["findings"]] == ["source-ip-needs-dns"]
    assert etcd.members[0].admits_peer(peer)


def test_a_revocation_counts_from_the_next_connection(etcd):
    peer = etcd.ca.issue("peer", MEMBER)
    assert etcd.members[0].admits_peer(peer)

    etcd.revoked(peer)

    assert not etcd.members[0].admits_peer(peer)


def test_every_reason_is_given(etcd, predict):
    peer = etcd.revoked(etcd.ca.issue("peer", "CN=other", usages=[SERVER], names=["10.0.0.7"]))

    errors = {each["code"] for each in predict(peer)["findings"] if each["severity"] == "error"}

    assert errors == {
        "common-name-not-allowed",
        "certificate-usages",
        "source-ip-mismatch",
        "certificate-revoked",
    }


@pytest.mark.server
def test_an_allowed_hostname_guards_either_port(verify, ca, tmp_path):
    allowed = "members.etcd.example.com"
    own = ca.issue("member", MEMBER, names=[allowed, LOOPBACK])
    flags = [f"--{port}-cert-allowed-hostname={allowed}" for port in ("peer", "client")]
    cases = {
        allowed: True,
        allowed.upper(): True,
        "*.etcd.example.com": True,
        "*.example.com": False,
        "other.etcd.example.com": False,
    }

    with etcd_cluster(tmp_path, ca.files.cert, [own], *flags) as [member]:
        for name, expected in cases.items():
            pair = ca.issue("caller", f"CN={allowed}", names=[name, LOOPBACK])
            asked = [f"--allowed-hostname={allowed}"]
            as_peer = verify(pair.cert, ca.files.cert, "peer", *asked, f"--source-ip={LOOPBACK}")
            as_client = verify(pair.cert, ca.files.cert, "client", *asked)

            assert (as_peer["verdict"] == "admitted") == member.admits_peer(pair) == expected, name
            assert (as_client["verdict"] == "admitted") == member.admits_client(pair) == expected, name
