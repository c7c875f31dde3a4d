"""`inspect`, `inventory` and `verify` find the same certificates, and finding more never widens trust."""

import hashlib
import json
import ssl
import textwrap
from base64 import b64encode

import pytest

from ..harness.manual import ROOT
from .forge import CLIENT, Ca
from .test_objects import as_bytes, embedded, encoded, kubeconfig, new_object, pkcs7, tls_secret

SAMPLES = sorted(
    path
    for folder in ("inputs", "reported")
    for path in (ROOT / "testdata" / folder).rglob("*")
    if path.is_file() and path.name not in ("expect.json", "index.json", "README.md")
)


def der(path):
    return ssl.PEM_cert_to_DER_cert(path.read_text())


def fingerprint(path):
    return hashlib.sha256(der(path)).hexdigest()


def helm_values(**files):
    values = (f"  {key}: |\n{textwrap.indent(path.read_text(), '    ')}" for key, path in files.items())
    return f"tls:\n{''.join(values)}".encode()


def opaque_secret(**files):
    return new_object("Secret", data={key: encoded(path) for key, path in files.items()})


def route(leaf, ca):
    tls = {"caCertificate": ca.read_text(), "certificate": leaf.cert.read_text(), "key": leaf.key.read_text()}
    return new_object("Route", spec={"tls": tls})


def argo_secret(leaf, ca):
    config = {"tlsClientConfig": {"caData": encoded(ca), "certData": encoded(leaf.cert)}}
    return new_object("Secret", data={"config": b64encode(as_bytes(config)).decode()})


def chain(leaf, ca):
    (path := ca.with_name("chain.pem")).write_bytes(leaf.cert.read_bytes() + ca.read_bytes())
    return path


# Each holds a leaf and its CA. Where the format allows it, the CA comes first.
CARRIERS = {
    "Route": lambda leaf, ca: route(leaf, ca.files.cert),
    "Argo CD Secret": lambda leaf, ca: argo_secret(leaf, ca.files.cert),
    "Helm values": lambda leaf, ca: helm_values(ca=ca.files.cert, cert=leaf.cert, key=leaf.key),
    "Helm values in base64": lambda leaf, ca: (
        f"ca: {encoded(ca.files.cert)}\ncert: {encoded(leaf.cert)}\n".encode()
    ),
    "JSON": lambda leaf, ca: {"ca": ca.files.cert.read_text(), "certificate": leaf.cert.read_text()},
    "Vault's answer": lambda leaf, ca: {
        "metadata": {},
        "data": {"tls": {"ca": ca.files.cert.read_text(), "cert": leaf.cert.read_text()}},
    },
    "Opaque Secret": lambda leaf, ca: opaque_secret(ca=ca.files.cert, cert=leaf.cert, key=leaf.key),
    "TLS Secret": lambda leaf, ca: tls_secret(
        leaf, **{"ca.crt": encoded(ca.files.cert), "ca.key": encoded(ca.files.key)}
    ),
    "PEM after an object": lambda leaf, ca: (
        b"apiVersion: v1\nkind: Namespace\n---\n" + chain(leaf, ca.files.cert).read_bytes()
    ),
    "kubeconfig": lambda leaf, ca: kubeconfig(ca, alice=embedded(leaf)),
    "kubeconfig in a Secret": lambda leaf, ca: new_object(
        "Secret", stringData={"value": json.dumps(kubeconfig(ca, alice=embedded(leaf)))}
    ),
    "PKCS#7": lambda leaf, ca: pkcs7(chain(leaf, ca.files.cert), "PEM"),
    "PKCS#7 in DER": lambda leaf, ca: pkcs7(chain(leaf, ca.files.cert), "DER"),
    "DER": lambda leaf, ca: der(leaf.cert) + der(ca.files.cert),
    "base64": lambda leaf, ca: encoded(chain(leaf, ca.files.cert)).encode(),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        (path := tmp_path / "input").write_bytes(as_bytes(content))
        return path

    return write


@pytest.fixture
def alice(ca):
    return ca.issue("alice", "CN=alice", usages=[CLIENT])


@pytest.fixture
def shown(run):
    """Returns the fingerprints that a command prints for a file."""

    def call(command, path):
        lines = [json.loads(line) for line in run(command, path, "-ojson", status=None).stdout.splitlines()]
        of_contexts = [
            each
            for line in lines
            for each in [line.get("certificate"), *line.get("certificateAuthorities", [])]
        ]
        return {each["fingerprint"] for each in lines + of_contexts if each and "fingerprint" in each}

    return call


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: str(path.relative_to(ROOT / "testdata")))
def test_the_commands_agree_on_a_sample(run, shown, ca, path):
    found = shown("inspect", path)
    assert shown("inventory", path) == found
    result = run("verify", path, "--ca-cert", ca.files.cert, "--for=client", "-ojson", status=None)
    if result.returncode == 2:
        assert not found or "kubeconfig" in result.stderr, result.stderr
    else:
        assert json.loads(result.stdout)["certificate"]["fingerprint"] in found


