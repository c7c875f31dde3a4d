"""The `pki` commands lose no key, expose none, and lock no service out."""

import os
import stat
import struct

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from ..requester.strace import DISK_FULL
from .faults import interrupted_with_output
from .folder import CAS, THEN

CERTIFICATE, KEY = "pki/apiserver.crt", "pki/apiserver.key"
ACL = "system.posix_acl_access"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def combine(folder, name):
    """Puts the certificate and its key into one file, to which the other names link."""
    both = (folder / CERTIFICATE).read_text() + (folder / KEY).read_text()
    for file in (CERTIFICATE, KEY):
        (folder / file).unlink()
    (folder / name).write_text(both)
    (folder / name).chmod(0o600)
    for file in {CERTIFICATE, KEY} - {name}:
        (folder / file).symlink_to((folder / name).name)


@pytest.fixture
def no_umask():
    usual = os.umask(0)
    yield
    os.umask(usual)


@pytest.mark.parametrize("name", [CERTIFICATE, KEY, "pki/apiserver.pem"])
def test_a_file_with_both_the_certificate_and_the_key_is_renewed_as_one(run, audit, new_folder, name):
    folder = new_folder()
    old = folder.certificate_in(CERTIFICATE)
    combine(folder, name)

    run("pki", "renew", folder, "apiserver")

    assert folder.certificate_in(name) != old
    assert folder.certificate_in(name).public_key() == folder.key(CERTIFICATE).public_key()
    assert {(folder / file).resolve() for file in (CERTIFICATE, KEY)} == {(folder / name).resolve()}
    assert mode(folder / name) == 0o600
    assert audit(folder) == set()


def test_signing_again_keeps_a_key_in_the_certificates_file(run, copy_of):
    node = copy_of("csrs")
    sign = ["pki", "sign", node, "--ca-dir", copy_of("v1.34")]
    run(*sign, now=THEN)
    combine(node, CERTIFICATE)
    old = node.certificate_in(CERTIFICATE)

    run(*sign, "--force", now=THEN)

    assert node.certificate_in(CERTIFICATE) != old
    assert node.key(CERTIFICATE).public_key() == old.public_key()
    assert mode(node / CERTIFICATE) == 0o600


@pytest.mark.parametrize("other", ["pki/sa.key", "pki/apiserver-kubelet-client.key"])
def test_a_key_that_another_file_shares_is_not_replaced(run, new_folder, other):
    folder = new_folder()
    (folder / other).unlink()
    (folder / other).symlink_to("apiserver.key")
    before = folder.contents()

    assert other in run("pki", "renew", folder, "apiserver", status=2).stderr
    assert folder.contents() == before


def test_two_names_for_one_whole_pair_are_renewed(run, new_folder):
    folder = new_folder()
    for ending in ("crt", "key"):
        (folder / f"pki/etcd/peer.{ending}").unlink()
        (folder / f"pki/etcd/peer.{ending}").symlink_to(f"server.{ending}")

    run("pki", "renew", folder)

    folder.verify_leaves()


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("pki/etcd/server.key", 0o640, 0o640),
        ("pki/etcd/server.key", 0o400, 0o400),
        ("pki/etcd/server.key", 0o644, 0o640),
        ("pki/etcd/server.crt", 0o600, 0o600),
        ("pki/etcd/server.crt", 0o666, 0o664),
        ("admin.conf", 0o644, 0o640),
    ],
)
def test_a_renewed_file_keeps_its_mode_but_no_key_is_readable_by_all(run, new_folder, file, before, after):
    folder = new_folder()
    (folder / file).chmod(before)
    old = (folder / file).read_bytes()

    result = run("pki", "renew", folder)

    assert ("readable by all" in " ".join(result.stderr.split())) == (before == 0o644)
    assert (folder / file).read_bytes() != old
    assert mode(folder / file) == after


def test_a_renewed_key_keeps_its_acl(run, new_folder):
    key = new_folder() / "pki/etcd/server.key"
    # What `setfacl -m u:$USER:r` stores: the owner, that user, the group, the mask and others.
    nobody = 0xFFFFFFFF
    entries = [(1, 6, nobody), (2, 4, os.getuid()), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    os.setxattr(key, ACL, acl)

    run("pki", "renew", key.parents[1], "etcd-server")

    assert os.getxattr(key, ACL) == acl


def test_a_renewal_that_stops_halfway_says_what_has_changed(binary, new_folder):
    original = new_folder()
    before = original.contents()
    files = {"pki/apiserver.crt", "pki/apiserver.key", "admin.conf"}

    def renew(path):
        return [binary, "pki", "renew", path, "apiserver", "admin.conf"]

    seen = set()
    for folder, step, stderr in interrupted_with_output(original, renew, DISK_FULL):
        # A disk that is full for writes takes no message either.
        if step.call != "write" and "error:" in stderr:
            changed = folder.changed_since(before) & files
            said = " ".join(stderr.split()).partition("have changed:")[2].partition(". Run")[0]
            assert set(said.replace(",", "").split()) == changed, stderr
            assert changed or "No file has changed" in " ".join(stderr.split()), stderr
            seen.add(len(changed))
    assert seen == {0, 2, 3}


def test_new_ca_keys_are_encrypted_with_the_password(run, audit, new_folder, tmp_path):
    (password := tmp_path / "password").write_text("made-up-phrase\n")

    folder = new_folder("--ca-key-password-file", password)

    for file in CAS:
        pem = folder.key_pem(file)
        assert pem.startswith(b"-----BEGIN ENCRYPTED PRIVATE KEY-----")
        assert (
            load_pem_private_key(pem, b"made-up-phrase").public_key() == folder.certificate(file).public_key()
        )
    assert audit(folder) == set()
    run("pki", "renew", folder, "apiserver", "--ca-key-password-file", password)
    folder.verify_leaves()


def test_an_empty_password_makes_no_folder(new_folder, tmp_path):
    (password := tmp_path / "password").write_text("\n")

    assert not new_folder("--ca-key-password-file", password, status=2).path.exists()


@pytest.mark.usefixtures("no_umask")
def test_whatever_the_umask_nobody_else_may_write_in_a_new_folder(run, new_folder):
    folder = new_folder(name="etc/kubernetes")
    run("pki", "renew", folder)
    run("ca", "new", "--cn=a", "--out", folder / "own/ca")

    assert [path for path in [folder.path.parent, *folder.path.parent.rglob("*")] if mode(path) & 0o022] == []
