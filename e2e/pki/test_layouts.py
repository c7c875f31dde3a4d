"""Folders that are healthy, although they are not a kubeadm control plane's as it comes."""

import json
import shutil
from datetime import timedelta

import pytest

from .folder import FIXTURES, THEN, Folder
from .kubeadm import configuration


@pytest.fixture
def folder(copy_of):
    return copy_of("v1.34")


@pytest.fixture
def check(run):
    def call(path, *flags, status=0, now=THEN):
        return json.loads(run("pki", "check", path, "-o", "json", *flags, status=status, now=now).stdout)

    return call


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "kubeadm.yaml"
        path.write_text(text)
        return f"--config={path}"

    return write


@pytest.mark.parametrize("is_linked", [False, True])
def test_kubesprays_folder_is_found_from_above_and_from_within(check, folder, is_linked):
    (folder / "pki").rename(folder / "ssl")
    if is_linked:
        (folder / "pki").symlink_to("ssl")
    for given in (folder, folder / "ssl"):
        assert len(check(given, "--strict")["certificates"]) == 15


def test_a_worker_needs_only_its_ca_and_its_kubeconfig(check, folder, tmp_path):
    worker = tmp_path / "worker"
    (worker / "pki").mkdir(parents=True)
    for file in ("pki/ca.crt", "kubelet.conf"):
        shutil.copy(folder / file, worker / file)
    assert check(worker, "--strict")["role"] == "worker"

    (worker / "pki/ca.crt").unlink()
    assert [finding["field"] for finding in check(worker, status=1)["findings"]] == ["pki/ca.crt"]


def test_a_control_plane_that_has_lost_its_kubeconfigs_is_not_healthy(check, folder):
    for kubeconfig in folder.path.glob("*.conf"):
        kubeconfig.unlink()
    assert len(check(folder, status=1)["findings"]) == 4


def test_an_address_that_kubeadm_picks_is_not_missed(check, folder, config):
    assert check(folder, config(configuration().replace("192.0.2.10", "0.0.0.0")))["findings"] == []


@pytest.mark.parametrize("is_inside", [True, False])
def test_every_command_honours_certificates_dir(run, check, config, tmp_path, is_inside):
    root = tmp_path / "node"
    certificates = root / "secrets" if is_inside else tmp_path / "secrets"
    named = "/etc/kubernetes/secrets" if is_inside else certificates
    flag = config(configuration(f"certificatesDir: {named}\nencryptionAlgorithm: ECDSA-P256"))

    run("pki", "init", root, flag)
    before = (certificates / "apiserver.crt").read_bytes()
    run("pki", "renew", root, flag, "apiserver")

    assert (certificates / "apiserver.crt").read_bytes() != before
    assert not (root / "pki").exists()
    assert len(check(root, flag, "--strict", now=None)["certificates"]) == 15


@pytest.mark.parametrize("is_configured", [True, False])
def test_kubeconfigs_among_the_certificates_are_renewed_and_rotated(
    run, check, config, tmp_path, is_configured
):
    root = tmp_path / "node"
    flag = config(configuration("certificatesDir: /etc/kubernetes\nencryptionAlgorithm: ECDSA-P256"))
    flags = [flag] if is_configured else []
    run("pki", "init", root, flag)
    before = (root / "admin.conf").read_bytes()

    run("pki", "renew", root, *flags)

    assert (root / "admin.conf").read_bytes() != before
    assert len(check(root, *flags, "--strict", now=None)["certificates"]) == 15
    for step in (["start"], ["switch"], ["finish", "--assume-renewed"]):
        run("pki", "rotate", root, *step, *flags)
    assert check(root, *flags, "--strict", now=None)["findings"] == []
    assert not (root / "pki").exists()
    assert not (tmp_path / "tmp").exists()


def test_init_completes_a_root_folder_that_has_only_its_ca(run, folder, config, tmp_path):
    root = tmp_path / "node"
    root.mkdir()
    for name in ("ca.crt", "ca.key"):
        shutil.copy(folder / f"pki/{name}", root)
    flag = config(configuration("certificatesDir: /etc/kubernetes\nencryptionAlgorithm: ECDSA-P256"))

    run("pki", "init", root, flag, now=THEN)

    assert (root / "admin.conf").exists()
    assert (root / "apiserver.crt").exists()


def test_the_configured_client_for_an_external_etcd_must_not_expire(check, folder, config):
    folder.reissue("pki/apiserver-etcd-client.crt", end=THEN - timedelta(days=1))
    (folder / "pki/apiserver-etcd-client.crt").rename(folder / "pki/etcd/client.pem")
    external = "etcd: {external: {certFile: /etc/kubernetes/pki/etcd/client.pem}}"

    [finding] = check(folder, config(configuration(external)), status=1)["findings"]

    assert (finding["code"], finding["field"]) == ("certificate-expired", "pki/etcd/client.pem")


def test_an_intermediate_still_follows_each_renewed_certificate(run, check, tmp_path):
    from_report = Folder(FIXTURES.parent / "reported/pki-renew-two-tier").copy_to(tmp_path / "case")
    root = from_report / "kubernetes"

    run("pki", "renew", root, "--ca-dir", from_report / "cas", now=THEN)

    assert (root / "pki/apiserver.crt").read_text().count("BEGIN CERTIFICATE") == 2
    assert check(root)["ok"]


def test_a_rehearsal_on_a_copy_does_not_renew_the_live_folder(run, folder, config, tmp_path):
    before = folder.contents()
    flag = config(configuration(f"certificatesDir: {folder / 'pki'}"))
    assert "certificatesDir" in run("pki", "renew", folder.copy_to(tmp_path / "copy"), flag, status=2).stderr
    assert folder.changed_since(before) == set()


@pytest.mark.parametrize("name", ["pki", "certs"])
def test_renewal_names_the_kubeconfigs_that_are_not_beside_the_certificates(run, new_folder, tmp_path, name):
    root, apart = new_folder(), tmp_path / "apart" / name
    before = root.contents()
    assert "file-missing" not in run("pki", "renew", root / "pki").stderr
    assert "scheduler.conf" in root.changed_since(before)

    apart.parent.mkdir()
    (root / "pki").rename(apart)
    assert "lacks admin.conf, controller-manager.conf and scheduler.conf" in run("pki", "renew", apart).stderr
    assert "file-missing" not in run("pki", "renew", apart, "apiserver").stderr

    before = root.contents()
    (config := tmp_path / "kubeadm.yaml").write_text(f"kind: ClusterConfiguration\ncertificatesDir: {apart}")
    assert "file-missing" not in run("pki", "renew", root, "--config", config).stderr
    assert "scheduler.conf" in root.changed_since(before)


def test_a_rotation_names_the_kubeconfigs_that_it_did_not_find(run, new_folder, tmp_path):
    root, apart = new_folder(), tmp_path / "apart/pki"
    apart.parent.mkdir()
    (root / "pki").rename(apart)
    assert "file-missing" not in run("pki", "rotate", apart, "start", "--ca=etcd-ca", "--dry-run").stdout
    printed = run("pki", "rotate", apart, "start").stdout
    assert "lacks admin.conf, kubelet.conf, controller-manager.conf and scheduler.conf" in printed

    before = root.contents()
    apart.rename(root / "pki")
    assert "file-missing" not in run("pki", "rotate", root, "start").stdout
    assert "scheduler.conf" in root.changed_since(before)
