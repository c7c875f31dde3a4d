"""A key that stays behind a function."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from ._errors import AuthorityError, InputError, Refused
from ._native import Signing

Signature: TypeAlias = bytes | bytearray | memoryview

KeyFunction: TypeAlias = Callable[[bytes], Signature]
"""Signs the bytes, which are not hashed yet."""

AsyncKeyFunction: TypeAlias = Callable[[bytes], Awaitable[Signature]]
"""The same, for the calls that end in `_async`."""

_AnyKey: TypeAlias = KeyFunction | AsyncKeyFunction
_USUAL_CONCURRENCY = 32


def finish(signing: Signing, key: _AnyKey) -> Any:
    """The call's plain result."""
    message = signing.message()
    signature = b"" if message is None else key(message)
    if inspect.isawaitable(signature):
        if inspect.iscoroutine(signature):
            signature.close()
        raise AuthorityError("the key function is async, so it signs only for the calls that end in _async")
    return signing.finish(signature)


async def finish_async(signing: Signing, key: _AnyKey) -> Any:
    """The same, with a function of either kind."""
    message = signing.message()
    signature = b"" if message is None else key(message)
    return signing.finish(await signature if inspect.isawaitable(signature) else signature)


def finish_all(entries: list[Any], key: _AnyKey, read: Callable[[Any], Any], concurrency: int | None) -> None:
    """Puts each `Signing`'s result in its place. Unless told otherwise, it uses the caller's thread alone."""

    def finish_one(place: int) -> None:
        with _failure_as_entry(entries, place):
            entries[place] = read(finish(entries[place], key))

    if (concurrency or 1) == 1:
        for place in _unfinished(entries):
            finish_one(place)
        return
    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(finish_one, _unfinished(entries)))


async def finish_all_async(
    entries: list[Any], key: _AnyKey, read: Callable[[Any], Any], concurrency: int | None
) -> None:
    """The same, in tasks."""
    import asyncio  # It is slow to load, and few programs need it.

    places = _unfinished(entries)

    async def work() -> None:
        for place in places:
            with _failure_as_entry(entries, place):
                entries[place] = read(await finish_async(entries[place], key))

    await asyncio.gather(*(work() for _ in range(min(concurrency or _USUAL_CONCURRENCY, len(entries)))))


def _unfinished(entries: list[Any]) -> Iterator[int]:
    return (place for place, entry in enumerate(entries) if isinstance(entry, Signing))


@contextmanager
def _failure_as_entry(entries: list[Any], place: int) -> Iterator[None]:
    """One failure must not throw away the certificates that are signed already."""
    try:
        yield
    except (InputError, Refused) as error:
        entries[place] = error
    except Exception as error:
        entries[place] = AuthorityError("the key failed to sign: see this error's __cause__", transient=True)
        entries[place].__cause__ = error
