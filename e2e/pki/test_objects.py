"""Certificates and keys as people really have them: in objects, containers and kubeconfigs."""

import hashlib
import json
import ssl
import subprocess
from base64 import b64encode

import pytest

from .forge import CLIENT, EXPIRED, Ca, concatenate


def encoded(path):
    return b64encode(path.read_bytes()).decode()


def new_object(kind, name="a", **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "shop"}, **fields}


def tls_secret(pair, name="a", **more):
    return new_object(
        "Secret", name, data={"tls.crt": encoded(pair.cert), "tls.key": encoded(pair.key), **more}
    )


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


@pytest.fixture
def save(tmp_path):
    def write(content, name="input"):
        path = tmp_path / name
        path.write_bytes(as_bytes(content))
        return path

    return write


@pytest.fixture
def inspect(run):
    def call(path, status=0):
        return [
            json.loads(line) for line in run("inspect", path, "-o", "json", status=status).stdout.splitlines()
        ]

    return call


@pytest.fixture
def alice(ca):
    return ca.issue("alice", "CN=alice", usages=[CLIENT])


def pkcs7(cert, form):
    return openssl("crl2pkcs7", "-nocrl", "-certfile", cert, "-outform", form)


CARRIERS = {
    "Secret": lambda cert: new_object("Secret", data={"ca.crt": encoded(cert), "password": "c2VjcmV0"}),
    "stringData": lambda cert: new_object("Secret", stringData={"ca": cert.read_text()}),
    "ConfigMap": lambda cert: new_object("ConfigMap", data={"ca.crt": cert.read_text()}),
    "List": lambda cert: new_object("List", items=[new_object("Secret", data={"ca.crt": encoded(cert)})]),
    "SecretList": lambda cert: new_object("SecretList", items=[{"data": {"ca.crt": encoded(cert)}}]),
    "webhook": lambda cert: new_object(
        "ValidatingWebhookConfiguration", webhooks=[{"clientConfig": {"caBundle": encoded(cert)}}]
    ),
    "APIService": lambda cert: new_object("APIService", spec={"caBundle": encoded(cert)}),
    "ClusterTrustBundle": lambda cert: new_object(
        "ClusterTrustBundle", spec={"trustBundle": cert.read_text()}
    ),
    "PKCS#7": lambda cert: pkcs7(cert, "PEM"),
    "PKCS#7 in DER": lambda cert: pkcs7(cert, "DER"),
    "PKCS#7 from Windows": lambda cert: pkcs7(cert, "PEM").replace(b"PKCS7", b"CERTIFICATE"),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_ca_is_read_from(run, inspect, verify, save, ca, alice, carrier):
    path = save(CARRIERS[carrier](ca.files.cert))
    pem = ca.files.cert.read_text()

    [shown] = inspect(path)

    assert shown["fingerprint"] == hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()
    assert shown["source"]["file"] == str(path)
    assert run("bundle", path).stdout == pem
    assert verify(alice.cert, path, "client")["verdict"] == "admitted"


def test_a_ca_in_an_annotation_is_not_trusted(run, save, ca, tmp_path):
    other = Ca.new(tmp_path, "other").files.cert
    secret = new_object("Secret", data={"ca.crt": encoded(ca.files.cert)})
    secret["metadata"]["annotations"] = {"caBundle": other.read_text()}
    assert run("bundle", save(secret)).stdout == ca.files.cert.read_text()


def test_a_tls_secret_does_not_vouch_for_itself(verify, save, ca, alice, tmp_path):
    own = save(tls_secret(alice, **{"ca.crt": encoded(ca.files.cert)}))
    assert verify(own, own, "client")["issuers"] == ["CN=ca"]
    foreign = save(tls_secret(alice, **{"ca.crt": encoded(Ca.new(tmp_path, "other").files.cert)}))
    assert verify(foreign, foreign, "client")["verdict"] == "refused"


def test_verify_does_not_pick_one_of_several_secrets(run, save, ca, alice):
    both = save(new_object("List", items=[tls_secret(alice), tls_secret(alice, "b")]))
    assert "give only one" in run("verify", both, "--ca-cert", ca.files.cert, "--for=client", status=2).stderr


@pytest.mark.parametrize("form", ["Secret", "PKCS#12", "old PKCS#12"])
def test_a_ca_signs_from(run, verify, save, ca, form):
    password = save(b"made-up", "password")
    old = ["-certpbe", "PBE-SHA1-3DES", "-keypbe", "PBE-SHA1-3DES", "-macalg", "sha1"] * form.startswith(
        "old"
    )
    export = [
        "pkcs12",
        "-export",
        "-in",
        ca.files.cert,
        "-inkey",
        ca.files.key,
        "-passout",
        "pass:made-up",
        *old,
    ]
    path = save(tls_secret(ca.files) if form == "Secret" else openssl(*export))
    sign = ["sign", "examples/user.csr", "--signer=client", "--ca-cert", path, "--ca-key", path]

    issued = save(run(*sign, "--ca-key-password-file", password).stdout.encode(), "issued")

    assert verify(issued, ca.files.cert, "client")["verdict"] == "admitted"
    if form != "Secret":
        assert "password" in run(*sign, status=2).stderr


def test_a_damaged_certificate_hides_no_other(run, inspect, save, ca, alice):
    damaged = save(alice.cert.read_bytes().replace(b"MII", b"MIJ", 1), "damaged")
    bundle = concatenate(save(b""), ca.files.cert, damaged, alice.cert)
    assert [each["commonName"] for each in inspect(bundle, status=2)] == ["ca", "alice"]
    assert "cannot be parsed" in run("bundle", bundle, status=2).stderr

    secrets = new_object(
        "List", items=[new_object("Secret", "bad", data={"tls.crt": "bm8="}), tls_secret(alice)]
    )
    result = run("inspect", save(secrets), status=2)
    assert "Secret shop/bad, tls.crt" in result.stderr
    assert "Secret shop/a, tls.crt" in result.stdout


def test_a_request_hides_no_certificate_of_its_folder_and_an_expired_one_says_so(run, inspect, ca, tmp_path):
    old = ca.issue("old", "CN=old", usages=[CLIENT], days=EXPIRED)
    run(
        "request",
        "--dns=a.example",
        "--signer=example.com/a",
        "--usage=server auth",
        "--key-out",
        tmp_path / "a.key",
    )
    openssl("req", "-new", "-key", old.key, "-subj", "/CN=new", "-out", tmp_path / "new.csr")

    shown = {each["commonName"]: each.get("expired") for each in inspect(tmp_path)}

    assert shown == {"ca": False, "old": True, "new": None}
    assert "EXPIRED" in run("inspect", old.cert).stdout


def kubeconfig(ca, **users):
    cluster = {"server": "https://127.0.0.1:1", "certificate-authority-data": encoded(ca.files.cert)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": next(iter(users)),
        "clusters": [{"name": "a", "cluster": cluster}],
        "contexts": [{"name": name, "context": {"cluster": "a", "user": name}} for name in users],
        "users": [{"name": name, "user": user} for name, user in users.items()],
    }


def embedded(pair):
    return {"client-certificate-data": encoded(pair.cert), "client-key-data": encoded(pair.key)}


def test_every_context_and_every_user_is_shown_and_can_be_verified(run, inspect, verify, save, ca, alice):
    old = embedded(ca.issue("old", "CN=old", usages=[CLIENT], days=EXPIRED))
    config = kubeconfig(ca, now=embedded(alice), then=old, unused=old)
    config["contexts"].pop()
    path = save(config)

    shown = [(each.get("context") or each["place"], each["expired"]) for each in inspect(path)]

    assert shown == [("now", False), ("then", True), ('the user "unused"', True)]
    assert verify(path, path, "client")["user"] == "alice"
    assert verify(path, path, "client", "--context=then")["verdict"] == "refused"
    assert '"then"' in run("verify", path, "--ca-cert", path, "--for=client", "--context=x", status=2).stderr


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda _, ca: {"client-key-data": encoded(ca.files.key)}, "key-mismatch"),
        (lambda *_: {"client-key-data": ""}, "file-missing"),
        (lambda _, ca: {"client-key-data": "", "client-key": str(ca.files.key)}, "key-mismatch"),
        (lambda *_: {"client-key-data": "", "client-key": "gone.key"}, "file-unreadable"),
        (lambda pair, _: {"client-key": str(pair.key)}, "file-encoding"),
        (
            lambda pair, _: {"client-key-data": b64encode(encoded(pair.key).encode()).decode()},
            "file-encoding",
        ),
    ],
)
def test_a_kubeconfig_that_kubectl_cannot_use_is_refused(verify, save, ca, alice, change, code):
    path = save(kubeconfig(ca, alice=embedded(alice) | change(alice, ca)))
    assert [finding["code"] for finding in verify(path, ca.files.cert, "client")["findings"]] == [code]

    kubectl = subprocess.run(
        ["kubectl", "--kubeconfig", path, "get", "--raw=/"], capture_output=True, text=True
    )
    assert kubectl.returncode != 0
    assert "refused" not in kubectl.stderr, "it got as far as dialling"