@pytest.mark.parametrize("carrier", CARRIERS)
def test_the_commands_agree_and_verify_judges_the_leaf(shown, verify, save, ca, alice, carrier):
    path = save(CARRIERS[carrier](alice, ca))
    both = {fingerprint(alice.cert), fingerprint(ca.files.cert)}
    assert (shown("inspect", path), shown("inventory", path)) == (both, both)
    result = verify(path, ca.files.cert, "client")
    assert (result["verdict"], result["user"]) == ("admitted", "alice")


def test_an_intermediate_in_a_kubeconfig_is_shown(shown, save, ca):
    leaf = ca.subordinate("middle").issue("bob", "CN=bob")
    path = save(kubeconfig(ca, bob=embedded(leaf)))
    assert len(shown("inspect", path)) == 3
    assert shown("inventory", path) == shown("inspect", path)


@pytest.mark.parametrize(
    ("carrier", "place"),
    [
        ("Route", "spec.tls.caCertificate"),
        ("Argo CD Secret", "Secret shop/a, config"),
        ("Helm values in base64", "line 1"),
        ("kubeconfig in a Secret", "value, the cluster"),
    ],
)
def test_a_ca_in_an_unknown_place_is_named_but_not_trusted(run, save, ca, alice, carrier, place):
    path = save(CARRIERS[carrier](alice, ca))
    assert place in run("verify", alice.cert, "--ca-cert", path, "--for=client", status=2).stderr
    assert place in run("bundle", path, status=2).stderr


@pytest.mark.parametrize("carrier", ["Opaque Secret", "TLS Secret", "Helm values"])
def test_a_leaf_beside_another_ca_does_not_vouch_for_itself(verify, save, alice, tmp_path, carrier):
    path = save(CARRIERS[carrier](alice, Ca.new(tmp_path, "other")))
    assert verify(path, path, "client")["verdict"] == "refused"


@pytest.mark.parametrize(
    ("carrier", "places"), [(opaque_secret, ["a, first", "a, second"]), (helm_values, ["line 3 and line"])]
)
def test_two_leaves_or_two_keys_are_an_error_that_names_their_places(run, save, ca, alice, carrier, places):
    bob = ca.issue("bob", "CN=bob")
    leaves = save(carrier(first=alice.cert, second=bob.cert))
    errors = [run("verify", leaves, "--ca-cert", ca.files.cert, "--for=client", status=2).stderr]
    keys = save(carrier(first=alice.key, second=bob.key))
    errors += [run("request", "--cn=a", "--signer=client", "--key", keys, status=2).stderr]
    assert all(place in error for place in places for error in errors), errors


@pytest.mark.parametrize(
    "damage",
    [
        lambda leaf, ca: new_object("Secret", data={"ca.crt": encoded(ca), "tls.crt": ""}),
        lambda leaf, ca: new_object("Secret", data={"old.crt": encoded(leaf), "tls.crt": None}),
        lambda leaf, ca: new_object("Secret", data={"ca": encoded(ca), "cert": "not base64!"}),
        lambda leaf, ca: f"ca: {encoded(ca)}\ncert: {encoded(leaf)[:200]}\n".encode(),
        lambda leaf, ca: f"ca: {encoded(ca)}\ncert: {encoded(leaf)[1:]}\n".encode(),
        lambda leaf, ca: f"ca: {encoded(ca)}\ncert: {b64encode(der(leaf)).decode()}\n".encode(),
        lambda leaf, ca: f"ca: {encoded(ca)}\ncert: ''\n".encode(),
        lambda leaf, ca: new_object("Route", spec={"tls": {"caCertificate": ca.read_text()}}),
        lambda leaf, ca: leaf.read_bytes().replace(b"-----BEGIN", b"--BEGIN") + ca.read_bytes(),
    ],
)
def test_the_ca_is_not_judged_or_revoked_in_place_of_the_leaf(run, save, ca, tmp_path, damage):
    middle = ca.subordinate("middle")
    path = save(damage(ca.issue("alice", "CN=alice").cert, middle.files.cert))
    crl = tmp_path / "ca.crl"
    for command in (["verify", "--for=client"], ["revoke", "--ca-key", ca.files.key, "--crl", crl]):
        assert "cannot be used" in run(*command, path, "--ca-cert", ca.files.cert, status=2).stderr
    assert not crl.exists()


