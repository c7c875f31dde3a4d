from datetime import timedelta

import pytest
from cryptography import x509

from .certificates import lifetime, matching, mode, openssl


def signed_by(folder):
    return [f"--ca-cert={folder}/ca.crt", f"--ca-key={folder}/ca.key"]


@pytest.fixture
def sign_a_leaf(run, tmp_path):
    def sign(folder):
        made = run("request", "--signer=client", "--cn=alice", "--key-out=leaf.key", "-o", "pem")
        (tmp_path / "leaf.csr").write_text(made.stdout)
        return run("sign", "leaf.csr", "--signer=client", *signed_by(folder)).stdout

    return sign


@pytest.mark.parametrize("key_type", ["p256", "p384", "p521", "ed25519", "rsa2048"])
def test_openssl_trusts_what_a_new_ca_signs(run, sign_a_leaf, tmp_path, key_type):
    run("ca", "new", "--cn=Root", "--out=root", f"--key-type={key_type}")
    root = tmp_path / "root/ca.crt"
    assert "OK" in openssl("verify", "-x509_strict", "-check_ss_sig", "-CAfile", root, root)
    assert "OK" in openssl("verify", "-purpose", "sslclient", "-CAfile", root, stdin=sign_a_leaf("root"))


def test_a_new_ca_lasts_ten_years_and_may_sign_revocation_lists(run, tmp_path):
    run("ca", "new", "--cn=Root", "--out=root")
    ca = matching(tmp_path / "root/ca.crt", tmp_path / "root/ca.key")
    usage = ca.extensions.get_extension_for_class(x509.KeyUsage).value
    assert (usage.key_cert_sign, usage.crl_sign) == (True, True)
    assert ca.subject.rfc4514_string() == "CN=Root"
    assert 3650 <= lifetime(ca).days <= 3653
    assert mode(tmp_path / "root/ca.key") == 0o600


def test_an_intermediate_carries_its_chain_up_to_the_root(run, sign_a_leaf, tmp_path):
    run("ca", "new", "--cn=Root", "--out=root")
    run("ca", "new", "--cn=Middle", "--out=middle", "--duration=90d", *signed_by("root"))
    run("ca", "new", "--cn=Lowest", "--out=lowest", "--duration=30d", *signed_by("middle"))

    bundle = tmp_path / "lowest/ca.crt"
    chain = x509.load_pem_x509_certificates(bundle.read_bytes())
    assert [each.subject.rfc4514_string() for each in chain] == ["CN=Lowest", "CN=Middle", "CN=Root"]
    assert abs(lifetime(chain[0]) - timedelta(days=30)) <= timedelta(minutes=5)
    trust = ["-CAfile", tmp_path / "root/ca.crt", "-untrusted", bundle]
    assert "OK" in openssl("verify", *trust, stdin=sign_a_leaf("lowest"))


def test_the_parents_key_may_be_encrypted(run, tmp_path):
    run("ca", "new", "--cn=Root", "--out=root")
    (password := tmp_path / "password").write_text("open sesame\n")
    files = ["-in", tmp_path / "root/ca.key", "-out", tmp_path / "locked.key"]
    openssl("pkcs8", "-topk8", *files, "-passout", f"file:{password}")
    command = ["ca", "new", "--cn=Middle", "--out=middle", "--ca-cert=root/ca.crt", "--ca-key=locked.key"]

    run(*command, status=2)
    assert not (tmp_path / "middle/ca.key").exists()
    run(*command, "--ca-key-password-file=password")
    assert "OK" in openssl("verify", "-CAfile", tmp_path / "root/ca.crt", tmp_path / "middle/ca.crt")


@pytest.mark.parametrize("existing", ["ca.crt", "ca.key"])
def test_neither_file_is_replaced_without_force(run, tmp_path, existing):
    (folder := tmp_path / "root").mkdir()
    (folder / existing).write_text("precious")

    assert "--force" in run("ca", "new", "--cn=Root", "--out=root", status=2).stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {existing: "precious"}

    run("ca", "new", "--cn=Root", "--out=root", "--force")
    matching(folder / "ca.crt", folder / "ca.key")
    assert mode(folder / "ca.key") == 0o600
