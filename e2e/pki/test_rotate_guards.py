"""What `pki rotate` and `ca rotate` refuse, report or repair, so that a slip locks nobody out."""

import json
import shlex
import shutil
import stat
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from ..harness.manual import ROOT
from ..requester.strace import KILL
from .faults import interrupted_with_output
from .folder import CA, CAS, KUBECONFIGS, Folder
from .kubeadm import Kubeadm
from .rotation import FINISH, STEPS, instruction, live, records_of

SERVING, CLIENT = "kubelet-server-current.pem", "kubelet-client-current.pem"


@pytest.fixture
def step(run):
    """Takes a step, and returns what it prints as JSON."""
    return lambda folder, *arguments, **options: json.loads(
        run("pki", "rotate", folder, *arguments, "-o", "json", **options).stdout
    )


def findings(printed):
    return {(each["code"], each["field"]) for each in printed["findings"]}


def give_kubelet(path, folder):
    """Writes a certificate and its key for the node, from the CA that signs in `folder` now."""
    certificate = folder.certificate("kubelet.conf").public_bytes(Encoding.PEM)
    path.write_bytes(certificate + folder.key_pem("kubelet.conf"))


@pytest.fixture
def worker(folder, tmp_path):
    """A worker's folder. Its kubelet keeps its certificates in `kubelet/pki`."""
    made, pki = Folder(tmp_path / "worker"), tmp_path / "kubelet/pki"
    for each in (made / "pki", pki):
        each.mkdir(parents=True)
    shutil.copy(folder / CA, made / CA)
    give_kubelet(pki / CLIENT, folder)
    (made / "kubelet.conf").write_text(
        f"""\
apiVersion: v1
kind: Config
current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters:
- name: c
  cluster:
    server: https://127.0.0.1:1
    certificate-authority-data: {folder.setting("kubelet.conf", "certificate-authority-data")}
users: [{{name: u, user: {{client-certificate: {pki / CLIENT}, client-key: {pki / CLIENT}}}}}]
"""
    )
    return made


@contextmanager
def running(name, file):
    """A process that looks like a component which has read `file`."""
    command = [f"/usr/bin/{name}", "-c", "read _", f"--file={file}"]
    with subprocess.Popen(command, executable="sh", stdin=subprocess.PIPE):
        # A process's start is known only to a hundredth of a second.
        time.sleep(0.2)
        yield


@pytest.mark.parametrize("name", [SERVING, "kubelet.crt", "../own.crt"])
def test_a_kubelets_serving_certificate_holds_up_finish(run, step, folder, worker, tmp_path, name):
    pki = tmp_path / "kubelet/pki"
    (pki / "../config.yaml").write_text("kind: KubeletConfiguration\ntlsCertFile: own.crt\n")
    give_kubelet(pki / name, folder)
    serving = str((pki / name).resolve())
    step(folder, "start")
    step(worker, "start", "--ca-dir", folder)
    for each in (folder, worker):
        step(each, "switch")
    assert step(worker)["rotations"][0]["onOldCa"] == ["kubelet.conf", serving]

    give_kubelet(pki / CLIENT, folder)
    [refusal] = step(worker, *FINISH, "--dry-run", status=1)["findings"]
    assert refusal["field"] == serving
    assert ("--signer kubelet-serving --node cp-1" in refusal["help"]) == (name == SERVING)

    step(worker, "finish", "--force")
    report = json.loads(run("pki", "check", worker, "-o", "json", status=1).stdout)
    assert ("ca-wrong", serving) in findings(report)


def test_a_kubelets_certificate_that_cannot_be_read_holds_up_finish(step, folder, worker, tmp_path):
    step(folder, "start")
    step(worker, "start", "--ca-dir", folder)
    step(worker, "switch")
    (client := tmp_path / "kubelet/pki" / CLIENT).write_text("")
    assert findings(step(worker, *FINISH, status=1)) == {("file-unreadable", str(client))}


@pytest.mark.parametrize("component", ["kubelet", "etcd", "kube-apiserver"])
def test_a_restart_that_was_left_out_holds_up_the_next_step(run, step, audit, folder, new_folder, component):
    with running(component, new_folder(name="other") / CA):
        for taken, following in pairwise(STEPS):
            with running(component, folder / CA):
                step(folder, *taken)
                refusal = step(folder, *following, status=1)["findings"]
                assert {each["message"].split()[0] for each in refusal} == {component}
                assert {code for code, _ in audit(folder, status=1)} == {"restart-pending"}
                assert f"{component} has not been restarted" in run("pki", "rotate", folder).stdout
                step(folder, *following[:1], "--force", "--dry-run")
            with running(component, folder / CA):
                assert step(folder, *following, "--dry-run")["findings"] == []


