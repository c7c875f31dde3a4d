"""What `csrkit verify` does that no server here can confirm."""

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from .forge import in_days


@pytest.fixture
def leaf(ca):
    return ca.issue("leaf", "CN=alice,O=developers", names=["a.example.com", "10.0.0.7"])


@pytest.mark.parametrize(
    ("flag", "right"), [("--allowed-cn", "alice"), ("--allowed-hostname", "a.example.com")]
)
def test_any_one_of_several_allowed_names_is_enough(verify, ca, leaf, flag, right):
    asked = [leaf.cert, ca.files.cert, "peer", "--source-ip=10.0.0.7", flag, "other"]

    assert verify(*asked)["verdict"] == "refused"
    assert verify(*asked, flag, right)["verdict"] == "admitted"


def test_a_certain_refusal_outweighs_dns(verify, ca, leaf):
    asked = [leaf.cert, ca.files.cert, "peer", "--source-ip=10.0.0.8"]

    assert verify(*asked)["verdict"] == "undecided"
    assert verify(*asked, "--allowed-cn=bob")["verdict"] == "refused"


def test_now_stands_for_the_clock(verify, ca, leaf):
    assert verify(leaf.cert, ca.files.cert, "client", now=in_days(29))["verdict"] == "admitted"
    assert verify(leaf.cert, ca.files.cert, "client", now=in_days(31))["verdict"] == "refused"


def test_a_list_in_pem_is_read_too(run, verify, ca, leaf, tmp_path):
    crl = tmp_path / "ca.crl"
    run("revoke", leaf.cert, *ca.flags, "--crl", crl)
    crl.write_bytes(x509.load_der_x509_crl(crl.read_bytes()).public_bytes(Encoding.PEM))

    assert verify(leaf.cert, ca.files.cert, "peer", "--crl", crl)["verdict"] == "refused"


def test_the_text_names_the_user_and_the_groups(run, ca, leaf):
    shown = run("verify", leaf.cert, "--ca-cert", ca.files.cert, "--for=client").stdout

    for word in ("admitted", "alice", "developers", "system:authenticated"):
        assert word in shown


def test_a_wrong_file_or_a_pair_of_flags_that_etcd_refuses_is_a_wrong_call(run, ca, leaf, tmp_path):
    right = [leaf.cert, "--ca-cert", ca.files.cert]

    for wrong in (
        [leaf.key, "--ca-cert", ca.files.cert],
        [leaf.cert, "--ca-cert", ca.files.key],
        [*right, "--crl", tmp_path / "absent.crl"],
        [*right, "--crl", leaf.cert],
        [*right, "--allowed-cn=alice", "--allowed-hostname=a.example.com"],
    ):
        assert run("verify", *wrong, "--for=peer", status=2).stdout == ""


@pytest.mark.parametrize("flag", ["--allowed-cn", "--allowed-hostname"])
@pytest.mark.parametrize("value", ["", "alice,"])
def test_a_flag_from_an_unset_variable_admits_no_one(run, ca, flag, value):
    nameless = ca.issue("nameless", "O=strangers", names=["10.0.0.7"])

    result = run("verify", nameless.cert, "--ca-cert", ca.files.cert, "--for=peer", flag, value, status=2)

    assert result.stdout == ""
    assert "an allowed name is empty" in result.stderr
    assert flag in result.stderr


def test_ok_is_true_only_for_an_admitted_certificate(verify, ca, leaf):
    flags = ["--source-ip=10.0.0.7", "--source-ip=10.0.0.8", "--allowed-cn=bob"]
    answers = [verify(leaf.cert, ca.files.cert, "peer", flag) for flag in flags]

    assert [(answer["verdict"], answer["ok"]) for answer in answers] == [
        ("admitted", True),
        ("undecided", False),
        ("refused", False),
    ]


def test_a_server_with_no_host_name_gets_a_warning_that_names_the_flag(run, verify, ca, leaf):
    findings = verify(leaf.cert, ca.files.cert, "server")["findings"]

    assert [finding["code"] for finding in findings] == ["hostname-unchecked"]
    assert "--allowed-hostname" in run("verify", leaf.cert, "--ca-cert", ca.files.cert, "--for=server").stdout
    assert verify(leaf.cert, ca.files.cert, "server", "--allowed-hostname=a.example.com")["findings"] == []
