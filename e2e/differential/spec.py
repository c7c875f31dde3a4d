"""The spec of a CertificateSigningRequest."""

from base64 import b64encode

from ..harness import Json
from .dice import Dice, Topic
from .pem import pem
from .request import request

_CLIENT = "kubernetes.io/kube-apiserver-client"
_KUBELET_CLIENT = "kubernetes.io/kube-apiserver-client-kubelet"
_KUBELET_SERVING = "kubernetes.io/kubelet-serving"
BUILT_IN_SIGNERS = [_CLIENT, _KUBELET_CLIENT, _KUBELET_SERVING]

_OTHER_SIGNERS = ["example.com/signer", "kubernetes.io/legacy-unknown", "kubernetes.io/other", "a.b/c.d", ""]
_OTHER_SIGNERS += ["example/a", "example.com", "example.com/", "/a", "a.b/c/d", "A.b/c", "a.b./c", "1.2/3"]
_SIGNER_PIECES = [*"aZ0-._/: é", ".."]

_USAGES = ["signing", "digital signature", "content commitment", "key encipherment", "key agreement"]
_USAGES += ["data encipherment", "cert sign", "crl sign", "encipher only", "decipher only", "any"]
_USAGES += ["server auth", "client auth", "code signing", "email protection", "s/mime", "ipsec end system"]
_USAGES += ["ipsec tunnel", "ipsec user", "timestamping", "ocsp signing", "microsoft sgc", "netscape sgc"]
_USAGES += ["", "Client Auth", "clientAuth", "client auth "]

_HOUR, _YEAR = 3600, 365 * 86400
_LIFETIMES = [
    600,
    601,
    _HOUR,
    8 * _HOUR - 1,
    8 * _HOUR,
    8 * _HOUR + 1,
    _YEAR - 1,
    _YEAR,
    _YEAR + 1,
    2**31 - 1,
]
_TOO_SHORT = [599, 1, 0, -1, -(2**31)]


def spec(dice: Dice) -> Json:
    # Only the client signer issues a URI, and so shows how it was printed.
    signer = _CLIENT if dice.odd(Topic.URI, 0.9) else dice.pick([_CLIENT, *BUILT_IN_SIGNERS])
    needs_name = dice.chance({_CLIENT: 0.5, _KUBELET_CLIENT: 0.03, _KUBELET_SERVING: 0.97}[signer])
    der = request(dice, for_node=signer != _CLIENT, needs_name=needs_name)
    fields = {
        "request": b64encode(pem(dice, der)).decode(),
        "signerName": _odd_signer(dice) if dice.odd(Topic.SPEC, 0.4) else signer,
        "usages": _usages(dice, signer),
        "expirationSeconds": _lifetime(dice),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _odd_signer(dice: Dice) -> str | None:
    if dice.chance(0.25):
        return dice.edit(dice.pick([*BUILT_IN_SIGNERS, "example.com/signer"]), _SIGNER_PIECES)
    if dice.chance(0.3):
        return _signer_near_the_length_limits(dice)
    return dice.pick([*BUILT_IN_SIGNERS * 2, *_OTHER_SIGNERS, None])


def _signer_near_the_length_limits(dice: Dice) -> str:
    domain = dice.pick([[1, 1], [63, 1], [64, 1], [63, 63, 63, 61], [63, 63, 63, 61], [63, 63, 63, 62]])
    path = dice.pick([[1], [64], [253], [254], [63, 253], [64, 253], [253, 253]])
    return "/".join(".".join("a" * size for size in labels) for labels in (domain, path))


def _usages(dice: Dice, signer: str) -> list[str] | None:
    usages = ["server auth" if signer == _KUBELET_SERVING else "client auth"]
    if signer != _CLIENT or dice.chance(0.7):
        dice.insert(usages, "digital signature")
    if dice.chance(0.4):
        dice.insert(usages, "key encipherment")
    if dice.odd(Topic.SPEC, 0.2):
        usages.remove(dice.pick(usages))
    while dice.odd(Topic.SPEC, 0.3):
        dice.insert(usages, dice.pick(_USAGES))
    return None if dice.odd(Topic.SPEC, 0.03) else usages


def _lifetime(dice: Dice) -> int | None:
    if dice.odd(Topic.SPEC, 0.1):
        return dice.pick(_TOO_SHORT)
    return dice.pick([None, None, dice.pick(_LIFETIMES), dice.between(600, 2 * _YEAR)])
