"""Converts the PEM that the core writes."""

from base64 import b64decode


def pem_to_der(pem: str) -> bytes:
    """Decodes a single block."""
    _, _begin, body, _end, _ = pem.split("-----")
    return b64decode(body)
