"""The control plane's PKI, through the wheel and through the command line."""

import json
import pickle
import re
from datetime import timedelta

import pytest
import yaml
from cryptography import x509
from samples import INPUTS, NOW, ROOT, snake_case

import csrkit

KUBEADM = ROOT / "testdata/kubeadm"
CURRENT, OLD, REQUESTS = (
    {str(path.relative_to(KUBEADM / name)): path for path in (KUBEADM / name).rglob("*") if path.is_file()}
    for name in ("v1.34", "v1.25", "csrs")
)
CA, CA_KEY, ADMIN = CURRENT["pki/ca.crt"], CURRENT["pki/ca.key"], CURRENT["admin.conf"]
ETCD_CA, PEER = CURRENT["pki/etcd/ca.crt"], CURRENT["pki/etcd/peer.crt"]
KEY = CA_KEY.read_text()
NODE = {"node": "cp-1", "advertise_address": "10.0.0.10", "now": NOW}
AT_NOW = f"--now={NOW.isoformat()}"


def without_hosts_fields(fields):
    return {key: value for key, value in fields.items() if key not in ("kind", "source", "expired")}


def printed(result):
    return json.loads(result.stdout, object_hook=lambda fields: snake_case(without_hosts_fields(fields)))


def written(plan):
    return {file.path: file.content for file in plan.files}


@pytest.fixture
def crl(tmp_path):
    path = tmp_path / "list.crl"
    path.write_bytes(csrkit.revoke(CA, CA_KEY, certificates=[ADMIN], serials=["0xab"], now=NOW).der)
    return path


def test_contents_are_decoded_as_by_the_cli(cli, crl):
    for path, inspect in [
        (ADMIN, csrkit.inspect_kubeconfig),
        (PEER, csrkit.inspect_certificate),
        (crl, csrkit.inspect_revocation_list),
    ]:
        assert csrkit.inspect_contents(path) == [inspect(path)]
        assert inspect(path).to_dict() == printed(cli("inspect", path, "-ojson"))
    assert csrkit.inspect_contents(CA_KEY) == []


def test_verify_answers_as_the_cli_does(cli, crl):
    for cert, cas, purpose, verdict, options, flags in [
        (ADMIN, CA, "client", "admitted", {}, []),
        (ADMIN, CA, "server", "refused", {}, []),
        (ADMIN, CA, "client", "refused", {"crl": crl}, ["--crl", crl]),
        (PEER, ETCD_CA, "peer", "admitted", {"source_ip": "127.0.0.1"}, ["--source-ip=127.0.0.1"]),
        (PEER, ETCD_CA, "peer", "refused", {"allowed_common_names": ["cp-2"]}, ["--allowed-cn=cp-2"]),
        (PEER, ETCD_CA, "peer", "refused", {"allowed_hostnames": ["cp-2"]}, ["--allowed-hostname=cp-2"]),
    ]:
        found = csrkit.verify(cert, cas, purpose=purpose, now=NOW, **options)
        assert found.verdict == verdict
        assert found.to_dict() == printed(
            cli("verify", cert, "--ca-cert", cas, "--for", purpose, AT_NOW, "-ojson", *flags)
        )


def test_a_list_is_extended_and_loses_what_has_expired(crl):
    later = csrkit.revoke(CA, CA_KEY, crl=crl, serials=["0xcd"], now=NOW + timedelta(days=365))
    parsed = x509.load_der_x509_crl(later.der)
    assert parsed.is_signature_valid(x509.load_pem_x509_certificate(CA.read_bytes()).public_key())
    assert [entry.serial_number for entry in parsed] == [0xAB, 0xCD]
    assert [entry.serial for entry in later.dropped] == [csrkit.inspect_kubeconfig(ADMIN).certificate.serial]
    with pytest.raises(csrkit.InputError, match=r"admin\.conf: .* was not signed by the CA"):
        csrkit.revoke(CA, CA_KEY, certificates=[OLD["admin.conf"]], now=NOW)


def test_an_encrypted_ca_key_needs_its_password():
    cas = {"pki/ca.crt": INPUTS / "ca-with-locked-key.crt", "pki/ca.key": INPUTS / "key-locked-pkcs8.pem"}
    with pytest.raises(csrkit.InputError, match="password"):
        csrkit.pki_init(cas, **NODE)
    assert "admin.conf" in written(csrkit.pki_init(cas, password="made-up-phrase", **NODE))
    assert csrkit.revoke(*cas.values(), password="made-up-phrase", now=NOW).info.version == 2


