# @generated from the core by `make types`. Change the core instead.
"""The calls that take and return plain values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from . import _native
from ._addresses import Address, AddressRange, to_address
from ._arguments import (
    require_str,
    template_fields,
    whole_seconds,
)
from ._converters import each, each_value
from ._files import Content, File, PkiFolder, to_file, to_file_or_objects, to_folder
from ._inventory_inputs import to_inventory_inputs
from ._json import Model
from ._keywords import core_options
from ._options import (
    BundleOptions,
    ClusterTrustBundleOptions,
    DiagnoseOptions,
    InventoryOptions,
    KubeconfigOptions,
    NeedsRenewalOptions,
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
from ._policy import Policy
from ._results import (
    Bundle,
    CertificateInfo,
    Checkup,
    Finding,
    Inventory,
    KeyType,
    KubeconfigInfo,
    PkiAudit,
    PkiPlan,
    Purpose,
    RequestInfo,
    RevocationListInfo,
    RotationStep,
    SensitiveKind,
    SignerName,
    Template,
    Unreadable,
    Usage,
    Verification,
)
from ._time import parse_rfc3339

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
    return CertificateInfo._from_json(_native.inspect_certificate(to_file("data", data)))


def inspect_kubeconfig(data: File) -> KubeconfigInfo:
    """Decodes a kubeconfig's current context, without its key or token."""
    return KubeconfigInfo._from_json(_native.inspect_kubeconfig(to_file("data", data)))


def inspect_revocation_list(data: File) -> RevocationListInfo:
    """Decodes the first revocation list of a PEM or DER file."""
    return RevocationListInfo._from_json(_native.inspect_revocation_list(to_file("data", data)))


def inspect_contents(
    data: File | Iterable[File],
) -> list[CertificateInfo | KubeconfigInfo | RevocationListInfo | RequestInfo | Unreadable]:
    """Decodes every context of a kubeconfig, or every certificate and revocation list of a file or
    of its Kubernetes objects.

    The list is empty if there is none. An item that cannot be read is an `Unreadable`, unless no
    item can be read. `data` may also be a client library's object, its list, or the list's
    `items`."""
    return [
        _CONTENTS[item["kind"]]._from_json(item)
        for item in _native.inspect_contents(to_file_or_objects("data", data))
    ]


def contains_private_key(data: File) -> bool:
    """Says whether there is a private key anywhere in a file, in PEM, DER or base64. Python reads a
    path.

    A private JWK or JWK set counts, and so does a PKCS#12 file that has a key, even under a
    password."""
    return _native.contains_private_key(to_file("data", data))


def sensitive_kind(data: File) -> SensitiveKind | None:
    """Says whether a file looks like a Secret, a kubeconfig or a keystore, even a broken or partial
    one.

    Any value in such a file may be secret, so show none of its text."""
    return _native.sensitive_kind(to_file("data", data))


def rewrite_requests(data: File) -> str:
    """Returns the requests of a file and nothing else of it, as PEM or YAML. A damaged request is
    an `InputError`."""
    return _native.rewrite_requests(to_file("data", data))


def rewrite_policy(data: File) -> str:
    """Returns a policy file as YAML without its comments. A value that could hold a key is an
    `InputError`."""
    return _native.rewrite_policy(to_file("data", data))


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
    name: str, addresses: Iterable[Mapping[str, Address] | Model], *, allow_dns_only: bool | None = None
) -> Template:
    """Returns what a node's serving certificate holds: the names that the kubelet takes from the
    Node.

    `addresses` is the Node's `status.addresses`, each with a `type` and an `address`. A client
    library's objects work too. A Node without an IP address is an `InputError`, unless
    `allow_dns_only` lets DNS names suffice, as they did before Kubernetes 1.31."""
    return Template._from_json(
        _native.node_serving_template(
            name,
            each(each_value(to_address))("addresses", addresses),
            core_options(NodeServingOptions, {"allow_dns_only": allow_dns_only}),
        )
    )


def missing_from(template: Template, cert: File) -> list[str]:
    """Lists what the certificate lacks, each as a phrase such as `the DNS name "a"`.

    The certificate satisfies the template if the list is empty. As for the kubelet, it may hold
    more."""
    return _native.missing_from(template_fields("template", template), to_file("cert", cert))


