"""A request's attributes, and the extensions that it asks for in them."""

from . import der, values
from .der import Node
from .dice import Dice, Topic

_EXTENSION_REQUEST = "1.2.840.113549.1.9.14"
_MICROSOFT_EXTENSION_REQUEST = "1.3.6.1.4.1.311.2.1.14"
_CHALLENGE_PASSWORD = "1.2.840.113549.1.9.7"
_ALTERNATIVE_NAMES = "2.5.29.17"

# CA:TRUE, keyCertSign, codeSigning, a key identifier, name constraints, and a second set of names.
_OTHER_EXTENSIONS = {
    "2.5.29.19": "30030101ff",
    "2.5.29.15": "03020204",
    "2.5.29.37": "300a06082b06010505070303",
    "2.5.29.14": "04020102",
    "2.5.29.30": "3000",
    _ALTERNATIVE_NAMES: "3003820178",
}


def attributes(dice: Dice, names: Node | None) -> Node:
    extensions = [] if names is None else [_names_extension(dice, names)]
    if not dice.odd(Topic.ATTRIBUTES):
        return der.explicit(0, *([_extension_request(extensions)] if extensions else []))

    for _ in range(dice.between(0, 2)):
        dice.insert(extensions, _other_extension(dice))
    cut = dice.between(0, len(extensions))
    groups = [extensions[:cut], extensions[cut:]] if dice.chance(0.3) else [extensions]
    listed = [_odd_extension_request(dice, group) for group in groups]
    for _ in range(dice.between(0, 2)):
        dice.insert(listed, _other_attribute(dice))
    return der.explicit(0, *listed)


def _names_extension(dice: Dice, names: Node) -> Node:
    value = Node(der.OCTET_STRING, children=[names])
    if dice.odd(Topic.NAMES, 0.12):
        value.trailer = dice.pick([dice.noise(1, 3), bytes.fromhex(_OTHER_EXTENSIONS[_ALTERNATIVE_NAMES])])
    elif dice.odd(Topic.NAMES, 0.02):
        value.children = []
    return _extension(dice, der.oid(_ALTERNATIVE_NAMES), value)


def _other_extension(dice: Dice) -> Node:
    kind = dice.pick(list(_OTHER_EXTENSIONS))
    content = bytes.fromhex(_OTHER_EXTENSIONS[kind]) if dice.chance(0.7) else dice.noise(0, 4)
    identifier = der.oid(kind) if dice.chance(0.8) else values.strange_oid(dice)
    return _extension(dice, identifier, Node(der.OCTET_STRING, content))


def _extension(dice: Dice, identifier: Node, value: Node) -> Node:
    if not dice.odd(Topic.ATTRIBUTES, 0.4):
        return der.sequence(identifier, value)
    critical = dice.pick([b"\xff", b"\0"] if dice.chance(0.9) else [b"\x01", b"", b"\0\0"])
    return der.sequence(identifier, Node(der.BOOLEAN, critical), value)


def _extension_request(extensions: list[Node]) -> Node:
    return der.sequence(der.oid(_EXTENSION_REQUEST), der.set_of(der.sequence(*extensions)))


def _odd_extension_request(dice: Dice, extensions: list[Node]) -> Node:
    attribute = _extension_request(extensions)
    held = attribute.children[1]
    if dice.chance(0.25):
        dice.insert(held.children, dice.pick([der.sequence(_other_extension(dice)), values.anything(dice)]))
    elif dice.chance(0.08):
        held.children = []
    elif dice.chance(0.08):
        held.tag = der.SEQUENCE
    elif dice.chance(0.08):
        held.trailer = dice.noise(1, 3)
    elif dice.chance(0.08):
        attribute.children[0] = der.oid(_MICROSOFT_EXTENSION_REQUEST)
    return attribute


def _other_attribute(dice: Dice) -> Node:
    return dice.pick(
        [
            der.sequence(der.oid(_CHALLENGE_PASSWORD), der.set_of(values.string(dice, "sésame"))),
            der.sequence(values.strange_oid(dice), der.set_of(values.anything(dice))),
            der.sequence(der.oid(_EXTENSION_REQUEST)),
            values.anything(dice),
        ]
    )
