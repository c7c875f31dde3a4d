"""Interrupts a command at each of its changes to a folder."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..requester.strace import DISK_FULL, KILL, Step, trace
from .folder import Folder

Command = Callable[[Path], Sequence[str | Path]]


def interrupted(original: Folder, command: Command) -> list[Folder]:
    """Copies of `original`, as a whole run, a kill or a full disk leaves them."""
    runs = interrupted_with_output(original, command, KILL, DISK_FULL)
    return [Folder(original.path.with_name("whole")), *(folder for folder, _, _ in runs)]


def interrupted_with_output(
    original: Folder, command: Command, *faults: str, only: str = "", stride: int = 1
) -> list[tuple[Folder, Step, str]]:
    """Each copy is named after its fault, and comes with the step and what the command printed on stderr.

    `only` is a pattern for the system calls to interrupt, and `stride` takes every nth of those.
    """

    def copy(name: str) -> Folder:
        return original.copy_to(original.path.with_name(name))

    def interrupt(step: Step, fault: str) -> tuple[Folder, Step, str]:
        folder = copy(f"{fault}-at-{step.call}-{step.number}")
        traced = trace(command(folder.path), folder.path, step, fault)
        assert traced.struck, traced.text
        return folder, step, traced.stderr

    whole = copy("whole")
    steps = trace(command(whole.path), whole.path, None, KILL, only).steps[::stride]
    assert steps
    with ThreadPoolExecutor(4) as pool:
        runs = [
            pool.submit(interrupt, step, each) for step in steps for each in step.faults() if each in faults
        ]
    return [run.result() for run in runs]
