"""`csrkit bundle`, and a real API server that is given its output."""

import json
import stat
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509

from ..harness import wait_until
from ..harness.manual import ROOT
from .folder import CA, THEN
from .forge import EXPIRED, Ca, concatenate, in_days


@pytest.fixture
def cas(tmp_path):
    return [Ca.new(tmp_path, name).files.cert for name in "abc"]


def names(pem):
    return [each.subject.rfc4514_string() for each in x509.load_pem_x509_certificates(pem.encode())]


def test_the_order_is_stable_and_nothing_comes_twice(run, cas, tmp_path):
    a, b, c = cas

    merged = run("bundle", c, concatenate(tmp_path / "two.crt", b, c), a, a).stdout

    assert merged == "".join(ca.read_text() for ca in cas)


def test_leaves_and_keys_are_left_out(run, ca, tmp_path):
    leaf = ca.subordinate("between").issue("leaf", "CN=leaf")
    mixed = concatenate(tmp_path / "mixed.pem", leaf.key, leaf.cert, ca.files.key, ca.files.cert)

    result = run("bundle", mixed)

    assert names(result.stdout) == ["CN=between", "CN=ca"]
    assert "leaf" in result.stderr


def test_a_folder_is_searched_for_cas(run, copy_of):
    merged = run("bundle", copy_of("v1.34") / "pki", now=THEN).stdout

    assert names(merged) == ["CN=etcd-ca", "CN=front-proxy-ca", "CN=kubernetes"]


def test_without_goes_by_the_key_and_not_by_the_name(run, copy_of, tmp_path):
    leaving, namesake = copy_of("v1.34"), copy_of("v1.25")
    first_edition = concatenate(tmp_path / "first.crt", leaving / CA)
    leaving.reissue(CA)

    result = run("bundle", first_edition, leaving / CA, namesake / CA, "--without", first_edition, now=THEN)

    assert result.stdout == (namesake / CA).read_text()


def test_an_expired_ca_stays_until_it_is_dropped(run, ca, tmp_path):
    both = [ca.files.cert, Ca.new(tmp_path, "old", days=EXPIRED).files.cert]

    assert names(run("bundle", *both).stdout) == ["CN=ca", "CN=old"]
    assert names(run("bundle", *both, "--drop-expired").stdout) == ["CN=ca"]
    assert names(run("bundle", *both, "--drop-expired", now=in_days(-2)).stdout) == ["CN=ca", "CN=old"]


def test_base64_is_one_line_for_a_ca_bundle_field(run, cas):
    [line] = run("bundle", *cas, "-o", "base64").stdout.splitlines()

    assert b64decode(line, validate=True).decode() == run("bundle", *cas).stdout


def test_a_file_is_replaced_only_by_force_and_never_by_an_empty_bundle(run, cas):
    a, b, _ = cas
    before = a.read_text()

    run("bundle", a, b, "--out", a, status=2)
    assert run("bundle", a, "--without", a, "--out", a, "--force", status=None).returncode != 0
    assert a.read_text() == before

    run("bundle", a, b, "--out", a, "--force")
    assert names(a.read_text()) == ["CN=a", "CN=b"]


def test_changes_at_once_are_all_kept_and_so_is_the_mode(run, ca, tmp_path):
    leaked, *new = (Ca.new(tmp_path, f"ca-{number}").files.cert for number in range(9))
    bundle = concatenate(tmp_path / "bundle.crt", ca.files.cert, leaked)
    bundle.chmod(0o640)

    with ThreadPoolExecutor(9) as pool:
        changes = [["--without", leaked], *([each] for each in new)]
        list(pool.map(lambda change: run("bundle", bundle, *change, "--out", bundle, "--force"), changes))

    assert set(names(bundle.read_text())) == {"CN=ca", *(f"CN=ca-{number}" for number in range(1, 9))}
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "flags",
    [["--name=team"], ["--signer=example.com/team"], ["--signer=example.com/team", "--name=v2"]],
    ids=" ".join,
)
def test_the_api_server_accepts_our_cluster_trust_bundle(run, initialised_cluster, cas, flags):
    manifest = run(
        "bundle", *cas, *cas, "-o", "clustertrustbundle", "--kubernetes-version=1.34", *flags
    ).stdout

    stored = json.loads(initialised_cluster.kubectl("create", "-f", "-", "-o", "json", stdin=manifest))

    assert stored["spec"]["trustBundle"] == run("bundle", *cas).stdout
    assert ("signerName" in stored["spec"]) == flags[0].startswith("--signer")


def test_a_teams_ca_is_added_to_a_running_api_server_and_withdrawn(
    run, verify, initialised_cluster, client_cas, ca
):
    cluster, bundle = initialised_cluster, client_cas.bundle
    alice, own = ca.issue("alice", "CN=alice,O=shop"), cluster.files.pair("pki/apiserver-kubelet-client.crt")
    assert cluster.identify(alice) is None

    run("bundle", bundle, ca.files.cert, "--out", bundle, "--force")
    wait_until(lambda: cluster.identify(alice) is not None, "the API server to read the bundle")

    for client in (alice, own):
        answer, seen = verify(client.cert, bundle, "client"), cluster.identify(client)
        assert (answer["user"], answer["groups"]) == (seen["username"], seen["groups"])

    run("bundle", bundle, "--without", ca.files.cert, "--out", bundle, "--force")
    wait_until(lambda: cluster.identify(alice) is None, "the API server to read the bundle")

    assert verify(alice.cert, bundle, "client")["verdict"] == "refused"
    assert cluster.identify(own)["username"] == "kube-apiserver-kubelet-client"


@pytest.mark.parametrize(
    ("release", "version"), [(None, "v1"), ("1.37", "v1"), ("v1.36.2", "v1beta1"), ("1.32", "v1alpha1")]
)
def test_a_trust_bundle_is_in_the_form_that_the_release_serves(run, release, version):
    flags = [f"--kubernetes-version={release}"] if release else []
    ca = ROOT / "testdata/conformance/ca/p256.crt"
    manifest = run("bundle", ca, "-o", "clustertrustbundle", *flags).stdout
    assert f"apiVersion: certificates.k8s.io/{version}\n" in manifest
