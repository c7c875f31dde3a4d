"""Policy files, which define signers of one's own."""

from . import _native
from ._inputs import File, file_input


class Policy:
    """A policy file, parsed once for many calls. Threads may share it."""

    __slots__ = ("_parsed",)

    def __init__(self, file: File) -> None:
        """Reads YAML or JSON, given as text, bytes or a path object.

        A mistake is an `InputError` that names its line.
        """
        self._parsed = _native.Policy(file_input("policy", file))

    @property
    def signer_names(self) -> list[str]:
        """The names of its signers, in the file's order."""
        return self._parsed.signer_names()

    def __repr__(self) -> str:
        return f"<Policy signer_names={self.signer_names!r}>"


def as_policy(policy: Policy | File | None) -> Policy | None:
    """Parses what is not parsed yet."""
    return policy if policy is None or isinstance(policy, Policy) else Policy(policy)


def native_policy(policy: Policy | File | None) -> _native.Policy | None:
    """What the native module takes."""
    found = as_policy(policy)
    return None if found is None else found._parsed
