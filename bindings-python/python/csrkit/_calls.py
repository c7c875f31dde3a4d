# @generated from the core by `make types`. Change the core instead.
"""The calls that take and return plain values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import core_options, require_str, template_fields, whole_seconds
from ._inputs import Data, File, Model, PkiFolder, as_file
from ._options import (
    BundleOptions,
    ClusterTrustBundleOptions,
    KubeconfigOptions,
    NodeServingOptions,
    PkiCheckOptions,
    PkiInitOptions,
    PkiRenewOptions,
    PkiSignOptions,
    RenewalTimeOptions,
    RotateOptions,
    SecretOptions,
    VerifyOptions,
)
from ._results import (
    Bundle,
    CertificateInfo,
    KeyType,
    KubeconfigInfo,
    PkiAudit,
    PkiPlan,
    RequestInfo,
    RevocationListInfo,
    SensitiveKind,
    Template,
    Unreadable,
    Usage,
    Verification,
)
from ._time import parse_rfc3339

if TYPE_CHECKING:
    from typing_extensions import Unpack

_CONTENTS: dict[str, Any] = {
    "certificate": CertificateInfo,
    "kubeconfig": KubeconfigInfo,
    "revocationList": RevocationListInfo,
    "request": RequestInfo,
    "unreadable": Unreadable,
}


def inspect_certificate(data: File) -> CertificateInfo:
    """Decodes the first certificate of PEM, DER, or either in base64. Other input is an
    `InputError`."""
    return CertificateInfo._from_json(_native.inspect_certificate(data))


def inspect_kubeconfig(data: File) -> KubeconfigInfo:
    """Decodes a kubeconfig's current context, without its key or token."""
    return KubeconfigInfo._from_json(_native.inspect_kubeconfig(data))


def inspect_revocation_list(data: File) -> RevocationListInfo:
    """Decodes the first revocation list of a PEM or DER file."""
    return RevocationListInfo._from_json(_native.inspect_revocation_list(data))


def inspect_contents(
    data: Data,
) -> list[CertificateInfo | KubeconfigInfo | RevocationListInfo | RequestInfo | Unreadable]:
    """Decodes every context of a kubeconfig, or every certificate and revocation list of a file or
    of its Kubernetes objects.

    The list is empty if there is none. An item that cannot be read is an `Unreadable`, unless no
    item can be read. `data` may also be a client library's object, its list, or the list's
    `items`."""
    return [_CONTENTS[item["kind"]]._from_json(item) for item in _native.inspect_contents(as_file(data))]


def contains_private_key(data: File) -> bool:
    """Says whether there is a private key anywhere in a file, in PEM, DER or base64. Python reads a
    path."""
    return _native.contains_private_key(data)


def sensitive_kind(data: File) -> SensitiveKind | None:
    """Says whether a file looks like a Secret, a kubeconfig or a keystore, even a broken or partial
    one.

    Any value in such a file may be secret, so show none of its text."""
    return _native.sensitive_kind(data)


def rewrite_requests(data: File) -> str:
    """Returns the requests of a file and nothing else of it, as PEM or YAML. A damaged request is
    an `InputError`."""
    return _native.rewrite_requests(data)


def rewrite_policy(data: File) -> str:
    """Returns a policy file as YAML without its comments. A value that could hold a key is an
    `InputError`."""
    return _native.rewrite_policy(data)


def usage_names() -> list[Usage]:
    """Lists every usage that the API knows."""
    return _native.usage_names()


def parse_duration(text: str) -> timedelta:
    """Parses a lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). Other text is an
    `InputError`."""
    return timedelta(seconds=_native.parse_duration(text))


def describe_duration(duration: timedelta) -> str:
    """Describes a lifetime in words, such as `1 day 6 hours`."""
    return _native.describe_duration(whole_seconds("duration", duration))


def printable(text: str) -> str:
    """Replaces control, invisible and direction-changing characters with escapes such as
    `\\u{202e}`."""
    return _native.printable(require_str("text", text))


def key_types() -> list[KeyType]:
    """Lists the types of key that `generate_key` takes, the default first."""
    return _native.key_types()


def generate_key(key_type: KeyType | None = None) -> str:
    """Generates a private key, as unencrypted PKCS#8 PEM. Store it with mode 0600.

    An RSA key can keep the calling thread busy for seconds."""
    return _native.generate_key(key_type)


def node_template(name: str) -> Template:
    """Returns a node's subject, which is all that its client certificate holds."""
    return Template._from_json(_native.node_template(name))


def node_serving_template(
    name: str, addresses: Iterable[Mapping[str, str] | Model], **options: Unpack[NodeServingOptions]
) -> Template:
    """Returns what a node's serving certificate holds: the names that the kubelet takes from the
    Node.

    `addresses` is the Node's `status.addresses`, each with a `type` and an `address`. A client
    library's objects work too. A Node without an IP address is an `InputError`, unless
    `allow_dns_only` lets DNS names suffice, as they did before Kubernetes 1.31."""
    return Template._from_json(
        _native.node_serving_template(name, addresses, core_options(NodeServingOptions, options))
    )


