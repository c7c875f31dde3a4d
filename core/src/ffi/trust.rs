//! Who gets in: verifying, revoking and bundling.

use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::authority::{Ca, load};
use super::host::Host;
use super::signing::{Signed, Signing, Step, refuse_public_key};
use crate::error::InputError;
use crate::issue::Authority;
use crate::read::File;
use crate::release::KubernetesVersion;
use crate::report::{Manifest, Purpose};
use crate::signer::Error;
use crate::time::Timestamp;
use crate::trust::{Bundle, Bundler, Verification, Verifier};

/// What a certificate is presented as, and the flags of the server that gets it.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct VerifyOptions {
    /// A client of the API server, a server, or a caller at etcd's peer port.
    pub purpose: Purpose,
    /// As etcd's `--peer-cert-allowed-cn`. An empty list or name is an error.
    pub allowed_common_names: Option<Vec<String>>,
    /// As etcd's `--peer-cert-allowed-hostname`; for a server, the name that is dialled. An empty list or name is an
    /// error.
    pub allowed_hostnames: Option<Vec<String>>,
    /// Where the connection comes from, which only etcd's peer port looks at.
    pub source_ip: Option<String>,
    /// The revocation list that etcd is given.
    pub crl: Option<File>,
    /// The context of a kubeconfig, if not its current one.
    pub context: Option<String>,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// What to revoke.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct RevokeOptions {
    /// Certificates or kubeconfigs that this CA has signed.
    pub certificates: Vec<File>,
    /// Serial numbers in hex. Their entries stay for good.
    pub serials: Vec<String>,
    /// The list to go on from.
    pub crl: Option<File>,
    /// For an encrypted CA key.
    pub password: Option<File>,
    /// The public half of a key that stays elsewhere, which picks its CA from a bundle.
    pub public_key: Option<File>,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// What to leave out of a bundle.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct BundleOptions {
    /// Files of CAs to withdraw.
    pub without: Vec<File>,
    /// Leave out the CAs that have expired.
    pub drop_expired: bool,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// What to call a ClusterTrustBundle.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterTrustBundleOptions {
    /// Its name, if not `bundle`.
    pub name: Option<String>,
    /// The signer that it belongs to, whose name goes in front of its own.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::SignerName>"))]
    pub signer: Option<String>,
    /// The cluster's release, if it is too old for `v1`.
    pub kubernetes_version: Option<KubernetesVersion>,
}

/// Whether the API server or etcd would let a certificate in, and as whom.
pub fn verify<R>(
    certificate: File,
    ca_bundle: File,
    options: VerifyOptions,
    host: Host<R>,
) -> Result<Verification, InputError> {
    let mut verifier = ca_bundle.parse(|file| Verifier::new(file, options.purpose))?;
    if let Some(names) = options.allowed_common_names {
        verifier = verifier.allowed_common_names(names);
    }
    if let Some(names) = options.allowed_hostnames {
        verifier = verifier.allowed_hostnames(names);
    }
    if let Some(address) = &options.source_ip {
        verifier = verifier.source_ip(address)?;
    }
    if let Some(name) = &options.context {
        verifier = verifier.context(name)?;
    }
    if let Some(crl) = &options.crl {
        verifier = crl.parse(|file| verifier.crl(file)).map_err(|error| error.with_option("crl"))?;
    }
    let now = host.now(options.now)?;
    certificate.parse(|file| verifier.verify(file, now))
}

/// Makes or extends a CA's revocation list. If one entry cannot be added, there is no list.
pub fn revoke<R: TryCryptoRng>(
    ca_certificate: File,
    ca_key: File,
    options: RevokeOptions,
    host: Host<R>,
) -> Result<Signed, Error> {
    refuse_public_key(options.public_key.as_ref())?;
    let (ca, key) = load(&ca_certificate, &ca_key, options.password.as_ref(), host.crypto)?;
    begin_list(&ca, &options, &host)?.sign(&key, host)
}

/// The same, for a CA whose key stays with the host.
pub fn begin_revocation<R>(ca: &Ca, options: RevokeOptions, host: Host<R>) -> Result<Signing, InputError> {
    begin_list(ca.authority(), &options, &host)
}

fn begin_list<R>(ca: &Authority, options: &RevokeOptions, host: &Host<R>) -> Result<Signing, InputError> {
    let existing = options.crl.as_ref().map(File::content).transpose()?;
    let mut list = ca.revocations(existing, host.now(options.now)?, host.crypto)?;
    for certificate in &options.certificates {
        certificate.parse(|file| list.add_certificate(file, host.crypto))?;
    }
    for serial in &options.serials {
        list.add_serial(serial)?;
    }
    Ok(Signing(Step::List(list.prepare()?)))
}

/// Merges the CAs of certificate files and kubeconfigs.
pub fn bundle<R>(files: Vec<File>, options: BundleOptions, host: Host<R>) -> Result<Bundle, InputError> {
    let mut bundler = Bundler::new();
    for added in &files {
        added.parse(|file| bundler.add(file))?;
    }
    for withdrawn in &options.without {
        withdrawn.parse(|file| bundler.remove(file))?;
    }
    if options.drop_expired {
        bundler.drop_expired(host.now(options.now)?);
    }
    bundler.to_bundle()
}

/// The CAs of a file as an object to create.
pub fn to_cluster_trust_bundle<R>(
    pem: File,
    options: ClusterTrustBundleOptions,
    _: Host<R>,
) -> Result<Manifest, InputError> {
    let mut bundler = options.kubernetes_version.into_iter().fold(Bundler::new(), Bundler::kubernetes_version);
    pem.parse(|file| bundler.add(file))?;
    bundler.to_cluster_trust_bundle(options.name.as_deref(), options.signer.as_deref())
}