@pytest.mark.parametrize(
    "carrier",
    [
        lambda leaf, old: tls_secret(leaf, password="not base64!"),
        lambda leaf, old: f"# old: {encoded(old.cert)}\n{leaf.cert.read_text()}".encode(),
        lambda leaf, old: new_object(
            "Secret", stringData={"tls.crt": f"# old: {encoded(old.cert)}\n{leaf.cert.read_text()}"}
        ),
        lambda leaf, old: (
            tls_secret(old)
            | {"stringData": {"tls.crt": leaf.cert.read_text(), "tls.key": leaf.key.read_text()}}
        ),
    ],
)
def test_what_a_server_would_not_read_does_not_hide_the_leaf(verify, save, ca, alice, carrier):
    result = verify(save(carrier(alice, ca.issue("old", "CN=old"))), ca.files.cert, "client")
    assert (result["verdict"], result["user"]) == ("admitted", "alice")


@pytest.mark.parametrize(
    "carrier",
    [
        lambda path: new_object("Component", spec={"metadata": [{"name": "ca", "value": path.read_text()}]}),
        lambda path: new_object("Component", spec={"metadata": {"caBundle": encoded(path)}}),
        lambda path: new_object("Secret", data=None) | {"ca.crt": encoded(path)},
        lambda path: new_object("Secret", Data={"ca.crt": encoded(path)}),
        lambda path: new_object("Secret", data=f"ca.crt {encoded(path)}"),
        lambda path: new_object("ConfigMap", spec={"ca.crt": path.read_text()}),
    ],
)
def test_a_ca_in_an_unusual_section_is_listed_but_not_trusted(run, shown, save, ca, carrier):
    path = save(carrier(ca.files.cert))
    assert shown("inspect", path) == shown("inventory", path) == {fingerprint(ca.files.cert)}
    assert "only where none is trusted" in run("bundle", path, status=2).stderr


def test_the_annotations_of_a_pod_template_are_not_read(shown, save, ca):
    template = {"metadata": {"annotations": {"note": ca.files.cert.read_text()}}}
    assert not shown("inventory", save(new_object("Deployment", spec={"template": template})))


@pytest.mark.parametrize("command", ["inspect", "inventory", "check", "bundle"])
@pytest.mark.parametrize("encode", [bytes, b64encode])
@pytest.mark.parametrize("damage", [lambda der: der[:-30], lambda der: der[:40] + der[50:]])
def test_damaged_der_is_no_request(run, save, alice, command, encode, damage):
    result = run(command, save(encode(damage(der(alice.cert)))), status=2)
    assert "DER that is cut short or damaged" in result.stderr


def test_a_thousand_complaints_hide_no_certificate(run, save, alice):
    path = save(b"-----BEGIN CERTIFICATE-----\n" * 1500 + alice.cert.read_bytes())
    for command in ("inspect", "inventory"):
        result = run(command, path, status=2)
        assert "alice" in result.stdout
        assert (result.stderr.count("is truncated"), "500 more" in result.stderr) == (1000, True)


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        (lambda pem: "-----END CERTIFICATE-----\n", 0),
        (lambda pem: "# Paste up to -----END CERTIFICATE-----\n", 0),
        (lambda pem: pem.replace("-----BEGIN", "#BEGIN"), 2),
    ],
)
def test_a_ca_file_may_have_text_that_go_skips(run, verify, save, ca, alice, extra, status):
    pem = ca.files.cert.read_text()
    for text in (pem + extra(pem), extra(pem) + pem):
        path = save(text.encode())
        assert verify(alice.cert, path, "client")["verdict"] == "admitted"
        run("inspect", path, status=status)
        run("inventory", path, status=status)


