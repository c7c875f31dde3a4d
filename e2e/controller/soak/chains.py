"""Checks a certificate without csrkit."""

from collections.abc import Sequence

from cryptography import x509


def verify(leaf: x509.Certificate, cas: Sequence[x509.Certificate]) -> None:
    """Raises unless one of `cas` has signed it."""
    issuer = leaf.extensions.get_extension_for_class(x509.AuthorityKeyIdentifier).value.key_identifier
    for ca in cas:
        if ca.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value.key_identifier == issuer:
            return leaf.verify_directly_issued_by(ca)
    raise AssertionError(f"a certificate is from {leaf.issuer.rfc4514_string()}, which is not trusted")
