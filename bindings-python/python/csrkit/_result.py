"""The base class of all results."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from ._time import format_rfc3339


@dataclass(frozen=True, repr=False)
class Result:
    """The base of every result."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields for `json.dumps`: keys in snake_case, times in RFC 3339 and bytes in base64."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self)}

    def __bool__(self) -> bool:
        """A result is false if its `ok` is false, so that `if verify(...)` cannot pass a refusal."""
        return bool(getattr(self, "ok", True))

    def __repr__(self) -> str:
        name = type(self).__name__
        if name not in _REPR_FIELDS:
            return f"{name}({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"
        shown = _REPR_FIELDS[name](self) | {"findings": _finding_codes(self)}
        return f"<{name} {' '.join(f'{key}={_plain(value)!r}' for key, value in shown.items() if value)}>"


# The `repr` of a large or secret result shows only these fields, and the codes of any findings.
_REPR_FIELDS: dict[str, Callable[[Any], dict[str, object]]] = {
    "Bundle": lambda it: {"subjects": [ca.subject for ca in it.certificates]},
    "Certificate": lambda it: {"serial": it.serial, "not_after": it.not_after},
    "CertificateAndKey": lambda it: {"serial": it.serial, "not_after": it.not_after},
    "CertificateInfo": lambda it: {
        "subject": it.subject,
        "names": _alt_names(it),
        "issuer": it.issuer,
        "not_after": it.not_after,
    },
    "NewFile": lambda it: {"path": it.path, "is_secret": it.is_secret},
    "NewRequest": lambda it: {"name": it.name},
    "PkiAudit": lambda it: {"certificates": len(it.certificates)},
    "PkiPlan": lambda it: {
        "files": [file.path for file in it.files],
        "access": [one.user for one in it.access],
    },
    "Report": lambda it: {"verdict": it.verdict, "name": it.name, "message": it.message},
    "RequestInfo": lambda it: {"subject": it.subject, "names": _alt_names(it), "key": it.key.type},
    "RevocationList": lambda it: {"issuer": it.info.issuer, "entries": len(it.info.entries)},
    "RevocationListInfo": lambda it: {"issuer": it.issuer, "number": it.number, "entries": len(it.entries)},
    "Verification": lambda it: {"verdict": it.verdict, "user": it.user},
}


def _finding_codes(result: Result) -> list[str]:
    return [finding.code for finding in getattr(getattr(result, "report", result), "findings", [])]


def _alt_names(info: Any) -> list[str]:
    return [*info.dns_names, *info.ip_addresses, *info.email_addresses, *info.uris]


def _plain(value: object) -> object:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return format_rfc3339(value) if isinstance(value, datetime) else value
