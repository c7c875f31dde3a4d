"""`pki rotate` and `ca rotate` on folders, and the two smaller jobs of `pki renew`."""

import json
import os
import shutil
import subprocess
from base64 import b64decode
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from ..harness.manual import ROOT
from ..requester.strace import DISK_FULL, KILL
from .faults import interrupted_with_output
from .folder import CA, CAS, KUBECONFIGS, LEAVES, Folder
from .kubeadm import Kubeadm, configuration
from .rotation import FINISH, MANIFEST, STEPS, live

# The steps that come before each.
HISTORIES = {
    ("start",): [],
    ("start", "--undo"): STEPS[:1],
    ("switch",): STEPS[:1],
    ("switch", "--undo"): STEPS[:2],
    FINISH: STEPS[:2],
}


def cas_in(content):
    return x509.load_pem_x509_certificates(content)


def shape(folder):
    """All that a step decides, whichever keys it has drawn."""
    return {
        name: content.count(b"-----BEGIN") for name, content in live(folder).items() if "/." not in f"/{name}"
    }


def test_kubeadm_takes_the_folder_and_renews_in_it_after_every_step(run, audit, tmp_path):
    kubeadm = Kubeadm(tmp_path)
    kubeadm.init()
    kubeadm.run("init", "phase", "control-plane", "controller-manager")
    folder, before = kubeadm.folder, live(kubeadm.folder)
    for step in STEPS:
        run("pki", "rotate", folder, *step)
        assert audit(folder, "--strict") == set()
        written = folder.contents()
        kubeadm.init()
        assert folder.changed_since(written) == set()
        for name in ["apiserver", "etcd-peer", "front-proxy-client"]:
            kubeadm.run("certs", "renew", name)
        assert audit(folder) == set()
        assert ("ca-signing.crt" in (folder / MANIFEST).read_text()) == (step != FINISH)

    after = live(folder)
    assert after[MANIFEST] == before[MANIFEST]
    assert set(after) - set(before) == {name.replace(".crt", "-rotation.json") for name in CAS}
    folder.verify_leaves()
    for name in KUBECONFIGS:
        assert b64decode(folder.setting(name, "certificate-authority-data")) == after[CA]
    for name in (name.replace(".crt", ending) for name in CAS for ending in (".crt", ".key")):
        assert not any(before[name].splitlines()[3] in content for content in after.values()), name
        assert before[name] in folder.contents().values()


def test_a_step_can_be_tried_and_repeated_but_not_taken_out_of_order(run, folder):
    wrong = [
        [("switch",), FINISH, ("start", "--undo")],
        [FINISH, ("switch", "--undo")],
        [("start",), ("start", "--undo")],
    ]
    for step, refused in zip(STEPS, wrong, strict=True):
        before = folder.contents()
        for other in refused:
            run("pki", "rotate", folder, *other, status=2)
        assert "would write" in run("pki", "rotate", folder, *step, "--dry-run").stdout
        run("pki", "rotate", folder)
        assert folder.contents() == before
        run("pki", "rotate", folder, *step)
        done = folder.contents()
        run("pki", "rotate", folder, *step)
        assert folder.contents() == done


def test_start_and_switch_can_be_undone(run, audit, folder):
    before, records = live(folder), {name.replace(".crt", "-rotation.json") for name in CAS}
    run("pki", "rotate", folder, "start")
    run("pki", "rotate", folder, "start", "--undo")
    assert {name for name, content in live(folder).items() if content != before.get(name)} == records
    for step in [("start",), ("switch",), ("switch", "--undo")]:
        run("pki", "rotate", folder, *step)
        assert audit(folder, "--strict") == set()
    assert "certificates of the new ca" in run("pki", "rotate", folder, "start", "--undo", status=1).stdout
    run("pki", "rotate", folder, "start", "--undo", "--assume-renewed")
    changed = {name for name, content in live(folder).items() if content != before.get(name)}
    assert changed == {*records, *LEAVES, *(name.replace(".crt", ".key") for name in LEAVES)}
    folder.verify_leaves()


