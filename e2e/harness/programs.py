"""Signing programs of our own, and what `/proc` shows of their processes."""

from contextlib import suppress
from pathlib import Path

from .process import wait_until

# Leaves two children that hold stdout open. The second leaves its process group, and later ends as an orphan.
LEAVES_CHILDREN = "sleep 100 & setsid sleep 0.5 &"
# Ignores the signals that ask it to stop, and notes its own ID and that of its child in the file `ids`.
HANGS = "trap '' TERM INT; sleep 100 & echo $$ $! > ids.new; mv ids.new ids; wait"
# Notes its start, and waits for the file `go`.
WAITS = "touch started-$$; until [ -e go ] || ! kill -0 $PPID; do sleep 0.1; done"


def write_script(path: Path, script: str) -> Path:
    """The script runs in the folder that it is in."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\ncd {path.parent}\n{script}\n")
    path.chmod(0o755)
    return path


def signing_program(folder: Path, key: Path, before_signing: str) -> str:
    """Returns what a flag for a CA's key takes. `key` is the file of a P-256 or RSA key."""
    script = f"""[ "$1" = sign ] || exec openssl pkey -in {key} -pubout
        {before_signing}
        exec openssl dgst -sha256 -sign {key}"""
    return f"exec:{write_script(folder / 'signer', script)}"


def as_process_one(binary: str, folder: Path) -> str:
    """A program that runs the binary as its only child, which is process 1 of a new PID namespace."""
    unshare = "unshare --map-root-user --pid --fork --kill-child"
    return str(write_script(folder / "process-one", f'exec {unshare} {Path(binary).resolve()} "$@"'))


def children(parent: int) -> dict[int, str]:
    """The state of each by its ID. A zombie's is `Z`."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, its_parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if int(its_parent) == parent:
                found[int(folder.name)] = state
    return found


def threads(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/task").iterdir()))


def descriptors(pid: int) -> int:
    """Not counting the sockets, whose number depends on the connections to the API server."""
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            count += not str(descriptor.readlink()).startswith("socket:")
    return count


def has_ended(pid: int | str) -> bool:
    try:
        return not Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return True


def await_ids(folder: Path) -> list[str]:
    """The processes of a program that `HANGS`."""
    wait_until((folder / "ids").exists, "the program to start", seconds=40)
    return (folder / "ids").read_text().split()


def await_end(ids: list[str]) -> None:
    wait_until(lambda: all(map(has_ended, ids)), "the program and its child to end", seconds=10)