def test_a_bundle_is_that_of_the_cli(cli):
    paths = [ETCD_CA, ADMIN, CURRENT["pki/front-proxy-ca.crt"], PEER]
    merged, command = csrkit.bundle(paths, without=[ETCD_CA]), ["bundle", *paths, "--without", ETCD_CA]
    assert (merged.pem, merged.base64 + "\n") == (cli(*command).stdout, cli(*command, "-obase64").stdout)
    assert (len(merged.certificates), [finding.code for finding in merged.findings]) == (
        2,
        ["bundle-skipped"],
    )
    assert csrkit.to_cluster_trust_bundle(merged.pem, name="a", signer="example.com/b") == yaml.safe_load(
        cli(*command, "-oclustertrustbundle", "--name=a", "--signer=example.com/b").stdout
    )
    with pytest.raises(csrkit.InputError, match="no CA"):
        csrkit.bundle([CA], drop_expired=True, now=NOW.replace(year=2040))


@pytest.mark.parametrize("folder", [CURRENT, OLD])
def test_an_audit_is_that_of_the_cli_but_for_the_folders_name_in_remedies(cli, folder):
    modes = {name: path.stat().st_mode for name, path in folder.items()}
    ours = csrkit.pki_check(folder, modes=modes, warn=timedelta(days=400), now=NOW).to_dict()
    theirs = printed(cli("pki", "check", folder["admin.conf"].parent, "--warn=400d", AT_NOW, "-ojson"))
    for finding in ours["findings"] + theirs["findings"]:
        del finding["help"], finding["advice"], finding["commands"]
    assert ours == theirs


def test_init_follows_the_arguments_and_the_configuration():
    plan = csrkit.pki_init(
        {},
        config="kind: ClusterConfiguration\napiServer:\n  certSANs: [a.example.com]\n",
        dns_names=["b.example.com"],
        ip_addresses=["10.0.0.11"],
        key_type="p256",
        kubernetes_version="1.25",
        duration=timedelta(hours=1),
        **NODE,
    )
    server = csrkit.inspect_certificate(written(plan)["pki/apiserver.crt"])
    assert server.dns_names[:2] == ["a.example.com", "b.example.com"]
    assert "10.0.0.11" in server.ip_addresses
    assert (server.key.type, server.not_after) == ("p256", NOW + timedelta(hours=1))
    assert [file.path for file in csrkit.pki_init(written(plan), **NODE).files] == ["super-admin.conf"]
    assert not re.search("PRIVATE KEY|client-key-data", repr([plan, plan.files]))


def test_sign_completes_the_requests_and_copies_no_ca_key():
    folder = REQUESTS | {path: CURRENT[path] for path in ("pki/sa.key", "pki/sa.pub")}
    folder |= written(csrkit.pki_sign(folder, CURRENT, now=NOW))
    assert not [path for path in folder if path.endswith("ca.key")]
    assert csrkit.pki_check(folder, now=NOW).findings == []
    assert csrkit.pki_sign(folder, CURRENT, now=NOW).files == []
    assert len(csrkit.pki_sign(folder, CURRENT, replace=True, now=NOW).files) == 12
    plan = csrkit.pki_renew(folder, names=["apiserver"], cas=CURRENT, key_type="p256", now=NOW)
    assert (list(written(plan)), plan.restart) == (
        ["pki/apiserver.key", "pki/apiserver.crt"],
        ["kube-apiserver"],
    )


@pytest.mark.parametrize(
    ("drop_masters", "version", "bindings"),
    [
        (False, None, set()),
        (True, None, {"kubeadm:cluster-admins"}),
        (True, "1.37", {"kubeadm:cluster-admins", "kubeadm:apiserver-kubelet-client"}),
    ],
)
def test_renew_says_what_the_cluster_must_allow_first(drop_masters, version, bindings):
    plan = csrkit.pki_renew(
        OLD, drop_masters=drop_masters, kubernetes_version=version, key_type="p256", now=NOW
    )
    assert {access.binding["metadata"]["name"] for access in plan.access} == bindings
    assert ("super-admin.conf" in written(plan)) == drop_masters


