"""What the calls on many requests give."""

from typing import TypeVar

T = TypeVar("T")


class Results(list[T]):
    """A list with one entry for each request."""

    __module__ = "csrkit"

    skipped: int = 0
    """How many objects of other kinds the input held."""


def results(entries: list[T], skipped: int) -> Results[T]:
    """From what the native module gives."""
    made = Results(entries)
    made.skipped = skipped
    return made
