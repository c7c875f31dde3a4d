"""Writes dicts and the models of Kubernetes clients as JSON."""

import json
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any, Protocol

from ._addresses import IP_TYPES
from ._result import Result
from ._time import format_rfc3339

JSON_ERRORS = (TypeError, ValueError, OverflowError, RecursionError)


class Model(Protocol):
    """An object from a Kubernetes client library."""

    def to_dict(self) -> Any:
        """Returns its fields, in snake_case or camelCase."""


def is_object(value: object) -> bool:
    """Whether it is a mapping or a model. csrkit's own results have `to_dict` too, but are neither."""
    return isinstance(value, Mapping) or (hasattr(value, "to_dict") and not isinstance(value, Result))


def is_object_list(value: object) -> bool:
    """Whether it is a list of one or more mappings or models."""
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(is_object, value))


def to_json(value: object) -> str:
    """Raises one of `JSON_ERRORS`, which names no value, if JSON cannot hold it."""
    return json.dumps(value, default=_jsonable, allow_nan=False)


def _jsonable(value: object) -> object:
    if isinstance(value, datetime):
        return format_rfc3339(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value // timedelta(seconds=1)}s"
    if isinstance(value, IP_TYPES):
        return str(value)
    if isinstance(value, bytes | bytearray):
        # Callers put the result of `base64.b64encode` straight into `spec.request`.
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return dict(value)
    if callable(to_dict := getattr(value, "to_dict", None)):
        return to_dict()
    raise TypeError(f"it holds a value of type {type(value).__name__}")
