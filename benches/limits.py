"""Input that is made to exhaust the reader: its memory, and how soon it is refused."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .figure import Figure
from .rounds import Run

MIB = 1 << 20
# A child's peak starts at its parent's size, so a small process stands between.
PEAK = """
import resource, subprocess, sys
ended = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
assert ended.returncode in (0, 1, 2), ended
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
HEAD = b'{"kind": "CertificateSigningRequest", "a": ['
SECRET = b"- {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: c2VjcmV0}}\n"

# Each makes about so many bytes.
SHAPES: dict[str, Callable[[int], bytes]] = {
    "[:,:,...": lambda size: b"[" + b":," * (size // 2),
    "a manifest of tiny objects": lambda size: HEAD + b'{"a":0},' * (size // 8) + b"0]}",
    "a List of tiny Secrets": lambda size: b"kind: List\nitems:\n" + SECRET * (size // len(SECRET)),
    "empty documents": lambda size: b"kind: a\n" + b"---\n" * (size // 4),
    "BEGIN lines": lambda size: b"-----BEGIN CERTIFICATE-----\n" * (size // 28),
    "bytes that are no text": lambda size: b"\xff" * size,
}


def limits(run: Run) -> Iterator[Figure]:
    path = run.folder / "hostile"
    for name, shape in SHAPES.items():
        for size in (MIB, 10 * MIB):
            path.write_bytes(shape(run.scaled(size)))
            yield _memory(f"{name}, {size // MIB} MiB", path, run.binary, "inspect", path)

    load = run.workload("A", 1)
    revoke: list[str | Path] = [
        run.binary,
        "revoke",
        "--ca-cert",
        load.ca_cert,
        "--ca-key",
        load.ca_key,
        "--crl",
    ]

    def time_revoking(crl: Path, count: int, first: int = 0) -> float:
        serials = [f"--serial=a{number:015x}" for number in range(first, first + run.scaled(count))]
        return _seconds([*revoke, crl, *serials], 0)

    def anew(count: int) -> float:
        (run.folder / "new.crl").unlink(missing_ok=True)
        return time_revoking(run.folder / "new.crl", count)

    rounds = run.interleave({"few": lambda: anew(4000), "many": lambda: anew(40_000)}, 3)
    yield Figure("Revoking 40,000 serials, time over 4,000", rounds.ratio("many", "few"), 10, True, "")
    crl = run.folder / "long.crl"
    for first in range(0, 100_000, 25_000):
        time_revoking(crl, 25_000, first)
    _seconds([run.binary, "inspect", crl], 0)
    yield _memory("A CRL of 100,000 entries", crl, run.binary, "inspect", crl)

    # Reading as much as the limit allows is the least that a refusal can take.
    endless: dict[str, tuple[list[str | Path], int]] = {
        "ours": ([run.binary, "check", "/dev/zero"], 2),
        "plain": ([sys.executable, "-S", "-c", f"open('/dev/zero', 'rb').read({256 * MIB})"], 0),
    }
    rounds = run.interleave({name: partial(_seconds, *call) for name, call in endless.items()}, 3)
    detail = f"{rounds.time('ours'):.2f} s"
    yield Figure(
        "Refusing an endless file, time over reading 256 MiB", rounds.ratio("ours", "plain"), 4, True, detail
    )


def _seconds(command: list[str | Path], status: int) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if result.returncode != status:
        raise SystemExit(result.stderr.decode())
    return time.perf_counter() - start


def _memory(what: str, path: Path, *command: str | Path) -> Figure:
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *command])) * 1024
    allowed = 64 * MIB + 4 * path.stat().st_size
    return Figure(f"{what}: memory over its bound", peak / allowed, 1, True, f"{peak / MIB:.0f} MiB")
