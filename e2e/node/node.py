"""The worker node. A kubelet changes its host, so it runs only inside this emulated guest."""

import shlex
import socket
import subprocess
from base64 import b64encode
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..harness import wait_until
from .build import TOOLS_ARCHIVE
from .sandbox import TIMEOUT, Sandbox, checked

NODE_NAME = "worker-1"
NODE_ADDRESS = "10.0.2.15"
# QEMU's user-mode network leads this address to the sandbox's loopback.
HOST_ADDRESS = "10.0.2.2"

_KUBELET_PORT = 10250
_COMMAND_PORT = 2222
_KERNEL_FLAGS = (
    "root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1",
    # These save time under emulation, and keep the kernel from taking a slow host for broken hardware.
    "mitigations=off apparmor=0 audit=0 init_on_alloc=0 tsc=reliable nosoftlockup no_timer_check",
)


class Node:
    """It boots at once, with its kubelet stopped. It has BusyBox, OpenSSL, kubectl and `systemctl`."""

    def __init__(self, sandbox: Sandbox, guest: Path) -> None:
        self._sandbox = sandbox
        for address in (HOST_ADDRESS, NODE_ADDRESS):
            sandbox.run("ip", "address", "add", f"{address}/32", "dev", "lo")
        # Otherwise a forwarded connection would come from the guest's own address, and be dropped.
        route = f"local {NODE_ADDRESS} dev lo src {HOST_ADDRESS} table local"
        sandbox.run("ip", "route", "replace", *route.split())
        forwards = [f"hostfwd=tcp:{NODE_ADDRESS}:{port}-:{port}" for port in (_KUBELET_PORT, _COMMAND_PORT)]
        self.qemu = sandbox.start(
            "qemu-system-x86_64",
            *("-accel", "tcg,thread=multi", "-cpu", "Westmere,+rdrand", "-smp", "2", "-m", "3072"),
            *("-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:console.log"),
            *("-kernel", str(guest / "vmlinuz"), "-append", " ".join(_KERNEL_FLAGS)),
            *("-drive", f"file={guest / 'disk.img'},format=raw,if=none,id=disk,snapshot=on"),
            *("-device", "nvme,drive=disk,serial=1"),
            *("-netdev", ",".join(["user,id=net,ipv6=off", *forwards])),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
        )

    def await_boot(self) -> None:
        def has_containerd() -> bool:
            self.qemu.ensure_running()
            with suppress(OSError):
                return self._exchange("test -S /run/containerd/containerd.sock", timeout=10)[0] == 0
            return False

        wait_until(has_containerd, "the guest to boot", TIMEOUT, pause=1)
        self.sh(f"ctr -n k8s.io images import {TOOLS_ARCHIVE}")

    def install_csrkit(self, archive: Path) -> None:
        """Gives containerd the image, and puts the image's binary on the guest's PATH."""
        self.write("/root/csrkit.tar", archive.read_bytes())
        self.sh("""
            ctr -n k8s.io images import /root/csrkit.tar
            ctr -n k8s.io images mount "$(ctr -n k8s.io images list --quiet | grep /csrkit:)" /mnt
            ln -s /mnt/usr/local/bin/csrkit /usr/local/bin/
        """)

    def sh(
        self, script: str, *, check: bool = True, timeout: float = TIMEOUT
    ) -> subprocess.CompletedProcess[str]:
        """Runs a script as root in /root, up to the first command that fails."""
        status, *output = self._exchange(script, timeout=timeout)
        stdout, stderr = (each.decode(errors="replace") for each in output)
        result = subprocess.CompletedProcess(script, status, stdout, stderr)
        return checked(result) if check else result

    def read(self, path: str) -> bytes:
        status, content, error = self._exchange(f"cat {shlex.quote(path)}")
        if status != 0:
            raise FileNotFoundError(error.decode())
        return content

    def write(self, path: str, content: bytes, mode: int = 0o644) -> None:
        file, folder = shlex.quote(path), shlex.quote(str(PurePosixPath(path).parent))
        status, _, error = self._exchange(f"mkdir -p {folder}; cat >{file}; chmod {mode:o} {file}", content)
        if status != 0:
            raise OSError(error.decode())

    def _exchange(
        self, script: str, stdin: bytes = b"", timeout: float = TIMEOUT
    ) -> tuple[int, bytes, bytes]:
        """The other side is guest/etc/guest/run-command."""
        with self._sandbox.new_socket() as connection, connection.makefile("rb") as reply:
            connection.settimeout(timeout)
            connection.connect((NODE_ADDRESS, _COMMAND_PORT))
            connection.sendall(b64encode(script.encode()) + b"\n" + stdin)
            connection.shutdown(socket.SHUT_WR)
            if not (header := reply.readline()):
                raise ConnectionError("the guest closed the connection without an answer")
            status, length = map(int, header.split())
            return status, reply.read(length), reply.read()
