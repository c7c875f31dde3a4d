"""Signing with an external key, which the caller provides as a function."""

import inspect
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from ._errors import AuthorityError, InputError, Refused
from ._native import DEFAULT_CONCURRENCY, Signing

Signature: TypeAlias = bytes | bytearray | memoryview

KeyFunction: TypeAlias = Callable[[bytes], Signature]
"""Signs the bytes, which are not hashed yet."""

AsyncKeyFunction: TypeAlias = Callable[[bytes], Awaitable[Signature]]
"""A key function for the calls that end in `_async`."""

_AnyKey: TypeAlias = KeyFunction | AsyncKeyFunction

_YIELD_INTERVAL_SECONDS = 0.05


def finish(signing: object, key: Any) -> Any:
    """Has the key function sign, and returns the plain result. A loaded key's result is returned as it is."""
    if not isinstance(signing, Signing):
        return signing
    message = signing.message()
    signature = b"" if message is None else key(message)
    if inspect.isawaitable(signature):
        if inspect.iscoroutine(signature):
            signature.close()
        raise AuthorityError("the key function is async, so it signs only for the calls that end in _async")
    return signing.finish(signature)


async def finish_async(signing: object, key: Any) -> Any:
    """Like `finish`, but the key function may be async."""
    if not isinstance(signing, Signing):
        return signing
    message = signing.message()
    signature = b"" if message is None else key(message)
    return signing.finish(await signature if inspect.isawaitable(signature) else signature)


def finish_all(entries: list[Any], key: _AnyKey, read: Callable[[Any], Any], concurrency: int | None) -> None:
    """Replaces each `Signing` with its result. Without a `concurrency`, it uses only the caller's thread."""

    def finish_one(index: int) -> None:
        with _failure_as_entry(entries, index):
            entries[index] = read(finish(entries[index], key))

    if (concurrency or 1) == 1:
        for index in _unfinished(entries):
            finish_one(index)
        return

    from concurrent.futures import ThreadPoolExecutor  # It is slow to load, and few programs need it.

    pool = ThreadPoolExecutor(concurrency)
    try:
        list(pool.map(finish_one, _unfinished(entries)))
    except BaseException:
        # Ctrl-C must wait neither for the queue nor for a key that does not answer.
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


async def finish_all_async(
    entries: list[Any], key: _AnyKey, read: Callable[[Any], Any], concurrency: int | None
) -> None:
    """Like `finish_all`, but calls the key function from several tasks."""
    import asyncio  # It is slow to load, and few programs need it.

    indexes = _unfinished(entries)

    async def work() -> None:
        yielded_at = time.monotonic()
        for index in indexes:
            with _failure_as_entry(entries, index):
                entries[index] = read(await finish_async(entries[index], key))
            # A key function that never suspends would keep the task from being cancelled.
            if time.monotonic() - yielded_at > _YIELD_INTERVAL_SECONDS:
                await asyncio.sleep(0)
                yielded_at = time.monotonic()

    await asyncio.gather(*(work() for _ in range(min(concurrency or DEFAULT_CONCURRENCY, len(entries)))))


def _unfinished(entries: list[Any]) -> Iterator[int]:
    return (index for index, entry in enumerate(entries) if isinstance(entry, Signing))


@contextmanager
def _failure_as_entry(entries: list[Any], index: int) -> Iterator[None]:
    """One failure must not throw away the certificates that are signed already."""
    try:
        yield
    except (InputError, Refused) as error:
        entries[index] = error
    except Exception as error:
        entries[index] = AuthorityError("the key failed to sign: see this error's __cause__", transient=True)
        entries[index].__cause__ = error
