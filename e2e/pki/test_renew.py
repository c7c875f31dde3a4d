"""`csrkit pki renew`. test_drop_masters.py has the change of subjects."""

import stat
from datetime import timedelta

import pytest

from .faults import interrupted
from .folder import CA, CAS, LEAVES, THEN, Folder
from .forge import alt_names

APISERVER = "pki/apiserver.crt"
ITS_PAIR = {APISERVER, "pki/apiserver.key"}
# The kubelet renews its own.
RENEWED = [file for file in LEAVES if file != "kubelet.conf"]


def test_it_renews_all_that_kubeadm_would_even_after_they_expired(run, audit, copy_of, nowhere):
    folder, later = copy_of("v1.34"), THEN + timedelta(days=400)
    before, profiles = folder.contents(), folder.profiles()

    result = run("pki", "renew", folder, now=later)

    assert folder.changed_since(before) == {*RENEWED, *(file.replace(".crt", ".key") for file in RENEWED)}
    assert folder.profiles() == profiles
    folder.verify_leaves()
    assert {folder.key(file).key_size for file in RENEWED} == {2048}
    assert {folder.lifetime(file) for file in RENEWED} == {timedelta(days=365)}
    assert folder.setting("admin.conf", "server") == nowhere
    assert audit(folder, status=1, now=later) == {("certificate-expired", "kubelet.conf")}
    for component in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"):
        assert component in result.stderr


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["apiserver"], ITS_PAIR),
        (["etcd-peer", "admin.conf"], {"pki/etcd/peer.crt", "pki/etcd/peer.key", "admin.conf"}),
        (["all"], {*RENEWED, *(file.replace(".crt", ".key") for file in RENEWED)}),
    ],
)
def test_it_renews_what_is_named_and_keeps_a_backup(run, new_folder, names, files):
    folder = new_folder()
    before = folder.contents()

    run("pki", "renew", folder / "pki", *names)

    assert folder.changed_since(before) == files
    [backup] = (folder / "tmp").glob("csrkit-backup-*")
    assert Folder(backup).contents() == {file: before[file] for file in files}
    for file in files:
        for path in (folder / file, backup / file):
            assert not path.is_symlink()
            assert file.endswith(".crt") or stat.S_IMODE(path.stat().st_mode) == 0o600


def test_two_renewals_in_one_second_keep_two_backups(run, new_folder):
    folder = new_folder(now=THEN)

    for _ in range(2):
        run("pki", "renew", folder, "apiserver", now=THEN)

    assert len({key.read_bytes() for key in (folder / "tmp").rglob("apiserver.key")}) == 2


def test_subjects_and_names_come_from_the_old_certificate(run, copy_of):
    folder = copy_of("v1.25")
    names = alt_names(["kubernetes", "api.example.com", "198.51.100.7"])
    folder.reissue(APISERVER, subject="CN=kube-apiserver,OU=platform", extension=names)
    profiles = folder.profiles()

    run("pki", "renew", folder, "--key-type=p384", "--duration=90d", now=THEN)

    assert folder.profiles() == profiles
    assert folder.key(APISERVER).curve.name == "secp384r1"
    assert folder.lifetime(APISERVER) == timedelta(days=90)


def test_it_names_only_what_must_be_restarted(run, new_folder):
    result = run("pki", "renew", new_folder(), "scheduler.conf")

    assert "kube-scheduler" in result.stderr
    assert "kube-apiserver" not in result.stderr


def test_no_certificate_outlives_its_ca(run, new_folder):
    folder = new_folder(now=THEN)

    run("pki", "renew", folder, "apiserver", now=THEN + timedelta(days=3600))

    assert folder.certificate(APISERVER).not_valid_after_utc == folder.certificate(CA).not_valid_after_utc


def test_a_dry_run_writes_nothing(run, new_folder):
    folder = new_folder()
    before = folder.contents()

    result = run("pki", "renew", folder, "--dry-run")

    assert folder.contents() == before
    assert "etcd/healthcheck-client" in result.stderr


@pytest.mark.parametrize("name", ["sa", "api-server"])
def test_a_name_that_is_not_kubeadms_changes_nothing(run, new_folder, name):
    folder = new_folder()
    before = folder.contents()

    run("pki", "renew", folder, "apiserver", name, status=2)

    assert folder.contents() == before


def test_an_external_ca_must_be_named_and_must_be_the_same(run, new_folder, tmp_path):
    folder = new_folder()
    cas = folder.copy_to(tmp_path / "cas")
    for file in CAS:
        folder.pair(file).key.unlink()
    before = folder.contents()

    assert "--ca-dir" in run("pki", "renew", folder, "apiserver", status=2).stderr
    run("pki", "renew", folder, "apiserver", "--ca-dir", new_folder(name="other"), status=2)
    assert folder.contents() == before

    run("pki", "renew", folder, "apiserver", "--ca-dir", cas)
    assert folder.changed_since(before) == ITS_PAIR
    folder.verify_leaves()


def test_a_fault_at_any_step_leaves_the_certificate_with_its_key(run, audit, binary, new_folder):
    original = new_folder()

    folders = interrupted(original, lambda path: [binary, "pki", "renew", path, "apiserver"])

    assert {each.certificate(APISERVER) == original.certificate(APISERVER) for each in folders} == {
        False,
        True,
    }
    assert [each for each in folders if not each.has_its_key(APISERVER)] == []

    # The swap goes by way of links. One run for each set of them shows that the next renewal tidies up.
    halfway = {frozenset(file for file in ITS_PAIR if (each / file).is_symlink()): each for each in folders}
    assert len(halfway) > 1
    for folder in halfway.values():
        assert audit(folder) == set(), folder
        run("pki", "renew", folder, "apiserver")
        assert folder.has_its_key(APISERVER), folder
        assert not any((folder / file).is_symlink() for file in ITS_PAIR), folder
