"""Builds contexts of the module `ssl`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING


class _LazySsl:
    """Stands for `ssl`, which is slow to load and absent from some builds, until one of its names is used."""

    def __getattr__(self, name: str) -> object:
        return getattr(import_module("ssl"), name)


if TYPE_CHECKING:
    import ssl as ssl
else:
    ssl = _LazySsl()


def new_context(*, server_side: bool, ca_pem: str | None) -> ssl.SSLContext:
    """Returns a context with Python's defaults. With `ca_pem`, one of those CAs must certify the peer."""
    purpose = ssl.Purpose.CLIENT_AUTH if server_side else ssl.Purpose.SERVER_AUTH
    context = ssl.create_default_context(purpose, cadata=ca_pem)
    if ca_pem is not None:
        context.verify_mode = ssl.CERT_REQUIRED
        # Before Python 3.13, a chain must otherwise end in a root, so an intermediate would verify nothing.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def load_credential(context: ssl.SSLContext, pem: str) -> None:
    """Loads a chain and its key. `ssl` reads them only from a path, so they are briefly in a private file."""
    with _private_file() as path:
        path.write_text(pem, encoding="ascii")
        context.load_cert_chain(path)


@contextmanager
def _private_file() -> Iterator[Path]:
    """Yields an empty file that only this user can open, and removes it afterwards."""
    if (descriptor := _open_memory_file()) is not None:
        try:
            yield Path(f"/proc/self/fd/{descriptor}")
        finally:
            os.close(descriptor)
        return

    from tempfile import TemporaryDirectory  # It is slow to load, and few programs need it.

    with TemporaryDirectory(prefix="csrkit-") as folder:
        path = Path(folder, "credential.pem")
        path.touch(mode=0o600, exist_ok=False)
        yield path


def _open_memory_file() -> int | None:
    """Only some builds of Python for Linux have such files, and a sandbox may forbid them or lack `/proc`."""
    if not hasattr(os, "memfd_create") or not os.access("/proc/self/fd", os.X_OK):
        return None
    try:
        return os.memfd_create("csrkit-credential")
    except OSError:
        return None
