"""What the measurement needs to know of a case and of the language that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Case:
    # The public call, and after a comma whatever sets this case apart.
    name: str
    # A key of `inputs.COUNTS`, or None if the input cannot grow.
    grows_in: str | None
    peers: Sequence[str]
    # Whether the time of one call is random, as for an RSA key.
    is_random: bool
    # Whether the time must stay the same as the input grows.
    is_constant: bool = False

    @property
    def call(self) -> str:
        return self.name.partition(",")[0]


class Host(Protocol):
    name: str
    public_calls: Sequence[str]
    cases: Sequence[Case]

    def time(self, case: str, contender: str, size: str, calls: int) -> float:
        """Returns the seconds for each of so many calls. The first time, it also checks a result.

        The seconds are the lesser of the wall time and the process's CPU time. That leaves out the time
        given to other processes, and still credits a call that uses several cores.
        """
