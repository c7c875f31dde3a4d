"""The calls that sign with a key, which may be a file or a function."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._arguments import core_options, template_fields
from ._inputs import File
from ._keys import KeyFunction, finish
from ._options import NewCaOptions, RequestOptions, RevokeOptions
from ._results import NewRequest, RevocationList, Template

if TYPE_CHECKING:
    from typing_extensions import Unpack


def create_ca(common_name: str, key: File | KeyFunction, **options: Unpack[NewCaOptions]) -> str:
    """Returns the PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists.

    It lasts ten years unless `duration` is given. A function needs its `public_key` beside it.
    """
    return str(finish(_native.create_ca(common_name, key, core_options(NewCaOptions, options)), key))


def create_request(
    template: Template, key: File | KeyFunction, **options: Unpack[RequestOptions]
) -> NewRequest:
    """Makes a request and its manifest, and checks them with the options of `check`.

    `signer` must be given. Without a `name` the manifest is named after the key. Raises `Refused`,
    with the report, unless that is `ok`. A function needs its `public_key` beside it.
    """
    begun = _native.create_request(template_fields(template), key, core_options(RequestOptions, options))
    return NewRequest._from_json(finish(begun, key))


def revoke(ca_cert: File, ca_key: File | KeyFunction, **options: Unpack[RevokeOptions]) -> RevocationList:
    """Makes a CA's revocation list, or extends the one in `crl`.

    `certificates` may be kubeconfigs, and `serials` are in hex. If one entry cannot be added, this
    raises `InputError` and there is no list.
    """
    begun = _native.revoke(ca_cert, ca_key, core_options(RevokeOptions, options))
    return RevocationList._from_json(finish(begun, ca_key))
