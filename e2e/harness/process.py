"""Child processes that see no cluster but the test's own."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"


def isolated_environment() -> dict[str, str]:
    """Without whatever leads a client to the cluster we may be running in, or through a proxy."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KUBE", "ETCD_", "VAULT_", "BAO_")) and not name.upper().endswith("_PROXY")
    }


def free_ports(count: int) -> list[int]:
    # All are held until the last is known, or the same one could come twice.
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def wait_until(done: Callable[[], bool], what: str, seconds: float = 120, pause: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)


class Server:
    """A program that runs in the background, with its output in a file."""

    def __init__(
        self, command: list[str], folder: Path, env: Mapping[str, str] | None = None, name: str = ""
    ) -> None:
        self._env = isolated_environment() | dict(env or {})
        self._command = command
        self._name = name or Path(command[0]).name
        self.log = folder / f"{self._name}.log"
        self.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> None:
        """Also starts it again, once it has ended."""
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._env
            )

    def memory_mib(self, field: str = "VmHWM") -> float:
        """Its peak, or with `VmRSS` what it holds now."""
        return int(Path(f"/proc/{self.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def is_running(self) -> bool:
        return self._process.poll() is None

    def ensure_running(self) -> None:
        if (status := self._process.poll()) is not None:
            last_words = self.log.read_text(errors="replace")[-4000:]
            raise RuntimeError(f"{self._name} exited with status {status}:\n{last_words}")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its connections stay open, and nothing answers on them."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def terminate(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self._process.terminate()
        return self._process.wait(timeout=60)

    def stop(self) -> None:
        # Nothing here is worth keeping, and the API server takes seconds to drain.
        self._process.kill()
        self._process.wait()
