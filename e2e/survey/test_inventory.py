"""`csrkit inventory`, on files and against a real API server."""

import json
import shutil
import subprocess
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.hazmat.primitives.serialization.pkcs7 import serialize_certificates

from ..controller.requests import Requests
from ..harness.leaks import Secrets
from ..harness.manual import ROOT
from ..harness.pki import Authority
from ..pods.node import Namespace
from ..pods.objects import ADMISSION, BUNDLE, SERVICE, webhook
from .conftest import RBAC

PAST = timedelta(minutes=-1)
SECRETS = "/api/v1/namespaces/default/secrets"


@pytest.fixture
def ca(tmp_path):
    return Authority(tmp_path, "test-ca")


def base64(path):
    return b64encode(path.read_bytes()).decode()


def tls_secret(name, certificate, key):
    data = {"tls.crt": base64(certificate), "tls.key": base64(key)}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}


def flagged(result, code):
    return {
        line["commonName"] for line in result.lines if code in [each["code"] for each in line["findings"]]
    }


def plant_everywhere(cluster, ca, folder):
    """An expired certificate in each kind of place, named after it. Returns the end of each one's place."""
    places = {}

    def expired(name, place):
        places[name] = place
        return ca.issue(name, f"CN={name}", lifetime=PAST)

    def create(path, name, **fields):
        cluster.api.call("POST", path, {"metadata": {"name": name}, **fields})

    pair = expired("secret", "Secret default/old, tls.crt")
    cluster.api.call("POST", SECRETS, tls_secret("old", pair.cert, pair.key))
    user = {"client-certificate-data": base64(expired("login", 'value, the user "u"').cert)}
    kubeconfig = json.dumps({"kind": "Config", "clusters": [], "users": [{"name": "u", "user": user}]})
    create(SECRETS, "login", stringData={"value": kubeconfig})
    text = expired("map", "ConfigMap default/old, roots.txt").cert.read_text()
    create("/api/v1/namespaces/default/configmaps", "old", data={"roots.txt": text})
    for kind in ("validating", "mutating"):
        config = SERVICE | {"caBundle": base64(expired(kind, "webhooks[0].clientConfig.caBundle").cert)}
        create(
            f"{ADMISSION}/{kind}webhookconfigurations", "old", webhooks=[webhook("a", clientConfig=config)]
        )
    spec = {
        "group": "old.example",
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
        **SERVICE,
    }
    spec["caBundle"] = base64(expired("api", "APIService v1.old.example, spec.caBundle").cert)
    create("/apis/apiregistration.k8s.io/v1/apiservices", "v1.old.example", spec=spec)
    hook = {"conversionReviewVersions": ["v1"], "clientConfig": SERVICE.copy()}
    hook["clientConfig"]["caBundle"] = base64(
        expired("crd", "spec.conversion.webhook.clientConfig.caBundle").cert
    )
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object"}},
    }
    spec = {
        "group": "crd.example",
        "names": {"kind": "A", "plural": "as"},
        "scope": "Cluster",
        "versions": [version],
    }
    spec["conversion"] = {"strategy": "Webhook", "webhook": hook}
    create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "as.crd.example", spec=spec)
    places["bundle"] = "ClusterTrustBundle old, spec.trustBundle"
    create(BUNDLE, "old", spec={"trustBundle": Authority(folder, "bundle", PAST).files.cert.read_text()})
    requests = Requests(cluster.api)
    pem = expired("csr", "CertificateSigningRequest old, status.certificate").cert.read_bytes()
    requests.put_certificate(requests.approved("old"), pem)
    return places