def test_a_kubeconfig_without_its_data_names_the_flag(run, save, ca, alice):
    path = save(kubeconfig(ca, alice=embedded(alice)))
    view = subprocess.run(
        ["kubectl", "--kubeconfig", path, "config", "view"], check=True, capture_output=True
    )
    assert "--raw" in run("inspect", save(view.stdout, "view"), status=2).stderr


def test_allowed_names_may_be_a_list_as_etcd_takes_it(verify, ca, alice):
    assert verify(alice.cert, ca.files.cert, "client", "--allowed-cn=bob,alice")["verdict"] == "admitted"
    assert verify(alice.cert, ca.files.cert, "client", r"--allowed-cn=bob\,alice")["verdict"] == "refused"


def test_a_namesake_does_not_let_a_withdrawn_cas_certificates_in(run, new_folder):
    old, new = (new_folder(name=name) / "pki/ca.crt" for name in ("old", "new"))
    result = run("bundle", old, new, "--without", old)
    assert (result.stdout, result.stderr) == (new.read_text(), "")


@pytest.mark.parametrize(
    "change", [{"insecure-skip-tls-verify": True}, {"insecure-skip-tls-verify": "no"}, {"server": ""}]
)
def test_a_kubeconfig_whose_cluster_kubectl_cannot_use_is_refused(verify, save, ca, alice, change):
    config = kubeconfig(ca, alice=embedded(alice))
    config["clusters"][0]["cluster"] |= change
    assert verify(save(config), ca.files.cert, "client")["summary"].startswith("kubectl could not")


