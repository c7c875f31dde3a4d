"""Builds results from the core's camelCase dicts, as their fields' annotations direct."""

from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from ._names import json_name, keyword
from ._result import Result
from ._time import parse_rfc3339

Reader = Callable[[Any], Any]
T = TypeVar("T", bound=Result)


def read(cls: type[T], plain: dict[str, Any]) -> T:
    """One result."""
    result: T = reader(cls)(plain)
    return result


def _new_reader(cls: type[Result]) -> Reader:
    plan = [(json_name(field.name), _field_reader(field.name, field.type)) for field in fields(cls)]
    return lambda plain: cls(*[convert(plain[key]) if convert else plain[key] for key, convert in plan])


reader: Callable[..., Reader] = cache(_new_reader)
"""For many results of one class."""


def _field_reader(name: str, annotation: object) -> Reader | None:
    """None for a value that is right as it comes."""
    origin = get_origin(annotation)
    if origin in (list, Union, UnionType) and (inner := _field_reader(name, get_args(annotation)[0])):
        if origin is list:
            return lambda items: list(map(inner, items))
        return lambda optional: None if optional is None else inner(optional)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, Result):
        return reader(annotation)
    if name == "option":
        return keyword
    return parse_rfc3339 if annotation is datetime else None
