"""Subjects that suit a signer, and odd ones around them."""

from . import der, values
from .der import Node
from .dice import Dice, Topic

_CN, _O = "2.5.4.3", "2.5.4.10"
_KEPT = [_CN, _CN, _O, _O, *(f"2.5.4.{arc}" for arc in (5, 6, 7, 8, 9, 11, 17))]
# Surname, emailAddress, DC, UID and Kubernetes' own UID.
_DROPPED = ["2.5.4.4", "1.2.840.113549.1.9.1", "0.9.2342.19200300.100.1.25", "0.9.2342.19200300.100.1.1"]
_DROPPED += ["1.3.6.1.4.1.57683.2"]

_WORDS = ["", "a", "b", "dev", "US", "123 456", " lead", "trail ", "x" * 127, "y" * 300, "*.example.com"]
_WORDS += ["R&D", "system:masters", "System:Masters", "system:masters ", "system:nodes", "system:node:"]
_WORDS += ["system:node:other", "system:node"]
_CHARACTERS = "abcXYZ019 '()+,-./:=?" * 3 + '*&_@"\\#;<\0\n\x7f\x80é\xff日\ufffd😀'

# The recording CA's name: a subject equal to it gets no authority key identifier.
_CA_NAME = "conformance p256 CA"


def subject(dice: Dice, for_node: bool) -> Node:
    pairs = [(_O, "system:nodes"), (_CN, "system:node:node-1")] if for_node else [(_O, "dev"), (_CN, "alice")]
    if not dice.odd(Topic.SUBJECT):
        return der.sequence(*(der.set_of(_plain_attribute(kind, text)) for kind, text in pairs))
    if dice.chance(0.1):
        pairs = dice.pick([[], pairs[:1], pairs[1:], [(_CN, _CA_NAME)], [(_CN, "")]])
    if dice.chance(0.15):
        # Admission refuses this group, but only where Go sees it.
        dice.insert(pairs, (_O, "system:masters"))

    attributes = [
        der.sequence(der.oid(kind), values.string(dice, text))
        if dice.chance(0.5)
        else _plain_attribute(kind, text)
        for kind, text in pairs
    ]
    repeated = dice.pick(_KEPT)
    for _ in range(dice.pick([0, 1, 1, 2, 3, 5])):
        dice.insert(attributes, _odd_attribute(dice, repeated))
    return der.sequence(*_group(dice, attributes))


def _plain_attribute(kind: str, text: str) -> Node:
    return der.sequence(der.oid(kind), Node(der.UTF8, text.encode()))


def _odd_attribute(dice: Dice, repeated: str) -> Node:
    kind = der.oid(repeated if dice.chance(0.4) else dice.pick(_KEPT + _DROPPED))
    if dice.chance(0.08):
        kind = values.strange_oid(dice)
    if dice.chance(0.2):
        return der.sequence(kind, values.anything(dice))
    text = dice.pick(_WORDS) if dice.chance(0.6) else dice.text(_CHARACTERS, 6)
    return der.sequence(kind, values.string(dice, text))


def _group(dice: Dice, attributes: list[Node]) -> list[Node]:
    rdns: list[Node] = []
    for attribute in attributes:
        if rdns and dice.chance(0.3):
            rdns[-1].children.append(attribute)
        else:
            rdns.append(der.set_of(attribute))
    if dice.chance(0.1):
        dice.insert(rdns, der.set_of())
    return rdns
