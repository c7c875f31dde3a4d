"""Converts whatever the caller has to the native module's inputs."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from io import IOBase
from typing import Any, Protocol, TypeAlias

from ._errors import InputError, wrong_type
from ._native import Input
from ._time import format_rfc3339

_JSON_ERRORS = (TypeError, ValueError, OverflowError, RecursionError)


class Model(Protocol):
    """An object from a Kubernetes client library."""

    def to_dict(self) -> Any:
        """Returns its fields, in snake_case or camelCase."""


File: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str] | os.PathLike[bytes]
"""A file's content, or a path object. A `str` is always content, and never a file's name."""

Data: TypeAlias = File | Mapping[str, Any] | Model | Sequence[Mapping[str, Any] | Model]
"""Requests or manifests: text, bytes, a path object, a dict, or a Kubernetes client's model.

A list of objects is for a pod's request, with its Pod and Services.
"""

PkiFolder: TypeAlias = Mapping[str, File]
"""The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`."""


def one_input(data: Data) -> Input:
    """Converts the input of a call that takes one request."""
    if isinstance(data, list | tuple) and data and all(map(_is_object, data)):
        return _from_objects(data)
    return _from_data(data) or _unusable(data)


def many_inputs(items: Data | Iterable[Data]) -> list[Input]:
    """Converts one input, or each of an iterable. A bad item becomes an error in its place in the results."""
    if single := _from_data(items):
        return [single]
    # A file is iterable too, by lines.
    if not isinstance(items, Iterable) or isinstance(items, IOBase):
        raise wrong_type("items", "an input or an iterable of inputs", items)
    return [_from_data(item) or _unusable(item) for item in items]


def as_file(data: Data) -> object:
    """Writes objects as JSON text. Anything else is left for the core to read or refuse."""
    if not (all(map(_is_object, data)) if isinstance(data, list | tuple) else _is_object(data)):
        return data
    try:
        return _to_json(data)
    except _JSON_ERRORS as error:
        raise InputError(
            f"data cannot be written as JSON: {error}", code="option-type", option="data"
        ) from None


def _to_json(data: object) -> str:
    return json.dumps(data, default=_jsonable, allow_nan=False)


def _is_object(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "to_dict")


def _from_objects(data: object) -> Input:
    try:
        return Input.from_object(_to_json(data))
    except _JSON_ERRORS as error:
        return Input.unusable(f"cannot be written as JSON: {error}")


def _from_data(data: object) -> Input | None:
    if isinstance(data, bytes):
        return Input.from_bytes(data)
    if isinstance(data, str):
        return Input.from_bytes(data.encode(errors="replace"))
    if isinstance(data, os.PathLike):
        return Input.from_path(os.fsdecode(data))
    try:
        view = memoryview(data)  # type: ignore[arg-type]  # Python 3.10 has no type for a buffer.
    except (TypeError, ValueError):
        return _from_objects(data) if _is_object(data) else None
    return Input.from_bytes(view.tobytes())


def _unusable(data: object) -> Input:
    wanted = "str, bytes, a path object, a dict or a client's model"
    return Input.unusable(f"must be {wanted}, not {type(data).__name__}")


def _jsonable(value: object) -> object:
    if isinstance(value, datetime):
        return format_rfc3339(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        # Callers put the result of `base64.b64encode` straight into `spec.request`.
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return dict(value)
    if callable(to_dict := getattr(value, "to_dict", None)):
        return to_dict()
    raise TypeError(f"it holds a value of type {type(value).__name__}")
