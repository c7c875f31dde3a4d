"""Builds the converters of lists and mappings from those of their items.

A converter returns a value of the wrong type unchanged, so that the core refuses it in its own words.
"""

from collections.abc import Callable, Iterable, Mapping
from ipaddress import IPv4Network, IPv6Network
from typing import TypeAlias

Converter: TypeAlias = Callable[[str, object], object]
"""Takes the name of an argument or an option and its value, and returns what the core can read."""

# These can be iterated, but each is one value.
_SINGLE_VALUES = (str, bytes, bytearray, memoryview, Mapping, IPv4Network, IPv6Network)


def unchanged(_name: str, value: object) -> object:
    """Converts nothing."""
    return value


def each(convert: Converter) -> Converter:
    """Returns a converter that makes a list of any iterable."""

    def convert_items(name: str, items: object) -> object:
        # An open file is iterable too, by lines.
        if not isinstance(items, Iterable) or isinstance(items, _SINGLE_VALUES) or hasattr(items, "read"):
            return items
        # Long lists are mostly text, which the core reads as it is.
        return [item if type(item) is str else convert(name, item) for item in items]

    return convert_items


def each_value(convert: Converter) -> Converter:
    """Returns a converter for the values of a mapping."""

    def convert_values(name: str, mapping: object) -> object:
        if not isinstance(mapping, Mapping):
            return mapping
        return {key: convert(name, value) for key, value in mapping.items()}

    return convert_values
