"""The core's wording, for programs that show requests to people."""

from datetime import timedelta

from . import _native, _options
from ._errors import InputError, wrong_type


def usage_names() -> list[str]:
    """Every usage that the API knows."""
    return _native.usage_names()


def parse_duration(text: str) -> timedelta:
    """A lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). Raises `InputError`."""
    return _native.parse_duration(_options.text("text", text))


def describe_duration(duration: timedelta) -> str:
    """A lifetime in words, such as `1 day 6 hours`."""
    if not isinstance(duration, timedelta):
        raise wrong_type("duration", "a timedelta", duration)
    if duration < timedelta(0):
        raise InputError("duration must be 0 or more")
    return _native.describe_duration(duration)


def printable(text: str) -> str:
    """Replaces control, invisible and direction-changing characters with escapes."""
    return _native.printable(_options.text("text", text))