def test_an_expired_certificate_is_found_in_each_kind_of_place(cluster, run, csrkit, ca, tmp_path):
    search = ["inventory", "--cluster", f"--kubeconfig={cluster.admin_kubeconfig}"]
    assert "expired" not in run(*search, status=0).stdout
    places = plant_everywhere(cluster, ca, tmp_path)
    result = run(*search, "-ojson", status=1)
    found = {line["commonName"]: line["source"]["place"] for line in result.lines if line["expired"]}
    assert {name: place[-len(places[name]) :] for name, place in found.items()} == places
    assert (flagged(result, "certificate-expired"), result.stderr) == (set(places), "")
    left = [line["secondsLeft"] for line in result.lines]
    assert left == sorted(left)

    metrics = run(*search, "-oprometheus", status=1).stdout
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert metrics.count('{code="certificate-expired",') == len(places)
    printed = metrics + result.stdout + run(*search, "--verbose", status=1).stdout
    assert not Secrets.of((tmp_path / "secret.key").read_bytes()).show_in(printed)

    # The API server takes no expired certificate for a pod, so the clock is moved instead.
    shop = Namespace(cluster.api, "shop")
    shop.ask(shop.pod("web"))
    objects = cluster.kubectl("get", "podcertificaterequests,pods", "--namespace=shop", "-oyaml")
    sign = ["sign", "-", f"--policy={ROOT}/examples/policies/workloads.yaml", "--test-ca", "-omanifest"]
    cluster.kubectl("replace", "--subresource=status", "-f-", stdin=csrkit(*sign, stdin=objects))
    later = run(
        *search, "-ojson", f"--now={datetime.now(UTC) + timedelta(days=2):%Y-%m-%dT%H:%M:%SZ}", status=1
    )
    assert [line["expired"] for line in later.lines if "PodCertificateRequest shop/" in line["place"]] == [
        True
    ]


def test_admins_are_those_whom_the_cluster_lets_in_and_rbac_makes_so(cluster, run, ca, tmp_path):
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    cluster.api.call("POST", f"{RBAC}/clusterroles", {"metadata": {"name": "all"}, "rules": [rule]})
    cluster.grant("ops", "all")
    cluster.grant("viewers", "view")
    (folder := tmp_path / "users").mkdir()
    for name, group, issuer in (
        ("operator", "ops", cluster.authority),
        ("master", "system:masters", cluster.authority),
        ("viewer", "viewers", cluster.authority),
        ("foreigner", "ops", ca),
    ):
        shutil.copy(issuer.issue(name, f"CN={name},O={group}").cert, folder)
    assert flagged(run("inventory", folder, "-ojson", status=0), "subject-privileged") == {"master"}
    online = ["--cluster", f"--kubeconfig={cluster.admin_kubeconfig}", "--now=2000-01-01T00:00:00Z"]
    result = run("inventory", folder, *online, "-ojson", status=0)
    assert flagged(result, "subject-privileged") == {"master", "operator"}


def test_what_may_not_be_listed_is_named_and_is_no_all_clear(run, reader_of):
    result = run("inventory", "--cluster", reader_of("services"), "-oprometheus", status=2)
    assert "could not look at secrets: " in result.stderr
    assert "\ncsrkit_inventory_unreadable 0" not in result.stdout


def test_a_kubeadm_folder_has_one_row_for_its_ca(run):
    folder = ROOT / "testdata/stored/v1/kubernetes"
    rows = run("inventory", folder, "--now=2027-01-01T00:00:00Z", status=0).stdout.splitlines()
    assert sum(row.startswith("kubernetes (CA) ") for row in rows) == 1
    assert rows[-1].startswith("15 certificates in 20 places")


