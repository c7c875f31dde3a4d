"""What the first certificate costs: a process, an import, a download."""

import gzip
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .figure import Figure
from .rounds import Run, whole_process

EXTENSIONS = """\
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
basicConstraints = critical, CA:FALSE
authorityKeyIdentifier = keyid
"""


def start(run: Run) -> Iterator[Figure]:
    load = run.workload("A", 1)
    (extensions := load.folder / "extensions").write_text(EXTENSIONS)
    openssl: list[str | Path] = [
        "openssl",
        "x509",
        "-req",
        "-in",
        load.batch,
        "-CA",
        load.ca_cert,
        "-CAkey",
        load.ca_key,
    ]
    openssl += ["-days", "365", "-copy_extensions", "copy", "-extfile", extensions]
    commands = {"csrkit": run.sign(load, load.batch, "--signer", "kubelet-serving"), "openssl": openssl}
    rounds = run.interleave({name: whole_process(command, load) for name, command in commands.items()}, 101)
    ratio, detail = rounds.ratio("openssl", "csrkit"), f"csrkit {rounds.time('csrkit') * 1000:.1f} ms"
    yield Figure(
        "One sign process, times as fast as openssl x509 -req",
        ratio,
        1,
        False,
        detail,
        ("One process against openssl", ratio),
    )

    def first_certificate(name: str, script: str = "first") -> float:
        seconds = float(subprocess.check_output(["node", f"benches/js/{script}.js", name, load.folder]))
        load.verify()
        return seconds

    rounds = run.interleave(
        {name: partial(first_certificate, name) for name in ("csrkit", "pkijs", "peculiar")}, 15
    )
    ratio = min(rounds.ratio(peer, "csrkit") for peer in ("pkijs", "peculiar"))
    detail = f"csrkit {rounds.time('csrkit') * 1000:.0f} ms"
    what = "Node from import to first certificate, times as fast as either peer"
    yield Figure(what, ratio, 1, False, detail, ("Node's first certificate against the faster peer", ratio))

    timers = {name: partial(first_certificate, name, "first-request") for name in ("csrkit", "peculiar")}
    rounds = run.interleave(timers, 7)
    detail = f"csrkit {rounds.time('csrkit') * 1000:.0f} ms"
    yield Figure(
        "A Worker's first request, CPU over @peculiar/x509's",
        rounds.ratio("csrkit", "peculiar"),
        1,
        True,
        detail,
    )

    for what, file, most in (
        ("The WebAssembly", "csrkit.wasm", 650),
        ("csrkit/check in a page", "small.js", 300),
    ):
        size = len(gzip.compress(Path("bindings-wasm/dist", file).read_bytes())) / 1000
        yield Figure(f"{what}, kB gzipped", size, most, True, "")
