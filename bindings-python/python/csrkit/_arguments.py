"""The converters of times, lifetimes, passwords, templates and policies."""

from contextlib import suppress
from datetime import datetime, timedelta

from ._errors import InputError, wrong_type
from ._files import to_file
from ._names import json_name
from ._policy import Policy
from ._results import Template
from ._time import format_rfc3339


def whole_seconds(name: str, lifetime: object) -> int:
    """Converts a timedelta. A number is refused, since it could be in any unit."""
    if not isinstance(lifetime, timedelta):
        raise wrong_type(name, "a timedelta", lifetime)
    return lifetime // timedelta(seconds=1)


def to_seconds(name: str, lifetime: object) -> object:
    """Converts a timedelta for an option that has the unit in its name, and so takes a number too."""
    return whole_seconds(name, lifetime) if isinstance(lifetime, timedelta) else lifetime


def to_time(name: str, time: object) -> object:
    """Converts a datetime. A naive one is refused, since it could be in any zone."""
    if not isinstance(time, datetime):
        return time
    if time.utcoffset() is None:
        message = f"{name} must have a time zone, as datetime.now(timezone.utc) does"
        raise InputError(message, code="option-invalid", option=name)
    return format_rfc3339(time)


def require_str(name: str, text: object) -> str:
    """Refuses bytes and path objects, which the core would take as a file."""
    if not isinstance(text, str):
        raise wrong_type(name, "a str", text)
    return text


def template_fields(name: str, template: object) -> dict[str, object]:
    """Returns a template's fields under their names in JSON."""
    if not isinstance(template, Template):
        raise wrong_type(name, "a Template", template)
    return {json_name(field): value for field, value in vars(template).items()}


def to_policy(name: str, policy: object) -> object:
    """Converts a parsed policy, or whatever stands for a policy file."""
    return policy._parsed if isinstance(policy, Policy) else to_file(name, policy)


def to_policy_file(name: str, policy: object) -> object:
    """Converts a policy for a call that takes it only as a file."""
    return policy._parsed.content() if isinstance(policy, Policy) else to_file(name, policy)


def to_password(name: str, password: object) -> object:
    """Encodes a password that is text."""
    if not isinstance(password, str):
        return password
    # `os.environ` holds bytes that are not UTF-8 as surrogates. A UnicodeEncodeError would show the password.
    with suppress(UnicodeEncodeError):
        return password.encode(errors="surrogateescape")
    raise InputError(f"{name} is not valid Unicode", code="option-invalid", option=name)
