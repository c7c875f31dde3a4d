"""The requester's side: what to ask for, and what to do with the certificate."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from . import _native
from ._errors import wrong_type
from ._inputs import File, Model
from ._keys import KeyFunction, finish
from ._keywords import for_core
from ._names import json_name
from ._options import KubeconfigOptions, NodeServingOptions, RenewalTimeOptions, RequestOptions, SecretOptions
from ._results import KeyType, NewRequest, Template
from ._time import parse_rfc3339
from ._wire import read

if TYPE_CHECKING:
    from typing_extensions import Unpack


def key_types() -> list[KeyType]:
    """What `generate_key` takes, the default first."""
    return _native.key_types()


def generate_key(key_type: KeyType | None = None) -> str:
    """A new private key, as unencrypted PKCS#8 PEM. Store it with mode 0600."""
    return _native.generate_key(key_type)


def node_template(name: str) -> Template:
    """A node's subject, which is all that its client certificate holds."""
    return read(Template, _native.node_template(name))


def node_serving_template(
    name: str, addresses: Iterable[Mapping[str, str] | Model], **options: Unpack[NodeServingOptions]
) -> Template:
    """A node's serving certificate, with the names that the kubelet takes from the Node's addresses.

    `addresses` is the Node's `status.addresses`: dicts or a client's models, each with a `type` and an
    `address`. Raises `InputError` if there is no IP address, unless `allow_dns_only` lets DNS names
    suffice, as they did before Kubernetes 1.31.
    """
    return read(
        Template, _native.node_serving_template(name, addresses, for_core(NodeServingOptions, options))
    )


def create_request(
    template: Template, key: File | KeyFunction, **options: Unpack[RequestOptions]
) -> NewRequest:
    """Makes a request and its manifest, and checks them with the options of `check`.

    `signer` must be given. Without a `name` the manifest is named after the key. Raises `Refused`,
    with the report, unless that is `ok`. A function needs its `public_key` beside it.
    """
    fields, given = _fields(template), for_core(RequestOptions, options)
    if callable(key):
        return read(NewRequest, finish(_native.Signing.of_request(fields, given), key))
    return read(NewRequest, _native.create_request(fields, key, given))


def missing_from(template: Template, cert: File) -> list[str]:
    """What the certificate lacks, each as a phrase such as `the DNS name "a"`.

    It satisfies the template if the list is empty. As for the kubelet, it may hold more.
    """
    return _native.missing_from(_fields(template), cert)


def renewal_time(cert: File, **options: Unpack[RenewalTimeOptions]) -> datetime:
    """When to ask for the next one: a random time from 70 to 90 percent through the lifetime.

    A certificate that was nearly due when it was `received` counts from then.
    """
    return parse_rfc3339(_native.renewal_time(cert, for_core(RenewalTimeOptions, options)))


def to_kubeconfig(cert: File, key: File, server: str, **options: Unpack[KubeconfigOptions]) -> str:
    """The YAML of a kubeconfig that logs in at `server`, such as `https://api.example.com:6443`.

    It holds the key, so store it with mode 0600. Of `certificate_authority`, the CAs of the server's
    certificate, only the certificates are copied. Raises `InputError` if `cert` is for another key.
    """
    return _native.to_kubeconfig(cert, key, server, for_core(KubeconfigOptions, options))


def to_secret(cert: File, key: File, name: str, **options: Unpack[SecretOptions]) -> str:
    """The YAML of a Secret of type `kubernetes.io/tls`. Raises `InputError` if `cert` is for another key."""
    return _native.to_secret(cert, key, name, for_core(SecretOptions, options))


def _fields(template: object) -> dict[str, object]:
    if not isinstance(template, Template):
        raise wrong_type("template", "a Template", template)
    return {json_name(name): value for name, value in vars(template).items()}