@pytest.fixture
def check(run):
    """Runs the check that a step has printed, on another node. Returns its exit status and its output."""

    def on(node, printed):
        assert printed["instructions"][-1]["code"] == "check-nodes"
        [command] = printed["instructions"][-1]["commands"]
        before = node.contents()
        result = run(*shlex.split(command.replace("/etc/kubernetes", str(node.path)))[1:], status=None)
        assert node.contents() == before
        return result.returncode, result.stdout + result.stderr

    return on


def test_the_printed_check_fails_on_a_node_that_is_behind(step, check, folder, tmp_path):
    second = folder.copy_to(tmp_path / "second")
    cas = ["--ca-dir", tmp_path / "cas"]
    for arguments in (["start", *cas], ["switch"], ["switch", "--undo"]):
        printed = step(folder, *(each for each in arguments if each not in cas))
        records_of(folder, tmp_path / "cas")
        assert check(second, printed)[0] == 2
        step(second, *arguments)
        status, said = check(second, printed)
        assert (status, "not seen running: etcd, kube-apiserver" in said) == (0, True)


def test_the_printed_check_fails_on_a_node_with_another_new_ca(step, check, folder, worker, tmp_path):
    step(folder, "start")
    stale = records_of(folder, tmp_path / "cas")
    step(folder, "start", "--undo")
    started = step(folder, "start")
    step(worker, "start", "--ca-dir", stale)
    assert "another new CA" in check(worker, started)[1]


def test_the_printed_check_fails_on_a_node_that_has_only_finished_an_earlier_rotation(
    step, check, folder, tmp_path
):
    for each in STEPS:
        step(folder, *each)
    second = folder.copy_to(tmp_path / "second")
    for each in STEPS[:2]:
        assert "has not been started" in check(second, step(folder, *each))[1]


def test_a_control_plane_cannot_take_only_some_of_the_new_cas_by_mistake(run, step, check, folder, tmp_path):
    second = folder.copy_to(tmp_path / "second")
    started = step(folder, "start")
    shutil.rmtree(records_of(folder, cas := tmp_path / "cas") / "pki/etcd")
    assert "etcd/ca-rotation.json" in run("pki", "rotate", second, "start", "--ca-dir", cas, status=2).stderr
    step(second, "start", "--ca-dir", cas, "--ca=ca")
    assert "has not been started" in check(second, started)[1]


def test_the_printed_check_fails_on_a_node_that_has_lost_the_new_ca_again(step, check, folder, worker):
    old = (worker / CA).read_bytes()
    started = step(folder, "start")
    step(worker, "start", "--ca-dir", folder)
    (worker / CA).write_bytes(old)
    status, said = check(worker, started)
    assert (status, "pki/ca.crt does not trust the new ca" in said) == (1, True)


def test_the_printed_commands_work_with_encrypted_cas(run, step, check, new_folder, tmp_path):
    (password := tmp_path / "password").write_text("secret")
    first = new_folder(flag := f"--ca-key-password-file={password}")
    second = first.copy_to(tmp_path / "second")
    started = step(first, "start", flag)
    [command] = instruction(started, "other-control-planes")["commands"]
    run(
        *shlex.split(command.replace("/etc/kubernetes", str(second.path)).replace("CAS", str(first.path)))[1:]
    )
    assert check(second, started)[0] == 0


def test_another_nodes_kubelet_on_the_same_machine_is_no_fault(audit, worker, run, tmp_path):
    other = Folder(tmp_path / "other")
    run("pki", "init", other, "--node=another", "--advertise-address=127.0.0.1")
    give_kubelet(tmp_path / "kubelet/pki" / SERVING, other)
    assert "ca-wrong" not in {code for code, _ in audit(worker)}


def test_another_clusters_worker_is_refused(run, worker, new_folder):
    other = new_folder(name="other")
    for name in set(live(other)) - {CA, "kubelet.conf"}:
        (other / name).unlink()
    assert "another cluster" in run("pki", "rotate", worker, "start", "--ca-dir", other, status=2).stderr


