"""Runs the Python cases in this process."""

import asyncio
import inspect
import time
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass

import csrkit

from ..rounds import Run
from .case import Case
from .inputs import inputs
from .python_cases import ROWS, Call, Prepared


def _public_calls() -> Iterator[str]:
    for name in csrkit.__all__:
        export = getattr(csrkit, name)
        if inspect.isfunction(export):
            yield name
        elif inspect.isclass(export):
            # Results, options and errors have constructors that only store their arguments.
            if not is_dataclass(export) and not issubclass(export, dict | list | Exception):
                yield name
            for owner in export.__mro__:
                if owner.__module__.startswith("csrkit"):
                    yield from (f"{owner.__name__}.{method}" for method in _methods(owner))


def _methods(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            yield name


async def _time(call: Call, given: Prepared, calls: int, is_async: bool) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(calls):
        result = call(given)
        if is_async:
            await result
    return min(time.perf_counter() - wall, time.process_time() - cpu) / calls


class PythonHost:
    name = "Python"

    def __init__(self, run: Run, runner: asyncio.Runner) -> None:
        self.public_calls: Sequence[str] = list(_public_calls())
        self.cases: Sequence[Case] = [
            Case(
                row.name,
                row.grows_in,
                ["cryptography"] if row.cryptography else [],
                row.is_random,
                row.is_constant,
            )
            for row in ROWS
        ]
        self._run, self._runner = run, runner
        self._rows = {row.name: row for row in ROWS}
        self._prepared: dict[str, Prepared] = {}
        # It has an entry for each contender whose result was checked.
        self._is_async: dict[tuple[str, str, str], bool] = {}

    def time(self, case: str, contender: str, size: str, calls: int) -> float:
        if size not in self._prepared:
            self._prepared[size] = Prepared(inputs(self._run, size))
        row, given, key = self._rows[case], self._prepared[size], (case, contender, size)
        call: Call = getattr(row, contender)
        if key not in self._is_async:
            result = call(given)
            self._is_async[key] = inspect.iscoroutine(result)
            if self._is_async[key]:
                result = self._runner.run(result)
            if not row.check(given, result):
                raise SystemExit(f"Python {case}: {contender} gave a wrong result for the {size} input")
        return self._runner.run(_time(call, given, calls, self._is_async[key]))
