"""The instructions of a rotation that concern a running cluster, with real programs as the judges."""

import json
import os
import shutil
import subprocess
from base64 import b64decode

import pytest

from ..controller.requests import Requests
from ..harness.process import isolated_environment
from .control_plane import KubeadmControlPlane
from .folder import CA, CAS, Folder
from .kubeadm import Kubeadm, configuration
from .rotation import MANIFEST, STEPS, instruction, live, records_of


def shell(lines, folder, **variables):
    env = isolated_environment() | {"HOME": os.fspath(folder), **variables}
    subprocess.run(["bash", "-eo", "pipefail", "-c", "\n".join(lines)], cwd=folder, env=env, check=True)


@pytest.mark.parametrize("taken", [1, 2], ids=["after start", "after switch"])
@pytest.mark.server
def test_a_control_plane_that_joins_gets_a_controller_manager_that_signs(
    run, audit, new_folder, tmp_path, taken
):
    first = new_folder()
    for step in STEPS[:taken]:
        printed = json.loads(run("pki", "rotate", first, *step, "-o", "json").stdout)
    *patch, catch_up = instruction(printed, "joining")["commands"]

    # These are the files that kubeadm's --upload-certs carries, and the one that the instruction names.
    config = configuration("encryptionAlgorithm: ECDSA-P256")
    kubeadm = Kubeadm(tmp_path / "joined", config.replace("\n---", "\npatches: {directory: /patches}\n---"))
    joined = kubeadm.folder
    (joined / "pki/etcd").mkdir(parents=True)
    keys = (name.replace(".crt", ".key") for name in CAS)
    for name in ["pki/sa.key", "pki/sa.pub", "pki/ca-signing.crt", *CAS, *keys]:
        shutil.copy(first / name, joined / name)
    shell(patch, tmp_path / "joined")
    kubeadm.init()
    kubeadm.run("init", "phase", "control-plane", "controller-manager")

    lines = (joined / MANIFEST).read_text().replace("/etc/kubernetes", str(joined.path)).splitlines()
    flags = [line.split("- ", 1)[1] for line in lines if "--cluster-signing-" in line]
    with KubeadmControlPlane(first) as cluster:
        cluster.start_controller_manager(*flags)
        requests = Requests(cluster.api)
        requests.await_certificate(requests.approved("jane"), first.pair(CA))

    cas = records_of(first, tmp_path / "cas")
    run(*catch_up.replace("/etc/kubernetes", str(joined.path)).replace("CAS", str(cas)).split()[1:])
    assert audit(joined) == set()
    if taken == 2:
        undone = joined.copy_to(tmp_path / "undone")
        run("pki", "rotate", undone, "switch", "--undo", "--ca-dir", first)
        assert all(map(undone.has_its_key, CAS))
        assert audit(undone) == set()
    for step in STEPS[1:]:
        for node in (first, joined):
            run("pki", "rotate", node, *step)
    assert [live(joined)[name] for name in CAS] == [live(first)[name] for name in CAS]
    assert "ca-signing" not in (joined / MANIFEST).read_text()
    assert audit(joined) == set()


def test_the_printed_command_updates_an_own_cas_secret(run, cluster, tmp_path):
    own = Folder(tmp_path / "own ca")
    run("ca", "new", "--cn=own", "--out", own)
    files = [f"--cert={own / 'ca.crt'}", f"--key={own / 'ca.key'}"]
    cluster.kubectl("create", "secret", "tls", "own-ca", *files)
    cluster.kubectl("label", "secret", "own-ca", "team=pki")
    for step in STEPS:
        printed = json.loads(run("ca", "rotate", own, *step, "-o", "json").stdout)
        commands = instruction(printed, "controller")["commands"]
        named = (line.replace("NAMESPACE", "default").replace("SECRET", "own-ca") for line in commands)
        shell(named, tmp_path, KUBECONFIG=str(cluster.admin_kubeconfig))
        secret = json.loads(cluster.kubectl("get", "secret", "own-ca", "-o", "json"))
        assert {key: b64decode(value) for key, value in secret["data"].items()} == {
            "tls.crt": (own / "ca.crt").read_bytes(),
            "tls.key": (own / "ca.key").read_bytes(),
        }
        assert secret["metadata"]["labels"] == {"team": "pki"}
