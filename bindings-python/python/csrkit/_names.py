"""Translates between the core's names in JSON and Python's names."""

import re
from functools import cache

from ._irregular_names import DURATIONS, RENAMED_ARGUMENTS


def keyword(json_name: str) -> str:
    """Returns the name in Python, such as `max_duration` for `maxDurationSeconds`."""
    name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", json_name)
    stem = name.removesuffix("_seconds")
    return stem if stem in DURATIONS else RENAMED_ARGUMENTS.get(json_name, name)


@cache
def json_name(keyword: str) -> str:
    """Returns the name in JSON of an option or of a result's field."""
    name = f"{keyword}_seconds" if keyword in DURATIONS else keyword
    return re.sub("_(.)", lambda match: match[1].upper(), name)
