//! The table of the calls that take and return plain values.
//!
//! Each row names a function of [`ffi`](super), whose last parameter is the host. Both bindings export every row, so
//! the compiler checks its types. `make types` writes the TypeScript and Python wrappers from it.
//!
//! - Spell arguments as JSON does, in the docs too. Python gets them in snake_case.
//! - Write the docs for users of any language.
//! - An argument named `options` becomes Python's keyword arguments. If it has a `policy`, the core gets that as a file.

use super::Issuing;
pub use super::{
    BundleOptions, Checkup, ClusterTrustBundleOptions, DiagnoseOptions, File, Inventory, InventoryInputs,
    InventoryOptions, KubeconfigOptions, NeedsRenewalOptions, NodeAddress, NodeServingOptions, PkiCheckOptions,
    RenewalTimeOptions, SecretOptions, SecretText, TlsSecret, VerifyOptions,
};
pub use crate::crypto::KeyType;
pub use crate::enroll::Template;
use crate::kubeadm;
pub use crate::kubeadm::{PkiAudit, PkiFolder, PkiPlan};
pub use crate::read::SensitiveKind;
pub use crate::report::{CertificateInfo, Contents, Finding, KubeconfigInfo, Manifest, RevocationListInfo};
pub use crate::time::Timestamp;
pub use crate::trust::{Bundle, Verification};

