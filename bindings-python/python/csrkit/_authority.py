"""A CA that signs as kube-controller-manager does."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError, Refused, wrong_type
from ._inputs import Data, File, file_input, many_inputs, one_input
from ._names import plain
from ._options import FOR_SIGN, SignOptions, flag, lifetime, native_options
from ._policy import Policy, as_policy
from ._results import Certificate
from ._time import parse_rfc3339

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Authority:
    """A certificate authority. Load it once; threads may share it."""

    __slots__ = ("_ca", "_policy")

    def __init__(
        self,
        cert: File,
        key: File | Callable[[bytes], bytes | bytearray | memoryview],
        *,
        max_duration: timedelta | None = None,
        password: str | bytes | None = None,
        policy: Policy | File | None = None,
    ) -> None:
        """Loads a CA from PEM or DER, given as text, bytes or path objects.

        `key` is PKCS#1, SEC 1 or PKCS#8, which may be encrypted with `password`. In a chain or a
        bundle it picks the certificate. `max_duration` is the longest lifetime granted, by default
        365 days. Raises `InputError` if the certificate is no CA, or the key is not its own.
        `policy` is that of every sign call, none of which may then give another.

        For a key that stays elsewhere, `key` is a function, and the first CA in `cert` is used. The
        function gets the bytes to sign, not yet hashed, and returns the signature:

        - RSA: PKCS#1 v1.5 with SHA-256;
        - ECDSA: DER or `r || s`, with SHA-256, or SHA-384 on P-384, or SHA-512 on P-521;
        - Ed25519: as it is.

        It is called once for each certificate, on the caller's thread. Each signature is verified,
        and a wrong one is an `InputError`. What the function raises reaches the caller unchanged.
        """
        self._policy = as_policy(policy)
        certificate, longest = file_input("cert", cert), lifetime("max_duration", max_duration)
        if callable(key):
            self._ca = _native.Authority.with_function(certificate, key, longest)
        else:
            self._ca = _native.Authority.with_key(
                certificate, file_input("key", key), _password(password), longest
            )

    @classmethod
    def throwaway(
        cls,
        *,
        now: datetime | None = None,
        max_duration: timedelta | None = None,
        policy: Policy | File | None = None,
    ) -> Self:
        """A new self-signed P-256 CA for tests. It lasts ten years from `now`, and nothing trusts it."""
        authority = cls.__new__(cls)
        authority._policy = as_policy(policy)
        options = native_options({"now": now}, FOR_SIGN)
        authority._ca = _native.Authority.throwaway(options, lifetime("max_duration", max_duration))
        return authority

    @property
    def certificate_pem(self) -> str:
        """The CA's own certificate."""
        return self._ca.certificate_pem()

    @property
    def subject(self) -> str:
        """The CA's subject, such as `CN=kubernetes`."""
        return self._ca.subject()

    @property
    def not_after(self) -> datetime:
        """The CA's end, past which no certificate of its lasts."""
        return parse_rfc3339(self._ca.not_after())

    def sign(self, data: Data, **options: Unpack[SignOptions]) -> Certificate:
        """Checks one request, and issues the certificate that Kubernetes would.

        `data` and the options are as for `check`, but a bare request's signer is never guessed, and
        `requester` comes from the manifest only if `trust_requester` is true. One from a cluster must be
        approved and waiting, unless `ignore_status` is true. `now` is an aware time in place of the clock.

        Raises `Refused`, with the report, if the request gets no certificate. Raises `InputError`
        for unreadable input, a wrong call, or a CA that cannot sign.
        """
        return self._ca.sign(one_input(data), self._options(options))

    def sign_many(
        self, items: Data | Iterable[Data], **options: Unpack[SignOptions]
    ) -> list[Certificate | Refused | InputError]:
        """Signs every request of one input, or of an iterable of inputs, on all cores.

        The list has one entry for each request, in order: its certificate, or the error that `sign`
        would raise. Only what a key function raises stops the call. The options are those of `sign`.
        """
        return self._ca.sign_many(many_inputs(items), self._options(options))

    def sign_manifest(
        self, data: Data, *, chain: bool = False, **options: Unpack[SignOptions]
    ) -> dict[str, Any]:
        """Like `sign`, but returns the object with its new status, for the `status` subresource.

        The status has the certificate, with the CA's intermediates if `chain` is true; or, for the
        verdict `failed`, Kubernetes' Failed condition. Raises `Refused` for the other verdicts,
        where no signer would write anything. The keys are the API's, in camelCase.
        """
        return self._ca.sign_manifest(one_input(data), self._options(options), flag("chain", chain))

    def create_intermediate(
        self, common_name: str, key: File, *, duration: timedelta | None = None, now: datetime | None = None
    ) -> str:
        """As `create_ca`, but signed by this CA, whose own key must not be a function.

        The new certificate ends no later than this one, and is followed by the intermediates above it.
        """
        return self._ca.create_intermediate(*_new_ca(common_name, key, duration, now))

    def _options(self, given: SignOptions) -> _native.Options:
        if self._policy is None:
            return native_options(given, FOR_SIGN)
        if (other := given.get("policy")) is not None and other is not self._policy:
            raise InputError("this CA has a policy, so the call cannot give another")
        return native_options({**given, "policy": self._policy}, FOR_SIGN)

    def __repr__(self) -> str:
        return f"<Authority subject={self.subject!r} not_after={self._ca.not_after()!r}>"


def create_ca(
    common_name: str, key: File, *, duration: timedelta | None = None, now: datetime | None = None
) -> str:
    """The PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists.

    It lasts ten years unless `duration` is given. `now` is an aware time in place of the clock.
    """
    return _native.create_ca(*_new_ca(common_name, key, duration, now))


def _new_ca(
    common_name: str, key: File, duration: timedelta | None, now: datetime | None
) -> tuple[str, _native.Input, timedelta | None, _native.Options]:
    options = native_options({"now": now}, FOR_SIGN)
    return plain("common_name", common_name), file_input("key", key), lifetime("duration", duration), options


def _password(password: object) -> bytes | None:
    if password is None:
        return None
    if isinstance(password, str):
        # As `os.environ` holds bytes that are not UTF-8. A UnicodeEncodeError would show the password.
        with suppress(UnicodeEncodeError):
            return password.encode(errors="surrogateescape")
        raise InputError("password is not valid Unicode")
    if isinstance(password, bytes | bytearray | memoryview):
        return bytes(password)
    raise wrong_type("password", "str or bytes", password)
