"""Makes one chosen system call of an unmodified program fail, or kills the program there."""

import re
import signal
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..harness.process import isolated_environment

KILL = "signal=KILL"
DISK_FULL = "error=ENOSPC"

_CHANGES = "/^(write|f(data)?sync|(mkdir|rename|symlink|link|unlink)(at2?)?|rmdir)$"
_CALL = re.compile(r"^(\w+)\((.*)", re.M)


@dataclass(frozen=True)
class Step:
    call: str
    # Among the main thread's calls of that name.
    number: int

    def faults(self) -> list[str]:
        # A kill before a sync leaves the same files as one before the next step.
        return [DISK_FULL] if self.call.endswith("sync") else [KILL, DISK_FULL]


@dataclass(frozen=True)
class Trace:
    # Whether the fault came about.
    struck: bool
    # The calls that changed something in the folder, or were about to.
    steps: list[Step]
    text: str
    stderr: str


def under_strace(command: Sequence[str | Path], log: Path, step: Step | None, fault: str) -> list[str]:
    """The process that this starts becomes the program itself, so signals and the exit status are its own."""
    flags = ["--daemonize", "--decode-fds", f"--trace={_CHANGES}", f"--output={log}"]
    if step:
        # Log lines are writes too, and their number varies. So once full, the disk stays full for writes.
        onwards = "+" if step.call == "write" else ""
        flags.append(f"--inject={step.call}:{fault}:when={step.number}{onwards}")
    return ["strace", *flags, *map(str, command)]


def trace(
    command: Sequence[str | Path], folder: Path, step: Step | None, fault: str, only: str = ""
) -> Trace:
    """`only` is a pattern for the steps to return, which is matched with each call's name and arguments."""
    log = folder.with_suffix(".strace")
    result = subprocess.run(
        under_strace(command, log, step, fault),
        capture_output=True,
        text=True,
        env=isolated_environment(),
        timeout=60,
    )
    text = log.read_text()
    seen: Counter[str] = Counter()
    steps = []
    for call, arguments in _CALL.findall(text):
        seen[call] += 1
        if str(folder) in arguments and re.match(only, call + arguments):
            steps.append(Step(call, seen[call]))
    return Trace(
        result.returncode == -signal.SIGKILL or "(INJECTED)" in text,
        steps,
        text + result.stderr,
        result.stderr,
    )
