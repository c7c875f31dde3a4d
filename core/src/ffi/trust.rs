//! The bindings' entry points for verifying, revoking and bundling.

use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::authority::{Ca, load};
use super::host::Host;
use super::signing::{Signed, Signing, Step, refuse_public_key};
use crate::error::InputError;
use crate::issue::Authority;
use crate::read::File;
use crate::report::Manifest;
use crate::signer::Error;
use crate::trust::{self, Bundle, BundleInput, Bundler, Verification};
pub use crate::trust::{BundleOptions, ClusterTrustBundleOptions, VerifyOptions};

/// The options for revoking certificates.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct RevokeOptions {
    /// The options of the call itself. The fields below only load the CA's key.
    #[serde(rename = "..")]
    pub revoke: trust::RevokeOptions,
    /// The password of an encrypted CA key.
    pub password: Option<File>,
    /// The public half of an external key, which picks its CA from a bundle.
    pub public_key: Option<File>,
}

/// Says whether the API server or etcd would accept a certificate, and as which user.
pub fn verify<R>(
    certificate: File,
    ca_bundle: File,
    options: VerifyOptions,
    host: Host<R>,
) -> Result<Verification, InputError> {
    let now = host.now(options.now)?;
    trust::verify(&certificate, &ca_bundle, options, None, now, host.crypto)
}

/// Creates or extends a CA's revocation list. If one entry cannot be added, there is no list.
pub fn revoke<R: TryCryptoRng>(
    ca_certificate: File,
    ca_key: File,
    options: RevokeOptions,
    host: Host<R>,
) -> Result<Signed, Error> {
    refuse_public_key(options.public_key.as_ref())?;
    let (ca, key) = load(&ca_certificate, &ca_key, options.password.as_ref(), host.crypto)?;
    begin_list(&ca, &options.revoke, &host)?.sign(&key, host)
}

/// Works like [`revoke`], for a CA whose key stays with the host.
pub fn begin_revocation<R>(ca: &Ca, options: RevokeOptions, host: Host<R>) -> Result<Signing, InputError> {
    begin_list(ca.authority(), &options.revoke, &host)
}

fn begin_list<R>(ca: &Authority, options: &trust::RevokeOptions, host: &Host<R>) -> Result<Signing, InputError> {
    let prepared = trust::revoke(ca, options, None, host.now(options.now)?, host.crypto)?;
    match prepared.entries.into_iter().find_map(Result::err) {
        Some(error) => Err(error),
        None => Ok(Signing(Step::List(prepared.list))),
    }
}

/// Merges the CAs of certificate files and kubeconfigs. The findings are part of the result.
pub fn bundle<R>(files: Vec<File>, options: BundleOptions, host: Host<R>) -> Result<Bundle, InputError> {
    let inputs = files.into_iter().map(BundleInput::File);
    trust::bundle(inputs, &options, &mut |_, _| {}, host.now(options.now)?, host.crypto)?.to_bundle()
}

/// Returns the CAs of a file as a ClusterTrustBundle.
pub fn to_cluster_trust_bundle<R>(
    pem: File,
    options: ClusterTrustBundleOptions,
    _: Host<R>,
) -> Result<Manifest, InputError> {
    let mut bundler = Bundler::new();
    pem.parse(|file| bundler.add(file))?;
    bundler.into_manifest(&options)
}
