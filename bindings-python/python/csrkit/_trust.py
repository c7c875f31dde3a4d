"""Who gets in: verifying, revoking and bundling."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._inputs import File
from ._keys import KeyFunction, finish
from ._keywords import for_core
from ._options import BundleOptions, ClusterTrustBundleOptions, RevokeOptions, VerifyOptions
from ._results import Bundle, RevocationList, Verification
from ._wire import read

if TYPE_CHECKING:
    from typing_extensions import Unpack


def verify(cert: File, ca_bundle: File, **options: Unpack[VerifyOptions]) -> Verification:
    """Whether the API server or etcd would let a certificate in, and as whom.

    Either file may be a kubeconfig. `purpose` is a client of the API server, a server, or a caller at
    etcd's peer port, which alone looks at `source_ip`. The allowed names and `crl` are etcd's flags.
    """
    return read(Verification, _native.verify(cert, ca_bundle, for_core(VerifyOptions, options)))


def revoke(ca_cert: File, ca_key: File | KeyFunction, **options: Unpack[RevokeOptions]) -> RevocationList:
    """Makes a CA's revocation list, or goes on from `crl`.

    `certificates` may be kubeconfigs, and `serials` are in hex. If one entry cannot be added, this
    raises `InputError` and there is no list.
    """
    given = for_core(RevokeOptions, options)
    if callable(ca_key):
        ca = _native.Authority.load(ca_cert, ca_key, {"publicKey": given.get("publicKey")})
        return read(RevocationList, finish(ca.begin_revocation(given), ca_key))
    return read(RevocationList, _native.revoke(ca_cert, ca_key, given))


def bundle(files: Iterable[File], **options: Unpack[BundleOptions]) -> Bundle:
    """Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a `caBundle`."""
    return read(Bundle, _native.bundle(files, for_core(BundleOptions, options)))


def to_cluster_trust_bundle(pem: File, **options: Unpack[ClusterTrustBundleOptions]) -> dict[str, Any]:
    """The CAs of `pem` as an object to create. A signer's name goes in front of `name`."""
    return _native.to_cluster_trust_bundle(pem, for_core(ClusterTrustBundleOptions, options))
