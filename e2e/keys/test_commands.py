"""Every command that signs, with a key in Vault, in a token or behind a program."""

import json
import os
import shutil
import subprocess
from functools import partial

import pytest
from cryptography import x509

from ..harness.key_stores import PIN, SOFTHSM
from ..harness.manual import ROOT
from ..harness.process import wait_until
from ..harness.programs import has_ended

USER = [ROOT / "examples/user.csr", "--signer=client"]
VAULT_TYPES = ["ecdsa-p256", "ecdsa-p384", "ecdsa-p521", "rsa-2048", "rsa-3072", "rsa-4096", "ed25519"]
TOKEN_TYPES = ["EC:prime256v1", "EC:secp384r1", "EC:secp521r1", "rsa:2048", "rsa:4096", "EC:edwards25519"]
# It takes the calls of examples/aws-kms-sign, and signs with the file that the key's ID names.
AWS_STUB = """
verb=$2
while [ $# -gt 0 ]; do
    case $1 in --key-id) key=$2;; --message) digest=${2#fileb://};; --signing-algorithm) bits=${2##*_};; esac
    shift
done
case $verb in
    get-public-key) openssl pkey -in "$key" -pubout -outform DER;;
    sign) openssl pkeyutl -sign -inkey "$key" -in "$digest" -pkeyopt "digest:sha$bits";;
esac | openssl base64 -A; echo
"""


def openssl(*arguments, folder):
    result = subprocess.run(["openssl", *arguments], cwd=folder, capture_output=True, text=True)
    return result.stdout + result.stderr


def signing(key, folder="ca"):
    return [f"--ca-cert={folder}/ca.crt", f"--ca-key={key}"]


@pytest.fixture
def makes_everything(run, tmp_path, go_accepts):
    def check(key, **env):
        run("ca", "new", "--cn=outside", "--out=ca", f"--key={key}", **env)
        assert [path.name for path in (tmp_path / "ca").iterdir()] == ["ca.crt"]
        (tmp_path / "leaf.crt").write_text(run("sign", *USER, *signing(key), **env).stdout)
        run("revoke", "--crl=list.crl", "--serial=0x01", *signing(key), **env)
        assert go_accepts(*(tmp_path / name for name in ("ca/ca.crt", "leaf.crt", "list.crl"))) is True
        issued = run("issue", "--dns=web", "--key-out=web.key", *signing(key), **env)
        (tmp_path / "web.crt").write_text(issued.stdout)
        assert (
            openssl("verify", "-x509_strict", "-CAfile", "ca/ca.crt", "web.crt", folder=tmp_path)
            == "web.crt: OK\n"
        )
        verify = [
            "verify",
            "-check_ss_sig",
            "-crl_check",
            "-CRLfile",
            "list.crl",
            "-CAfile",
            "ca/ca.crt",
            "leaf.crt",
        ]
        assert openssl(*verify, folder=tmp_path) == "leaf.crt: OK\n"

    return check


@pytest.mark.parametrize("kind", VAULT_TYPES)
def test_each_type_in_vault_makes_a_ca_a_leaf_and_a_list(vault, makes_everything, kind):
    makes_everything(f"hashivault://{vault.new_key(kind)}")


@pytest.mark.parametrize("kind", TOKEN_TYPES)
def test_each_type_in_a_token_does_too(token, makes_everything, kind):
    makes_everything(token.new_key(kind))


@pytest.mark.parametrize("kind", ["p256", "p384", "p521", "rsa2048"])
def test_the_example_program_does_too(program, makes_everything, tmp_path, kind):
    program(AWS_STUB, "aws")
    path, key = f"{tmp_path}:{os.environ['PATH']}", ROOT / f"testdata/conformance/ca/{kind}.key"
    assert shutil.which("aws", path=path) == str(tmp_path / "aws")
    makes_everything(f"exec:{ROOT}/examples/aws-kms-sign", PATH=path, KMS_KEY_ID=str(key))


