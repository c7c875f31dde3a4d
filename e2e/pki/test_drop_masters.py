"""`csrkit pki renew --drop-masters`, against an API server that runs on kubeadm 1.25's files."""

import pytest

from ..harness import wait_until
from .control_plane import KubeadmControlPlane
from .faults import interrupted
from .folder import FIXTURES, Folder

KUBELET_CLIENT = "pki/apiserver-kubelet-client.crt"
BINDINGS = ["kubeadm:cluster-admins", "kubeadm:apiserver-kubelet-client"]
DROP = ["--drop-masters", "--key-type=p256"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = Folder(FIXTURES / "v1.25").copy_to(tmp_path_factory.mktemp("old") / "kubernetes")
    folder.bring_up_to_date()
    with KubeadmControlPlane(folder, admin="admin.conf") as control_plane:
        folder.point_at(control_plane.url)
        yield control_plane


@pytest.fixture
def old_cluster(running):
    running.kubectl("delete", "clusterrolebinding", "--ignore-not-found", *BINDINGS)
    return running


@pytest.fixture
def folder(old_cluster, tmp_path):
    return old_cluster.files.copy_to(tmp_path / "kubernetes")


def masters(folder):
    return [file for file in folder.leaves() if "system:masters" in folder.groups(file)]


def drop_once_allowed(run, folder, *flags):
    # The authoriser sees a new binding a moment after it is stored.
    command = ["pki", "renew", folder, *DROP, "--kubeconfig", folder / "admin.conf", *flags]
    wait_until(lambda: run(*command, status=None).returncode == 0, "the binding to count", seconds=20)


def test_a_version_without_the_group_needs_a_binding_for_the_user(run, old_cluster, folder):
    version = "--kubernetes-version=1.37"
    asking = ["--kubeconfig", folder / "admin.conf", version]

    refused = run("pki", "renew", folder, "apiserver-kubelet-client", *DROP, *asking, status=1)
    assert "system:kubelet-api-admin" in refused.stdout
    assert "cluster-admin" not in refused.stdout

    old_cluster.kubectl("apply", "-f", "-", stdin=refused.stdout)
    drop_once_allowed(run, folder, "apiserver-kubelet-client", version)

    assert folder.groups(KUBELET_CLIENT) == []
    assert old_cluster.may_reach_kubelets(folder.pair(KUBELET_CLIENT))
    assert folder.groups("admin.conf") == ["system:masters"]


def test_with_no_cluster_to_ask_it_changes_nothing(run, folder, nowhere):
    folder.point_at(nowhere)
    before = folder.contents()

    for flags in ([], ["--kubeconfig", folder / "admin.conf"]):
        refused = run("pki", "renew", folder, *DROP, *flags, status=1)

        assert "kind: ClusterRoleBinding" in refused.stdout
        assert folder.contents() == before


def test_another_clusters_answer_does_not_count(run, folder, initialised_cluster):
    initialised_cluster.grant("kubeadm:cluster-admins", "cluster-admin")
    before = folder.contents()

    run("pki", "renew", folder, *DROP, "--kubeconfig", initialised_cluster.admin_kubeconfig, status=1)

    assert folder.contents() == before


def test_assuming_the_binding_can_lock_the_api_server_out_but_not_the_super_admin(run, old_cluster, folder):
    run("pki", "renew", folder, *DROP, "--assume-binding")

    assert masters(folder) == ["super-admin.conf"]
    assert not old_cluster.may_reach_kubelets(folder.pair(KUBELET_CLIENT))
    assert old_cluster.kubectl("auth", "can-i", "*", "*", kubeconfig=folder / "super-admin.conf") == "yes\n"


def test_a_dry_run_makes_no_super_admin(run, folder):
    before = folder.contents()

    result = run("pki", "renew", folder, *DROP, "--assume-binding", "--dry-run")

    assert "super-admin.conf" in result.stderr
    assert folder.contents() == before


def test_a_broken_super_admin_does_not_count_as_one(run, folder):
    (folder / "super-admin.conf").write_text("")

    run("pki", "renew", folder, "admin.conf", *DROP, "--assume-binding", status=None)

    assert any(folder.groups(file) == ["system:masters"] for file in ("admin.conf", "super-admin.conf"))


def test_a_fault_at_any_step_leaves_a_way_in(binary, new_folder):
    old = new_folder("--kubernetes-version=1.28")
    flags = ["admin.conf", *DROP, "--assume-binding"]

    for folder in interrupted(old, lambda path: [binary, "pki", "renew", path, *flags]):
        assert {"admin.conf", "super-admin.conf"} & set(masters(folder)), folder


def test_a_version_that_has_the_group_is_a_wrong_call(run, folder):
    result = run("pki", "renew", folder, *DROP, "--assume-binding", "--kubernetes-version=1.28", status=2)

    assert "1.29" in result.stderr


# Last, since it changes the files that the server runs on.
def test_it_refuses_until_the_binding_is_there(run, audit, old_cluster):
    folder = old_cluster.files
    before = folder.contents()

    refused = run("pki", "renew", folder, *DROP, "--kubeconfig", folder / "admin.conf", status=1)
    assert folder.contents() == before

    old_cluster.kubectl("apply", "-f", "-", stdin=refused.stdout)
    drop_once_allowed(run, folder)
    old_cluster.restart()

    assert masters(folder) == ["super-admin.conf"]
    assert folder.profiles() == Folder(FIXTURES / "v1.34").profiles()
    assert audit(folder, "--strict") == set()
    assert old_cluster.may_reach_kubelets(folder.pair(KUBELET_CLIENT))
    assert old_cluster.who_am_i(folder / "admin.conf") == ("kubernetes-admin", {"kubeadm:cluster-admins"})
    assert old_cluster.kubectl("auth", "can-i", "*", "*", kubeconfig=folder / "admin.conf") == "yes\n"
