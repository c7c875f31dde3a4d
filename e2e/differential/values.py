"""Single ASN.1 values of any type, well-formed or not."""

from . import der
from .der import Node
from .dice import Dice

_ENCODINGS = {der.BMP: "utf-16-be", der.UNIVERSAL: "utf-32-be", der.T61: "latin-1"}
_TAGS_GO_READS = [der.UTF8, der.PRINTABLE, der.IA5, der.T61, der.BMP]
_RARE_TAGS = [der.NUMERIC, der.VISIBLE, der.UNIVERSAL, der.GENERAL, der.GRAPHIC, der.VIDEOTEX]

# NULs, cut and overlong UTF-8, surrogates and non-characters in UTF-8 and in UTF-16.
_STRING_ENDINGS = ["00", "0000", "00000000", "80", "ff", "c3", "c080", "eda080", "efbfbe", "f4908080"]
_STRING_ENDINGS += ["d800", "dc00", "d83dde00", "fffe", "ffff", "fdd0", "fdef", "feff"]

_HEX_CONTENTS = {
    der.BOOLEAN: ["ff", "00", "01", "", "ffff"],
    der.INTEGER: ["00", "ff", "", "0001", "0080", "ff80", "7f" * 8, "80" * 8, "01" * 9],
    der.ENUMERATED: ["01", "", "0001", "01" * 9],
    der.BIT_STRING: ["00", "", "01", "00ff", "0780", "07ff", "0800"],
    der.OCTET_STRING: ["", "6869"],
    der.NULL: ["", "00"],
    der.OID: ["550403", "", "80", "558001", "5584", "5587ffffff7f", "558880808000"],
    der.SEQUENCE: ["", "0500", "ff"],
    der.SET: ["", "0c0161"],
    der.UTF8 | der.CONSTRUCTED: ["0c0161", "ff"],
    der.CONTEXT: ["", "61"],
    der.CONTEXT | der.UTF8: ["61", "ff"],
    der.CONTEXT | der.CONSTRUCTED: ["", "0500"],
    0: ["", "00"],
}
_TIMES = {
    der.UTC_TIME: ["250101000000Z", "2501010000Z", "500101000000+0130", "250101000000+0000", "250229000000Z"],
    der.GENERALIZED_TIME: ["20240229235959Z", "20250101000000.5Z", "20250101000000.50Z", "20250101000060Z"],
}
_TIME_ENDINGS = ["Z", "", "+0100", "-0000", "-2359", "+2400", "+2500", "+0060", ".123456789Z", ",5Z"]

_ARCS = [0, 3, 127, 128, 2**28, 2**31 - 1, 2**31, 2**32 + 3, 2**35, 2**64, 2**128]


def string(dice: Dice, text: str) -> Node:
    tag = dice.pick(_TAGS_GO_READS if dice.chance(0.85) else _RARE_TAGS)
    content = text.encode(_ENCODINGS.get(tag, "utf-8"), errors="replace")
    if dice.chance(0.3 if tag == der.BMP else 0.06):
        content += bytes.fromhex(dice.pick([*_STRING_ENDINGS, *["0000"] * 4]))
    return Node(tag, content)


def anything(dice: Dice) -> Node:
    if dice.chance(0.2):
        return _time(dice)
    if dice.chance(0.1):
        return string(dice, "extra")
    tag = dice.pick(list(_HEX_CONTENTS))
    return Node(tag, bytes.fromhex(dice.pick(_HEX_CONTENTS[tag])))


def strange_oid(dice: Dice) -> Node:
    arc = dice.pick(_ARCS)
    return der.oid(dice.pick([f"2.5.4.{arc}", f"2.5.4.3.{arc}", f"1.2.{arc}.1", f"2.{arc}", "2.5.4", "0.0"]))


def _time(dice: Dice) -> Node:
    tag = dice.pick(list(_TIMES))
    text = dice.pick(_TIMES[tag])
    if dice.chance(0.3):
        text = text.removesuffix("Z") + dice.pick(_TIME_ENDINGS)
    elif dice.chance(0.3):
        text = dice.edit(text, "01369+-Z. ")
    return Node(tag, text.encode())
