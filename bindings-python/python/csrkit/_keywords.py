"""From keyword options to the core's. It converts Python's own types, and the core judges the rest."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from ._errors import InputError, wrong_type
from ._names import LIFETIMES, json_name
from ._policy import Policy
from ._time import format_rfc3339


def for_core(known: Any, given: Mapping[str, object]) -> dict[str, object]:
    """Refuses unknown and missing keywords as Python would, by the TypedDict `known`."""
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(
            f"unexpected keyword argument {name!r}: the options are {', '.join(known.__annotations__)}"
        )
    for name in known.__required_keys__ - given.keys():
        raise TypeError(f"missing a required keyword argument: {name!r}")
    return {json_name(name): _convert(name, value) for name, value in given.items() if value is not None}


def seconds(name: str, lifetime: object) -> int:
    """Only a timedelta, since a number could be in any unit."""
    if not isinstance(lifetime, timedelta):
        raise wrong_type(name, "a timedelta", lifetime)
    return lifetime // timedelta(seconds=1)


def _convert(name: str, value: object) -> object:
    if name in LIFETIMES or isinstance(value, timedelta):
        return seconds(name, value)
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            message = f"{name} must have a time zone, as datetime.now(timezone.utc) does"
            raise InputError(message, code="option-invalid", option=name)
        return format_rfc3339(value)
    if isinstance(value, Policy):
        return value._parsed
    return _password(value) if name == "password" and isinstance(value, str) else value


def _password(password: str) -> bytes:
    # As `os.environ` holds bytes that are not UTF-8. A UnicodeEncodeError would show the password.
    with suppress(UnicodeEncodeError):
        return password.encode(errors="surrogateescape")
    raise InputError("password is not valid Unicode", code="option-invalid", option="password")