def test_finish_says_who_would_be_locked_out_and_until_when(run, folder):
    shutil.copy(folder / "admin.conf", folder / "jane.conf")
    shutil.copy(folder / "pki/ca.key", folder / "pki/ca.key.bak")
    for step in STEPS[:2]:
        run("pki", "rotate", folder, *step, "--ca=ca")
    [status] = (
        each
        for each in json.loads(run("pki", "rotate", folder, "-o", "json").stdout)["rotations"]
        if each["step"]
    )
    assert (status["onOldCa"], status["next"]) == (["jane.conf"], "finish")
    before = folder.contents()
    assert status["inUseUntil"] in run("pki", "rotate", folder, "finish", status=1).stdout
    assert "kubernetes-admin" in run("pki", "rotate", folder, *FINISH, status=1).stdout
    assert folder.contents() == before
    run("pki", "rotate", folder, "finish", "--dry-run", now=datetime.now(UTC) + timedelta(days=366))
    forced = run("pki", "rotate", folder, "finish", "--force").stdout
    assert "is locked out" in forced
    assert "ca.key.bak" in forced
    assert b64decode(folder.setting("jane.conf", "certificate-authority-data")) == (folder / CA).read_bytes()


def test_a_second_node_may_not_have_a_new_ca_of_its_own(run, folder, tmp_path):
    second = folder.copy_to(tmp_path / "second")
    run("pki", "rotate", folder, "start")
    run("pki", "rotate", second, "start")
    assert "undo the start here" in run("pki", "rotate", second, "start", "--ca-dir", folder, status=2).stderr


def test_a_second_node_leaves_the_cluster_to_the_first(run, folder, tmp_path):
    second = folder.copy_to(tmp_path / "second")
    run("pki", "rotate", folder, "start")
    run("pki", "rotate", second, "start", "--ca-dir", folder)
    run("pki", "rotate", folder, "switch")
    assert "any that has switched" in run("pki", "rotate", second, "start", "--undo", status=1).stdout
    printed = json.loads(run("pki", "rotate", second, "switch", "-o", "json").stdout)
    assert [each["code"] for each in printed["instructions"]] == ["restart", "first-node"]
    assert "/etc/kubernetes finish --force" in run("pki", "rotate", folder, "finish", "--force").stdout


def test_a_worker_switches_without_a_key_but_cannot_finish_on_an_old_certificate(run, folder, tmp_path):
    worker, cas = Folder(tmp_path / "worker"), Folder(tmp_path / "cas")
    for each in (worker, cas):
        (each / "pki").mkdir(parents=True)
    for name in (CA, "kubelet.conf"):
        shutil.copy(folder / name, worker / name)
    run("pki", "rotate", folder, "start")
    shutil.copy(folder / "pki/ca-rotation.json", cas / "pki")
    run("pki", "rotate", worker, "start", "--ca-dir", cas)
    assert "embeds its certificate" in run("pki", "rotate", worker, "switch").stdout
    assert "kubelet.conf" in run("pki", "rotate", worker, *FINISH, status=1).stdout


def test_a_key_that_lies_about_never_becomes_the_new_cas(run, folder):
    shutil.copy(folder / "pki/sa.key", folder / "pki/ca-new.key")
    run("pki", "rotate", folder, "start")
    assert (folder / "pki/ca-new.key").read_bytes() != (folder / "pki/sa.key").read_bytes()
    assert "only start" in run("pki", "rotate", folder, "switch", "--key-type=p384", status=2).stderr


def test_a_repeated_start_cannot_ask_for_another_ca(run, folder):
    for _ in range(2):
        run("pki", "rotate", folder, "start", "--key-type=p384", "--ca-duration=900d")
    assert "its end at" in run("pki", "rotate", folder, "start", "--ca-duration=100d", status=2).stderr
    assert "type p384 already" in run("pki", "rotate", folder, "start", "--key-type=p256", status=2).stderr