def test_results_can_be_pickled_and_written_as_json():
    for result in [
        csrkit.revoke(CA, CA_KEY, serials=["0xab"], now=NOW),
        csrkit.bundle([CA]),
        csrkit.pki_check(OLD, now=NOW),
        csrkit.pki_renew(OLD, drop_masters=True, key_type="p256", now=NOW),
    ]:
        assert pickle.loads(pickle.dumps(result)) == result
        assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
        assert repr(result).startswith(f"<{type(result).__name__} ")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: csrkit.verify(CA, CA, purpose="user"),
        lambda: csrkit.verify(KEY, CA, purpose="client"),
        lambda: csrkit.verify(CA, CA, purpose="peer", source_ip=KEY),
        lambda: csrkit.revoke(CA, KEY, serials=[KEY], now=NOW),
        lambda: csrkit.revoke(KEY, CA),
        lambda: csrkit.bundle(KEY),
        lambda: csrkit.to_cluster_trust_bundle(CA, name=KEY),
        lambda: csrkit.inspect_kubeconfig(KEY),
        lambda: csrkit.inspect_revocation_list(KEY),
        lambda: csrkit.pki_init({}, config=KEY),
        lambda: csrkit.pki_check({KEY: ""}),
        lambda: csrkit.pki_check(KUBEADM),
        lambda: csrkit.pki_check(CURRENT, modes={"admin.conf": -1}),
        lambda: csrkit.pki_renew(CURRENT, drop_masters=True, kubernetes_version=KEY),
    ],
)
def test_a_wrong_call_is_an_input_error_that_repeats_no_key(attempt):
    with pytest.raises(csrkit.InputError) as caught:
        attempt()
    assert KEY[40:60] not in str(caught.value)


def test_our_own_secret_is_read_back_beside_a_damaged_one():
    damaged = "---\napiVersion: v1\nkind: Secret\ndata: {tls.crt: bm8=}\n"
    certificate, unreadable = csrkit.inspect_contents(csrkit.to_secret(CA, CA_KEY, "ca") + damaged)
    assert certificate.place == "Secret ca, tls.crt"
    assert unreadable == csrkit.Unreadable("Secret, tls.crt: it holds no certificate")


def test_a_ca_is_replaced_in_three_steps():
    plan = csrkit.pki_init({}, node="cp-1", advertise_address="10.0.0.10")
    kubeadm = {file.path: file.content for file in plan.files}
    own = {name: kubeadm[f"pki/{name}"] for name in ("ca.crt", "ca.key")}
    for rotate, folder, path in [
        (csrkit.pki_rotate, kubeadm, "pki/ca.crt"),
        (csrkit.ca_rotate, own, "ca.crt"),
    ]:
        old = folder[path]
        for step in ["start", "switch", "finish"]:
            lifetime = timedelta(days=400) if step == "start" else None
            plan = rotate(folder, step=step, assume_renewed=step == "finish", ca_duration=lifetime)
            folder.update({file.path: file.content for file in plan.files})
            for removed in plan.remove:
                del folder[removed]
            assert (old in folder[path], plan.rotations[0].step) == (step != "finish", step)
            assert plan.instructions


def test_a_result_that_is_not_ok_is_falsy():
    admitted = csrkit.verify(ADMIN, CA, purpose="client", now=NOW)
    refused = csrkit.verify(ADMIN, ETCD_CA, purpose="client", now=NOW)
    undecided = csrkit.verify(PEER, ETCD_CA, purpose="peer", source_ip="192.0.2.99", now=NOW)
    assert [(each.verdict, each.ok, bool(each)) for each in (admitted, refused, undecided)] == [
        ("admitted", True, True),
        ("refused", False, False),
        ("undecided", False, False),
    ]
    assert csrkit.check(ROOT / "examples/kubelet-serving.yaml")
    assert not csrkit.check(ROOT / "examples/four-mistakes.yaml")
    assert not csrkit.pki_check(CURRENT, now=NOW + timedelta(days=9999))
    assert csrkit.inspect_certificate(CA)


@pytest.mark.parametrize(
    "empty", [[], (), set(), {}, iter([]), [""], "", b""], ids=lambda empty: type(empty).__name__
)
def test_an_empty_list_never_passes_for_no_restriction(empty):
    for option, call in {
        "allowed_common_names": lambda **given: csrkit.verify(ADMIN, CA, purpose="client", **given),
        "allowed_hostnames": lambda **given: csrkit.verify(ADMIN, CA, purpose="client", **given),
        "permit": lambda **given: csrkit.create_ca("team", KEY, **given),
        "names": lambda **given: csrkit.pki_renew(CURRENT, **given),
    }.items():
        with pytest.raises(csrkit.InputError) as raised:
            call(**{option: empty}, now=NOW)
        assert raised.value.option == option


def test_a_secret_and_a_kubeconfig_are_sensitive_and_a_certificate_is_not():
    files = [csrkit.to_secret(CA, CA_KEY, "ca"), ADMIN, CA]
    assert list(map(csrkit.sensitive_kind, files)) == ["secret", "kubeconfig", None]
