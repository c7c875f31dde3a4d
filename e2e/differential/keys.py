"""Public keys and signature algorithms, each with a function that signs to match."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from . import der, rsa, values
from .der import Node
from .dice import Dice, Topic
from .structure import damage_header, disturb

_PKCS1 = "1.2.840.113549.1.1"
_RSA, _MGF1, _PSS = f"{_PKCS1}.1", f"{_PKCS1}.8", f"{_PKCS1}.10"
_ISO_SHA1_WITH_RSA = "1.3.14.3.2.29"
_EC = "1.2.840.10045.2.1"
_ED25519, _ED448 = "1.3.101.112", "1.3.101.113"
_NIST = "2.16.840.1.101.3.4"


@dataclass(frozen=True)
class Requester:
    public_key: Node
    algorithm: Node
    sign: Callable[[bytes], bytes]


@dataclass(frozen=True)
class _Hash:
    name: str
    algorithm: hashes.HashAlgorithm
    oid: str
    with_rsa: str
    with_ecdsa: str


@dataclass(frozen=True)
class _Curve:
    curve: ec.EllipticCurve
    oid: str


_SHA1 = _Hash("sha1", hashes.SHA1(), "1.3.14.3.2.26", f"{_PKCS1}.5", "1.2.840.10045.4.1")
_SHA224 = _Hash("sha224", hashes.SHA224(), f"{_NIST}.2.4", f"{_PKCS1}.14", "1.2.840.10045.4.3.1")
_SHA256 = _Hash("sha256", hashes.SHA256(), f"{_NIST}.2.1", f"{_PKCS1}.11", "1.2.840.10045.4.3.2")
_SHA384 = _Hash("sha384", hashes.SHA384(), f"{_NIST}.2.2", f"{_PKCS1}.12", "1.2.840.10045.4.3.3")
_SHA512 = _Hash("sha512", hashes.SHA512(), f"{_NIST}.2.3", f"{_PKCS1}.13", "1.2.840.10045.4.3.4")
_SHA3 = _Hash("sha3_256", hashes.SHA3_256(), f"{_NIST}.2.8", f"{_NIST}.3.14", f"{_NIST}.3.10")
_HASHES = [_SHA256, _SHA384, _SHA512] * 5 + [_SHA1] * 3 + [_SHA224, _SHA3]

_P256 = _Curve(ec.SECP256R1(), "1.2.840.10045.3.1.7")
_CURVES = [
    _Curve(ec.SECP224R1(), "1.3.132.0.33"),
    _P256,
    _Curve(ec.SECP384R1(), "1.3.132.0.34"),
    _Curve(ec.SECP521R1(), "1.3.132.0.35"),
] * 4 + [_Curve(ec.SECP256K1(), "1.3.132.0.10")]

# Bits and exponent. Few, since each takes a moment to find.
_RSA_KEYS = [(2048, 65537), (1024, 65537), (1025, 65537), (1031, 3), (2047, 17), (2048, 3), (3072, 65537)] * 3
_RSA_KEYS += [(1024, 2**31 - 1), (1024, 2**31 + 1), (1024, 2**32 + 1), (1024, 1), (1023, 65537), (768, 65537)]


def requester(dice: Dice) -> Requester:
    if not dice.odd(Topic.KEY):
        return dice.pick([_ecdsa] * 6 + [_rsa_pkcs1, _rsa_pkcs1, _rsa_pss, _eddsa])(dice)
    chosen = dice.pick([_ecdsa, _rsa_pkcs1, _rsa_pss] * 2 + [_eddsa])(dice)
    for algorithm in (chosen.public_key.children[0], chosen.algorithm):
        if dice.chance(0.1):
            algorithm.children[1:] = dice.pick([[], [der.null()], [values.anything(dice)]])
    if dice.chance(0.03):
        # The algorithm of one key type with a key of another.
        chosen.algorithm.children[0] = der.oid(dice.pick([_SHA256.with_rsa, _SHA256.with_ecdsa, _ED25519]))
    return chosen


def _hash(dice: Dice) -> _Hash:
    return dice.pick(_HASHES) if dice.odd(Topic.KEY) else _SHA256


def _ecdsa(dice: Dice) -> Requester:
    curve = dice.pick(_CURVES) if dice.odd(Topic.KEY) else _P256
    digest = _hash(dice)
    key = ec.derive_private_key(dice.between(1, 2**200), curve.curve)
    point = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    if dice.odd(Topic.KEY, 0.1):
        compressed = key.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
        hybrid = bytes([compressed[0] + 4]) + point[1:]
        point = dice.pick([compressed, hybrid, b"\0", point + b"\0", dice.mutate(point)])

    def sign(message: bytes) -> bytes:
        r, s = decode_dss_signature(key.sign(message, ec.ECDSA(digest.algorithm, deterministic_signing=True)))
        if dice.odd(Topic.KEY, 0.15):
            order = curve.curve.group_order
            s = dice.pick([order - s, order - s, s + order, s - order, 0])
        signature = der.sequence(der.integer(r), der.integer(s))
        if dice.odd(Topic.STRUCTURE, 0.05):
            disturb(dice, signature)
        return signature.encode() + (b"\0" if dice.odd(Topic.KEY, 0.03) else b"")

    public_key = der.sequence(der.sequence(der.oid(_EC), der.oid(curve.oid)), der.bit_string(point))
    return Requester(public_key, der.sequence(der.oid(digest.with_ecdsa)), sign)


def _eddsa(dice: Dice) -> Requester:
    key: ed25519.Ed25519PrivateKey | ed448.Ed448PrivateKey
    if dice.odd(Topic.KEY, 0.1):
        kind, key = _ED448, ed448.Ed448PrivateKey.from_private_bytes(dice.noise(57, 57))
    else:
        kind, key = _ED25519, ed25519.Ed25519PrivateKey.from_private_bytes(dice.noise(32, 32))
    point = key.public_key().public_bytes_raw()
    sign: Callable[[bytes], bytes] = key.sign
    if dice.odd(Topic.KEY, 0.25):
        point, sign = _neutral_ed25519(dice)
    public_key = der.sequence(der.sequence(der.oid(kind)), der.bit_string(point))
    return Requester(public_key, der.sequence(der.oid(kind)), sign)


def _neutral_ed25519(dice: Dice) -> tuple[bytes, Callable[[bytes], bytes]]:
    """The neutral point signs anything, and verifiers disagree about it and its other spellings."""
    spellings = [1, 1, 2**255 - 18, 2**255 + 1]
    group_order = 2**252 + 27742317777372353535851937790883648493
    point, r, s = (
        dice.pick(numbers).to_bytes(32, "little")
        for numbers in (spellings, spellings, [0, 0, 0, group_order])
    )
    return point, lambda _: r + s


def _rsa_key(dice: Dice) -> tuple[rsa.Key, Node]:
    key = rsa.key(*(dice.pick(_RSA_KEYS) if dice.odd(Topic.KEY) else _RSA_KEYS[0]))
    modulus, exponent = der.integer(key.modulus), der.integer(key.exponent)
    if dice.odd(Topic.KEY, 0.04):
        modulus.content = dice.pick([der.unsigned(key.modulus), b"\0" + modulus.content, b"\0"])
    bits = Node(der.BIT_STRING, b"\0", [der.sequence(modulus, exponent)])
    kind = _PSS if dice.odd(Topic.KEY, 0.02) else _RSA
    return key, der.sequence(der.sequence(der.oid(kind), der.null()), bits)


def _rsa_pkcs1(dice: Dice) -> Requester:
    key, public_key = _rsa_key(dice)
    digest = _hash(dice)
    kind = _ISO_SHA1_WITH_RSA if digest is _SHA1 and dice.chance(0.4) else digest.with_rsa

    def sign(message: bytes) -> bytes:
        hashed = Node(der.OCTET_STRING, hashlib.new(digest.name, message).digest())
        parameters = [] if dice.odd(Topic.KEY, 0.04) else [der.null()]
        signature = key.sign_pkcs1(
            der.sequence(der.sequence(der.oid(digest.oid), *parameters), hashed).encode()
        )
        if dice.odd(Topic.KEY, 0.1):
            unreduced = der.unsigned(int.from_bytes(signature) + key.modulus)
            return dice.pick([b"\0" + signature, signature.lstrip(b"\0"), unreduced])
        return signature

    return Requester(public_key, der.sequence(der.oid(kind), der.null()), sign)


def _rsa_pss(dice: Dice) -> Requester:
    key, public_key = _rsa_key(dice)
    digest = _hash(dice)
    mask = _hash(dice) if dice.odd(Topic.KEY, 0.06) else digest
    size = digest.algorithm.digest_size
    salt_size = dice.pick([0, 20, size - 1, size + 1]) if dice.odd(Topic.KEY, 0.12) else size
    stated_salt_size = dice.pick([size, salt_size])
    fields = [
        der.explicit(0, _hash_identifier(dice, digest)),
        der.explicit(1, der.sequence(der.oid(_MGF1), _hash_identifier(dice, mask))),
        der.explicit(2, der.integer(stated_salt_size)),
    ]
    if dice.odd(Topic.KEY, 0.4):
        fields.append(der.explicit(3, der.integer(dice.pick([1, 1, 1, 0, 2]))))
    if dice.odd(Topic.KEY, 0.3):
        damage_header(dice, dice.pick([dice.pick(fields), fields[-1], fields[-1], fields[-1].children[0]]))
    parameters = der.sequence(*fields)
    if dice.odd(Topic.KEY, 0.2):
        disturb(dice, parameters)
    salt = dice.noise(salt_size, salt_size)
    algorithm = der.sequence(der.oid(_PSS), parameters)
    return Requester(
        public_key, algorithm, lambda message: key.sign_pss(message, digest.name, mask.name, salt)
    )


def _hash_identifier(dice: Dice, digest: _Hash) -> Node:
    if dice.odd(Topic.KEY, 0.04):
        return der.sequence(der.oid(digest.oid), values.anything(dice))
    return der.sequence(der.oid(digest.oid), *dice.pick([[], [der.null()]]))
