"""`csrkit pki init`. test_boot.py starts servers on its output."""

import stat
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from .folder import CA, CAS, ETCD_CA, FIXTURES, KUBECONFIGS, LEAVES, THEN, Folder
from .kubeadm import Kubeadm, configuration

KUBEADMS = Folder(FIXTURES / "v1.34")
LIKE_THE_FIXTURES = ["--node=cp-1", "--advertise-address=192.0.2.10", "--ip=127.0.0.1"]
QUICK = "encryptionAlgorithm: ECDSA-P256\n"

EVERY_SETTING = """\
encryptionAlgorithm: ECDSA-P384
clusterName: shop
controlPlaneEndpoint: api.example.com:8443
certificateValidityPeriod: 720h
caCertificateValidityPeriod: 17520h
networking:
  serviceSubnet: 10.200.0.0/16,fd00:200::/112
  dnsDomain: shop.internal
apiServer:
  certSANs: [198.51.100.7, "*.api.example.com", "2001:db8::7"]
etcd:
  local:
    serverCertSANs: [etcd.example.com]
    peerCertSANs: [peer.example.com, 198.51.100.8]
"""
EXTERNAL_ETCD = QUICK + 'etcd: {external: {endpoints: ["http://192.0.2.20:2379"]}}'


def test_it_writes_kubeadms_files_with_kubeadms_modes(initialised):
    folder = initialised.folder
    modes = {file: stat.S_IMODE((folder / file).stat().st_mode) for file in folder.contents()}

    assert modes.keys() == KUBEADMS.contents().keys()
    assert {mode for file, mode in modes.items() if file.endswith((".key", ".conf"))} == {0o600}
    assert {mode for file, mode in modes.items() if file.endswith(".crt")} == {0o644}


def test_the_cas_and_the_lifetimes_are_kubeadms(initialised):
    ours = initialised.folder
    for file in CAS:
        assert ours.profile(file).subject == KUBEADMS.profile(file).subject
        assert ours.profile(file).names == KUBEADMS.profile(file).names
    for file in (*CAS, *LEAVES):
        assert ours.lifetime(file) == KUBEADMS.lifetime(file), file
        assert ours.key(file).key_size == 2048


def test_flags_alone_give_kubeadms_certificates_with_p256_keys(run, tmp_path):
    ours = Folder(tmp_path / "kubernetes")

    run("pki", "init", ours, *LIKE_THE_FIXTURES)

    assert ours.profiles() == KUBEADMS.profiles()
    assert {ours.key(file).curve.name for file in (*CAS, *LEAVES)} == {"secp256r1"}
    assert {ours.setting(file, "server") for file in KUBECONFIGS} == {"https://192.0.2.10:6443"}
    assert load_pem_public_key((ours / "pki/sa.pub").read_bytes()) == ours.key("pki/sa.pub").public_key()


@pytest.mark.parametrize("settings", [EVERY_SETTING, EXTERNAL_ETCD], ids=["every setting", "external etcd"])
def test_a_configuration_means_what_it_means_to_kubeadm(run, audit, tmp_path, settings):
    kubeadm = Kubeadm(tmp_path / "root", configuration(settings, port=7443))
    kubeadm.init()
    theirs, ours = kubeadm.folder, Folder(tmp_path / "kubernetes")

    run("pki", "init", ours, "--config", kubeadm.config)

    assert ours.contents().keys() == theirs.contents().keys()
    assert ours.profiles() == theirs.profiles()
    for file in (CA, *theirs.leaves()):
        assert ours.lifetime(file) == theirs.lifetime(file), file
        assert ours.key(file).curve == theirs.key(file).curve
    for file in KUBECONFIGS:
        for setting in ("server", "cluster", "user"):
            assert ours.setting(file, setting) == theirs.setting(file, setting), file
    assert audit(theirs, "--config", kubeadm.config, "--warn=1d") == set()


