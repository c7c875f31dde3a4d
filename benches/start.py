"""What the first certificate costs: a process, an import, a download."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .figure import Figure
from .rounds import Run, whole_process

MAX_KILOBYTES = {"csrkit/check": 200, "csrkit/sign": 280, "csrkit": 750}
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

    timers = {name: partial(first_certificate, name, "first-request") for name in ("csrkit-sign", "peculiar")}
    rounds = run.interleave(timers, 7)
    detail = f"csrkit/sign {rounds.time('csrkit-sign') * 1000:.0f} ms"
    what = "A Worker's first request with a policy, CPU over @peculiar/x509's"
    yield Figure(what, rounds.ratio("csrkit-sign", "peculiar"), 0.5, True, detail)


def downloads(_: Run) -> Iterator[Figure]:
    measured = json.loads(subprocess.check_output(["node", "benches/js/downloads.js"]))
    for entry, most in MAX_KILOBYTES.items():
        yield Figure(f"{entry} in a page, kB gzipped", measured["page"][entry], most, True, "")
        yield Figure(f"{entry} in a Worker, kB gzipped", measured["worker"][entry], most, True, "")
    blocked = measured["blockedSeconds"] * 1000
    yield Figure("A page is blocked by an RSA-4096 key of csrkit/sign, ms", blocked, 50, True, "")
