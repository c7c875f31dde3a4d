"""The value of the subjectAltName extension."""

from ipaddress import ip_address

from . import der, values
from .der import Node
from .dice import Dice, Topic
from .uris import uri

_EMAIL, _DNS, _URI, _IP, _REGISTERED_ID = (der.CONTEXT | number for number in (1, 2, 6, 7, 8))

_DNS_NAMES = ["node-1", "Node-1.Example.COM", "*.example.com", "", " ", "a..b", ".a", "a.", "a b", "a\0b"]
_DNS_NAMES += ["10.0.0.1", "xn--bcher-kva.example", "bücher.example", "a" * 300, "\x7f"]
_EMAILS = ["a@example.com", "", "no-at", "a@b@c", '"a b"@example.com', "A@EXAMPLE.COM.", "é@example.com"]
_IPS = ["10.0.0.1", "0.0.0.0", "255.255.255.255", "::", "::1", "2001:db8::1", "::ffff:10.0.0.1", "::10.0.0.1"]


def alternative_names(dice: Dice, required: bool) -> Node | None:
    names = [Node(_DNS, b"node-1")] if required and not dice.odd(Topic.NAMES, 0.3) else []
    if dice.odd(Topic.URI):
        names.append(Node(_URI, uri(dice).encode()))
    if not dice.odd(Topic.NAMES):
        return der.sequence(*names) if names else None

    for _ in range(dice.between(0, 4)):
        dice.insert(names, _odd_name(dice))
    listed = der.sequence(*names)
    if dice.chance(0.05):
        listed.trailer = dice.noise(1, 3)
    if dice.chance(0.03):
        listed.tag = dice.pick([der.SET, der.SEQUENCE ^ der.CONSTRUCTED, der.CONTEXT | der.SEQUENCE])
    return listed


def _odd_name(dice: Dice) -> Node:
    name = dice.pick([_dns, _dns, _ip, _ip, _email, _uri, _dropped_kind])(dice)
    if dice.chance(0.15):
        # Constructed, or of another class with the same number.
        name.tag ^= dice.pick([der.CONSTRUCTED, der.CONSTRUCTED, der.CONTEXT, 0x40, 0xC0])
    elif dice.chance(0.02):
        name.long_tag = dice.pick([b"\x02", b"\x1f", b"\x81\x02"])
    return name


def _dns(dice: Dice) -> Node:
    return Node(_DNS, dice.pick(_DNS_NAMES).encode())


def _email(dice: Dice) -> Node:
    return Node(_EMAIL, dice.pick(_EMAILS).encode())


def _uri(dice: Dice) -> Node:
    return Node(_URI, uri(dice).encode())


def _ip(dice: Dice) -> Node:
    if dice.chance(0.08):
        return Node(_IP, bytes(dice.pick([0, 3, 5, 8, 15, 17, 32])))
    return Node(_IP, ip_address(dice.pick(_IPS)).packed)


def _dropped_kind(dice: Dice) -> Node:
    principal = der.explicit(0, Node(der.UTF8, b"alice@example.com"))
    return dice.pick(
        [
            der.explicit(0, der.oid("1.3.6.1.4.1.311.20.2.3"), principal),
            der.explicit(dice.pick([0, 3, 4, 5, 9, 30]), values.anything(dice)),
            der.explicit(4, der.sequence()),
            Node(_REGISTERED_ID, values.strange_oid(dice).content),
            values.anything(dice),
        ]
    )
