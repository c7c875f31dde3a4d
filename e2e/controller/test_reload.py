import shutil
import time
from datetime import timedelta
from itertools import count

import pytest

from ..harness import KeyPair
from .install import ROOT
from .replica import own_signer_flags, signing_flags
from .requests import WEBHOOK, certificate_of, new_spec, service_account

# The promise is 5 s; the rest is for a busy machine.
RELOAD_SECONDS = 10


class Mount:
    """A folder laid out as the kubelet mounts a Secret, with each way to replace its files."""

    def __init__(self, folder, files):
        self.folder = folder
        self._versions = count()
        folder.mkdir()
        self.symlink_swap(files)
        for name in files:
            (folder / name).symlink_to(f"..data/{name}")

    def in_place(self, files):
        for name, content in files.items():
            (self.folder / name).write_bytes(content)

    def rename(self, files):
        for name, content in files.items():
            (self.folder / "new").write_bytes(content)
            (self.folder / "new").rename(self.folder / name)

    def symlink_swap(self, files):
        old = list(self.folder.glob("..version-*"))
        version = self.folder / f"..version-{next(self._versions)}"
        version.mkdir()
        for name, content in files.items():
            (version / name).write_bytes(content)
        (self.folder / "..new").symlink_to(version.name)
        (self.folder / "..new").rename(self.folder / "..data")
        for folder in old:
            shutil.rmtree(folder)

    def delete_and_put_back(self, files):
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        self.in_place(files)


def secret(ca):
    return {"tls.crt": ca.cert.read_bytes(), "tls.key": ca.key.read_bytes()}


@pytest.fixture
def mount(tmp_path, ca):
    return Mount(tmp_path / "mount", secret(ca))


@pytest.fixture
def replica(start, mount):
    return start(
        *signing_flags(KeyPair(mount.folder / "tls.crt", mount.folder / "tls.key"), "kube-apiserver-client")
    )


def reload(replica, replace, files):
    before, began = len(replica.logged("reloaded")), time.monotonic()
    replace(files)
    replica.await_log("reloaded", before + 1)
    assert time.monotonic() - began < RELOAD_SECONDS


@pytest.mark.parametrize("way", ["in_place", "rename", "symlink_swap", "delete_and_put_back"])
def test_a_replaced_ca_signs_the_next_request(requests, replica, mount, new_ca, way):
    # Twice, since a watch on a file may not survive the first replacement.
    for name in ["second", "third"]:
        ca = new_ca(name)
        reload(replica, getattr(mount, way), secret(ca))
        assert requests.await_certificate(requests.approved(name), ca).issuer == certificate_of(ca).subject


@pytest.mark.parametrize("damage", ["half a pair", "half a file", "deleted", "expired"])
def test_the_last_good_ca_signs_until_the_files_are_fixed(requests, replica, mount, ca, new_ca, damage):
    new = new_ca("new")
    match damage:
        case "half a pair":
            mount.in_place({"tls.crt": new.cert.read_bytes()})
        case "half a file":
            mount.in_place({"tls.key": new.key.read_bytes()[:100]})
        case "deleted":
            mount.delete_and_put_back({})
        case "expired":
            mount.symlink_swap(secret(new_ca("old", lifetime=timedelta(minutes=-1))))
    assert replica.await_log("cannot reload")["error"]
    requests.await_certificate(requests.approved("meanwhile"), ca)

    reload(replica, mount.in_place, secret(new))
    requests.await_certificate(requests.approved("afterwards"), new)
    assert new.key.read_text().splitlines()[1] not in replica.log.read_text()


def test_a_new_policy_applies_to_waiting_requests_and_a_broken_one_does_not(
    requests, start, with_own_signers, ca, tmp_path
):
    policy = (ROOT / "examples/policies/webhooks.yaml").read_bytes()
    mount = Mount(tmp_path / "policy", {"policy.yaml": policy})
    replica = start(
        *own_signer_flags(mount.folder / "policy.yaml", WEBHOOK, ca), installation=with_own_signers
    )

    def ask(name, host):
        return requests.create(name, new_spec(WEBHOOK, "", [host]), service_account("shop"))

    assert "hook.shop.svc.example.net" in requests.await_left_pending(
        ask("waiting", "hook.shop.svc.example.net")
    )

    mount.symlink_swap({"policy.yaml": policy.replace(b"dnsNames", b"dnsName")})
    assert "dnsName" in replica.await_log("cannot reload")["error"]
    requests.await_certificate(ask("meanwhile", "hook.shop.svc"), ca)

    reload(replica, mount.symlink_swap, {"policy.yaml": policy.replace(b"cluster.local", b"example.net")})
    requests.await_certificate("waiting", ca)
