"""`ca new` puts the root into an intermediate's file. A control plane must not come to trust it by that."""

import shutil

import pytest

from ..harness.bundles import new_ca
from ..harness.manual import ROOT


@pytest.fixture
def cas(csrkit, tmp_path):
    """Its cluster CA is an intermediate."""
    new_ca(csrkit, tmp_path / "root", "root")
    new_ca(csrkit, tmp_path / "cas", "kubernetes", issuer=tmp_path / "root")
    return tmp_path / "cas"


def without_root(cas):
    whole, root = (cas / "ca.crt").read_text(), (cas.parent / "root/ca.crt").read_text()
    assert whole.endswith(root)
    return whole.removesuffix(root)


def test_sign_leaves_the_root_out(csrkit, cas, tmp_path):
    new_ca(csrkit, cas / "etcd", "etcd-ca")
    proxy = new_ca(csrkit, tmp_path / "proxy", "front-proxy-ca")
    proxy.cert.rename(cas / "front-proxy-ca.crt")
    proxy.key.rename(cas / "front-proxy-ca.key")
    shutil.copytree(ROOT / "testdata/kubeadm/csrs", node := tmp_path / "node")
    csrkit("pki", "sign", node, "--ca-dir", cas)
    assert (node / "pki/ca.crt").read_text() == without_root(cas)
    assert (node / "pki/etcd/ca.crt").read_text() == (cas / "etcd/ca.crt").read_text()


def test_rotate_leaves_the_root_out(csrkit, cas, tmp_path):
    csrkit("pki", "init", node := tmp_path / "node", "--node=cp-1", "--advertise-address=10.0.0.10")
    old = (node / "pki/ca.crt").read_text()
    csrkit("pki", "rotate", node, "start", "--ca=ca", "--ca-dir", cas)
    assert (node / "pki/ca.crt").read_text() == old + without_root(cas)
