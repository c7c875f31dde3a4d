"""Converts every object that can stand for a file to that file's content."""

import os
from array import array
from base64 import encodebytes
from collections.abc import Iterable, Mapping, Sequence
from io import IOBase
from typing import Any, Protocol, TypeAlias, TypeGuard

from ._converters import each_value
from ._cryptography import CryptographyObject, is_revocation_list, serialize
from ._errors import InputError, wrong_type
from ._json import JSON_ERRORS, Model, is_object, is_object_list, to_json
from ._results import Bundle, Certificate, NewFile, NewRequest, PkiPlan, PlainRequest, RevocationList


class HasCertificate(Protocol):
    """An `Authority`."""

    @property
    def certificate_pem(self) -> str:
        """The CA's own certificate."""


Content: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str] | os.PathLike[bytes]
"""A file's content, or a path object. A `str` is always content, and never a file's name."""

PemObject: TypeAlias = CryptographyObject | Bundle | Certificate | HasCertificate | NewFile
"""An object that stands for its PEM."""

File: TypeAlias = (
    Content
    | PemObject
    | NewRequest
    | PlainRequest
    | RevocationList
    | Mapping[str, Any]
    | Model
    | Sequence[PemObject | str | bytes | Mapping[str, Any] | Model]
)
"""A file, or an object that stands for one. A list of certificates is a chain or a bundle."""

PkiFolder: TypeAlias = Mapping[str, File]
"""The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`."""

_DER_SEQUENCE = b"\x30"


def to_file(name: str, value: object) -> object:
    """Returns text or bytes. Paths, key functions and wrong types are left to the native module."""
    if isinstance(value, (str, bytes)) or callable(value):
        return value
    if (content := content_of(name, value)) is not None:
        return content
    if is_object_list(value) or (is_object(value) and value != {}):
        return _json_file(name, value)
    if isinstance(value, list | tuple) and value:
        return b"\n".join(_list_entry(name, item) for item in value)
    return value


def to_ca_chain(name: str, value: Any) -> object:
    """Like `to_file`, but an `Authority` stands for its chain, since most peers need the root."""

    def chain_of(item: Any) -> object:
        return item.chain_pem if hasattr(type(item), "certificate_pem") else item

    is_list = isinstance(value, list | tuple)
    return to_file(name, list(map(chain_of, value)) if is_list else chain_of(value))


def to_file_or_objects(name: str, value: object) -> object:
    """Like `to_file`, but the objects may come from an iterator or in lists, and there may be none."""
    if is_collection(value):
        value = flatten(value)
    is_empty = isinstance(value, list | tuple | Mapping) and not value
    return _json_file(name, value) if is_empty else to_file(name, value)


def is_collection(value: object) -> TypeGuard[Iterable[object]]:
    """Whether it has several inputs. Text, a model, an open file and a CRL are iterable, but are one."""
    is_content = isinstance(value, str | bytes | bytearray | memoryview | array | IOBase)
    return isinstance(value, Iterable) and not (is_content or is_object(value) or is_revocation_list(value))


def flatten(items: Iterable[object]) -> list[object]:
    """Puts the entries of each list in its place, as for `[pods.items, services.items]`."""
    return [entry for item in items for entry in (item if isinstance(item, list | tuple) else [item])]


def to_object(name: str, value: object) -> str:
    """Returns the JSON of one Kubernetes object."""
    if not is_object(value):
        raise wrong_type(name, "a dict or a client's model", value)
    return _json_file(name, value)


def to_folder(name: str, folder: object) -> object:
    """Converts each file of a folder, or takes the files of a plan that makes a whole one."""
    if not isinstance(folder, PkiPlan):
        return each_value(_folder_entry)(name, folder)
    files = {file.path: file.content for file in folder.files}
    # Any other plan has only the changes, so the files that it leaves alone would seem to be missing.
    if "pki/ca.key" not in files or folder.kept or folder.remove or folder.rotations:
        message = f"{name} is a plan that holds only part of a folder: apply it to the folder, and give that"
        raise InputError(message, code="option-invalid", option=name)
    return files


def content_of(name: str, value: object) -> str | bytes | None:
    """Returns the file that one of csrkit's or `cryptography`'s objects stands for, or else None."""
    match value:
        case Certificate():
            # Its subclass `CertificateAndKey` has a key.
            return value.chain_pem + (getattr(value, "key_pem", None) or "")
        case Bundle() | PlainRequest():
            return value.pem
        case NewFile():
            return value.content
        case NewRequest():
            # Unlike the PEM, the manifest has the signer, the usages and the lifetime.
            return to_json(value.manifest) if value.manifest else value.pem
        case RevocationList():
            return value.der
    if hasattr(type(value), "certificate_pem"):
        return str(value.certificate_pem)  # type: ignore[attr-defined]  # Its class has it.
    return serialize(name, value)


def _folder_entry(name: str, value: object) -> object:
    # A mapping that is no object and no JWK is probably a subfolder. As a file it would be silently ignored.
    is_subfolder = isinstance(value, Mapping) and "kind" not in value and "kty" not in value
    return value if is_subfolder else to_file(name, value)


def _json_file(name: str, value: object) -> str:
    try:
        return to_json(value)
    except JSON_ERRORS as error:
        message = f"{name} cannot be written as JSON: {error}"
        raise InputError(message, code="option-type", option=name) from None


def _list_entry(name: str, item: object) -> bytes:
    """Returns PEM. Files of other formats cannot be joined, as the core would then read only some of them."""
    content = item if isinstance(item, str | bytes) else content_of(name, item)
    if isinstance(content, str):
        content = content.encode(errors="replace")
    if content is not None and not (isinstance(item, RevocationList) or is_revocation_list(item)):
        if content.lstrip().startswith(b"-----BEGIN "):
            return content
        # The module `ssl` gives a chain as a list of DER.
        if isinstance(item, bytes) and item.startswith(_DER_SEQUENCE):
            return b"-----BEGIN CERTIFICATE-----\n%b-----END CERTIFICATE-----\n" % encodebytes(item)
    message = (
        f"{name} must be one file or a list of certificates, but it has a {type(item).__name__} "
        "that is not a certificate object, PEM or DER"
    )
    raise InputError(message, code="option-type", option=name)
