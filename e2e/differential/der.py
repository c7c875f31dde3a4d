"""A DER writer that also writes what DER forbids."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

BOOLEAN, INTEGER, BIT_STRING, OCTET_STRING, NULL, OID = range(1, 7)
ENUMERATED = 10
UTF8, NUMERIC, PRINTABLE, T61, VIDEOTEX, IA5, UTC_TIME, GENERALIZED_TIME = 12, *range(18, 25)
GRAPHIC, VISIBLE, GENERAL, UNIVERSAL, BMP = *range(25, 29), 30
SEQUENCE, SET = 0x30, 0x31
CONSTRUCTED, CONTEXT = 0x20, 0x80


@dataclass
class Node:
    """`content`, then `children`: so an OCTET STRING or a BIT STRING can hold a tree too."""

    tag: int
    content: bytes = b""
    children: list["Node"] = field(default_factory=list)
    trailer: bytes = b""
    length_form: Literal["minimal", "padded", "indefinite"] = "minimal"
    # For the high-tag-number form, in which it follows the first byte.
    long_tag: bytes = b""
    # In place of the true one.
    stated_length: int | None = None

    def encode(self) -> bytes:
        tag = bytes([self.tag | 0x1F]) + self.long_tag if self.long_tag else bytes([self.tag])
        body = self.content + b"".join(child.encode() for child in self.children) + self.trailer
        if self.length_form == "indefinite":
            return tag + b"\x80" + body + b"\0\0"
        size = len(body) if self.stated_length is None else self.stated_length
        if self.length_form == "minimal" and size < 0x80:
            return tag + bytes([size]) + body
        length = unsigned(size)
        if self.length_form == "padded" and size >= 0x80:
            length = b"\0" + length
        return tag + bytes([0x80 | len(length)]) + length + body

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def unsigned(value: int) -> bytes:
    return value.to_bytes(max(1, (value.bit_length() + 7) // 8))


def sequence(*children: Node) -> Node:
    return Node(SEQUENCE, children=list(children))


def set_of(*children: Node) -> Node:
    """In the order given, sorted or not."""
    return Node(SET, children=list(children))


def explicit(number: int, *children: Node) -> Node:
    return Node(CONTEXT | CONSTRUCTED | number, children=list(children))


def null() -> Node:
    return Node(NULL)


def integer(value: int) -> Node:
    size = max(value, ~value).bit_length() // 8 + 1
    return Node(INTEGER, value.to_bytes(size, signed=True))


def bit_string(data: bytes) -> Node:
    return Node(BIT_STRING, b"\0" + data)


def oid(dotted: str) -> Node:
    first, second, *rest = map(int, dotted.split("."))
    return Node(OID, b"".join(_base128(arc) for arc in [40 * first + second, *rest]))


def _base128(value: int) -> bytes:
    digits = [value & 0x7F]
    while value := value >> 7:
        digits.insert(0, 0x80 | value & 0x7F)
    return bytes(digits)
