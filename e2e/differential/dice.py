"""The seeded choices behind one case."""

from collections.abc import Sequence
from enum import StrEnum, auto
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Topic(StrEnum):
    SUBJECT = auto()
    NAMES = auto()
    URI = auto()
    ATTRIBUTES = auto()
    KEY = auto()
    STRUCTURE = auto()
    MUTATION = auto()
    PEM = auto()
    SPEC = auto()


# Go's URL parser has the most corners of all that a request meets.
_TOPIC_POOL = [*Topic, Topic.URI, Topic.URI, Topic.SUBJECT]


class Dice:
    """A case is odd in its few topics only: one refusal would hide all its other oddities."""

    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.topics = sorted({self.pick(_TOPIC_POOL) for _ in range(self.pick([1, 1, 1, 1, 2]))})

    def odd(self, topic: Topic, probability: float = 1) -> bool:
        return topic in self.topics and self.chance(probability)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def insert(self, items: list[T], item: T) -> None:
        items.insert(self.between(0, len(items)), item)

    def text(self, pieces: Sequence[str], most: int) -> str:
        return "".join(self.random.choices(pieces, k=self.between(0, most)))

    def noise(self, least: int, most: int) -> bytes:
        return self.random.randbytes(self.between(least, most))

    def edit(self, text: str, pieces: Sequence[str]) -> str:
        """Inserts a piece, or replaces or deletes a character."""
        at = self.between(0, len(text))
        piece, removed = self.pick([(self.pick(pieces), 0), (self.pick(pieces), 1), ("", 1)])
        return text[:at] + piece + text[at + removed :]

    def mutate(self, data: bytes) -> bytes:
        """Changes one byte, most often to a value near it."""
        at = self.between(0, len(data) - 1)
        old = data[at]
        new = self.pick([old ^ (1 << self.between(0, 7)), old + 1, old - 1, 0, self.between(0, 255)])
        return data[:at] + bytes([new % 256]) + data[at + 1 :]