def test_a_vault_key_stays_on_its_cas_version_and_picks_it_from_a_bundle(run, vault, tmp_path):
    key = f"hashivault://{(name := vault.new_key())}"
    run("ca", "new", "--cn=other", "--out=other")
    for version in ("first", "second"):
        run("ca", "new", f"--cn={version}", f"--out={version}", f"--key={key}")
        vault.call(f"transit/keys/{name}/rotate")
    for order in (["other", "first", "second"], ["second", "first"]):
        (tmp_path / "ca.crt").write_text("".join((tmp_path / each / "ca.crt").read_text() for each in order))
        leaf = x509.load_pem_x509_certificate(run("sign", *USER, *signing(key, ".")).stdout.encode())
        assert leaf.issuer.rfc4514_string() == f"CN={order[-2]}"

    vault.call(f"transit/keys/{name}/config", min_encryption_version=3)
    assert "minimum encryption key version" in run("sign", *USER, *signing(key, "first"), status=2).stderr


def test_a_token_may_come_from_a_file_and_an_engine_may_be_mounted_elsewhere(run, vault, tmp_path):
    vault.call("sys/mounts/team/keys", type="transit")
    vault.call("team/keys/keys/ca", type="ecdsa-p256")
    (tmp_path / "token").write_bytes(f"\ufeff{vault.token}\r\n".encode())
    key = "hashivault://ca?mount=team/keys&token-file=token"
    run("ca", "new", "--cn=a", "--out=ca", f"--key={key}", VAULT_TOKEN="made-up-secret")
    run("kubeconfig", "--cn=jane", "--out=jane.conf", "--server=https://a.example", *signing(key))
    run("verify", "jane.conf", "--ca-cert=ca/ca.crt", "--for=client")


