"""What a slip of the hand must not destroy."""

import pytest

from .harness.process import LOOPBACK, free_ports

NODE = ["--node=cp-1", "--advertise-address=192.0.2.10"]


@pytest.fixture
def ca(csrkit, tmp_path):
    csrkit("ca", "new", "--cn=root", f"--out={tmp_path}/ca")
    return [f"--ca-cert={tmp_path}/ca/ca.crt", f"--ca-key={tmp_path}/ca/ca.key"]


def test_not_even_force_replaces_the_ca_key_that_a_call_uses(csrkit, ca, tmp_path):
    key = tmp_path / "ca/ca.key"
    before = key.read_bytes()
    csrkit("ca", "new", "--cn=sub", f"--out={key.parent}", *ca, "--force", status=2)
    csrkit("kubeconfig", "--cn=a", f"--out={key}", "--server=https://api", *ca, "--force", status=2)
    csrkit("bundle", f"{tmp_path}/ca/ca.crt", f"--out={key}", "--force", status=2)
    assert key.read_bytes() == before


@pytest.mark.server
def test_rotate_points_no_working_kubeconfig_at_another_nodes_certificate(csrkit, ca, tmp_path):
    key, kubeconfig, folder = tmp_path / "w1.key", tmp_path / "w2.conf", tmp_path / "pki"
    request = csrkit("request", "--signer=kubelet-client", "--node=w1", f"--key-out={key}")
    folder.mkdir()
    cloned = csrkit("sign", "-", *ca, stdin=request) + key.read_text()
    (folder / "kubelet-client-current.pem").write_text(cloned)
    server = f"--server=https://{LOOPBACK}:{free_ports(1)[0]}"
    csrkit("kubeconfig", "--cn=system:node:w2", "--org=system:nodes", f"--out={kubeconfig}", server, *ca)
    before = kubeconfig.read_bytes()

    flags = ["--signer=kubelet-client", "--node=w2", f"--cert-dir={folder}", f"--kubeconfig={kubeconfig}"]
    csrkit("rotate", *flags, "--once", "--wait=1s", status=1)
    assert kubeconfig.read_bytes() == before


def test_init_writes_nothing_beside_a_folder_that_only_looks_like_pki(csrkit, ca, tmp_path):
    csrkit("pki", "init", f"{tmp_path}/node", *NODE)
    (tmp_path / "link").symlink_to(tmp_path / "node/pki")
    before = sorted(tmp_path.rglob("*"))
    csrkit("pki", "init", f"{tmp_path}/node/pki/etcd", *NODE, status=2)
    csrkit("pki", "init", f"{tmp_path}/ca", *NODE, status=2)
    csrkit("pki", "init", f"{tmp_path}/link", *NODE)
    assert sorted(tmp_path.rglob("*")) == before


def test_renew_writes_through_the_users_links(csrkit, tmp_path):
    csrkit("pki", "init", f"{tmp_path}/node", *NODE)
    links = [tmp_path / "node/pki" / name for name in ("apiserver.crt", "apiserver.key")]
    for link in links:
        link.symlink_to(link.rename(tmp_path / link.name))
    before = [link.read_bytes() for link in links]
    csrkit("pki", "renew", f"{tmp_path}/node", "apiserver")
    assert all(link.is_symlink() and link.read_bytes() not in before for link in links)
    csrkit("pki", "check", f"{tmp_path}/node", "--strict")
