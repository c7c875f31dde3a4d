"""A CA that signs as kube-controller-manager does."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar, overload

from . import _native
from ._arguments import template_fields
from ._batch import Results, to_results
from ._certificate_and_key import CertificateAndKey
from ._errors import InputError, Refused
from ._files import File, to_file
from ._inputs import Data, many_inputs, one_input
from ._keys import AsyncKeyFunction, KeyFunction, finish, finish_all, finish_all_async, finish_async
from ._keywords import core_options, expand_options
from ._options import (
    AuthorityOptions,
    IssueOptions,
    KeyFunctionNewCaOptions,
    NewCaOptions,
    NewKeyIssueOptions,
    SignManifestOptions,
    SignManyOptions,
    SignOptions,
    ThrowawayOptions,
)
from ._pem import pem_to_der
from ._results import Certificate, Template
from ._time import parse_rfc3339
from ._tls import new_context, ssl

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Self = TypeVar("_Self", bound="Authority")


class Authority:
    """A certificate authority. Load it once; threads may share it."""

    __slots__ = ("_ca", "_key")

    @expand_options
    def __init__(
        self,
        cert: File,
        key: File | KeyFunction | AsyncKeyFunction,
        **options: Unpack[AuthorityOptions],
    ) -> None:
        """Loads a CA from PEM or DER, given as text, bytes, path objects or `cryptography`'s objects.

        `key` is PKCS#1, SEC 1 or PKCS#8, which may be encrypted with `password`. In a chain or a
        bundle it picks the certificate. `max_duration` is the longest lifetime granted, by default
        365 days. Raises `AuthorityError` if the certificate is no CA, or the key is not its own.
        `policy` is that of every sign call, none of which may then give another.

        For an external key, `key` is a function. `public_key` then picks the certificate,
        or else the first CA in `cert` is used. The function gets the bytes to sign, not yet hashed,
        and returns the signature:

        - RSA: PKCS#1 v1.5 with SHA-256;
        - ECDSA: DER or `r || s`, with SHA-256, or SHA-384 on P-384, or SHA-512 on P-521;
        - Ed25519: as it is.

        It is called once for each certificate, on the caller's thread. Each signature is verified,
        and a wrong one is an `AuthorityError`. What the function raises reaches the caller unchanged,
        except in a batch. An async function is for the calls that end in `_async`.
        """
        given = core_options(AuthorityOptions, options)
        self._ca = _native.Authority.load(to_file("cert", cert), to_file("key", key), given)
        self._key = key if callable(key) else None

    @classmethod
    @expand_options
    def throwaway(cls: type[_Self], **options: Unpack[ThrowawayOptions]) -> _Self:
        """Makes a self-signed P-256 CA for tests. It lasts ten years from `now`, and nothing trusts it."""
        authority = cls.__new__(cls)
        authority._ca = _native.Authority.throwaway(core_options(ThrowawayOptions, options))
        authority._key = None
        return authority

    @property
    def certificate_pem(self) -> str:
        """The CA's own certificate."""
        return self._ca.certificate_pem()

    @property
    def certificate_der(self) -> bytes:
        """The CA's own certificate, in DER."""
        return pem_to_der(self._ca.certificate_pem())

    @property
    def chain_pem(self) -> str:
        """The CA's own certificate, and then those above it that its file has."""
        return self._ca.chain_pem()

    @property
    def subject(self) -> str:
        """The CA's subject, such as `CN=kubernetes`."""
        return self._ca.subject()

    @property
    def not_after(self) -> datetime:
        """When the CA expires. No certificate that it issues lasts longer."""
        return parse_rfc3339(self._ca.not_after())

    def ssl_context(self) -> ssl.SSLContext:
        """Returns a context for a TLS client that trusts only this CA, even if it is an intermediate."""
        return new_context(server_side=False, ca_pem=self.certificate_pem)

    @overload
    def issue(self, template: Template, **options: Unpack[NewKeyIssueOptions]) -> CertificateAndKey[str]: ...

    @overload
    def issue(self, template: Template, **options: Unpack[IssueOptions]) -> CertificateAndKey[str | None]: ...

    @expand_options
    def issue(self, template: Template, **options: Unpack[IssueOptions]) -> CertificateAndKey[str | None]:
        """Issues a certificate with no request, by default for a server and with a new P-256 key.

        The CA's policy applies as it does to a request. Without one, a subject that is Kubernetes' own,
        such as `system:masters`, is `Refused`. `help(csrkit.IssueOptions)` describes every option.
        """
        begun = self._ca.issue(template_fields("template", template), core_options(IssueOptions, options))
        return CertificateAndKey._from_json(finish(begun, self._key))

    @expand_options
    def sign(self, data: Data, **options: Unpack[SignOptions]) -> Certificate:
        """Checks one request, and issues the certificate that Kubernetes would.

        `data` and the options are as for `check`, but a bare request's signer is never guessed, and
        `requester` comes from the manifest only if `trust_requester` is true. One from a cluster must be
        approved and waiting, unless `ignore_status` is true. `now` is an aware time in place of the clock.

        Raises `Refused`, with the report, if the request gets no certificate. Raises `InputError`
        for unreadable input or a wrong call, and its subclass `AuthorityError` for a CA that cannot sign.
        """
        begun = self._ca.sign(one_input(data), core_options(SignOptions, options))
        return Certificate._from_json(finish(begun, self._key))

    @expand_options
    def sign_many(
        self, items: Data | Iterable[Data], **options: Unpack[SignManyOptions]
    ) -> Results[Certificate | Refused | InputError]:
        """Signs every request of one input, or of an iterable of inputs, on all cores.

        The list has one entry for each request, in order: its certificate, or the error that `sign`
        would raise. The options are those of `sign`. What a key function raises is the `__cause__` of that
        request's `AuthorityError`. With a `concurrency`, that many threads call the function.
        """
        given = core_options(SignManyOptions, options)
        entries, skipped = self._ca.sign_many(many_inputs(items), given, Certificate._from_json, None)
        if self._key is not None:
            finish_all(entries, self._key, Certificate._from_json, options.get("concurrency"))
        return to_results(entries, skipped)

    @expand_options
    def sign_manifest(self, data: Data, **options: Unpack[SignManifestOptions]) -> dict[str, Any]:
        """Like `sign`, but returns the object with its new status, for the `status` subresource.

        The status has the certificate, with the CA's intermediates if `chain` is true or the signer is a
        custom one; or, for the verdict `failed`, Kubernetes' Failed condition. Raises `Refused` for the
        other verdicts, where no signer would write anything. The keys are the API's, in camelCase.
        """
        begun = self._ca.sign_manifest(one_input(data), core_options(SignManifestOptions, options))
        return dict(finish(begun, self._key))

    @overload
    async def issue_async(
        self, template: Template, **options: Unpack[NewKeyIssueOptions]
    ) -> CertificateAndKey[str]: ...

    @overload
    async def issue_async(
        self, template: Template, **options: Unpack[IssueOptions]
    ) -> CertificateAndKey[str | None]: ...

    @expand_options
    async def issue_async(
        self, template: Template, **options: Unpack[IssueOptions]
    ) -> CertificateAndKey[str | None]:
        """Like `issue`, but awaits the key function. A new RSA key is made on another thread."""
        fields, given = template_fields("template", template), core_options(IssueOptions, options)
        if str(options.get("key_type")).startswith("rsa"):
            import asyncio  # It is slow to load, and few programs need it.

            begun = await asyncio.to_thread(self._ca.issue, fields, given)
        else:
            begun = self._ca.issue(fields, given)
        return CertificateAndKey._from_json(await finish_async(begun, self._key))

    @expand_options
    async def sign_async(self, data: Data, **options: Unpack[SignOptions]) -> Certificate:
        """Like `sign`, but awaits the key function."""
        begun = self._ca.sign(one_input(data), core_options(SignOptions, options))
        return Certificate._from_json(await finish_async(begun, self._key))

    @expand_options
    async def sign_many_async(
        self, items: Data | Iterable[Data], **options: Unpack[SignManyOptions]
    ) -> Results[Certificate | Refused | InputError]:
        """Like `sign_many`, but awaits the key function, by default 32 times at once."""
        import asyncio  # It is slow to load, and few programs need it.

        inputs, given = many_inputs(items), core_options(SignManyOptions, options)
        is_cancelled = False

        # The thread outlives a cancelled task, and `asyncio.run` waits for it even after Ctrl-C.
        def checkpoint() -> None:
            if is_cancelled:
                raise asyncio.CancelledError

        try:
            entries, skipped = await asyncio.to_thread(
                self._ca.sign_many, inputs, given, Certificate._from_json, checkpoint
            )
        except asyncio.CancelledError:
            is_cancelled = True
            raise
        if self._key is not None:
            await finish_all_async(entries, self._key, Certificate._from_json, options.get("concurrency"))
        return to_results(entries, skipped)

    @expand_options
    async def sign_manifest_async(self, data: Data, **options: Unpack[SignManifestOptions]) -> dict[str, Any]:
        """Like `sign_manifest`, but awaits the key function."""
        begun = self._ca.sign_manifest(one_input(data), core_options(SignManifestOptions, options))
        return dict(await finish_async(begun, self._key))

    @overload
    def create_intermediate(self, common_name: str, key: File, **options: Unpack[NewCaOptions]) -> str: ...

    @overload
    def create_intermediate(
        self, common_name: str, key: File | KeyFunction, **options: Unpack[KeyFunctionNewCaOptions]
    ) -> str: ...

    @expand_options
    def create_intermediate(
        self, common_name: str, key: File | KeyFunction, **options: Unpack[NewCaOptions]
    ) -> str:
        """Like `create_ca`, but this CA signs. `key` may also be the new CA's request or its public key.

        The new certificate ends no later than this one, and is followed by the CAs above it, up to the root.
        """
        file = None if callable(key) else to_file("key", key)
        begun = self._ca.create_intermediate(common_name, file, core_options(NewCaOptions, options))
        return str(finish(begun, self._key))

    def __repr__(self) -> str:
        return f"<Authority subject={self.subject!r} not_after={self._ca.not_after()!r}>"
