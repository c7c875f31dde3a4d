"""The keyword options of the calls, and the checks of their types."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict

from ._errors import InputError, wrong_type
from ._inputs import File
from ._native import Options
from ._policy import Policy, native_policy

_INT64 = range(-(2**63), 2**63)


class CheckOptions(TypedDict, total=False):
    """What the caller says about a request. A manifest never widens it. None is as good as absent."""

    signer: str | None
    """A bare request's signer, and the only one served for manifests: a full name, or `client`,
    `kubelet-client` or `kubelet-serving`."""
    usages: Iterable[str] | None
    """A bare request's usages, in place of the signer's usual ones. A manifest must agree."""
    expiration_seconds: int | None
    """The lifetime asked for. A manifest that states one must agree."""
    policy: Policy | File | None
    """Signers of one's own. Only these are then signed for, whichever signer the call names."""
    requester: str | None
    """The user name that a policy's placeholders stand for. A check falls back to `spec.username`;
    signing does not."""


class SignOptions(CheckOptions, total=False):
    """The options of `check`, and those that only signing has."""

    trust_requester: bool | None
    """Takes the requester from `spec.username`, for objects that you fetched from an API server."""
    ignore_status: bool | None
    """Signs a manifest from a cluster even if it is not approved and waiting."""
    now: datetime | None
    """An aware time, in place of the clock."""


FOR_CHECK = CheckOptions.__optional_keys__
FOR_SIGN = SignOptions.__optional_keys__


def native_options(given: Mapping[str, Any], allowed: frozenset[str]) -> Options:
    """Refuses a keyword that is not among the `allowed`, as Python would."""
    for keyword in given:
        if keyword not in allowed:
            known = ", ".join(sorted(allowed))
            raise TypeError(f"unexpected keyword argument {keyword!r}: the options are {known}")
    signer, usages, seconds = given.get("signer"), given.get("usages"), given.get("expiration_seconds")
    requester, ignore_status, now = given.get("requester"), given.get("ignore_status"), given.get("now")
    trust_requester = given.get("trust_requester")
    return Options(
        None if signer is None else text("signer", signer),
        None if usages is None else texts("usages", usages),
        None if seconds is None else _seconds(seconds),
        native_policy(given.get("policy")),
        None if requester is None else text("requester", requester),
        trust_requester is not None and flag("trust_requester", trust_requester),
        ignore_status is not None and flag("ignore_status", ignore_status),
        None if now is None else unix_time("now", now),
    )


def clock(now: datetime | None) -> Options:
    """The options of a call that takes only the time."""
    return native_options({"now": now}, FOR_SIGN)


def flag(name: str, value: object) -> bool:
    """Only a real bool, so that `"false"` does not count as true."""
    if not isinstance(value, bool):
        raise wrong_type(name, "a bool", value)
    return value


def text(name: str, value: object) -> str:
    """A str that the native module takes."""
    if not isinstance(value, str):
        raise wrong_type(name, "a str", value)
    # Rust takes no lone surrogates.
    return value if value.isascii() else value.encode(errors="replace").decode()


def texts(name: str, values: object) -> list[str]:
    """Any iterable of str but a str itself, which would count as its letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise wrong_type(name, "a list of str", values)
    return [text(f"each of {name}", value) for value in values]


def _seconds(seconds: object) -> int:
    if not isinstance(seconds, int) or isinstance(seconds, bool):
        raise wrong_type("expiration_seconds", "an int", seconds)
    if int(seconds) not in _INT64:
        raise InputError("expiration_seconds must fit in 64 bits")
    return seconds


def unix_time(name: str, time: object) -> int:
    """Only an aware time, since a naive one could be in any zone."""
    if not isinstance(time, datetime):
        raise wrong_type(name, "a datetime", time)
    if time.utcoffset() is None:
        raise InputError(f"{name} must have a time zone, as datetime.now(timezone.utc) does")
    return math.floor(time.timestamp())


def lifetime(name: str, value: object) -> timedelta | None:
    """A negative one becomes zero, which the core refuses in its own words."""
    if value is None:
        return None
    if not isinstance(value, timedelta):
        raise wrong_type(name, "a timedelta", value)
    return max(value, timedelta(0))