def test_containers_get_time_to_stop(step, folder):
    commands = instruction(step(folder, "start"), "restart")["commands"]
    assert [command.split()[:3] for command in commands[:-1]] == [["crictl", "stop", "--timeout"]] * 4


def test_the_printed_discovery_hash_is_that_of_the_ca_that_stays(step, folder):
    def hash_of_first_ca():
        key = f"openssl x509 -pubkey -noout -in {folder / CA} | openssl pkey -pubin -outform der | sha256sum"
        return subprocess.run(key, shell=True, check=True, capture_output=True, text=True).stdout.split()[0]

    def printed_hash(*arguments):
        [flag] = instruction(step(folder, *arguments), "discovery-hash")["commands"]
        return flag.removeprefix("--discovery-token-ca-cert-hash sha256:")

    old = hash_of_first_ca()
    assert printed_hash("start") != old
    assert printed_hash("start", "--undo") == old
    announced = printed_hash("start")
    step(folder, "switch")
    assert printed_hash(*FINISH) == announced == hash_of_first_ca()


@pytest.mark.parametrize("taken", [1, 2], ids=["start", "switch"])
def test_kubeconfigs_that_kubeadm_has_cut_to_one_ca_are_reported(run, audit, tmp_path, taken):
    kubeadm = Kubeadm(tmp_path)
    run("pki", "init", kubeadm.folder, "--config", kubeadm.config, "--key-type=p256")
    for each in STEPS[:taken]:
        run("pki", "rotate", kubeadm.folder, *each)
    kubeadm.run("certs", "renew", "all")
    cut = {("ca-wrong", name) for name in KUBECONFIGS if name != "kubelet.conf"}
    assert audit(kubeadm.folder, status=1) == cut
    assert f"run the step {STEPS[taken - 1][0]} again" in run("pki", "rotate", kubeadm.folder).stdout
    run("pki", "rotate", kubeadm.folder, *STEPS[taken - 1])
    assert audit(kubeadm.folder, "--strict") == set()


def killed_between_cas(binary, folder, *arguments):
    """Copies of `folder`, after a kill at each write of a record. The first kill has changed no record."""
    only = r"rename(?!.*backup).*-rotation\.json"
    runs = interrupted_with_output(
        folder, lambda path: [binary, "pki", "rotate", path, *arguments], KILL, only=only
    )
    return [broken for broken, _, _ in runs]


def follow(run, step, folder):
    """Runs the commands that the status names, and returns where the CAs then stand."""
    for command in step(folder, status=None)["next"]:
        run(*shlex.split(command)[1:])
    return step(folder)["rotations"]


def test_a_killed_start_is_completed_for_every_ca(binary, run, step, folder):
    for broken in killed_between_cas(binary, folder, "start"):
        assert {each["step"] for each in follow(run, step, broken)} == {"start"}, broken


def test_a_killed_start_of_one_ca_is_completed_for_that_one_alone(binary, run, step, folder):
    *_, broken = killed_between_cas(binary, folder, "start", "--ca=etcd-ca")
    assert [each["ca"] for each in follow(run, step, broken) if each["step"]] == ["etcd-ca"]


def test_a_second_node_that_was_killed_makes_no_ca_of_its_own(binary, run, step, folder, tmp_path):
    second = folder.copy_to(tmp_path / "nodes/second")
    new = [each["new"] for each in step(folder, "start")["rotations"]]
    for broken in killed_between_cas(binary, second, "start", "--ca-dir", folder.path):
        if (broken / "pki/ca-rotation.json").exists():
            run("pki", "rotate", broken, "start", status=None)
        assert [each["new"] for each in step(broken, "start", "--ca-dir", folder)["rotations"]] == new


def test_a_killed_switch_can_be_undone(binary, step, audit, folder):
    step(folder, "start")
    signers = [folder.certificate(name) for name in CAS]
    for broken in killed_between_cas(binary, folder, "switch")[1:]:
        step(broken, "switch", "--undo")
        assert [broken.certificate(name) for name in CAS] == signers, broken
        assert audit(broken, "--strict") == set(), broken


def test_a_killed_undo_is_completed_as_an_undo(binary, run, step, folder):
    for each in STEPS[:2]:
        step(folder, *each)
    for broken in killed_between_cas(binary, folder, "switch", "--undo")[1:]:
        assert {each["next"] for each in follow(run, step, broken)} == {"switch"}, broken
        broken.verify_leaves()


