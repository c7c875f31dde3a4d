"""Arguments that are quoted in errors or written into requests. A key, being a str too, must not get in."""

from ._errors import InputError
from ._judge import contains_private_key
from ._options import text, texts


def plain(name: str, value: object) -> str:
    """A str that holds no private key. `name` is the argument's."""
    found = text(name, value)
    if contains_private_key(found):
        raise InputError(f"{name} must hold no private key")
    return found


def plain_or_none(name: str, value: object) -> str | None:
    """For an argument that may be left out."""
    return None if value is None else plain(name, value)


def all_plain(name: str, values: object) -> list[str]:
    """For a list."""
    return [plain(name, value) for value in texts(name, values)]
