"""Requests and policies written out again from what was parsed, so that they can be passed on."""

from . import _native
from ._inputs import File, file_input


def rewrite_requests(data: File) -> str:
    """The requests of a file and nothing else of it, as PEM or YAML. A damaged request is an `InputError`."""
    return _native.rewrite_requests(file_input("data", data))


def rewrite_policy(data: File) -> str:
    """A policy file as YAML without its comments. A value that could hold a key is an `InputError`."""
    return _native.rewrite_policy(file_input("data", data))
