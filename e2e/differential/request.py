"""A whole PKCS #10 request, signed after its damage is done so that the signature does not hide it."""

from . import der, structure
from .attributes import attributes
from .der import Node
from .dice import Dice, Topic
from .keys import requester
from .names import alternative_names
from .subjects import subject

_VERSIONS = [1, 2, -1, 2**31, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1]


def request(dice: Dice, *, for_node: bool, needs_name: bool) -> bytes:
    signer = requester(dice)
    key_bits = signer.public_key.children[1]
    if dice.odd(Topic.STRUCTURE, 0.1):
        structure.leave_bits_unused(dice, key_bits)
    info = der.sequence(
        der.integer(dice.pick(_VERSIONS) if dice.odd(Topic.STRUCTURE, 0.1) else 0),
        subject(dice, for_node),
        signer.public_key,
        attributes(dice, alternative_names(dice, needs_name)),
    )
    if dice.odd(Topic.STRUCTURE, 0.7):
        structure.disturb(dice, info if dice.chance(0.85) else signer.algorithm)
    signed = info.encode()
    if dice.odd(Topic.MUTATION):
        signed = _mutate(dice, signed, key_bits.encode())

    signature = der.bit_string(signer.sign(signed))
    if dice.odd(Topic.STRUCTURE, 0.1):
        structure.leave_bits_unused(dice, signature)
    if dice.odd(Topic.MUTATION, 0.03):
        signature.content = dice.mutate(signature.content)
    whole = Node(der.SEQUENCE, signed, [signer.algorithm, signature])
    if dice.odd(Topic.STRUCTURE, 0.1):
        structure.extend(dice, whole)
    return whole.encode() + (dice.noise(1, 3) if dice.odd(Topic.STRUCTURE, 0.02) else b"")


def _mutate(dice: Dice, signed: bytes, key_bits: bytes) -> bytes:
    """Mostly spares the key's bits: they are much of a request, and any change to them ends the same way."""
    while True:
        mutated = dice.mutate(signed)
        if key_bits in mutated or dice.chance(0.1):
            return mutated
