"""The result of `Authority.issue`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._calls import bundle, inspect_certificate, needs_renewal
from ._errors import InputError, wrong_type
from ._files import File, to_file
from ._results import Certificate
from ._tls import load_credential, new_context, ssl

if TYPE_CHECKING:
    import typing_extensions

    # Before Python 3.13, only a type checker knows a type variable's default.
    _KeyPem = typing_extensions.TypeVar("_KeyPem", bound=str | None, default=str, covariant=True)
else:
    _KeyPem = TypeVar("_KeyPem", bound=str | None, covariant=True)


@dataclass(frozen=True, repr=False)
class CertificateAndKey(Certificate, Generic[_KeyPem]):
    """A certificate with its private key. In place of a file, it stands for its chain and then its key."""

    key_pem: _KeyPem
    """The key, as unencrypted PKCS#8. It is None if `issue` was given only a public key or a request."""

    def ssl_context(self, *, server_side: bool = True, ca: File | None = None) -> ssl.SSLContext:
        """Returns a context for a TLS server that presents this certificate, or else for a client that does.

        With `ca`, the peer must have a certificate from one of its CAs. Without it, a server asks for no
        certificate, and a client trusts the system's CAs. It raises `InputError` unless the certificate has
        the usage for its side: a client's needs `client auth`.
        """
        if not isinstance(server_side, bool):
            raise wrong_type("server_side", "a bool", server_side)
        if self.key_pem is None:
            raise InputError(
                "TLS needs the certificate's private key, but issue was given only its public key"
            )
        _require_usage(self.pem, "server auth" if server_side else "client auth")
        context = new_context(server_side=server_side, ca_pem=None if ca is None else _trusted_pem(ca))
        load_credential(context, self.chain_pem + self.key_pem)
        return context

    @classmethod
    def _from_json(cls, plain: Any) -> CertificateAndKey[Any]:
        certificate, key_pem = plain
        result = object.__new__(cls)
        vars(result).update(vars(Certificate._from_json(certificate)), key_pem=key_pem)
        return result


def _require_usage(pem: str, usage: str) -> None:
    listed = inspect_certificate(pem).usages
    # Go takes `any` for every usage, but OpenSSL does not.
    lacks_it = usage not in listed and (
        "any" in listed
        or any(each.code == "certificate-usages" for each in needs_renewal(pem, usages=[usage]))
    )
    if lacks_it:
        raise InputError(
            f"the certificate lacks the usage {usage}, so peers would refuse it: issue it with that"
        )


def _trusted_pem(ca: File) -> str:
    """Never returns empty text, for which `ssl` would trust the system's CAs."""
    file: Any = to_file("ca", ca)
    try:
        return bundle([file]).pem
    except InputError as error:
        if error.code == "option-type":
            raise wrong_type("ca", "a file or a certificate", ca) from None
        raise InputError(f"{error.reason} (ca)", code=error.code, option="ca", reason=error.reason) from None
