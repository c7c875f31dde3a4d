"""Runs the JavaScript cases in a worker, with a line of JSON for each message.

The worker first prints its public calls and its cases. It then answers the arguments of each `time`.
"""

import json
import subprocess
from collections.abc import Sequence
from typing import Any

from ..rounds import Run
from .case import Case
from .inputs import inputs

COMMAND = ("node", "benches/js/calls/worker.js")


class NodeHost:
    name = "Node"

    def __init__(self, run: Run, process: subprocess.Popen[str]) -> None:
        self._run, self._process = run, process
        greeting = self._read()
        self.public_calls: Sequence[str] = greeting["publicCalls"]
        self.cases: Sequence[Case] = [
            Case(each["name"], each["growsIn"], each["peers"], each["isRandom"], each["isConstant"])
            for each in greeting["cases"]
        ]

    def time(self, case: str, contender: str, size: str, calls: int) -> float:
        path = self._run.folder / f"calls-{size}.json"
        if not path.exists():
            path.write_text(inputs(self._run, size).to_json())
        print(json.dumps([case, contender, str(path), calls]), file=self._process.stdin, flush=True)
        return float(self._read())

    def _read(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise SystemExit("the Node worker failed")
        return json.loads(line)
