"""Policy files, which define custom signers."""

from __future__ import annotations

from . import _native
from ._files import File, to_file
from ._results import Finding


class Policy:
    """A policy file, parsed once for many calls. Threads may share it."""

    __slots__ = ("_parsed",)

    def __init__(self, file: File) -> None:
        """Reads YAML or JSON, given as text, bytes or a path object, or takes a dict.

        A mistake is an `InputError` that names its line.
        """
        self._parsed = _native.Policy(to_file("policy", file))

    @property
    def signer_names(self) -> list[str]:
        """The names of its signers, in the file's order."""
        return self._parsed.signer_names()

    @property
    def findings(self) -> list[Finding]:
        """Warnings about what it grants, such as one name to several namespaces."""
        return [Finding._from_json(plain) for plain in self._parsed.findings()]

    def __repr__(self) -> str:
        return f"<Policy signer_names={self.signer_names!r}>"