def test_keys_lifetimes_and_strength_are_flagged(run, ca, tmp_path):
    right, wrong = ca.issue("right", "CN=right"), ca.issue("wrong", "CN=wrong")
    ca.issue("soon", "CN=soon", lifetime=timedelta(days=29))
    shutil.copy(right.key, wrong.key)
    inside = ca.issue("inside", "CN=inside").cert
    (tmp_path / "secret.json").write_text(json.dumps(tls_secret("s", inside, right.key)))
    inside.unlink()
    (tmp_path / "elsewhere").mkdir()
    named = Authority(tmp_path / "elsewhere", "other").issue("named", "CN=named").cert
    user = {"client-certificate": f"elsewhere/{named.name}", "client-key": "right.key"}
    config = {"kind": "Config", "clusters": [], "users": [{"name": "u", "user": user}]}
    (tmp_path / "login").write_text(json.dumps(config))
    key, name = rsa.generate_private_key(65537, 1024), x509.Name.from_rfc4514_string("CN=weak")
    weak = x509.CertificateBuilder(
        name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2049, 1, 1)
    )
    (tmp_path / ".weak.bak").write_bytes(weak.sign(key, hashes.SHA256()).public_bytes(Encoding.DER))

    result = run("inventory", tmp_path, "-ojson", status=0)
    assert flagged(result, "key-mismatch") == {"wrong", "inside", "named"}
    assert (flagged(result, "key-weak"), flagged(result, "certificate-expiring")) == ({"weak"}, {"soon"})
    assert (
        flagged(run("inventory", tmp_path, "--warn=28d", "-ojson", status=0), "certificate-expiring") == set()
    )
    [line] = run("inventory", right.cert, "-ojson", status=0).lines
    [inspected] = run("inspect", right.cert, "-ojson", status=0).lines
    assert {key for key in line if line[key] != inspected.get(key)} == {"source", "secondsLeft", "findings"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda pem: pem[:200] + pem[260:],
        lambda pem: b"",
        lambda pem: pem + pem.replace(b"BEGIN", b"BEGN"),
        lambda pem: b"value: " + b64encode(pem)[:400],
    ],
)
def test_what_cannot_be_read_is_named_and_is_no_all_clear(run, ca, tmp_path, damage):
    (tmp_path / "bad.crt").write_bytes(damage(ca.files.cert.read_bytes()))
    result = run("inventory", tmp_path, status=2)
    assert ("bad.crt: " in result.stderr, "test-ca (CA)" in result.stdout) == (True, True)


@pytest.mark.parametrize("name", ["bad.der", "bad"])
@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize(
    "damage", [lambda der: der[:-30], lambda der: der[:20], lambda der: der[:40] + der[50:]]
)
def test_damaged_der_is_no_all_clear(run, ca, tmp_path, name, container, damage):
    certificate = x509.load_pem_x509_certificate(ca.files.cert.read_bytes())
    der = (
        serialize_certificates([certificate], Encoding.DER)
        if container
        else certificate.public_bytes(Encoding.DER)
    )
    (tmp_path / name).write_bytes(damage(der))
    assert f"{name}: it is DER that is cut short or damaged" in run("inventory", tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pem", bytes(1200)),
        ("a.pem", b"<html>404</html>"),
        ("A.DER", b""),
        ("a.der", b"\x30\x82\x01\x60\x30"),
        ("a.der", bytes(range(1, 200))),
        ("kubeconfig", b"\n"),
        ("super-admin.conf", b""),
    ],
)
def test_a_file_that_has_lost_what_its_name_promises_is_no_all_clear(run, ca, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert f"{name}: it is " in run("inventory", tmp_path, status=2).stderr


def test_every_certificate_of_joined_der_counts(run, ca, tmp_path):
    files = [ca.files.cert, ca.issue("old", "CN=old", lifetime=PAST).cert]
    der = b"".join(
        x509.load_pem_x509_certificate(file.read_bytes()).public_bytes(Encoding.DER) for file in files
    )
    (joined := tmp_path / "joined").write_bytes(der + b"\n")
    assert [line["commonName"] for line in run("inventory", joined, "-ojson", status=1).lines] == [
        "old",
        "test-ca",
    ]
    joined.write_bytes(der[:-30])
    assert "truncated" in run("inventory", joined, status=2).stderr


def test_other_der_is_no_fault(run, ca, tmp_path):
    request = x509.load_pem_x509_csr((ROOT / "examples/user.csr").read_bytes())
    (tmp_path / "request.der").write_bytes(request.public_bytes(Encoding.DER))
    (tmp_path / "99-sysctl.conf").touch()
    (tmp_path / "random").write_bytes(b"\x30\x82" + bytes(range(99, 140)))
    assert run("inventory", tmp_path, status=0).stderr == ""


@pytest.mark.parametrize(
    ("name", "encoding"), [("big.crt", "utf-8"), ("config", "utf-8"), ("big.txt", "utf-16")]
)
def test_large_text_is_searched_whatever_its_name(run, ca, tmp_path, name, encoding):
    old = ca.issue("old", "CN=old", lifetime=PAST).cert.read_text()
    (folder := tmp_path / "folder").mkdir()
    (folder / name).write_text("# a comment\n" * 400_000 + old, encoding=encoding)
    (folder / "db").write_bytes(bytes(5 << 20))
    with (folder / "huge.log").open("wb") as log:
        log.write(b"a line\n" * 1000)
        log.truncate(257 << 20)
    result = run("inventory", folder, "-ojson", status=1)
    assert [line["commonName"] for line in result.lines] == ["old"]
    assert result.stderr.count("it is large") == 2


def test_a_file_beyond_the_limit_is_no_all_clear(run, ca, tmp_path):
    with (tmp_path / "huge.pem").open("wb") as file:
        file.write(ca.files.cert.read_bytes() * 10)
        file.truncate(257 << 20)
    assert "huge.pem: the input is too large" in run("inventory", tmp_path, status=2).stderr


def test_a_subject_stays_text(run, ca, tmp_path):
    ca.issue("odd", 'CN=a\\"} 1\nb\\\\\x1b[2J')
    assert "\x1b" not in run("inventory", tmp_path, status=0).stdout
    metrics = run("inventory", tmp_path, "-oprometheus", status=0).stdout
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)


