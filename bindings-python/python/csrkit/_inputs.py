"""Converts the input of the calls on requests, which the native module reads without the GIL."""

import os
from collections.abc import Iterable, Mapping, Sequence
from io import IOBase
from typing import Any, TypeAlias

from ._cryptography import SignedObject
from ._errors import InputError, wrong_type
from ._files import Content, content_of
from ._json import JSON_ERRORS, Model, is_object, is_object_list, to_json
from ._native import Input
from ._results import NewRequest, PlainRequest

Data: TypeAlias = (
    Content
    | SignedObject
    | NewRequest
    | PlainRequest
    | Mapping[str, Any]
    | Model
    | Sequence[Mapping[str, Any] | Model]
)
"""Requests or manifests: text, bytes, a path object, a request object, a dict, or a client's model.

A list of objects is for a pod's request, with its Pod and Services.
"""


def one_input(data: Data) -> Input:
    """Converts one input. A bad one fails only when it is read, so that it keeps its place in a batch."""
    if single := _from_data(data):
        return single
    if is_object_list(data):
        return _from_objects(data)
    wanted = "str, bytes, a path object, a dict or a client's model"
    return Input.unusable(f"must be {wanted}, not {type(data).__name__}")


def many_inputs(items: Data | Iterable[Data]) -> list[Input]:
    """Converts one input, or each of an iterable."""
    if single := _from_data(items):
        return [single]
    # A file is iterable too, by lines.
    if not isinstance(items, Iterable) or isinstance(items, IOBase):
        raise wrong_type("items", "an input or an iterable of inputs", items)
    return [one_input(item) for item in items]  # type: ignore[arg-type]  # It is not text or bytes here.


def _from_objects(data: object) -> Input:
    try:
        return Input.from_object(to_json(data))
    except JSON_ERRORS as error:
        return Input.unusable(f"cannot be written as JSON: {error}")


def _from_data(data: object) -> Input | None:
    if isinstance(data, bytes):
        return Input.from_bytes(data)
    if isinstance(data, str):
        return Input.from_bytes(data.encode(errors="replace"))
    if isinstance(data, os.PathLike):
        return Input.from_path(os.fsdecode(data))
    if is_object(data):
        return _from_objects(data)
    try:
        content = content_of("data", data)
    except InputError:
        return Input.unusable(f"must be a request, not {type(data).__name__}")
    if content is not None:
        return _from_data(content)
    try:
        view = memoryview(data)  # type: ignore[arg-type]  # Python 3.10 has no type for a buffer.
    except (TypeError, ValueError):
        return None
    return Input.from_bytes(view.tobytes())