def test_a_finish_that_was_killed_at_its_very_end_still_prints_all_instructions(step, folder):
    for each in STEPS:
        printed = step(folder, *each)
    shutil.copy(folder / "pki/etcd/ca.key", folder / "pki/etcd/ca-new.key")
    assert step(folder, status=1)["next"] == [f"csrkit pki rotate {folder.path} finish"]
    assert step(folder, "finish")["instructions"] == printed["instructions"]


@pytest.mark.parametrize("rotated", [0, 1, 3], ids=["idle", "started", "finished"])
def test_another_clusters_folder_is_refused(run, step, folder, worker, new_folder, rotated):
    other = new_folder(name="other")
    for each in STEPS[:rotated]:
        step(other, *each)
    for node in (folder, worker):
        before = node.contents()
        assert "the other folder" in run("pki", "rotate", node, "start", "--ca-dir", other, status=2).stderr
        assert node.contents() == before


def test_a_node_that_has_missed_a_whole_rotation_can_catch_up(step, folder, worker):
    for each in STEPS:
        step(folder, *each)
    step(worker, "start", "--ca-dir", folder)
    step(worker, "switch")
    assert worker.certificate(CA) == folder.certificate(CA)


@pytest.mark.parametrize("kind", ["pki", "ca"])
def test_a_stale_copy_brings_no_withdrawn_ca_back(request, run, tmp_path, kind):
    current = request.getfixturevalue("folder" if kind == "pki" else "own")
    stale = [current.copy_to(tmp_path / "first")]
    run(kind, "rotate", current, "start")
    stale.append(current.copy_to(tmp_path / "undone"))
    run(kind, "rotate", current, "start", "--undo")
    assert "withdrawn" in run(kind, "rotate", current, "start", "--ca-dir", stale[-1], status=2).stderr
    for number in range(2):
        for each in STEPS:
            run(kind, "rotate", current, *each)
            stale.append(current.copy_to(tmp_path / f"{each[0]}-{number}"))
    before = current.contents()
    for copy in stale:
        run(kind, "rotate", current, "start", "--ca-dir", copy, status=2)
    assert current.contents() == before
    run(kind, "rotate", current, "start", "--ca-dir", stale[0], "--force")


def test_a_ca_that_version_2_has_withdrawn_does_not_come_back(run, own, tmp_path):
    first = own.copy_to(tmp_path / "first")
    for each in STEPS:
        run("ca", "rotate", own, *each, now=datetime.now(UTC) + timedelta(minutes=1))
    record = json.loads((own / "ca-rotation.json").read_text())
    del record["withdrawn"], record["stepCas"]
    (own / "ca-rotation.json").write_text(json.dumps(record))
    assert "out of date" in run("ca", "rotate", own, "start", "--ca-dir", first, status=2).stderr


def test_the_stored_record_of_an_undone_start_still_refuses_that_ca(run, tmp_path):
    samples = shutil.copytree(ROOT / "testdata/stored/v3", tmp_path / "v3")
    assert "no rotation is under way" in run("ca", "rotate", samples / "undone").stdout
    refused = run("ca", "rotate", samples / "undone", "start", "--ca-dir", samples / "started", status=2)
    assert "withdrawn" in refused.stderr
    run("ca", "rotate", samples / "undone", "start")


@pytest.mark.parametrize("place", ["pki", "."])
def test_a_worker_finds_the_record_with_or_without_its_folder(step, folder, worker, tmp_path, place):
    [new, *_] = (each["new"] for each in step(folder, "start")["rotations"])
    (tmp_path / "CAS" / place).mkdir(parents=True)
    shutil.copy(folder / "pki/ca-rotation.json", tmp_path / "CAS" / place)
    assert step(worker, "start", "--ca-dir", tmp_path / "CAS")["rotations"][0]["new"] == new


def test_a_restored_backup_has_the_modes_that_the_folder_had(step, folder):
    def modes():
        paths = (
            path for path in [folder.path, *folder.path.rglob("*")] if folder / "tmp" not in path.parents
        )
        return {path: stat.S_IMODE(path.stat().st_mode) for path in paths}

    (folder / "pki/etcd").chmod(0o750)
    (folder / "pki/etcd/ca.key").chmod(0o640)
    for each in STEPS[:2]:
        step(folder, *each)
    before = modes(), live(folder)
    subprocess.run(["cp", "-a", f"{step(folder, *FINISH)['backup']}/.", folder], check=True)
    assert (modes(), live(folder)) == before
