"""PEM framing, as Go's encoding/pem may or may not accept it."""

from base64 import b64encode
from string import ascii_letters, digits

from .dice import Dice, Topic

_LABEL = "CERTIFICATE REQUEST"
_BEGIN, _END = f"-----BEGIN {_LABEL}-----", f"-----END {_LABEL}-----"
_OTHER_LABELS = [f"NEW {_LABEL}", "CERTIFICATE", "EC PARAMETERS", _LABEL.lower(), f"{_LABEL} ", ""]
_PIECES = [*" \t\r\n-:=A_\0\v\f", "\r\n", "\ufeff", "\xa0", "-----"]
_ENDINGS = [" ", "\t", " \t ", "\r", "\r\r", " \r", "\r ", "-", " x", "\f"]
_LINES = ["", " ", "text", "Key: value", ":", "Proc-Type: 4,ENCRYPTED", "=", "====", "AAAA", _BEGIN, _END]
_LINES += ["-----BEGIN ", "-----END ", "-----BEGIN X-----", "-----END X-----", f"Key: {_END}", f"x{_BEGIN}"]
_BASE64 = ascii_letters + digits + "+/"


def pem(dice: Dice, der: bytes) -> bytes:
    if not dice.odd(Topic.PEM):
        return "".join(f"{line}\n" for line in _block(_LABEL, der)).encode()
    if dice.chance(0.02):
        return dice.pick([der, b64encode(der), b""])

    label = dice.pick(_OTHER_LABELS) if dice.chance(0.04) else _LABEL
    lines = _block(label, der, dice.pick([64, 64, 64, 76, 63, 5, 10_000]))
    edits = [
        _add_header,
        _add_line,
        _add_line,
        _add_block,
        _add_block,
        _edit_frame,
        _edit_body,
        _edit_padding,
    ]
    for _ in range(dice.pick([1, 1, 2, 3])):
        dice.pick(edits)(dice, lines)
    newline = dice.pick(["\n"] * 20 + ["\r\n"] * 8 + [" \n", "\n\n", "\r"])
    return (newline.join(lines) + dice.pick([newline, newline, newline, ""])).encode()


def _block(label: str, der: bytes, width: int = 64) -> list[str]:
    body = b64encode(der).decode()
    lines = [body[start : start + width] for start in range(0, len(body), width)]
    return [f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]


def _add_header(dice: Dice, lines: list[str]) -> None:
    lines[1:1] = [dice.pick(["Key: value", "a:b:c", ":", " Key :"]), *dice.pick([[], [""], [" folded"]])]


def _add_line(dice: Dice, lines: list[str]) -> None:
    lines.insert(dice.pick([0, 0, 1, -1, len(lines), dice.between(0, len(lines))]), dice.pick(_LINES))


def _add_block(dice: Dice, lines: list[str]) -> None:
    """A broken block in front is skipped, whereas a sound one is taken for the request."""
    block = _block(dice.pick([_LABEL, dice.pick(_OTHER_LABELS)]), dice.noise(0, 8))
    if dice.chance(0.3):
        _add_header(dice, block)
    if dice.chance(0.8):
        dice.pick([_edit_frame, _edit_body, _edit_padding, _drop_line])(dice, block)
    at = dice.pick([0, 0, len(lines)])
    lines[at:at] = block


def _drop_line(dice: Dice, lines: list[str]) -> None:
    del lines[dice.pick([0, 1, -1, -1])]


def _edit_frame(dice: Dice, lines: list[str]) -> None:
    at = dice.pick([0, -1])
    line = lines[at]
    longer = line + dice.pick(_ENDINGS)
    lines[at] = dice.pick([longer, longer, dice.pick([*_PIECES, _END]) + line, dice.edit(line, _PIECES)])


def _edit_body(dice: Dice, lines: list[str]) -> None:
    at = dice.between(1, len(lines) - 1)
    line = lines[at]
    cut = dice.between(0, len(line))
    if dice.chance(0.15):
        lines[at - 1 : at + 1] = [lines[at - 1] + line, ""]
    else:
        lines[at] = line[:cut] + dice.pick(_PIECES if dice.chance(0.5) else " \t\r") + line[cut:]


def _edit_padding(dice: Dice, lines: list[str]) -> None:
    line = lines[-2]
    data = line.rstrip("=")
    padding = line[len(data) :]
    # The next letter of the alphabet sets one of the bits that padding leaves over.
    spare_bit = data[:-1] + _BASE64[(_BASE64.find(data[-1:]) + 1) % 64] + padding
    spread = data + "".join(dice.pick(" \n\t") + sign for sign in padding)
    lines[-2] = dice.pick([data, f"{line}=", f"{line}AAAA", spare_bit, spare_bit, spread, spread])