/// Invokes the macro `$apply` with all rows of the table. Their types are in [`ffi::calls`](crate::ffi::calls).
#[doc(hidden)]
#[macro_export]
macro_rules! with_plain_calls {
    ($apply:ident) => {
        $apply! {
            /// Decodes the first certificate of PEM, DER, or either in base64. Other input is an `InputError`.
            fn inspect_certificate(data: File) -> CertificateInfo;

            /// Decodes a kubeconfig's current context, without its key or token.
            fn inspect_kubeconfig(data: File) -> KubeconfigInfo;

            /// Decodes the first revocation list of a PEM or DER file.
            fn inspect_revocation_list(data: File) -> RevocationListInfo;

            /// Decodes every context of a kubeconfig, or every certificate and revocation list of a file or of its
            /// Kubernetes objects.
            ///
            /// The list is empty if there is none. An item that cannot be read is an `Unreadable`, unless no item can
            /// be read. `data` may also be a client library's object, its list, or the list's `items`.
            fn inspect_contents(data: FileOrObjects) -> Vec<Contents>;

            /// Says whether there is a private key anywhere in a file, in PEM, DER or base64. Python reads a path.
            ///
            /// A private JWK or JWK set counts, and so does a PKCS#12 file that has a key, even under a password.
            fn contains_private_key(data: File) -> bool;

            /// Says whether a file looks like a Secret, a kubeconfig or a keystore, even a broken or partial one.
            ///
            /// Any value in such a file may be secret, so show none of its text.
            fn sensitive_kind(data: File) -> Option<SensitiveKind>;

            /// Returns the requests of a file and nothing else of it, as PEM or YAML. A damaged request is an
            /// `InputError`.
            fn rewrite_requests(data: File) -> String;

            /// Returns a policy file as YAML without its comments. A value that could hold a key is an `InputError`.
            fn rewrite_policy(data: File) -> String;

            /// Lists every usage that the API knows.
            fn usage_names() -> UsageNames;

            /// Parses a lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). Other text is an `InputError`.
            fn parse_duration(text: String) -> FractionalSeconds;

            /// Describes a lifetime in words, such as `1 day 6 hours`.
            fn describe_duration(seconds: Seconds) -> String;

            /// Replaces control, invisible and direction-changing characters with escapes such as `\u{202e}`.
            fn printable(text: AnyText) -> String;

            /// Lists the types of key that `generateKey` takes, the default first.
            fn key_types() -> &'static [KeyType];

            /// Generates a private key, as unencrypted PKCS#8 PEM. Store it with mode 0600.
            ///
            /// An RSA key can keep the calling thread busy for seconds.
            fn generate_key(keyType: Option<KeyType>) -> SecretText;

            /// Returns a node's subject, which is all that its client certificate holds.
            fn node_template(name: String) -> Template;

            /// Returns what a node's serving certificate holds: the names that the kubelet takes from the Node.
            ///
            /// `addresses` is the Node's `status.addresses`, each with a `type` and an `address`. A client library's
            /// objects work too. A Node without an IP address is an `InputError`, unless `allowDnsOnly` lets DNS names
            /// suffice, as they did before Kubernetes 1.31.
            fn node_serving_template(name: String, addresses: Vec<NodeAddress>, options: NodeServingOptions)
                -> Template;

            /// Lists what the certificate lacks, each as a phrase such as `the DNS name "a"`.
            ///
            /// The certificate satisfies the template if the list is empty. As for the kubelet, it may hold more.
            fn missing_from(template: Template, certificate: File) -> Vec<String>;

            /// Says when to ask for the next certificate: at a random time from 70 to 90 percent through the lifetime.
            ///
            /// A certificate that was nearly due when it was `received` counts from then. If an intermediate in the file
            /// ends first, the lifetime ends with it.
            fn renewal_time(certificate: File, options: RenewalTimeOptions) -> Timestamp;

            /// Lists the reasons to renew a certificate, and nothing if there are none. `csrkit rotate` has the same,
            /// apart from a CA that ends before the certificate.
            ///
            /// An error means that the certificate does not work, and a warning that it still does. It is due at 70
            /// percent of its lifetime; `renewalTime` spreads many renewals over time instead. Names, usages and trust
            /// are checked only if their options are given.
            fn needs_renewal(certificate: File, options: NeedsRenewalOptions) -> Vec<Finding>;

            /// Returns the YAML of a kubeconfig that logs in at `server`, such as `https://api.example.com:6443`.
            ///
            /// It holds the key, so store it with mode 0600. `certificateAuthority` has the CAs of the server's
            /// certificate, and only its certificates are copied. A `certificate` for another key is an `InputError`.
            fn to_kubeconfig(certificate: File, key: File, server: String, options: KubeconfigOptions) -> SecretText;

            /// Returns the YAML of a Secret of type `kubernetes.io/tls`, which holds the key.
            ///
            /// A `certificate` for another key is an `InputError`.
            fn to_secret(certificate: File, key: File, name: String, options: SecretOptions) -> SecretText;

            /// Returns the Secret of `toSecret` as an object, for a client library to create. It holds the key.
            fn to_secret_object(certificate: File, key: File, name: String, options: SecretOptions) -> TlsSecret;

            /// Says whether the API server or etcd would let a certificate in, and as whom.
            ///
            /// Either file may be a kubeconfig. `purpose` is a client of the API server, a server, or a caller at
            /// etcd's peer port, which alone looks at `sourceIp`. The allowed names and `crl` are etcd's flags.
            fn verify(certificate: File, caBundle: File, options: VerifyOptions) -> Verification;

            /// Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a `caBundle`.
            fn bundle(files: Vec<File>, options: BundleOptions) -> Bundle;

            /// Returns the CAs of `pem` as an object to create. A signer's name goes in front of `name`.
            fn to_cluster_trust_bundle(pem: File, options: ClusterTrustBundleOptions) -> ClusterTrustBundle;

            /// Says why each of a cluster's requests has no certificate, and how to fix that, as `csrkit doctor` does.
            ///
            /// `objects` is a file of objects, or a client library's objects and lists. Beside the requests it may have
            /// Leases, Events, Nodes, Pods, Services, ServiceCIDRs, EndpointSlices, ClusterRoles, and both kinds of role
            /// binding. Give all objects of a kind, or none. The result's `unchecked` names what was needed and not given.
            fn diagnose(objects: FileOrObjects, options: DiagnoseOptions) -> Checkup;

            /// Lists every certificate of some files or objects with its remaining lifetime, as `csrkit inventory` does.
            ///
            /// `inputs` is a file, a client library's object or list, or a list of those. It may also be a mapping from
            /// paths to files, which is searched as a folder is: each certificate is compared with the key beside it.
            fn inventory(inputs: InventoryInputs, options: InventoryOptions) -> Inventory;

            /// Plans the CAs, certificates, keys and kubeconfigs that kubeadm's folder lacks. It replaces nothing.
            ///
            /// `config` is kubeadm's configuration. The other options win over it, and the API server's names are
            /// added to its own. `password` is that of the CAs' keys.
            fn pki_init(folder: PkiFolder, options: PkiInitOptions) -> PkiPlan;

            /// Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan.
            ///
            /// With `replace`, a certificate that already exists is replaced.
            fn pki_sign(folder: PkiFolder, cas: PkiFolder, options: PkiSignOptions) -> PkiPlan;

            /// Reports every certificate's remaining lifetime, and every fault. It needs no CA key.
            ///
            /// It warns of a certificate that ends within `warnSeconds`. kubeadm's `config` lists every name that
            /// should be there. Permissions are checked only for the paths whose Unix mode is in `modes`.
            fn pki_check(folder: PkiFolder, options: PkiCheckOptions) -> PkiAudit;

            /// Plans new keys and certificates with the old names, for kubeadm's `names` or else for all.
            ///
            /// `dropMasters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of
            /// `kubernetesVersion`. Write nothing until the cluster allows the plan's `access`. `cas` is the folder
            /// with the CAs' keys, if they are not in this one.
            fn pki_renew(folder: PkiFolder, options: PkiRenewOptions) -> PkiPlan;

            /// Plans one `step` of replacing kubeadm's CAs. Without a step, it says where the rotation stands.
            ///
            /// Write the plan's `files` in order, and then delete its `remove`. A step that is refused has errors
            /// among its findings, and no files.
            fn pki_rotate(folder: PkiFolder, options: RotateOptions) -> PkiPlan;

            /// Does what `pkiRotate` does, for a CA's own folder with `ca.crt` and `ca.key`.
            fn ca_rotate(folder: PkiFolder, options: RotateOptions) -> PkiPlan;
        }
    };
}