def test_an_own_ca_moves_to_a_key_that_stays_elsewhere(run, own, tmp_path):
    run("ca", "new", "--cn=other", "--out", tmp_path / "other")
    for step in ("start", "switch"):
        run("ca", "rotate", own, step, "--key", tmp_path / "other/ca.key")
    run("ca", "rotate", own, *FINISH)
    assert sorted(name for name in live(own) if not name.startswith(".")) == ["ca-rotation.json", "ca.crt"]


def test_an_external_cas_keys_never_enter_the_folder(run, audit, folder, new_folder):
    for name in CAS:
        (folder / name).with_suffix(".key").unlink()
    offline = new_folder(name="offline")
    for name in set(live(offline)) - {*CAS, *(name.replace(".crt", ".key") for name in CAS)}:
        (offline / name).unlink()
    assert "--ca-dir" in run("pki", "rotate", folder, "start", status=2).stderr
    assert "switch --ca-dir" in run("pki", "rotate", folder, "start", "--ca-dir", offline).stdout
    assert "--ca-dir" in run("pki", "rotate", folder, "switch", status=2).stderr
    for step in STEPS[1:]:
        assert not list(folder.path.rglob("*ca*.key"))
        assert audit(folder, "--strict") == set()
        run("pki", "rotate", folder, *step, "--ca-dir", offline)
    assert [(folder / name).read_bytes() for name in CAS] == [(offline / name).read_bytes() for name in CAS]
    folder.verify_leaves()


def test_an_own_ca_keeps_its_limits_and_its_encryption(run, tmp_path):
    (password := tmp_path / "password").write_text("secret\n")
    own, flag = Folder(tmp_path / "own"), f"--key-password-file={password}"
    run("ca", "new", "--cn=own", "--path-length=0", "--permit=DNS:svc", "--key-type=p384", "--out", own, flag)
    [old] = cas_in((own / "ca.crt").read_bytes())
    assert "--key-password-file" in run("ca", "rotate", own, "start", status=2).stderr
    for step in STEPS:
        run("ca", "rotate", own, *step, flag)
        assert all(b"ENCRYPTED" in path.read_bytes() for path in own.path.rglob("*.key"))
    [new] = cas_in((own / "ca.crt").read_bytes())
    assert (new.subject, new.public_key().key_size) == (old.subject, 384)
    assert {each.oid for each in old.extensions if each not in new.extensions} == {
        x509.SubjectKeyIdentifier.oid
    }
    assert run("bundle", own).stdout == (own / "ca.crt").read_text()


def test_an_intermediate_is_replaced_only_by_one_from_its_root(run, tmp_path):
    root = [f"--ca-{part}={tmp_path}/root/ca.{end}" for part, end in (("cert", "crt"), ("key", "key"))]
    run("ca", "new", "--cn=root", "--out", tmp_path / "root")
    for name in ("own", "next"):
        run("ca", "new", "--cn=team", "--out", tmp_path / name, *root)
    assert "intermediate" in run("ca", "rotate", tmp_path / "own", "start", status=2).stderr
    run("ca", "rotate", tmp_path / "own", "start", "--ca-dir", tmp_path / "next")
    for step in STEPS[1:]:
        run("ca", "rotate", tmp_path / "own", *step)
    for name in ("ca.crt", "ca.key"):
        assert (tmp_path / "own" / name).read_bytes() == (tmp_path / "next" / name).read_bytes()


