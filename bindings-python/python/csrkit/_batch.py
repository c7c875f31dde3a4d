"""The result of the calls on many requests."""

from typing import TypeVar

T = TypeVar("T")


class Results(list[T]):
    """A list with one entry for each request."""

    __module__ = "csrkit"

    skipped: int = 0
    """How many objects of other kinds the input held."""

    @property
    def ok(self) -> bool:
        """Whether there are entries, and none is an error or a report that is not `ok`.

        Use this and not `all(results)`, which passes errors, since every exception is truthy.
        """
        return len(self) > 0 and all(entry and not isinstance(entry, BaseException) for entry in self)


def to_results(entries: list[T], skipped: int) -> Results[T]:
    """Wraps what the native module returns."""
    results = Results(entries)
    results.skipped = skipped
    return results