def test_flags_override_the_configuration_or_add_to_it(run, initialised, tmp_path):
    ours = Folder(tmp_path / "kubernetes")
    flags = ["--node=cp-2", "--dns=api.example.com", "--ip=198.51.100.7", "--key-type=p384", "--duration=90d"]

    run("pki", "init", ours, "--config", initialised.config, *flags)

    names = KUBEADMS.profile("pki/apiserver.crt").names - {"cp-1"}
    assert ours.profile("pki/apiserver.crt").names == names | {"cp-2", "api.example.com", "198.51.100.7"}
    assert ours.profile("kubelet.conf").subject == "CN=system:node:cp-2,O=system:nodes"
    assert ours.key("admin.conf").curve.name == "secp384r1"
    assert ours.lifetime("admin.conf") == timedelta(days=90)


@pytest.mark.parametrize("version", ["1.25", "v1.28.15"])
def test_an_old_version_has_the_old_subjects_and_no_super_admin(run, tmp_path, version):
    ours = Folder(tmp_path / "kubernetes")

    run("pki", "init", ours, *LIKE_THE_FIXTURES, "--kubernetes-version", version)

    assert ours.profiles() == Folder(FIXTURES / "v1.25").profiles()


@pytest.mark.parametrize(
    ("version", "grouped"), [("1.29", True), ("1.34.7", True), ("1.34.8", False), ("1.37", False)]
)
def test_the_kubelet_client_loses_its_group_in_newer_versions(new_folder, version, grouped):
    ours = new_folder("--kubernetes-version", version)

    assert ours.groups("pki/apiserver-kubelet-client.crt") == ["kubeadm:cluster-admins"] * grouped
    assert ours.groups("admin.conf") == ["kubeadm:cluster-admins"]


def test_existing_cas_are_used_and_nothing_is_overwritten(run, copy_of):
    folder = copy_of("v1.34")
    missing = {"pki/etcd/peer.crt", "pki/etcd/peer.key", "scheduler.conf"}
    for file in missing:
        (folder / file).unlink()
    before = folder.contents()

    run("pki", "init", folder, *LIKE_THE_FIXTURES, now=THEN)

    assert folder.changed_since(before) == missing
    folder.verify_leaves()


def test_a_key_without_its_certificate_is_not_overwritten(run, new_folder):
    folder = new_folder()
    (folder / "pki/apiserver.crt").unlink()
    before = folder.contents()

    run("pki", "init", folder, *LIKE_THE_FIXTURES, status=None)

    assert folder.changed_since(before) <= {"pki/apiserver.crt"}
    folder.verify_leaves()


def test_a_ca_without_its_key_is_not_replaced(run, new_folder):
    folder = new_folder()
    for file in ("pki/etcd/ca.key", "pki/etcd/peer.crt", "pki/etcd/peer.key"):
        (folder / file).unlink()
    before = folder.contents()

    result = run("pki", "init", folder, *LIKE_THE_FIXTURES, status=None)

    assert result.returncode in (1, 2)
    assert "etcd/ca.key" in result.stderr
    assert folder.changed_since(before) == set()


def test_given_the_pki_folder_it_puts_the_kubeconfigs_above_it(run, tmp_path):
    ours = Folder(tmp_path / "kubernetes")

    run("pki", "init", ours / "pki", *LIKE_THE_FIXTURES)

    assert ours.contents().keys() == KUBEADMS.contents().keys()
    assert ours.certificate(ETCD_CA) != ours.certificate(CA)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ([*LIKE_THE_FIXTURES, "--key-type=ed25519"], "ed25519"),
        ([*LIKE_THE_FIXTURES, "--kubernetes-version=newest"], "newest"),
        ([*LIKE_THE_FIXTURES, "--dns=not a name"], "not a name"),
        (["--node=cp-1"], "advertise"),
        (["--advertise-address=192.0.2.10"], "node"),
        (["--config", FIXTURES / "v1.34/admin.conf"], "admin.conf"),
    ],
)
def test_a_wrong_call_writes_nothing(run, tmp_path, flags, named):
    result = run("pki", "init", tmp_path / "kubernetes", *flags, status=2)

    assert named in result.stderr.lower()
    assert Folder(tmp_path).contents() == {}