FAULTS = {
    "another key": ("{other}", {}, "does not match"),
    "no such key": ("hashivault://nothing", {}, "no such key"),
    "no such mount": ("{vault}?mount=nothing", {}, "nothing/keys"),
    "a key that cannot sign": ("{aes}", {}, "aes256-gcm96"),
    "wrong token": ("{vault}", {"VAULT_TOKEN": "made-up-secret"}, "permission denied"),
    "no token": ("{vault}", {"VAULT_TOKEN": ""}, "needs VAULT_TOKEN"),
    "no address": ("{vault}", {"VAULT_ADDR": ""}, "needs VAULT_ADDR"),
    "closed port": ("{vault}", {"VAULT_ADDR": "https://127.0.0.1:1"}, "cannot reach"),
    "untrusted Vault": ("{vault}", {"VAULT_CACERT": "ca/ca.crt"}, "certificate"),
    "a token in the flag": ("{vault}?token=made-up-secret", {}, "never into a flag"),
    "another scheme": ("awskms://made-up-secret", {}, "a key is a file"),
    "wrong PIN": ("{token_key}&pin-source=wrong-pin", {}, "the PIN is wrong"),
    "no PIN": ("{token_key}", {}, "needs a PIN"),
    "a PIN in the flag": (f"{{token_key}}&pin-value={PIN}", {}, "never into a flag"),
    "a PIN for its file": (f"{{token_key}}&pin-source={PIN}", {}, "pin-source cannot be read"),
    "no such object": (
        f"pkcs11:object=nothing?module-path={SOFTHSM}&pin-source=pin",
        {},
        "no such private key",
    ),
    "no such token": (f"pkcs11:token=nothing;object=a?module-path={SOFTHSM}", {}, "no such token"),
    "missing module": ("pkcs11:object=a?module-path=./nothing.so", {}, "nothing.so cannot be loaded"),
    "missing program": ("exec:./nothing made-up-secret", {}, "cannot be run"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_and_nothing_is_signed(run, vault, token, tmp_path, name):
    key, env, cause = FAULTS[name]
    keys = {kind: f"hashivault://{vault.new_key()}" for kind in ("vault", "other")}
    keys |= {
        "aes": f"hashivault://{vault.new_key('aes256-gcm96')}",
        "token_key": token.new_key().partition("&")[0],
    }
    (tmp_path / "wrong-pin").write_text("made-up-secret")
    run("ca", "new", "--cn=a", "--out=ca", f"--key={keys['vault']}")
    result = run("sign", *USER, *signing(key.format(**keys)), status=2, **env)
    assert (result.stdout, cause in " ".join(result.stderr.split())) == ("", True), result.stderr


@pytest.mark.parametrize(
    ("when_signing", "cause"),
    [
        ("echo made-up-secret", "15 bytes that are no raw ES256 signature"),
        ("openssl dgst -sha384 -sign ca/ca.key", "signature does not match"),
        ("yes made-up-secret", "sign failed"),
        ("echo made-up-secret >&2; exit 3", "exit status: 3"),
        ("sleep 100 & echo $! > child; wait", "did not finish in 15 seconds"),
    ],
)
def test_a_program_that_misbehaves_signs_nothing(run, program, tmp_path, when_signing, cause):
    run("ca", "new", "--cn=a", "--out=ca")
    key = program(f'[ "$1" = sign ] || exec openssl pkey -in ca/ca.key -pubout\n{when_signing}')
    result = run("sign", *USER, *signing(key), status=2)
    assert (result.stdout, cause in " ".join(result.stderr.split())) == ("", True), result.stderr
    for child in tmp_path.glob("child"):
        # A killed process ends only when it next gets a core.
        wait_until(partial(has_ended, child.read_text().strip()), "the program's child to end", seconds=20)


def test_the_pki_commands_take_each_form(run, vault, token, tmp_path):
    run("ca", "new", "--cn=a", "--out=elsewhere")
    keys = [
        f"ca=hashivault://{vault.new_key()}",
        f"etcd-ca={token.new_key()}",
        "front-proxy-ca=elsewhere/ca.key",
    ]
    keys = [f"--ca-key={key}" for key in keys]
    run("pki", "init", "node", "--node=cp-1", "--advertise-address=10.0.0.1", *keys)
    assert list((tmp_path / "node").rglob("*ca.key")) == []
    assert "--ca-key" in run("pki", "renew", "node", status=2).stderr
    run("pki", "renew", "node", *keys)
    run("pki", "check", "node", *keys)
    shutil.copytree(ROOT / "testdata/kubeadm/csrs", tmp_path / "asked")
    run("pki", "sign", "asked", "--ca-dir=node/pki", *keys)

    wrong = f"--ca-key=ca=hashivault://{vault.new_key()}"
    assert "does not match" in run("pki", "renew", "node", wrong, status=2).stderr
    findings = json.loads(run("pki", "check", "node", wrong, "-o=json", status=1).stdout)["findings"]
    assert ("key-mismatch", "pki/ca.crt") in {(finding["code"], finding["field"]) for finding in findings}


@pytest.mark.parametrize("form", ["request", "public key"])
def test_an_offline_root_limits_an_intermediate_whose_key_never_travels(
    run, vault, tmp_path, go_accepts, form
):
    key = f"hashivault://{vault.new_key()}"
    run("ca", "new", "--cn=root", "--out=root", "--path-length=1")
    (tmp_path / "asked").write_text(run("ca", "request", "--cn=team", f"--key={key}").stdout)
    if form == "public key":
        (tmp_path / "asked").write_text(openssl("req", "-in", "asked", "-noout", "-pubkey", folder=tmp_path))
    limits = ["--permit=DNS:team.svc", "--permit=IP:10.0.0.0/8", "--exclude=DNS:admin.team.svc"]
    run("ca", "new", "--cn=team", "--out=ca", "--key=asked", *limits, *signing("root/ca.key", "root"))
    run("revoke", "--crl=list.crl", "--serial=0x01", *signing(key))

    for name, is_good in {
        "--dns=a.team.svc": True,
        "--ip=10.1.1.1": True,
        "--dns=a.other.svc": False,
        "--dns=admin.team.svc": False,
        "--ip=11.1.1.1": False,
    }.items():
        request = ["request", "--signer=client", "--cn=a", name, "--key-out=a.key", "--force", "-o=pem"]
        (tmp_path / "a.csr").write_text(run(*request).stdout)
        (tmp_path / "leaf.crt").write_text(
            run("sign", "a.csr", "--signer=client", "--chain", *signing(key)).stdout
        )
        by_go = go_accepts(*(tmp_path / file for file in ("root/ca.crt", "leaf.crt", "list.crl")))
        by_openssl = openssl(
            "verify", "-CAfile", "root/ca.crt", "-untrusted", "ca/ca.crt", "leaf.crt", folder=tmp_path
        )
        assert (by_go is True, by_openssl.endswith(": OK\n")) == (is_good, is_good), name
    # Its file lacks the root, so it must carry the root's limit itself.
    assert (
        "allows no further CA"
        in run("ca", "new", "--cn=deeper", "--out=deeper", *signing(key), status=2).stderr
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--permit=team.svc", "no name constraint"),
        ("--permit=DNS:*.team.svc", "no name constraint"),
        ("--exclude=IP:10.0.0.1/8", "no name constraint"),
        ("--path-length=1", "at most 0"),
        ("--key=root/ca.key", "another key"),
        ("--key=forged.csr", "signature is not"),
        ("--key=weak.key", "too weak"),
    ],
)
def test_a_wrong_intermediate_is_refused(run, tmp_path, flags, cause):
    run("ca", "new", "--cn=root", "--out=root", "--path-length=1")
    openssl(
        "req",
        "-new",
        "-newkey",
        "rsa:1024",
        "-nodes",
        "-keyout",
        "weak.key",
        "-subj",
        "/CN=aaaa",
        "-outform",
        "DER",
        "-out",
        "forged.csr",
        folder=tmp_path,
    )
    (tmp_path / "forged.csr").write_bytes((tmp_path / "forged.csr").read_bytes().replace(b"aaaa", b"bbbb"))
    assert (
        cause
        in run("ca", "new", "--cn=a", "--out=ca", flags, *signing("root/ca.key", "root"), status=2).stderr
    )
    assert not (tmp_path / "ca").exists()


def test_a_new_certificate_never_stands_beside_another_key(run, vault, tmp_path):
    run("ca", "new", "--cn=a", "--out=ca")
    before = (tmp_path / "ca/ca.crt").read_text()
    result = run(
        "ca", "new", "--cn=a", "--out=ca", f"--key=hashivault://{vault.new_key()}", "--force", status=2
    )
    assert ("would not belong" in result.stderr, (tmp_path / "ca/ca.crt").read_text()) == (True, before)


def test_an_intermediate_takes_on_the_name_constraints_above_it(run, tmp_path):
    run(
        "ca",
        "new",
        "--cn=root",
        "--out=root",
        "--permit=DNS:svc",
        "--permit=IP:10.0.0.0/8",
        "--exclude=DNS:a.svc",
    )
    below = ["ca", "new", "--cn=below", "--out=below", *signing("root/ca.key", "root")]
    for wider in ["DNS:example.com", "IP:0.0.0.0/4", "IP:fd00::/8"]:
        assert "does not permit" in run(*below, f"--permit={wider}", status=2).stderr
    run(*below, "--permit=DNS:shop.svc")
    ca = x509.load_pem_x509_certificate((tmp_path / "below/ca.crt").read_bytes())
    names = ca.extensions.get_extension_for_class(x509.NameConstraints).value
    assert [str(name.value) for name in names.permitted_subtrees] == ["shop.svc", "10.0.0.0/8"]
    assert names.excluded_subtrees == [x509.DNSName("a.svc")]


def test_a_key_that_is_weak_or_not_the_folders_makes_no_ca(run, tmp_path):
    openssl("genrsa", "-out", "weak.key", "1024", folder=tmp_path)
    assert "too weak" in run("ca", "new", "--cn=a", "--out=a", "--key=weak.key", status=2).stderr
    (tmp_path / "k8s/pki").mkdir(parents=True)
    for name in ["k8s/pki/ca.key", "other.key"]:
        openssl("genrsa", "-out", name, "2048", folder=tmp_path)
    init = ["pki", "init", "k8s", "--node=cp", "--advertise-address=10.0.0.1", "--ca-key=ca=other.key"]
    assert "move it away" in run(*init, status=2).stderr
    assert not (tmp_path / "k8s/pki/ca.crt").exists()


def test_a_token_in_the_place_of_its_file_is_not_shown(run):
    key = "--key=hashivault://a?token-file=hvs.MADEUP"
    assert (
        "MADEUP" not in run("ca", "request", "--cn=a", key, status=2, VAULT_ADDR="http://127.0.0.1:1").stderr
    )


def test_a_ca_in_vault_is_rotated_to_its_keys_next_version(run, vault, tmp_path):
    key = f"hashivault://{(name := vault.new_key())}"
    run("ca", "new", "--cn=outside", "--out=ca", f"--key={key}")
    assert "old one's key" in run("ca", "rotate", "ca", "start", f"--key={key}", status=2).stderr
    vault.call(f"transit/keys/{name}/rotate")
    for step, signer in [
        (["start", f"--key={key}"], 0),
        (["switch"], 1),
        (["finish", "--assume-renewed"], 1),
    ]:
        run("ca", "rotate", "ca", *step)
        if step[0] == "start":
            cas = x509.load_pem_x509_certificates((tmp_path / "ca/ca.crt").read_bytes())
        leaf = x509.load_pem_x509_certificate(run("sign", *USER, *signing(key)).stdout.encode())
        leaf.verify_directly_issued_by(cas[signer])
    assert list(tmp_path.glob("ca/**/*.key")) == []
