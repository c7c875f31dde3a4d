"""Damage to the shape of a DER tree, wherever in it the dice fall."""

from copy import deepcopy

from . import der, values
from .der import Node
from .dice import Dice

_WRONG_LENGTHS = [0, 0, 1, 0x7F, 0x80, 2**31 - 1, 2**31, 2**32]


def disturb(dice: Dice, tree: Node) -> None:
    nodes = list(tree.walk())
    parents = [node for node in nodes if node.children]
    if dice.chance(0.7):
        dice.pick([extend, extend, extend, extend, _reshuffle])(dice, dice.pick(parents))
    else:
        _misencode(dice, dice.pick(nodes))


def extend(dice: Dice, parent: Node) -> None:
    """Go ignores what follows the last field of a struct, even if it is not DER."""
    if dice.chance(0.7):
        parent.children.append(values.anything(dice))
    else:
        parent.trailer += dice.noise(1, 4)


def damage_header(dice: Dice, field: Node) -> None:
    """Go reads only the header of an explicit tag, or of a field that it skips."""
    for _ in range(dice.between(1, 2)):
        match dice.between(0, 3):
            case 0:
                field.tag ^= dice.pick([der.CONSTRUCTED, der.CONSTRUCTED, 0x40, 4])
            case 1:
                field.content, field.children = dice.noise(0, 3), []
            case _:
                field.stated_length = dice.pick(_WRONG_LENGTHS)


def leave_bits_unused(dice: Dice, bits: Node) -> None:
    """Go shifts keys and signatures right by the unused bits, so shifting them left can keep them valid."""
    data = bits.content[1:] + b"".join(child.encode() for child in bits.children)
    unused = dice.pick([1, 1, 1, 2, 2, 5, 7, 8])
    if dice.chance(0.85):
        data = (int.from_bytes(data) << unused).to_bytes(len(data) + 1)[1:]
    bits.content, bits.children = bytes([unused]) + data, []


def _reshuffle(dice: Dice, parent: Node) -> None:
    child = parent.children.pop(dice.between(0, len(parent.children) - 1))
    for replacement in dice.pick([[], [child], [child, deepcopy(child)], [values.anything(dice)]]):
        dice.insert(parent.children, replacement)


def _misencode(dice: Dice, node: Node) -> None:
    match dice.between(0, 5):
        case 0:
            node.length_form = "padded"
        case 1:
            node.length_form = "indefinite"
        case 2:
            node.long_tag = dice.pick([bytes([node.tag & 0x1F]), b"\x1f", b"\x80\x1f", b"\x81\x00"])
        case 3:
            node.tag ^= dice.pick([der.CONSTRUCTED, der.CONTEXT, 0x40, 1])
        case 4:
            node.stated_length = dice.pick(_WRONG_LENGTHS)
        case _:
            node.content, node.children = b"", []