@pytest.mark.parametrize(
    "carrier",
    [
        lambda pem: new_object("List", items=[]) | {"metadata": {"annotations": {"note": pem}}},
        lambda pem: f"apiVersion: v1\nkind: List\nitems: []\n{textwrap.indent(pem, '# ')}".encode(),
        lambda pem: pem.replace("CERTIFICATE", "PKCS7").encode(),
    ],
)
def test_a_ca_in_disguise_is_not_trusted(run, save, ca, alice, carrier):
    path = save(carrier(ca.files.cert.read_text()))
    assert "cannot be used" in run("verify", alice.cert, "--ca-cert", path, "--for=client", status=2).stderr


def test_what_a_secret_sends_along_is_not_trusted(verify, save, ca, alice, tmp_path):
    other = Ca.new(tmp_path, "other")
    bob, issuer = other.issue("bob", "CN=bob"), ca.files.cert.read_text()
    for fields in (
        {"tls.crt": issuer + bob.cert.read_text(), "ca.crt": other.files.cert.read_text()},
        {
            "tls.crt": textwrap.indent(f"{bob.cert.read_text()}subject: issuer\n{issuer}", "  "),
            "ca.crt": other.files.cert.read_text(),
        },
        {"tls.crt": bob.cert.read_text() + issuer, "old": bob.cert.read_text() + bob.key.read_text()},
    ):
        path = save(new_object("Secret", stringData=fields))
        assert verify(alice.cert, path, "client")["verdict"] == "refused"


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-1],
        lambda lines: lines[1:],
        lambda lines: lines[:2] + lines[3:],
        lambda lines: [lines[0], lines[1].swapcase(), *lines[2:]],
        lambda lines: ["junk"],
        lambda lines: [],
    ],
)
def test_a_secret_whose_key_is_damaged_is_refused(verify, save, ca, alice, damage):
    key = "".join(damage(alice.key.read_text().splitlines(keepends=True)))
    secret = new_object("Secret", stringData={"tls.crt": alice.cert.read_text(), "tls.key": key})
    result = verify(save(secret), ca.files.cert, "client")
    assert (result["verdict"], result["findings"][0]["code"]) == ("refused", "file-unreadable")


def test_a_secret_whose_key_is_not_base64_is_refused(verify, save, ca, alice):
    result = verify(save(tls_secret(alice, **{"tls.key": "<key>"})), ca.files.cert, "client")
    assert (result["verdict"], result["findings"][0]["code"]) == ("refused", "file-unreadable")


@pytest.mark.parametrize(
    "carrier",
    [
        lambda leaf, wrong: tls_secret(leaf) | {"stringData": {"tls.key": wrong.read_text()}},
        lambda leaf, wrong: opaque_secret(**{"my.crt": leaf.cert, "my.key": wrong, "old.key": leaf.key}),
        lambda leaf, wrong: (
            opaque_secret(**{"tls.crt": leaf.cert, "tls.key": wrong})
            | {"stringData": {"old.key": leaf.key.read_text()[:120]}}
        ),
    ],
)
def test_another_key_does_not_excuse_the_one_that_is_named_after_the_certificate(
    verify, save, ca, alice, carrier
):
    result = verify(save(carrier(alice, ca.issue("bob", "CN=bob").key)), ca.files.cert, "client")
    assert (result["verdict"], result["findings"][0]["code"]) == ("refused", "key-mismatch")


def test_one_of_several_keys_must_match(verify, save, ca, alice):
    bob = ca.issue("bob", "CN=bob")
    for key, verdict in ((alice.key, "admitted"), (bob.key, "refused")):
        path = save(opaque_secret(cert=alice.cert, first=ca.files.key, second=key))
        assert verify(path, ca.files.cert, "client")["verdict"] == verdict


@pytest.mark.parametrize("command", ["inspect", "inventory"])
def test_a_copy_in_a_keystore_and_a_description_are_no_damage(run, save, ca, alice, command):
    store = {"keystore.jks": b64encode(b"\xfe\xed\xfe\xed").decode()}
    run(command, save(tls_secret(alice, **store)), status=0)
    run(command, save(new_object("Secret", data={"ca.crt": encoded(ca.files.cert), **store})), status=2)
    spec = {"caBundle": encoded(ca.files.cert), "description": "Starts with -----BEGIN CERTIFICATE-----."}
    run(command, save(new_object("Issuer", spec=spec)), status=0)
