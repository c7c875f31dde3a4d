"""The core's names in JSON, and Python's for the same things."""

import re
from functools import cache

# In JSON these are seconds, and their names say so.
LIFETIMES = frozenset({"ca_duration", "duration", "max_duration", "warn"})


def keyword(json_name: str) -> str:
    """Such as `max_duration` for `maxDurationSeconds`."""
    name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", json_name)
    stem = name.removesuffix("_seconds")
    return stem if stem in LIFETIMES else name


@cache
def json_name(keyword: str) -> str:
    """The reverse of `keyword`."""
    name = f"{keyword}_seconds" if keyword in LIFETIMES else keyword
    return re.sub("_(.)", lambda match: match[1].upper(), name)
