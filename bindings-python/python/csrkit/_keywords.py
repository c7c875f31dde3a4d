"""Keyword options: how they reach the core, and how they appear in a signature."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any, TypeVar

from . import _options
from ._names import json_name
from ._option_converters import CONVERTERS

_Function = TypeVar("_Function", bound=Callable[..., Any])


def core_options(known: Any, given: Mapping[str, object]) -> dict[str, object]:
    """Converts keyword options. Like Python, it refuses those that the TypedDict `known` does not allow."""
    names, converters = known.__annotations__, CONVERTERS[known]
    options = {}
    for name, value in given.items():
        if name not in names:
            raise TypeError(f"unexpected keyword argument {name!r}: the options are {', '.join(names)}")
        if value is not None:
            options[json_name(name)] = converters[name](name, value) if name in converters else value
    for name in known.__required_keys__:
        if name not in given:
            raise TypeError(f"missing a required keyword argument: {name!r}")
    return options


def expand_options(function: _Function) -> _Function:
    """Shows `**options: Unpack[...]` as keyword-only parameters to `help`, `inspect` and `get_type_hints`.

    Only the function's attributes change, so a call costs no more. `Unpack` is never evaluated, which
    matters because Python 3.10 does not have it.
    """
    original = signature(function)
    *parameters, options = original.parameters.values()
    known = getattr(_options, options.annotation.removeprefix("Unpack[").removesuffix("]"))
    for name, reference in known.__annotations__.items():
        default = Parameter.empty if name in known.__required_keys__ else None
        annotation = reference.__forward_arg__
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    # A TypedDict's forward references name their own module, so they resolve from any other.
    annotations = function.__annotations__ | known.__annotations__
    del annotations[options.name]
    function.__annotations__ = annotations
    vars(function)["__signature__"] = original.replace(parameters=parameters)
    return function
