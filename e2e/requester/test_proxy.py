"""Reaching the API server through a proxy."""

import json

import pytest

from ..harness.control_plane import CONTROL_PLANE_ENDPOINT
from ..harness.process import LOOPBACK
from ..harness.proxy import proxy_to

ALICE = ["kubeconfig", "--cn=alice", "--out=alice.conf", "--submit", "--approve"]


@pytest.fixture
def proxy(cluster, controller):
    controller()
    with proxy_to(cluster.url) as started:
        yield started


def test_the_kubeconfigs_proxy_is_used_and_passed_on_without_its_password(cluster, proxy, run, tmp_path):
    config = json.loads(cluster.admin_kubeconfig.read_text())
    config["clusters"][0]["cluster"]["proxy-url"] = proxy.url.replace("//", "//admin:made-up-secret@")
    (tmp_path / "admin.conf").write_text(json.dumps(config))
    run(*ALICE, "--kubeconfig=admin.conf")
    assert proxy.tunnels
    assert "made-up-secret" not in (tmp_path / "alice.conf").read_text()

    proxy.tunnels.clear()
    assert cluster.who_am_i(tmp_path / "alice.conf")[0] == "alice"
    assert proxy.tunnels


def test_the_environments_proxy_is_used_but_not_passed_on(cluster, proxy, run, tmp_path):
    config = cluster.admin_kubeconfig.read_text().replace(LOOPBACK, CONTROL_PLANE_ENDPOINT)
    (tmp_path / "admin.conf").write_text(config)
    run(*ALICE, "--kubeconfig=admin.conf", HTTPS_PROXY=proxy.url)
    assert proxy.tunnels
    assert "proxy-url" not in (tmp_path / "alice.conf").read_text()