def missing_from(template: Template, cert: File) -> list[str]:
    """Lists what the certificate lacks, each as a phrase such as `the DNS name "a"`.

    The certificate satisfies the template if the list is empty. As for the kubelet, it may hold
    more."""
    return _native.missing_from(template_fields(template), cert)


def renewal_time(cert: File, **options: Unpack[RenewalTimeOptions]) -> datetime:
    """Says when to ask for the next certificate: at a random time from 70 to 90 percent through the
    lifetime.

    A certificate that was nearly due when it was `received` counts from then."""
    return parse_rfc3339(_native.renewal_time(cert, core_options(RenewalTimeOptions, options)))


def to_kubeconfig(cert: File, key: File, server: str, **options: Unpack[KubeconfigOptions]) -> str:
    """Returns the YAML of a kubeconfig that logs in at `server`, such as
    `https://api.example.com:6443`.

    It holds the key, so store it with mode 0600. `certificate_authority` has the CAs of the
    server's certificate, and only its certificates are copied. A `cert` for another key is an
    `InputError`."""
    return _native.to_kubeconfig(cert, key, server, core_options(KubeconfigOptions, options))


def to_secret(cert: File, key: File, name: str, **options: Unpack[SecretOptions]) -> str:
    """Returns the YAML of a Secret of type `kubernetes.io/tls`, which holds the key.

    A `cert` for another key is an `InputError`."""
    return _native.to_secret(cert, key, name, core_options(SecretOptions, options))


def verify(cert: File, ca_bundle: File, **options: Unpack[VerifyOptions]) -> Verification:
    """Says whether the API server or etcd would let a certificate in, and as whom.

    Either file may be a kubeconfig. `purpose` is a client of the API server, a server, or a caller
    at etcd's peer port, which alone looks at `source_ip`. The allowed names and `crl` are etcd's
    flags."""
    return Verification._from_json(_native.verify(cert, ca_bundle, core_options(VerifyOptions, options)))


def bundle(files: Iterable[File], **options: Unpack[BundleOptions]) -> Bundle:
    """Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a
    `caBundle`."""
    return Bundle._from_json(_native.bundle(files, core_options(BundleOptions, options)))


def to_cluster_trust_bundle(pem: File, **options: Unpack[ClusterTrustBundleOptions]) -> dict[str, Any]:
    """Returns the CAs of `pem` as an object to create. A signer's name goes in front of `name`."""
    return _native.to_cluster_trust_bundle(pem, core_options(ClusterTrustBundleOptions, options))


def pki_init(folder: PkiFolder, **options: Unpack[PkiInitOptions]) -> PkiPlan:
    """Plans the CAs, certificates, keys and kubeconfigs that kubeadm's folder lacks. It replaces
    nothing.

    `config` is kubeadm's configuration. The other options win over it, and the API server's names
    are added to its own. `password` is that of the CAs' keys."""
    return PkiPlan._from_json(_native.pki_init(folder, core_options(PkiInitOptions, options)))


def pki_sign(folder: PkiFolder, cas: PkiFolder, **options: Unpack[PkiSignOptions]) -> PkiPlan:
    """Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the
    plan.

    With `replace`, a certificate that already exists is replaced."""
    return PkiPlan._from_json(_native.pki_sign(folder, cas, core_options(PkiSignOptions, options)))


def pki_check(folder: PkiFolder, **options: Unpack[PkiCheckOptions]) -> PkiAudit:
    """Reports every certificate's remaining lifetime, and every fault. It needs no CA key.

    It warns of a certificate that ends within `warn`. kubeadm's `config` lists every name that
    should be there. Permissions are checked only for the paths whose Unix mode is in `modes`."""
    return PkiAudit._from_json(_native.pki_check(folder, core_options(PkiCheckOptions, options)))


def pki_renew(folder: PkiFolder, **options: Unpack[PkiRenewOptions]) -> PkiPlan:
    """Plans new keys and certificates with the old names, for kubeadm's `names` or else for all.

    `drop_masters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of
    `kubernetes_version`. Write nothing until the cluster allows the plan's `access`. `cas` is the
    folder with the CAs' keys, if they are not in this one."""
    return PkiPlan._from_json(_native.pki_renew(folder, core_options(PkiRenewOptions, options)))


def pki_rotate(folder: PkiFolder, **options: Unpack[RotateOptions]) -> PkiPlan:
    """Plans one `step` of replacing kubeadm's CAs. Without a step, it says where the rotation
    stands.

    Write the plan's `files` in order, and then delete its `remove`. A step that is refused has
    errors among its findings, and no files."""
    return PkiPlan._from_json(_native.pki_rotate(folder, core_options(RotateOptions, options)))


def ca_rotate(folder: PkiFolder, **options: Unpack[RotateOptions]) -> PkiPlan:
    """Does what `pki_rotate` does, for a CA's own folder with `ca.crt` and `ca.key`."""
    return PkiPlan._from_json(_native.ca_rotate(folder, core_options(RotateOptions, options)))
