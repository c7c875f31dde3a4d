"""URIs for the corners of Go's net/url, which parses them and prints them again."""

from .dice import Dice

_PIECES = [*"abZ09-._~", *"abZ09-._~", *":/?#[]@", *":/?#[]@", *"!$&'()*+,;=", *' "<>\\^`{|}%']
_PIECES += ["//", "..", "::", "%20", "%2F", "%2f", "%25", "%41", "%3A", "%40", "%00", "%7e", "%C3%A9", "%ff"]
_NEVER_VALID = ["%zz", "%4", "\t", "\n", "\0", "\x7f", "é"]

_SCHEMES = ["https", "spiffe", "HTTP", "urn", "mailto", "file", "a+b-c.d", "x", "postgres", "1a", "a_b", ""]
_USERS = ["", "user", "user:pw", "user:", ":pw", ":", "a@b", "a:b:c", "us%65r", "a%40b:%2F", "%ff"]
_HOSTS = ["example.com", "Example.COM", "cluster.local", "a", "", "10.0.0.1", "a_b", "*.a", "%C3%A9.a"]
_ODD_HOSTS = ["a.", ".a", "a..b", ".", "a b", "a%20b", "%41", "a%25b", "a:b", "::1", "a]", "a[b]", "<a>"]
_ADDRESSES = ["::1", "::", "fe80::1", "2001:DB8::A", "1:2:3:4:5:6:7:8", "::ffff:1.2.3.4", "::ffff:102:304"]
_ADDRESSES += ["::1.2.3.4", "1:2:3:4:5:6:1.2.3.4", "1:2:3:4:5:6:7::", "0001::"]
_ODD_ADDRESSES = ["", "1.2.3.4", "v1.a", "a", "1::2::3", "00001::", "1:2:3:4:5:6:7", "1:2:3:4::5:6:7:8"]
_ODD_ADDRESSES += ["::1.2.3.04", "::1.2.3", "::1.2.3.256", ":1", "1:", "[::1]", "::%31"]
_ZONES = ["%25en0", "%25", "%en0", "%25a%20b", "%25%41", "%25%2F", "%25%C3%A9", "%25a.", "%25a..b", "%25%25"]
_PORTS = [":80", ":443", ":", ":0", ":99999999999", ":08", ":x", ":-1", ":80:80", ":80."]
_PATHS = ["", "/", "/ns/default/sa/web", "//a", "/a/../b", "/a b", "/a%2Fb", "/%41", "/*", "/a:b", "/[a]"]
_WHOLE = ["", "*", "%2A", "/", "//", "///", "///a", "?", "#", "??", ":", "a:", "a:/", "a://", "a:///", "a:?"]
_WHOLE += [
    "a:#",
    "./a:b",
    "a%3Ab",
    "a/b:c",
    "//@",
    "//:",
    "a://@/",
    "/%2Fa",
    "%2F%2Fa",
    "a:/%2Fb",
    "*?",
    "*#a",
]


def uri(dice: Dice) -> str:
    if dice.chance(0.06):
        return dice.pick(_WHOLE)
    if dice.chance(0.15):
        return dice.pick(["", "", "a:", "a:/", "a://", "//"]) + dice.text(_PIECES, 8)
    text = _assemble(dice)
    if dice.chance(0.15):
        text = dice.edit(text, _PIECES + _NEVER_VALID)
    return text


def _assemble(dice: Dice) -> str:
    text = dice.pick(_SCHEMES) + ":" if dice.chance(0.85) else ""
    if dice.chance(0.8):
        text += "//" + _authority(dice)
    elif dice.chance(0.6):
        text += dice.text(_PIECES, 5)
    text += dice.pick(_PATHS) if dice.chance(0.5) else "/" + dice.text(_PIECES, 6)
    for mark in "?#":
        if dice.chance(0.3):
            text += mark + dice.text(_PIECES, 4)
    return text


def _authority(dice: Dice) -> str:
    user = ""
    if dice.chance(0.3):
        user = (dice.pick(_USERS) if dice.chance(0.6) else dice.text(_PIECES, 4)) + "@"
    port = dice.pick(_PORTS) if dice.chance(0.25) else ""
    return user + _host(dice) + port


def _host(dice: Dice) -> str:
    if dice.chance(0.3):
        return _ip_literal(dice)
    if dice.chance(0.75):
        return dice.pick(_HOSTS)
    return dice.pick(_ODD_HOSTS) if dice.chance(0.4) else dice.text(_PIECES, 4)


def _ip_literal(dice: Dice) -> str:
    address = dice.pick(_ADDRESSES if dice.chance(0.8) else _ODD_ADDRESSES)
    if dice.chance(0.35):
        address += dice.pick(_ZONES) if dice.chance(0.6) else "%25" + dice.text(_PIECES, 3)
    return dice.pick(["[{}]"] * 16 + ["[{}", "{}]", "a[{}]", "[{}]a"]).format(address)
