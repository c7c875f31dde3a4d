"""PKCS#12 files, for Java, Windows and browsers."""

from __future__ import annotations

from . import _native
from ._arguments import to_password
from ._files import Content, File, to_ca_chain, to_file


def to_pkcs12(
    cert: File, key: File, *, password: Content | None = None, name: str | None = None, ca: File | None = None
) -> bytes:
    """Returns a PKCS#12 file with the key, the chain in `cert`, and then its issuers among `ca`.

    `name` is the key's alias, by default `certificate`. Without a `password` the file has the empty
    one, which protects nothing, so store it with mode 0600. A `cert` for another key is an `InputError`,
    and so is a `ca` with none of its issuers.
    """
    return _native.to_pkcs12(
        to_file("cert", cert),
        to_file("key", key),
        to_password("password", password),
        name,
        to_ca_chain("ca", ca),
    )
