"""Records what a real Kubernetes does with random requests, in the conformance corpus's format."""

import json
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..harness import ControlPlane, Json
from .dice import Dice
from .recorder import Recorder
from .spec import spec


def main() -> None:
    parser = ArgumentParser(prog="python3 -m e2e.differential", description=__doc__)
    parser.add_argument("--count", type=int, required=True, help="how many requests to send")
    parser.add_argument("--seed", required=True, help="the same seed gives the same requests")
    parser.add_argument("--out", type=Path, required=True, help="the file to write, one case a line")
    arguments = parser.parse_args()

    tally: Counter[str] = Counter()
    with arguments.out.open("w") as out, ControlPlane() as cluster:
        for case in Recorder(cluster).record(_named_specs(arguments.seed, arguments.count)):
            print(json.dumps(case), file=out)
            tally[case["outcome"]] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()), file=sys.stderr)


def _named_specs(seed: str, count: int) -> Iterator[tuple[str, Json]]:
    for number in range(count):
        # Dice of its own, so that a case does not depend on those before it.
        dice = Dice(f"{seed}/{number}")
        yield f"random/{seed}-{number}-{'-'.join(dice.topics)}", spec(dice)


if __name__ == "__main__":
    main()
