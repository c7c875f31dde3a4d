"""Builds the guest's kernel and disk into the tool cache, from Debian's packages and `guest/`."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from deploy.image import C_LIBRARY, ROOT, install, unpack_debian, write_archive

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "csrkit"
# An image with BusyBox and OpenSSL. It only sleeps by default, so it is also each pod's sandbox.
TOOLS_IMAGE = "localhost/tools:1"
TOOLS_ARCHIVE = "/root/tools.tar"

_FILES = Path(__file__).with_name("guest")
_KUBERNETES_PROGRAMS = ("kubelet", "kubectl")
_TOOLS_PACKAGES = (*C_LIBRARY, "busybox-static", "openssl", "libssl3")
_NODE_PACKAGES = (
    "linux-image-cloud-amd64/",
    *("containerd", "runc", "libseccomp2", "containernetworking-plugins"),
    *("iptables", "libip4tc2", "libip6tc2", "libxtables12", "netbase"),
    *("mount", "libblkid1", "libmount1", "libselinux1", "libsmartcols1", "libpcre2-8-0"),
)


@contextmanager
def reserve_guest() -> Iterator[Path]:
    """Gives the folder with `vmlinuz` and `disk.img`. A guest is heavy, so other callers wait their turn."""
    guests = CACHE / "guest"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "guest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder := guests / _digest_of_inputs()).exists():
            shutil.rmtree(guests, ignore_errors=True)
            (unfinished := guests / "new").mkdir(parents=True)
            _build(unfinished)
            unfinished.rename(folder)
        yield folder


def _digest_of_inputs() -> str:
    recipe = [Path(__file__), ROOT / "deploy/image.py", ROOT / "scripts/unpack-debian"]
    files = sorted(path for path in _FILES.rglob("*") if path.is_file())
    digest = hashlib.sha256(str([path.relative_to(_FILES) for path in files]).encode())
    for path in (*recipe, *files, *map(_find, _KUBERNETES_PROGRAMS)):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _build(folder: Path) -> None:
    with TemporaryDirectory(dir=folder) as work:
        root = Path(work, "root")
        unpack_debian(CACHE, root, *_TOOLS_PACKAGES)
        busybox = root / "usr/bin/busybox"
        for applet in subprocess.check_output([busybox, "--list"], text=True).split():
            if applet != "busybox":
                (root / "usr/bin" / applet).symlink_to("busybox")
        tools = Path(work, "tools.tar")
        write_archive(tools, TOOLS_IMAGE, root, {"Cmd": ["sleep", "365d"]})

        unpack_debian(CACHE, root, *_NODE_PACKAGES)
        [kernel] = root.glob("boot/vmlinuz-*")
        kernel.rename(folder / "vmlinuz")
        subprocess.run([busybox, "depmod", "-b", root, kernel.name.removeprefix("vmlinuz-")], check=True)
        links = {"init": "../bin/busybox", "modprobe": "../bin/busybox", "iptables": "iptables-legacy"}
        for name, target in links.items():
            (root / "usr/sbin" / name).symlink_to(target)
        for name in ("proc", "sys", "dev", "run", "tmp", "mnt", "var/log"):
            (root / name).mkdir(parents=True, exist_ok=True)
        (root / "var/run").symlink_to("/run")
        shutil.copytree(_FILES, root, dirs_exist_ok=True)
        install(tools, root / TOOLS_ARCHIVE.lstrip("/"))
        for name in _KUBERNETES_PROGRAMS:
            install(_find(name), root / "usr/local/bin" / name)
        # In a user namespace, our files appear to belong to root.
        mkfs = ["unshare", "--map-root-user", "mkfs.ext4", "-q", "-O", "^has_journal"]
        subprocess.run([*mkfs, "-d", root, folder / "disk.img", "4G"], check=True, stdout=subprocess.DEVNULL)


def _find(program: str) -> Path:
    if not (path := shutil.which(program)):
        raise FileNotFoundError(f"{program} is not on PATH")
    return Path(path)


if __name__ == "__main__":
    with reserve_guest():
        pass
