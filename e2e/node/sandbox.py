"""The machine that the control plane and QEMU run on: a user, a mount and a network namespace.

Its network has only loopback, so nothing can leave it, and it has an /etc/kubernetes of its own. A helper
process holds the namespaces and each command enters them, so the test's own process never does.
"""

import shlex
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from ..harness import Server

# An emulated guest on two busy cores is very slow. A test that passes never waits this long.
TIMEOUT = 600

# A socket stays in the network namespace where it was made. The helper makes one for each byte it is sent.
_HELPER = """
import socket
channel = socket.socket(fileno=0)
while channel.recv(1):
    with socket.socket() as made:
        socket.send_fds(channel, [b"."], [made.fileno()])
"""


def checked(result: subprocess.CompletedProcess[str]) -> subprocess.CompletedProcess[str]:
    if result.returncode != 0:
        raise RuntimeError(
            f"{result.args}\nexited with status {result.returncode}:\n{result.stdout}{result.stderr}"
        )
    return result


class Sandbox:
    """Commands start in `folder`, with only `env`. Their /etc/kubernetes is `etc_kubernetes` to the test."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.etc_kubernetes = folder / "etc/kubernetes"
        self._env = env

    def __enter__(self) -> Self:
        self.etc_kubernetes.mkdir(parents=True)
        (host_etc := self.folder / "host-etc").mkdir()
        # There may be no /etc/kubernetes to mount over, so /etc is replaced by links to its real entries.
        for entry in Path("/etc").iterdir():
            if entry.name != "kubernetes":
                target = entry.readlink() if entry.is_symlink() else host_etc / entry.name
                (self.folder / "etc" / entry.name).symlink_to(target)
        steps = [
            ["mount", "--rbind", "/etc", str(host_etc)],
            ["mount", "-o", "remount,bind,ro", str(host_etc)],
            ["mount", "--bind", str(self.folder / "etc"), "/etc"],
            ["ip", "link", "set", "lo", "up"],
            ["exec", sys.executable, "-c", _HELPER],
        ]
        script = " && ".join(map(shlex.join, steps))
        with ExitStack() as self._cleanup:
            self._channel, theirs = socket.socketpair()
            with theirs:
                command = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", script]
                self._helper = self._cleanup.enter_context(subprocess.Popen(command, stdin=theirs.fileno()))
            self._cleanup.enter_context(self._channel)
            # Its first answer shows that the namespaces are ready to be entered.
            self.new_socket().close()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def new_socket(self) -> socket.socket:
        """An unconnected TCP socket in the sandbox's network."""
        self._channel.send(b".")
        _, [descriptor], _, _ = socket.recv_fds(self._channel, 1, 1)
        return socket.socket(fileno=descriptor)

    def run(self, *command: str, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            self._inside(*command), input=stdin, capture_output=True, text=True, timeout=TIMEOUT
        )
        result.args = shlex.join(command)
        return checked(result) if check else result

    def start(self, *command: str) -> Server:
        """Starts a program that ends with the sandbox at the latest. Its log is in `folder`."""
        server = Server(self._inside(*command), self.folder, name=command[0])
        self._cleanup.callback(server.stop)
        return server

    def _inside(self, *command: str) -> list[str]:
        return [
            *(
                "nsenter",
                f"--target={self._helper.pid}",
                "--user",
                "--net",
                "--mount",
                "--preserve-credentials",
            ),
            # If the test is killed, no guest is left running.
            *("setpriv", "--pdeathsig=KILL"),
            *(
                "env",
                "-i",
                f"--chdir={self.folder}",
                *(f"{name}={value}" for name, value in self._env.items()),
            ),
            *command,
        ]