@pytest.mark.parametrize("step", HISTORIES, ids=" ".join)
@pytest.mark.parametrize(("kind", "faults"), [("pki", [KILL]), ("ca", [KILL, DISK_FULL])], ids=["pki", "own"])
def test_the_same_command_completes_a_step_after_a_fault_at_any_write(
    request, binary, run, kind, faults, step
):
    folder, only = (
        (request.getfixturevalue("folder"), ["--ca=ca"])
        if kind == "pki"
        else (request.getfixturevalue("own"), [])
    )
    prefix = "pki/" if kind == "pki" else ""
    for earlier in HISTORIES[step]:
        run(kind, "rotate", folder, *earlier, *only)
    keys = {
        content
        for name, content in live(folder).items()
        if name.startswith(f"{prefix}ca") and name.endswith(".key")
    }
    # `make check` tries a sample of the writes, because all of them take over a minute.
    stride = int(os.environ.get("CSRKIT_FAULT_STRIDE", "1"))
    runs = interrupted_with_output(
        folder, lambda path: [binary, kind, "rotate", path, *step, *only], *faults, stride=stride
    )
    whole = Folder(folder.path.with_name("whole"))
    for broken, _, _ in runs:
        assert keys <= set(broken.contents().values()), broken
        first = cas_in((broken / f"{prefix}ca.crt").read_bytes())[0]
        assert first.public_key() == broken.key(f"{prefix}ca.crt").public_key(), broken
        assert all(map(broken.has_its_key, broken.leaves())), broken
        run(kind, "rotate", broken, *step, *only)
        assert shape(broken) == shape(whole), broken
        assert [name for name in live(broken) if "/." in f"/{name}"] == [], broken
        broken.verify_leaves()


def test_the_stored_rotation_can_be_finished(run, tmp_path):
    own = shutil.copytree(ROOT / "testdata/stored/v2/rotation", tmp_path / "own")
    [status] = json.loads(run("ca", "rotate", own, "-o", "json").stdout)["rotations"]
    assert (status["step"], status["isComplete"], status["inUseUntil"]) == (
        "switch",
        True,
        "2028-01-01T00:00:00Z",
    )
    run("ca", "rotate", own, "finish", now=datetime(2028, 1, 2, tzinfo=UTC))
    assert sorted(live(Folder(own))) == ["ca-rotation.json", "ca.crt", "ca.key"]


def test_an_expired_cluster_recovers_with_its_old_keys(run, audit, tmp_path):
    kubeadm = Kubeadm(tmp_path)
    kubeadm.init()
    folder, old = kubeadm.folder, kubeadm.folder.copy_to(tmp_path / "old")
    later = datetime.now(UTC) + timedelta(days=3700)
    run("pki", "renew", folder, "ca", "--duration=1d", status=2)
    run("pki", "renew", folder, "ca", "etcd-ca", "front-proxy-ca", "--duration=7300d")
    kubeadm.init()
    for name, ca in LEAVES.items():
        if name.endswith(".crt"):
            subprocess.run(
                ["openssl", "verify", "-CAfile", folder / ca, old / name], check=True, capture_output=True
            )
    for ca in CAS:
        assert folder.profile(ca) == old.profile(ca)
        assert folder.key_pem(ca) == old.key_pem(ca)
    assert audit(folder, "--strict") == set()

    run("pki", "renew", old, "ca", "etcd-ca", "front-proxy-ca", "all", now=later)
    assert audit(old, now=later, status=1) == {("certificate-expired", "kubelet.conf")}


def test_a_control_plane_moves_and_keeps_its_names(run, audit, folder, tmp_path):
    before = folder.profiles()
    run("pki", "renew", folder, "admin.conf", "--server=https://192.0.2.20:6443", status=2)
    run("pki", "renew", folder, "admin.conf", "--dns=api.example.com", status=2)
    run("pki", "renew", folder, "apiserver", "--dns=api.example.com")
    run("pki", "renew", folder, "--ip=192.0.2.20", "--server=https://192.0.2.20:6443")
    added = {name: set(profile.names - before[name].names) for name, profile in folder.profiles().items()}
    assert {name: names for name, names in added.items() if names} == {
        "pki/apiserver.crt": {"api.example.com", "192.0.2.20"},
        "pki/etcd/server.crt": {"192.0.2.20"},
        "pki/etcd/peer.crt": {"192.0.2.20"},
    }
    assert all(profile.names >= before[name].names for name, profile in folder.profiles().items())
    assert {folder.setting(name, "server") for name in KUBECONFIGS} == {"https://192.0.2.20:6443"}

    (config := tmp_path / "kubeadm.yaml").write_text(configuration())
    run("pki", "renew", folder, "--config", config)
    assert {folder.setting(name, "server") for name in KUBECONFIGS} == {"https://192.0.2.10:6443"}
    assert audit(folder, "--strict", "--config", config) == set()
