"""Converts arguments and keyword options of Python's own types. The core judges all others."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from ._errors import InputError, wrong_type
from ._irregular_names import DURATIONS
from ._names import json_name
from ._policy import Policy
from ._results import Template
from ._time import format_rfc3339


def core_options(known: Any, given: Mapping[str, object]) -> dict[str, object]:
    """Converts keyword options. Like Python, it refuses those that the TypedDict `known` does not allow."""
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(
            f"unexpected keyword argument {name!r}: the options are {', '.join(known.__annotations__)}"
        )
    for name in known.__required_keys__ - given.keys():
        raise TypeError(f"missing a required keyword argument: {name!r}")
    return {json_name(name): _convert(name, value) for name, value in given.items() if value is not None}


def whole_seconds(name: str, lifetime: object) -> int:
    """Converts a timedelta. A number is refused, since it could be in any unit."""
    if not isinstance(lifetime, timedelta):
        raise wrong_type(name, "a timedelta", lifetime)
    return lifetime // timedelta(seconds=1)


def require_str(name: str, text: object) -> str:
    """Refuses bytes and path objects, which the core would take as a file."""
    if not isinstance(text, str):
        raise wrong_type(name, "a str", text)
    return text


def template_fields(template: object) -> dict[str, object]:
    """Returns a template's fields under their names in JSON."""
    if not isinstance(template, Template):
        raise wrong_type("template", "a Template", template)
    return {json_name(name): value for name, value in vars(template).items()}


def _convert(name: str, value: object) -> object:
    if name in DURATIONS or isinstance(value, timedelta):
        return whole_seconds(name, value)
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            message = f"{name} must have a time zone, as datetime.now(timezone.utc) does"
            raise InputError(message, code="option-invalid", option=name)
        return format_rfc3339(value)
    if isinstance(value, Policy):
        return value._parsed
    return _password(value) if name == "password" and isinstance(value, str) else value


def _password(password: str) -> bytes:
    # `os.environ` holds bytes that are not UTF-8 as surrogates. A UnicodeEncodeError would show the password.
    with suppress(UnicodeEncodeError):
        return password.encode(errors="surrogateescape")
    raise InputError("password is not valid Unicode", code="option-invalid", option="password")
