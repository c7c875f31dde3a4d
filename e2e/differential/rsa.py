"""Textbook RSA for test requests: no library makes keys from a seed, or pads wrongly on demand."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache
from random import Random

_SMALL_FACTORS = math.factorial(1000)


@dataclass(frozen=True)
class Key:
    p: int
    q: int
    exponent: int

    @property
    def modulus(self) -> int:
        return self.p * self.q

    def sign_pkcs1(self, digest_info: bytes) -> bytes:
        return self._sign(b"\0\x01" + b"\xff" * (self._size - len(digest_info) - 3) + b"\0" + digest_info)

    def sign_pss(self, message: bytes, hash_name: str, mask_hash_name: str, salt: bytes) -> bytes:
        """RFC 8017, section 9.1.1, except that a salt too long for the key is cut."""
        bits = self.modulus.bit_length() - 1
        digest = hashlib.new(hash_name, message).digest()
        block_size = (bits + 7) // 8 - len(digest) - 1
        salt = salt[: max(0, block_size - 1)]
        salted = hashlib.new(hash_name, bytes(8) + digest + salt).digest()
        mask = b"".join(hashlib.new(mask_hash_name, salted + n.to_bytes(4)).digest() for n in range(32))
        masked = int.from_bytes(b"\x01" + salt) ^ int.from_bytes(mask[:block_size])
        encoded = int.from_bytes(masked.to_bytes(block_size) + salted + b"\xbc") % (1 << bits)
        return self._sign(encoded.to_bytes(self._size))

    @property
    def _size(self) -> int:
        return (self.modulus.bit_length() + 7) // 8

    def _sign(self, encoded: bytes) -> bytes:
        message = int.from_bytes(encoded)
        by_p, by_q = (pow(message, pow(self.exponent, -1, prime - 1), prime) for prime in (self.p, self.q))
        return (by_q + self.q * ((by_p - by_q) * pow(self.q, -1, self.p) % self.p)).to_bytes(self._size)


@cache
def key(bits: int, exponent: int) -> Key:
    random = Random(f"{bits}/{exponent}")
    return Key(_prime(random, bits // 2, exponent), _prime(random, bits - bits // 2, exponent), exponent)


def _prime(random: Random, bits: int, exponent: int) -> int:
    while True:
        # Two top bits, so that the product has its full length.
        candidate = random.getrandbits(bits) | 3 << (bits - 2) | 1
        usable = math.gcd(candidate, _SMALL_FACTORS) == 1 and math.gcd(candidate - 1, exponent) == 1
        if usable and all(pow(base, candidate - 1, candidate) == 1 for base in (2, 3, 5)):
            return candidate