def renewal_time(cert: File, *, received: datetime | None = None) -> datetime:
    """Says when to ask for the next certificate: at a random time from 70 to 90 percent through the
    lifetime.

    A certificate that was nearly due when it was `received` counts from then. If an intermediate in
    the file ends first, the lifetime ends with it."""
    return parse_rfc3339(
        _native.renewal_time(to_file("cert", cert), core_options(RenewalTimeOptions, {"received": received}))
    )


def needs_renewal(
    cert: File,
    *,
    ca: File | None = None,
    key: File | None = None,
    now: datetime | None = None,
    received: datetime | None = None,
    template: Template | None = None,
    usages: Iterable[Usage | str] | None = None,
) -> list[Finding]:
    """Lists the reasons to renew a certificate, and nothing if there are none. `csrkit rotate` has
    the same, apart from a CA that ends before the certificate.

    An error means that the certificate does not work, and a warning that it still does. It is due
    at 70 percent of its lifetime; `renewal_time` spreads many renewals over time instead. Names,
    usages and trust are checked only if their options are given."""
    return [
        Finding._from_json(item)
        for item in _native.needs_renewal(
            to_file("cert", cert),
            core_options(
                NeedsRenewalOptions,
                {
                    "ca": ca,
                    "key": key,
                    "now": now,
                    "received": received,
                    "template": template,
                    "usages": usages,
                },
            ),
        )
    ]


def to_kubeconfig(
    cert: File,
    key: File,
    server: str,
    *,
    certificate_authority: File | None = None,
    proxy_url: str | None = None,
    tls_server_name: str | None = None,
) -> str:
    """Returns the YAML of a kubeconfig that logs in at `server`, such as
    `https://api.example.com:6443`.

    It holds the key, so store it with mode 0600. `certificate_authority` has the CAs of the
    server's certificate, and only its certificates are copied. A `cert` for another key is an
    `InputError`."""
    return _native.to_kubeconfig(
        to_file("cert", cert),
        to_file("key", key),
        server,
        core_options(
            KubeconfigOptions,
            {
                "certificate_authority": certificate_authority,
                "proxy_url": proxy_url,
                "tls_server_name": tls_server_name,
            },
        ),
    )


def to_secret(
    cert: File, key: File, name: str, *, ca: File | None = None, namespace: str | None = None
) -> str:
    """Returns the YAML of a Secret of type `kubernetes.io/tls`, which holds the key.

    A `cert` for another key is an `InputError`."""
    return _native.to_secret(
        to_file("cert", cert),
        to_file("key", key),
        name,
        core_options(SecretOptions, {"ca": ca, "namespace": namespace}),
    )


def to_secret_object(
    cert: File, key: File, name: str, *, ca: File | None = None, namespace: str | None = None
) -> dict[str, Any]:
    """Returns the Secret of `to_secret` as an object, for a client library to create. It holds the
    key."""
    return _native.to_secret_object(
        to_file("cert", cert),
        to_file("key", key),
        name,
        core_options(SecretOptions, {"ca": ca, "namespace": namespace}),
    )


def verify(
    cert: File,
    ca_bundle: File,
    *,
    allowed_common_names: Iterable[str] | None = None,
    allowed_hostnames: Iterable[Address] | None = None,
    context: str | None = None,
    crl: File | None = None,
    now: datetime | None = None,
    purpose: Purpose,
    source_ip: Address | None = None,
) -> Verification:
    """Says whether the API server or etcd would let a certificate in, and as whom.

    Either file may be a kubeconfig. `purpose` is a client of the API server, a server, or a caller
    at etcd's peer port, which alone looks at `source_ip`. The allowed names and `crl` are etcd's
    flags."""
    return Verification._from_json(
        _native.verify(
            to_file("cert", cert),
            to_file("ca_bundle", ca_bundle),
            core_options(
                VerifyOptions,
                {
                    "allowed_common_names": allowed_common_names,
                    "allowed_hostnames": allowed_hostnames,
                    "context": context,
                    "crl": crl,
                    "now": now,
                    "purpose": purpose,
                    "source_ip": source_ip,
                },
            ),
        )
    )


def bundle(
    files: Iterable[File],
    *,
    drop_expired: bool | None = None,
    now: datetime | None = None,
    without: Iterable[File] | None = None,
) -> Bundle:
    """Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a
    `caBundle`."""
    return Bundle._from_json(
        _native.bundle(
            each(to_file)("files", files),
            core_options(BundleOptions, {"drop_expired": drop_expired, "now": now, "without": without}),
        )
    )


