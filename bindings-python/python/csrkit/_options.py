# @generated from the core by `make types`. Change the core instead.
"""The calls' keyword options. An option that is None counts as absent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TypedDict

from ._addresses import Address, AddressRange
from ._files import Content, File, PkiFolder
from ._policy import Policy
from ._results import (
    KeyType,
    PkiPlan,
    Purpose,
    RotationStep,
    SignerName,
    Template,
    Usage,
)


class ApprovalOptions(TypedDict, total=False):
    """Which requests an approver decides on, and by what. It ignores all others.

    - `api_server_certificate`: The certificate that the API server presents, as PEM or DER.
    - `api_server_endpoints`: The addresses behind the Service `kubernetes` in the namespace
      `default`.
    - `control_plane_nodes`: The Nodes labelled `node-role.kubernetes.io/control-plane`, which
      may share the API server's names.
    - `kubelet_clients`: Decide on kubelet client requests, by the reviews that Kubernetes asks
      for.
    - `node_dns_names`: Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every
      name with a dot needs one.
    - `node_ip_excludes`: Ranges or addresses that no node gets, even inside those.
    - `node_ip_ranges`: Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more,
      kubelet serving requests are decided on. They wait unless the Service ranges and the API
      server's certificate and endpoints are all given.
    - `nodes`: Every Node's name, with the addresses of its status, so that an address which two
      of them claim is noticed.
    - `policy`: Decide on requests to its signers, by their `approve` keys.
    - `service_ranges`: `spec.cidrs` of every ServiceCIDR; on a cluster that has none,
      `spec.clusterIPs` of every Service.
    """

    api_server_certificate: File | None
    api_server_endpoints: Iterable[Address] | None
    control_plane_nodes: Iterable[str] | None
    kubelet_clients: bool | None
    node_dns_names: Iterable[str] | None
    node_ip_excludes: Iterable[AddressRange] | None
    node_ip_ranges: Iterable[AddressRange] | None
    nodes: Mapping[str, Iterable[Address]] | None
    policy: Policy | File | None
    service_ranges: Iterable[AddressRange] | None


class AuthorityOptions(TypedDict, total=False):
    """The options for loading a CA.

    - `max_duration`: The longest lifetime that the CA grants. The default is 365 days, as in
      Kubernetes.
    - `password`: The password of an encrypted CA key.
    - `policy`: The policy of every sign call, none of which may then give another.
    - `public_key`: The public half of an external key. It picks the CA from a bundle.
    """

    max_duration: timedelta | None
    password: Content | None
    policy: Policy | File | None
    public_key: File | None


class BundleOptions(TypedDict, total=False):
    """The options that leave CAs out of a bundle.

    - `drop_expired`: Leave out the CAs that have expired.
    - `now`: The time to use in place of the clock.
    - `without`: Files of CAs to withdraw.
    """

    drop_expired: bool | None
    now: datetime | None
    without: Iterable[File] | None


class CheckOptions(TypedDict, total=False):
    """The caller's side of a check. A manifest never widens it.

    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `expiration_seconds`: The lifetime asked for. A manifest that states one must agree.
    - `ignore_status`: A manifest from a cluster is signed even if it is not approved and
      waiting.
    - `kubernetes_version`: The release to judge for, from 1.21, such as `1.31` or as `kubectl
      version` prints it. The default is 1.37.
    - `now`: The current time. Without a time, a check cannot tell a request that was just
      approved from a stuck one.
    - `policy`: The custom signers. Only these are then signed for, whichever signer the call
      names.
    - `requester`: The user name that a policy's placeholders stand for. A check falls back to
      `spec.username`, but signing does not, since anyone can type that into a file. An empty
      name is none.
    - `signer`: The signer of a bare request, and the only one served for manifests: a full
      name, or `kubelet-serving`, `kubelet-client` or `client`.
    - `strict`: Warnings count as errors: the report is not `ok`, and nothing is requested or
      signed.
    - `trust_requester`: Signing takes the requester from `spec.username`, for objects that you
      fetched from an API server.
    - `usages`: The usages of a bare request, in place of the signer's usual ones. A manifest
      must agree.
    """

    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: SignerName | str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class ClusterTrustBundleOptions(TypedDict, total=False):
    """The options that name a ClusterTrustBundle and choose its API version.

    - `kubernetes_version`: The cluster's release, if it is too old for `v1`.
    - `name`: Its name, if not `bundle`.
    - `signer`: The signer that it belongs to, whose name goes in front of its own.
    """

    kubernetes_version: str | None
    name: str | None
    signer: SignerName | str | None


class DiagnoseOptions(TypedDict, total=False):
    """The options for diagnosing a cluster's requests.

    - `api_server_certificate`: The certificate that the API server presents. Without it, no
      rules are tried on kubelets' serving requests.
    - `kubernetes_version`: The version that the API server reports, such as `v1.34.2`. Without
      it, some diagnoses are only guesses.
    - `node_dns_names`: Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every
      name with a dot needs one.
    - `node_ip_excludes`: Ranges or addresses that no node gets, even inside those.
    - `node_ip_ranges`: Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more,
      kubelet serving requests are decided on. They wait unless the Service ranges and the API
      server's certificate and endpoints are all given.
    - `now`: The time to use in place of the clock.
    - `older_than`: A request that has waited for less is not stuck. The default is one minute.
    - `policy`: The policy of the cluster's custom signers, to judge their requests by.
    """

    api_server_certificate: File | None
    kubernetes_version: str | None
    node_dns_names: Iterable[str] | None
    node_ip_excludes: Iterable[AddressRange] | None
    node_ip_ranges: Iterable[AddressRange] | None
    now: datetime | None
    older_than: timedelta | None
    policy: Policy | File | None


class InventoryOptions(TypedDict, total=False):
    """The options for listing certificates.

    - `now`: The time to use in place of the clock.
    - `warn`: Warn of a certificate that ends within this time. The default is 30 days.
    """

    now: datetime | None
    warn: timedelta | None


class IssueOptions(TypedDict, total=False):
    """The options for issuing a certificate with no request.

    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `duration`: The lifetime. The default is the longest that the CA and its policy grant.
    - `key`: The key to certify: a private key, a public key, or a request of which only the key
      is used. Without one, a new key is made.
    - `key_type`: The type of the new key. The default is `p256`.
    - `now`: The time to use in place of the clock.
    - `policy`: The policy to apply, for a CA that was loaded without one.
    - `requester`: The user name that a policy's placeholders stand for.
    - `signer`: The policy's signer whose rules apply. It is needed only if the policy has
      several.
    - `strict`: Warnings count as errors, so that nothing is issued.
    - `usages`: What the certificate is for. The default is `server auth`, and whatever a policy
      requires. `digital signature` is added unless another key usage is listed.
    """

    claims: Mapping[str, object] | None
    duration: timedelta | None
    key: File | None
    key_type: KeyType | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: str | None
    strict: bool | None
    usages: Iterable[Usage | str] | None


class NewKeyIssueOptions(TypedDict, total=False):
    """`IssueOptions` without a `key`, so that a new one is made."""

    claims: Mapping[str, object] | None
    duration: timedelta | None
    key_type: KeyType | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: str | None
    strict: bool | None
    usages: Iterable[Usage | str] | None


class KubeconfigOptions(TypedDict, total=False):
    """How a kubeconfig reaches its server.

    - `certificate_authority`: A file with the CAs of the server's certificate. Only its
      certificates are copied.
    - `proxy_url`: The proxy to go through.
    - `tls_server_name`: The name to expect in the server's certificate, if not the URL's.
    """

    certificate_authority: File | None
    proxy_url: str | None
    tls_server_name: str | None


class NeedsRenewalOptions(TypedDict, total=False):
    """What a certificate is compared with. Whatever is left out is not checked.

    - `ca`: The CAs that must trust it. The first takes over from an older one of the same name.
    - `key`: The private key that it must be for.
    - `now`: The time to use in place of the clock.
    - `received`: When it arrived. One that was nearly due by then counts its lifetime from this
      time.
    - `template`: The subject and the names that it must have. It may have more.
    - `usages`: The usages that were asked for. Only `server auth` and `client auth` count,
      since TLS peers check those.
    """

    ca: File | None
    key: File | None
    now: datetime | None
    received: datetime | None
    template: Template | None
    usages: Iterable[Usage | str] | None


class NewCaOptions(TypedDict, total=False):
    """The options for a new CA's certificate.

    - `duration`: The lifetime. The default is ten years.
    - `exclude`: Names that it may not certify, in the same form.
    - `now`: The time to use in place of the clock.
    - `path_length`: How many CAs may stand below it. The default is as many as its issuer
      allows.
    - `permit`: The only names of their kind that it may certify: `DNS:DOMAIN`, `IP:RANGE`,
      `URI:DOMAIN` or `email:DOMAIN`. An empty list is an error.
    - `public_key`: The public half of an external key.
    """

    duration: timedelta | None
    exclude: Iterable[AddressRange] | None
    now: datetime | None
    path_length: int | None
    permit: Iterable[AddressRange] | None
    public_key: File | None


class _RequiredKeyFunctionNewCaOptions(TypedDict):
    public_key: File


class KeyFunctionNewCaOptions(_RequiredKeyFunctionNewCaOptions, total=False):
    """`NewCaOptions` for a key function, which needs its `public_key`."""

    duration: timedelta | None
    exclude: Iterable[AddressRange] | None
    now: datetime | None
    path_length: int | None
    permit: Iterable[AddressRange] | None


class NodeServingOptions(TypedDict, total=False):
    """The options for the template of a node's serving certificate.

    - `allow_dns_only`: Let DNS names suffice when the Node has no IP address, as before
      Kubernetes 1.31.
    """

    allow_dns_only: bool | None


class PkiCheckOptions(TypedDict, total=False):
    """The options for checking a folder.

    - `config`: kubeadm's configuration, which lists every name that should be there. Without
      it, only those that the folder shows are known.
    - `modes`: The files' Unix modes by their paths, without which permissions are not checked.
    - `now`: The time to use in place of the clock.
    - `strict`: Warnings count as errors: the audit is then not `ok`.
    - `warn`: Warn of a certificate that expires within this time. The default is 30 days.
    """

    config: File | None
    modes: Mapping[str, int] | None
    now: datetime | None
    strict: bool | None
    warn: timedelta | None


class PkiInitOptions(TypedDict, total=False):
    """The options of a call that issues a folder's certificates.

    - `advertise_address`: The IP address at which its API server and etcd are reached.
    - `config`: kubeadm's configuration. The other options win over it, and names are added to
      its own.
    - `dns_names`: More DNS names of the API server.
    - `duration`: The lifetime of all but the CAs, if not 365 days.
    - `ip_addresses`: More IP addresses of the API server.
    - `key_type`: The type of every new key.
    - `kubernetes_version`: The release whose subjects to give.
    - `node`: The node's name.
    - `now`: The time to use in place of the clock.
    - `password`: The password of the CAs' keys, if they are encrypted. New ones are encrypted
      with it.
    """

    advertise_address: Address | None
    config: File | None
    dns_names: Iterable[str] | None
    duration: timedelta | None
    ip_addresses: Iterable[Address] | None
    key_type: KeyType | None
    kubernetes_version: str | None
    node: str | None
    now: datetime | None
    password: Content | None


class PkiRenewOptions(TypedDict, total=False):
    """The options of a call that issues a folder's certificates.

    - `cas`: The folder with the CAs' keys, if they are not in this one.
    - `config`: kubeadm's configuration, whose names are added. If its address is new, the
      kubeconfigs move there.
    - `dns_names`: More DNS names, for each renewed certificate that is a server's.
    - `drop_masters`: Leave `system:masters` to `super-admin.conf`.
    - `duration`: The lifetime, if not 365 days. If only CAs are named, it is theirs, if not ten
      years.
    - `ip_addresses`: More IP addresses, for each renewed certificate that is a server's.
    - `key_type`: The type of the new keys, if not that of the old.
    - `kubernetes_version`: When `system:masters` is dropped, the release whose subjects to move
      to.
    - `names`: kubeadm's names, such as `apiserver` and `admin.conf`. Without the option, or
      with `all`, it is all that are there. `ca`, `etcd-ca` and `front-proxy-ca` are extended
      with their old keys, and only if they are named.
    - `now`: The time to use in place of the clock.
    - `password`: The password of the CAs' keys, if they are encrypted. New ones are encrypted
      with it.
    - `server`: The API server's new URL, for the renewed kubeconfigs. Its host is added to the
      API server's names.
    """

    cas: PkiFolder | PkiPlan | None
    config: File | None
    dns_names: Iterable[str] | None
    drop_masters: bool | None
    duration: timedelta | None
    ip_addresses: Iterable[Address] | None
    key_type: KeyType | None
    kubernetes_version: str | None
    names: Iterable[str] | None
    now: datetime | None
    password: Content | None
    server: str | None


class PkiSignOptions(TypedDict, total=False):
    """The options of a call that issues a folder's certificates.

    - `duration`: The lifetime, if not 365 days.
    - `now`: The time to use in place of the clock.
    - `password`: The password of the CAs' keys, if they are encrypted. New ones are encrypted
      with it.
    - `replace`: Sign even where there is a certificate already.
    """

    duration: timedelta | None
    now: datetime | None
    password: Content | None
    replace: bool | None


class RenewalTimeOptions(TypedDict, total=False):
    """The options for choosing the time to renew.

    - `received`: When the certificate arrived. One that was nearly due by then counts from this
      time.
    """

    received: datetime | None


class RequestOptions(TypedDict, total=False):
    """The options of a check, and the manifest's name. All but `publicKey` need the option `signer`.

    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `expiration_seconds`: The lifetime asked for. A manifest that states one must agree.
    - `ignore_status`: A manifest from a cluster is signed even if it is not approved and
      waiting.
    - `kubernetes_version`: The release to judge for, from 1.21, such as `1.31` or as `kubectl
      version` prints it. The default is 1.37.
    - `name`: The manifest's name. Without one it is named after the key.
    - `now`: The current time. Without a time, a check cannot tell a request that was just
      approved from a stuck one.
    - `policy`: The custom signers. Only these are then signed for, whichever signer the call
      names.
    - `public_key`: The public half of a key that stays elsewhere.
    - `requester`: The user name that a policy's placeholders stand for. A check falls back to
      `spec.username`, but signing does not, since anyone can type that into a file. An empty
      name is none.
    - `signer`: The signer of a bare request, and the only one served for manifests: a full
      name, or `kubelet-serving`, `kubelet-client` or `client`.
    - `strict`: Warnings count as errors: the report is not `ok`, and nothing is requested or
      signed.
    - `trust_requester`: Signing takes the requester from `spec.username`, for objects that you
      fetched from an API server.
    - `usages`: The usages of a bare request, in place of the signer's usual ones. A manifest
      must agree.
    """

    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    name: str | None
    now: datetime | None
    policy: Policy | File | None
    public_key: File | None
    requester: str | None
    signer: SignerName | str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class _RequiredSignerRequestOptions(TypedDict):
    signer: SignerName | str


class SignerRequestOptions(_RequiredSignerRequestOptions, total=False):
    """`RequestOptions` with a `signer`."""

    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    name: str | None
    now: datetime | None
    policy: Policy | File | None
    public_key: File | None
    requester: str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class _RequiredKeyFunctionRequestOptions(TypedDict):
    public_key: File
    signer: SignerName | str


class KeyFunctionRequestOptions(_RequiredKeyFunctionRequestOptions, total=False):
    """`RequestOptions` with a `signer`, for a key function, which needs its `public_key`."""

    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    name: str | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class RevokeOptions(TypedDict, total=False):
    """The options for revoking certificates.

    - `certificates`: Certificates or kubeconfigs that this CA has signed.
    - `crl`: The existing list to extend.
    - `now`: The time to use in place of the clock.
    - `password`: The password of an encrypted CA key.
    - `public_key`: The public half of an external key, which picks its CA from a bundle.
    - `serials`: Serial numbers in hex. Their entries stay for good.
    """

    certificates: Iterable[File] | None
    crl: File | None
    now: datetime | None
    password: Content | None
    public_key: File | None
    serials: Iterable[str] | None


class RotateOptions(TypedDict, total=False):
    """The options of a call that issues a folder's certificates.

    - `assume_renewed`: Withdraw a CA although the folder cannot show that others have stopped
      using it.
    - `ca`: The CA to replace: `ca`, `etcd-ca` or `front-proxy-ca`. The default is all that the
      folder has.
    - `ca_duration`: A new CA's lifetime, if not ten years.
    - `cas`: The folder that has the new CA, or the key that must sign.
    - `check`: Plan nothing, and only find out whether this node is ready for the step. That
      needs no key.
    - `duration`: The lifetime of the certificates that are issued again, if not 365 days.
    - `expect`: The new CAs that this folder must have, each as its name, `=` and the start of
      its fingerprint.
    - `force`: Take the step whoever is locked out, as for a leaked key. For `start`, take the
      CA of `cas` whatever its history.
    - `key_type`: The type of a new CA's key, if not that of the old.
    - `max_duration`: The longest lifetime that the CA has granted outside the folder, if not
      365 days.
    - `now`: The time to use in place of the clock.
    - `password`: The password of the CAs' keys, if they are encrypted. New ones are encrypted
      with it.
    - `step`: The step to take. Without one, nothing is planned.
    - `undo`: Take the step back.
    """

    assume_renewed: bool | None
    ca: str | None
    ca_duration: timedelta | None
    cas: PkiFolder | PkiPlan | None
    check: bool | None
    duration: timedelta | None
    expect: Iterable[str] | None
    force: bool | None
    key_type: KeyType | None
    max_duration: timedelta | None
    now: datetime | None
    password: Content | None
    step: RotationStep | None
    undo: bool | None


class SecretOptions(TypedDict, total=False):
    """The options for writing a Secret.

    - `ca`: A file with the CAs to put in `ca.crt`. Only its certificates are copied. An
      `Authority` gives its chain.
    - `namespace`: The Secret's namespace.
    """

    ca: File | None
    namespace: str | None


class SignManifestOptions(TypedDict, total=False):
    """The options for signing a manifest and writing its status.

    - `chain`: Put the CA file's intermediates after the certificate.
    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `expiration_seconds`: The lifetime asked for. A manifest that states one must agree.
    - `ignore_status`: A manifest from a cluster is signed even if it is not approved and
      waiting.
    - `kubernetes_version`: The release to judge for, from 1.21, such as `1.31` or as `kubectl
      version` prints it. The default is 1.37.
    - `now`: The current time. Without a time, a check cannot tell a request that was just
      approved from a stuck one.
    - `policy`: The custom signers. Only these are then signed for, whichever signer the call
      names.
    - `requester`: The user name that a policy's placeholders stand for. A check falls back to
      `spec.username`, but signing does not, since anyone can type that into a file. An empty
      name is none.
    - `signer`: The signer of a bare request, and the only one served for manifests: a full
      name, or `kubelet-serving`, `kubelet-client` or `client`.
    - `strict`: Warnings count as errors: the report is not `ok`, and nothing is requested or
      signed.
    - `trust_requester`: Signing takes the requester from `spec.username`, for objects that you
      fetched from an API server.
    - `usages`: The usages of a bare request, in place of the signer's usual ones. A manifest
      must agree.
    """

    chain: bool | None
    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: SignerName | str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class SignManyOptions(TypedDict, total=False):
    """The options for signing a batch.

    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `concurrency`: How many signatures an external key may be asked for at once.
    - `expiration_seconds`: The lifetime asked for. A manifest that states one must agree.
    - `ignore_status`: A manifest from a cluster is signed even if it is not approved and
      waiting.
    - `kubernetes_version`: The release to judge for, from 1.21, such as `1.31` or as `kubectl
      version` prints it. The default is 1.37.
    - `now`: The current time. Without a time, a check cannot tell a request that was just
      approved from a stuck one.
    - `policy`: The custom signers. Only these are then signed for, whichever signer the call
      names.
    - `requester`: The user name that a policy's placeholders stand for. A check falls back to
      `spec.username`, but signing does not, since anyone can type that into a file. An empty
      name is none.
    - `signer`: The signer of a bare request, and the only one served for manifests: a full
      name, or `kubelet-serving`, `kubelet-client` or `client`.
    - `strict`: Warnings count as errors: the report is not `ok`, and nothing is requested or
      signed.
    - `trust_requester`: Signing takes the requester from `spec.username`, for objects that you
      fetched from an API server.
    - `usages`: The usages of a bare request, in place of the signer's usual ones. A manifest
      must agree.
    """

    claims: Mapping[str, object] | None
    concurrency: int | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: SignerName | str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class SignOptions(TypedDict, total=False):
    """The caller's side of a check. A manifest never widens it.

    - `claims`: Values that you vouch for, such as the claims of a token that you have verified.
      A policy refers to one as `{claims.NAME}`.
    - `expiration_seconds`: The lifetime asked for. A manifest that states one must agree.
    - `ignore_status`: A manifest from a cluster is signed even if it is not approved and
      waiting.
    - `kubernetes_version`: The release to judge for, from 1.21, such as `1.31` or as `kubectl
      version` prints it. The default is 1.37.
    - `now`: The current time. Without a time, a check cannot tell a request that was just
      approved from a stuck one.
    - `policy`: The custom signers. Only these are then signed for, whichever signer the call
      names.
    - `requester`: The user name that a policy's placeholders stand for. A check falls back to
      `spec.username`, but signing does not, since anyone can type that into a file. An empty
      name is none.
    - `signer`: The signer of a bare request, and the only one served for manifests: a full
      name, or `kubelet-serving`, `kubelet-client` or `client`.
    - `strict`: Warnings count as errors: the report is not `ok`, and nothing is requested or
      signed.
    - `trust_requester`: Signing takes the requester from `spec.username`, for objects that you
      fetched from an API server.
    - `usages`: The usages of a bare request, in place of the signer's usual ones. A manifest
      must agree.
    """

    claims: Mapping[str, object] | None
    expiration_seconds: int | timedelta | None
    ignore_status: bool | None
    kubernetes_version: str | None
    now: datetime | None
    policy: Policy | File | None
    requester: str | None
    signer: SignerName | str | None
    strict: bool | None
    trust_requester: bool | None
    usages: Iterable[Usage | str] | None


class ThrowawayOptions(TypedDict, total=False):
    """The options for making a CA that nothing trusts.

    - `max_duration`: The longest lifetime that the CA grants. The default is 365 days, as in
      Kubernetes.
    - `now`: The time to use in place of the clock.
    - `policy`: The policy of every sign call, none of which may then give another.
    """

    max_duration: timedelta | None
    now: datetime | None
    policy: Policy | File | None


class _RequiredVerifyOptions(TypedDict):
    purpose: Purpose


class VerifyOptions(_RequiredVerifyOptions, total=False):
    """What a certificate is presented as, and the flags of the server that gets it.

    - `allowed_common_names`: As etcd's `--peer-cert-allowed-cn`. An empty list or name is an
      error.
    - `allowed_hostnames`: As etcd's `--peer-cert-allowed-hostname`; for a server, the name that
      is dialled. An empty list or name is an error.
    - `context`: The context of a kubeconfig, if not its current one.
    - `crl`: The revocation list that etcd is given.
    - `now`: The time to use in place of the clock.
    - `purpose`: A client of the API server, a server, or a caller at etcd's peer port.
    - `source_ip`: Where the connection comes from, which only etcd's peer port looks at.
    """

    allowed_common_names: Iterable[str] | None
    allowed_hostnames: Iterable[Address] | None
    context: str | None
    crl: File | None
    now: datetime | None
    source_ip: Address | None
