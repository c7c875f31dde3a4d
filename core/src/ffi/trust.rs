//! The bindings' entry points for verifying, revoking and bundling.

use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::authority::{AuthorityOptions, Ca};
use super::host::Host;
use super::signing::{Signed, Signing};
use crate::error::InputError;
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

impl RevokeOptions {
    /// Returns the options that load the CA.
    pub fn ca_options(&self) -> AuthorityOptions {
        AuthorityOptions { password: self.password.clone(), public_key: self.public_key.clone(), ..Default::default() }
    }
}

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
    let ca = Ca::with_key(&ca_certificate, &ca_key, options.ca_options(), host.crypto)?;
    begin_revocation(&ca, &options, &host)?.sign(ca.key()?, host)
}

/// Works like [`revoke`], for a CA whose key is external.
pub fn begin_revocation<R>(ca: &Ca, options: &RevokeOptions, host: &Host<R>) -> Result<Signing, InputError> {
    let prepared = trust::revoke(ca.authority(), &options.revoke, None, host.now(options.revoke.now)?, host.crypto)?;
    match prepared.entries.into_iter().find_map(Result::err) {
        Some(error) => Err(error),
        None => Ok(Signing::List(prepared.list)),
    }
}

pub fn bundle<R>(files: Vec<File>, options: BundleOptions, host: Host<R>) -> Result<Bundle, InputError> {
    let inputs = files.into_iter().map(BundleInput::File);
    trust::bundle(inputs, &options, &mut |_, _| {}, host.now(options.now)?, host.crypto)?.to_bundle()
}

pub fn to_cluster_trust_bundle<R>(
    pem: File,
    options: ClusterTrustBundleOptions,
    _: Host<R>,
) -> Result<Manifest, InputError> {
    let mut bundler = Bundler::new();
    pem.parse(|file| bundler.add(file))?;
    bundler.into_manifest(&options)
}
