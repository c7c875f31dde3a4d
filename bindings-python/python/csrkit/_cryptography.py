"""Serialises the objects of the package `cryptography`, on which csrkit does not depend."""

import sys
from typing import Any, Protocol, TypeAlias

from ._errors import InputError


class SignedObject(Protocol):
    """A certificate, a request or a revocation list of `cryptography`."""

    @property
    def signature(self) -> bytes:
        """Its signature."""

    def public_bytes(self, encoding: Any, /) -> bytes:
        """Serialises it."""


class PublicKey(Protocol):
    """A public key of `cryptography`."""

    def public_bytes(self, encoding: Any, key_format: Any, /) -> bytes:
        """Serialises it."""


class PrivateKey(Protocol):
    """A private key of `cryptography`."""

    def private_bytes(self, encoding: Any, key_format: Any, encryption: Any, /) -> bytes:
        """Serialises it."""


CryptographyObject: TypeAlias = SignedObject | PublicKey | PrivateKey


def serialize(name: str, value: Any) -> bytes | None:
    """Returns the object as a file, or None if it is not one of these."""
    # The class is asked, since reading some of these properties is costly.
    kind = type(value)
    is_private_key = hasattr(kind, "private_bytes")
    is_signed = hasattr(kind, "public_bytes") and hasattr(kind, "signature")
    is_public_key = hasattr(kind, "public_bytes") and hasattr(kind, "verify")
    if not (is_private_key or is_signed or is_public_key) or "cryptography" not in sys.modules:
        return None

    from cryptography.hazmat.primitives import serialization

    pem = serialization.Encoding.PEM
    try:
        if is_private_key:
            pkcs8 = serialization.PrivateFormat.PKCS8
            return bytes(value.private_bytes(pem, pkcs8, serialization.NoEncryption()))
        if is_public_key:
            return bytes(value.public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo))
        # etcd reads a revocation list only as DER.
        return bytes(value.public_bytes(serialization.Encoding.DER if is_revocation_list(value) else pem))
    except Exception as error:
        # The error is neither quoted nor chained, since it may show the key.
        message = f"{name} cannot be serialised: its class {kind.__name__} raised {type(error).__name__}"
    if is_private_key:
        message += ". For a key that cannot be exported, give a function that signs with it"
    raise InputError(message, code="option-invalid", option=name)


def is_revocation_list(value: object) -> bool:
    """Whether it is a `CertificateRevocationList`."""
    return hasattr(type(value), "tbs_certlist_bytes")
