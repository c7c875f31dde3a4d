"""The calls that sign with a key, which may be a file or a function."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from . import _native
from ._arguments import template_fields
from ._files import File, to_file
from ._keys import KeyFunction, finish
from ._keywords import core_options, expand_options
from ._options import (
    KeyFunctionNewCaOptions,
    KeyFunctionRequestOptions,
    NewCaOptions,
    RequestOptions,
    RevokeOptions,
    SignerRequestOptions,
)
from ._results import NewRequest, PlainRequest, RevocationList, Template

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def create_ca(common_name: str, key: File, **options: Unpack[NewCaOptions]) -> str: ...
@overload
def create_ca(
    common_name: str, key: File | KeyFunction, **options: Unpack[KeyFunctionNewCaOptions]
) -> str: ...
@expand_options
def create_ca(common_name: str, key: File | KeyFunction, **options: Unpack[NewCaOptions]) -> str:
    """Returns the PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists.

    It lasts ten years unless `duration` is given. A function needs its `public_key` beside it.
    """
    begun = _native.create_ca(common_name, to_file("key", key), core_options(NewCaOptions, options))
    return str(finish(begun, key))


@overload
def create_request(template: Template, key: File) -> PlainRequest: ...
@overload
def create_request(template: Template, key: File | KeyFunction, *, public_key: File) -> PlainRequest: ...
@overload
def create_request(template: Template, key: File, **options: Unpack[SignerRequestOptions]) -> NewRequest: ...
@overload
def create_request(
    template: Template, key: File | KeyFunction, **options: Unpack[KeyFunctionRequestOptions]
) -> NewRequest: ...
@expand_options
def create_request(
    template: Template, key: File | KeyFunction, **options: Unpack[RequestOptions]
) -> NewRequest | PlainRequest:
    """Makes a request. Without a `signer`, it is a `PlainRequest` for any CA, and no rules are applied to it.

    With a `signer`, this also makes the manifest, and checks both with the options of `check`. Without a
    `name` the manifest is named after the key. Raises `Refused`, with the report, unless that is `ok`.

    A function needs its `public_key` beside it.
    """
    fields, given = template_fields("template", template), core_options(RequestOptions, options)
    plain = finish(_native.create_request(fields, to_file("key", key), given), key)
    return NewRequest._from_json(plain) if "manifest" in plain else PlainRequest._from_json(plain)


@expand_options
def revoke(ca_cert: File, ca_key: File | KeyFunction, **options: Unpack[RevokeOptions]) -> RevocationList:
    """Makes a CA's revocation list, or extends the one in `crl`.

    `certificates` may be kubeconfigs, and `serials` are in hex. If one entry cannot be added, this
    raises `InputError` and there is no list.
    """
    given = core_options(RevokeOptions, options)
    begun = _native.revoke(to_file("ca_cert", ca_cert), to_file("ca_key", ca_key), given)
    return RevocationList._from_json(finish(begun, ca_key))