/// The options of `pki_init`, under their name in the packages.
pub type PkiInitOptions = Issuing<kubeadm::PkiInitOptions>;
/// The options of `pki_sign`, under their name in the packages.
pub type PkiSignOptions = Issuing<kubeadm::PkiSignOptions>;
/// The options of `pki_renew`, under their name in the packages.
pub type PkiRenewOptions = Issuing<kubeadm::PkiRenewOptions>;
/// The options of `pki_rotate` and `ca_rotate`, under their name in the packages.
pub type RotateOptions = Issuing<kubeadm::RotateOptions>;

// The generator knows the following aliases by name, and gives each a more precise type than its Rust type has.

/// A file, or Kubernetes objects that the wrapper writes as JSON.
pub type FileOrObjects = File;
/// Text that may hold a private key, which a `String` argument may not.
pub type AnyText = File;
/// A duration as an argument.
pub type Seconds = i64;
/// A duration as a result.
pub type FractionalSeconds = f64;
/// A list of usages.
pub type UsageNames = &'static [&'static str];
/// A manifest of that kind.
pub type ClusterTrustBundle = Manifest;

#[cfg(feature = "schema")]
crate::schema::format_of!(NodeAddress, "nodeAddress");
#[cfg(feature = "schema")]
crate::schema::format_of!(SecretText, "text");
#[cfg(feature = "schema")]
crate::schema::format_of!(InventoryInputs, "inventoryInputs");
#[cfg(feature = "schema")]
crate::schema::format_of!(TlsSecret, "tlsSecret");

/// Stands for a template among options, where some of its fields may be left out.
#[cfg(feature = "schema")]
pub(super) struct TemplateOption;
#[cfg(feature = "schema")]
crate::schema::format_of!(TemplateOption, "template");