def to_cluster_trust_bundle(
    pem: File,
    *,
    kubernetes_version: str | None = None,
    name: str | None = None,
    signer: SignerName | str | None = None,
) -> dict[str, Any]:
    """Returns the CAs of `pem` as an object to create. A signer's name goes in front of `name`."""
    return _native.to_cluster_trust_bundle(
        to_file("pem", pem),
        core_options(
            ClusterTrustBundleOptions,
            {"kubernetes_version": kubernetes_version, "name": name, "signer": signer},
        ),
    )


def diagnose(
    objects: File | Iterable[File],
    *,
    api_server_certificate: File | None = None,
    kubernetes_version: str | None = None,
    node_dns_names: Iterable[str] | None = None,
    node_ip_excludes: Iterable[AddressRange] | None = None,
    node_ip_ranges: Iterable[AddressRange] | None = None,
    now: datetime | None = None,
    older_than: timedelta | None = None,
    policy: Policy | File | None = None,
) -> Checkup:
    """Says why each of a cluster's requests has no certificate, and how to fix that, as `csrkit
    doctor` does.

    `objects` is a file of objects, or a client library's objects and lists. Beside the requests it
    may have Leases, Events, Nodes, Pods, Services, ServiceCIDRs, EndpointSlices, ClusterRoles, and
    both kinds of role binding. Give all objects of a kind, or none. The result's `unchecked` names
    what was needed and not given."""
    return Checkup._from_json(
        _native.diagnose(
            to_file_or_objects("objects", objects),
            core_options(
                DiagnoseOptions,
                {
                    "api_server_certificate": api_server_certificate,
                    "kubernetes_version": kubernetes_version,
                    "node_dns_names": node_dns_names,
                    "node_ip_excludes": node_ip_excludes,
                    "node_ip_ranges": node_ip_ranges,
                    "now": now,
                    "older_than": older_than,
                    "policy": policy,
                },
            ),
        )
    )


def inventory(
    inputs: File | Iterable[File], *, now: datetime | None = None, warn: timedelta | None = None
) -> Inventory:
    """Lists every certificate of some files or objects with its remaining lifetime, as `csrkit
    inventory` does.

    `inputs` is a file, a client library's object or list, or a list of those. It may also be a
    mapping from paths to files, which is searched as a folder is: each certificate is compared with
    the key beside it."""
    return Inventory._from_json(
        _native.inventory(
            to_inventory_inputs("inputs", inputs), core_options(InventoryOptions, {"now": now, "warn": warn})
        )
    )


def pki_init(
    folder: PkiFolder | PkiPlan,
    *,
    advertise_address: Address | None = None,
    config: File | None = None,
    dns_names: Iterable[str] | None = None,
    duration: timedelta | None = None,
    ip_addresses: Iterable[Address] | None = None,
    key_type: KeyType | None = None,
    kubernetes_version: str | None = None,
    node: str | None = None,
    now: datetime | None = None,
    password: Content | None = None,
) -> PkiPlan:
    """Plans the CAs, certificates, keys and kubeconfigs that kubeadm's folder lacks. It replaces
    nothing.

    `config` is kubeadm's configuration. The other options win over it, and the API server's names
    are added to its own. `password` is that of the CAs' keys."""
    return PkiPlan._from_json(
        _native.pki_init(
            to_folder("folder", folder),
            core_options(
                PkiInitOptions,
                {
                    "advertise_address": advertise_address,
                    "config": config,
                    "dns_names": dns_names,
                    "duration": duration,
                    "ip_addresses": ip_addresses,
                    "key_type": key_type,
                    "kubernetes_version": kubernetes_version,
                    "node": node,
                    "now": now,
                    "password": password,
                },
            ),
        )
    )


def pki_sign(
    folder: PkiFolder | PkiPlan,
    cas: PkiFolder | PkiPlan,
    *,
    duration: timedelta | None = None,
    now: datetime | None = None,
    password: Content | None = None,
    replace: bool | None = None,
) -> PkiPlan:
    """Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the
    plan.

    With `replace`, a certificate that already exists is replaced."""
    return PkiPlan._from_json(
        _native.pki_sign(
            to_folder("folder", folder),
            to_folder("cas", cas),
            core_options(
                PkiSignOptions, {"duration": duration, "now": now, "password": password, "replace": replace}
            ),
        )
    )