@pytest.mark.parametrize(
    "around",
    [
        "apiVersion: v1\nkind: Secret\nstringData: {{a: b}}\n---\nkind: Route\nspec: {{a: [{{b: {pem}}}]}}",
        "apiVersion: v1\nkind: ConfigMap\ndata: {{a: b}}\n---\ntls: {{cert: {encoded}}}",
        "apiVersion: v1\nkind: Secret\n{{{{ if }}}}: [\ndata: {encoded}",
        "tls:\n  cert: {encoded}\n",
        """apiVersion: v1\nkind: Secret\nstringData: {{config: '{{"certData":"{encoded}"}}'}}""",
        "users: [{{name: u, user: {{client-certificate-data: {encoded}}}}}]",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_certificate_is_found_amid_anything(run, ca, tmp_path, around, encoding):
    old = ca.issue("old", "CN=old", lifetime=PAST).cert
    text = around.format(pem=json.dumps(old.read_text()), encoded=base64(old))
    (tmp_path / "given").write_text(text, encoding=encoding, newline="\r\n")
    result = run("inventory", tmp_path / "given", "-ojson", status=1)
    assert ([line["commonName"] for line in result.lines], result.stderr) == (["old"], "")


@pytest.mark.parametrize("key", [b"", b"changeme", b"-----BEGIN EC PRIVATE KEY-----\nMHcC"])
def test_a_key_that_is_none_is_flagged(run, ca, tmp_path, key):
    pair = ca.issue("leaf", "CN=leaf")
    pair.key.write_bytes(key)
    (tmp_path / "secret.json").write_text(json.dumps(tls_secret("s", pair.cert, pair.key)))
    for path in (pair.cert, tmp_path / "secret.json"):
        assert flagged(run("inventory", path, "-ojson", status=0), "key-mismatch") == {"leaf"}


def test_a_keystore_is_unread_unless_it_is_a_copy(run, ca):
    def secret(store):
        data = {"ca.crt": base64(ca.files.cert), store: b64encode(b"\xfe\xed\xfe\xed").decode()}
        return json.dumps({"apiVersion": "v1", "kind": "Secret", "data": data})

    run("inventory", "-", stdin=secret("truststore.jks"), status=0)
    assert "keystore.jks" in run("inventory", "-", stdin=secret("keystore.jks"), status=2).stderr


def test_the_metrics_are_written_when_the_cluster_is_not_there(run, ca, tmp_path):
    flags = ["--cluster", f"--kubeconfig={tmp_path}/none", "-oprometheus"]
    metrics = run("inventory", ca.files.cert, *flags, status=2).stdout
    assert ('name="test-ca (CA)"' in metrics, "\ncsrkit_inventory_unreadable 1\n" in metrics) == (True, True)
