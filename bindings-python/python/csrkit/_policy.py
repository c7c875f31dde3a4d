"""Policy files, which define custom signers."""

from __future__ import annotations

from . import _native
from ._errors import InputError
from ._files import File, to_file
from ._results import Finding


class Policy:
    """A policy file, parsed once for many calls. Threads may share it, and it can be pickled.

    Two policies are equal if their files have the same values, whatever their format, layout and comments.
    """

    __slots__ = ("_normal_form", "_parsed")

    def __init__(self, file: File) -> None:
        """Reads YAML or JSON, given as text, bytes or a path object, or takes a dict.

        A mistake is an `InputError` that names its line.
        """
        self._parsed = _native.Policy(to_file("policy", file))
        self._normal_form: str | bytes | None = None

    @property
    def signer_names(self) -> list[str]:
        """The names of its signers, in the file's order."""
        return self._parsed.signer_names()

    @property
    def findings(self) -> list[Finding]:
        """Warnings about what it grants, such as one name to several namespaces."""
        return [Finding._from_json(plain) for plain in self._parsed.findings()]

    def __eq__(self, other: object) -> bool:
        return self._normalized() == other._normalized() if isinstance(other, Policy) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._normalized())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._parsed.content(),)

    def _normalized(self) -> str | bytes:
        if self._normal_form is None:
            content = self._parsed.content()
            try:
                self._normal_form = _native.rewrite_policy(content)
            except InputError:
                # The core does not rewrite a value that is long enough to hold a key.
                self._normal_form = content
        return self._normal_form

    def __repr__(self) -> str:
        return f"<Policy signer_names={self.signer_names!r}>"