def test_a_secret_with_another_key_is_refused(verify, save, ca, alice):
    secret = save(tls_secret(alice, **{"tls.key": encoded(ca.files.key)}))
    assert [finding["code"] for finding in verify(secret, ca.files.cert, "client")["findings"]] == [
        "key-mismatch"
    ]


def test_sign_does_not_pick_one_of_several_cas(run, save, ca, tmp_path):
    both = save(
        new_object("List", items=[tls_secret(ca.files), tls_secret(Ca.new(tmp_path, "b").files, "b")])
    )
    sign = ["sign", "examples/user.csr", "--signer=client", "--ca-cert", both, "--ca-key", both]
    assert "give only one" in run(*sign, status=2).stderr


def test_a_bundle_names_the_secret_that_it_leaves_in_a_folder(run, save, ca, tmp_path):
    save(CARRIERS["Secret"](ca.files.cert), "secret.json")
    assert "secret.json: it is left out" in run("bundle", tmp_path).stderr


@pytest.mark.parametrize("carrier", ["Secret", "ConfigMap", "PKCS#7 from Windows"])
def test_kubeadms_folder_may_hold_no_container(audit, new_folder, carrier):
    folder = new_folder()
    (folder / "pki/ca.crt").write_bytes(as_bytes(CARRIERS[carrier](folder / "pki/ca.crt")))
    assert audit(folder, status=1) == {("file-encoding", "pki/ca.crt")}