def pki_check(
    folder: PkiFolder | PkiPlan,
    *,
    config: File | None = None,
    modes: Mapping[str, int] | None = None,
    now: datetime | None = None,
    strict: bool | None = None,
    warn: timedelta | None = None,
) -> PkiAudit:
    """Reports every certificate's remaining lifetime, and every fault. It needs no CA key.

    It warns of a certificate that ends within `warn`. kubeadm's `config` lists every name that
    should be there. Permissions are checked only for the paths whose Unix mode is in `modes`."""
    return PkiAudit._from_json(
        _native.pki_check(
            to_folder("folder", folder),
            core_options(
                PkiCheckOptions,
                {"config": config, "modes": modes, "now": now, "strict": strict, "warn": warn},
            ),
        )
    )


def pki_renew(
    folder: PkiFolder | PkiPlan,
    *,
    cas: PkiFolder | PkiPlan | None = None,
    config: File | None = None,
    dns_names: Iterable[str] | None = None,
    drop_masters: bool | None = None,
    duration: timedelta | None = None,
    ip_addresses: Iterable[Address] | None = None,
    key_type: KeyType | None = None,
    kubernetes_version: str | None = None,
    names: Iterable[str] | None = None,
    now: datetime | None = None,
    password: Content | None = None,
    server: str | None = None,
) -> PkiPlan:
    """Plans new keys and certificates with the old names, for kubeadm's `names` or else for all.

    `drop_masters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of
    `kubernetes_version`. Write nothing until the cluster allows the plan's `access`. `cas` is the
    folder with the CAs' keys, if they are not in this one."""
    return PkiPlan._from_json(
        _native.pki_renew(
            to_folder("folder", folder),
            core_options(
                PkiRenewOptions,
                {
                    "cas": cas,
                    "config": config,
                    "dns_names": dns_names,
                    "drop_masters": drop_masters,
                    "duration": duration,
                    "ip_addresses": ip_addresses,
                    "key_type": key_type,
                    "kubernetes_version": kubernetes_version,
                    "names": names,
                    "now": now,
                    "password": password,
                    "server": server,
                },
            ),
        )
    )


def pki_rotate(
    folder: PkiFolder | PkiPlan,
    *,
    assume_renewed: bool | None = None,
    ca: str | None = None,
    ca_duration: timedelta | None = None,
    cas: PkiFolder | PkiPlan | None = None,
    check: bool | None = None,
    duration: timedelta | None = None,
    expect: Iterable[str] | None = None,
    force: bool | None = None,
    key_type: KeyType | None = None,
    max_duration: timedelta | None = None,
    now: datetime | None = None,
    password: Content | None = None,
    step: RotationStep | None = None,
    undo: bool | None = None,
) -> PkiPlan:
    """Plans one `step` of replacing kubeadm's CAs. Without a step, it says where the rotation
    stands.

    Write the plan's `files` in order, and then delete its `remove`. A step that is refused has
    errors among its findings, and no files."""
    return PkiPlan._from_json(
        _native.pki_rotate(
            to_folder("folder", folder),
            core_options(
                RotateOptions,
                {
                    "assume_renewed": assume_renewed,
                    "ca": ca,
                    "ca_duration": ca_duration,
                    "cas": cas,
                    "check": check,
                    "duration": duration,
                    "expect": expect,
                    "force": force,
                    "key_type": key_type,
                    "max_duration": max_duration,
                    "now": now,
                    "password": password,
                    "step": step,
                    "undo": undo,
                },
            ),
        )
    )


def ca_rotate(
    folder: PkiFolder | PkiPlan,
    *,
    assume_renewed: bool | None = None,
    ca: str | None = None,
    ca_duration: timedelta | None = None,
    cas: PkiFolder | PkiPlan | None = None,
    check: bool | None = None,
    duration: timedelta | None = None,
    expect: Iterable[str] | None = None,
    force: bool | None = None,
    key_type: KeyType | None = None,
    max_duration: timedelta | None = None,
    now: datetime | None = None,
    password: Content | None = None,
    step: RotationStep | None = None,
    undo: bool | None = None,
) -> PkiPlan:
    """Does what `pki_rotate` does, for a CA's own folder with `ca.crt` and `ca.key`."""
    return PkiPlan._from_json(
        _native.ca_rotate(
            to_folder("folder", folder),
            core_options(
                RotateOptions,
                {
                    "assume_renewed": assume_renewed,
                    "ca": ca,
                    "ca_duration": ca_duration,
                    "cas": cas,
                    "check": check,
                    "duration": duration,
                    "expect": expect,
                    "force": force,
                    "key_type": key_type,
                    "max_duration": max_duration,
                    "now": now,
                    "password": password,
                    "step": step,
                    "undo": undo,
                },
            ),
        )
    )
