"""Runs csrkit beside its peers, and prints each ratio with its target. A whole run draws the chart."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from . import chart, issuance, scale
from .calls.measure import calls, node_calls, python_calls
from .controller.compare import backlog, controller
from .controller.connections import connections
from .controller.failover import failover
from .controller.hardship import hardship, soak
from .controller.pods import pods
from .controller.programs import programs
from .controller.tenants import large_cluster, tenants
from .controller.trust import trust
from .controller.vault import vault
from .limits import limits
from .rounds import Run
from .slow_key import slow_key
from .start import downloads, start
from .survey import survey

DEFAULT_PARTS = (
    *(issuance.native, issuance.go, issuance.python, issuance.node, issuance.chromium),
    calls,
    *(start, downloads, scale.cores, scale.batches, scale.sizes, limits, slow_key, controller),
)
# These run only when they are named.
SLOW = (
    *(backlog, hardship, connections, failover, soak, survey),
    *(pods, tenants, large_cluster, trust, vault, programs),
)
PARTS = {part.__name__: part for part in (*DEFAULT_PARTS, python_calls, node_calls, *SLOW)}


def main() -> None:
    parser = ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true", help="once and small: only the outputs mean anything")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    binary = os.environ.get("CSRKIT") or sys.exit("set CSRKIT to the csrkit binary, or run `make bench`")

    bars = []
    with TemporaryDirectory(prefix="csrkit-bench-") as folder:
        for name in arguments.parts or [part.__name__ for part in DEFAULT_PARTS]:
            for figure in PARTS[name](Run(Path(folder), binary, arguments.quick)):
                print(f"verified: {figure.what}" if arguments.quick else figure.line(), flush=True)
                bars += [figure.bar] if figure.bar else []
        is_whole = not arguments.parts and not arguments.quick
        (Path("docs" if is_whole else folder) / "performance.svg").write_text(chart.draw(bars))


if __name__ == "__main__":
    main()
