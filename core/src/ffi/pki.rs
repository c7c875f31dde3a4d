//! The calls on kubeadm's folder.

use alloc::collections::BTreeMap;
use alloc::string::String;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::host::Host;
use crate::error::InputError;
use crate::kubeadm::{self, PkiAudit, PkiFolder, PkiPlan, RotateOptions};
use crate::read::File;
use crate::time::Timestamp;

/// The options of a call that issues a folder's certificates.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct Issuing<T: Default> {
    #[serde(rename = "..")]
    inner: T,
    /// The password of the CAs' keys, if they are encrypted. New ones are encrypted with it.
    pub password: Option<File>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The options for checking a folder.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct PkiCheckOptions {
    #[serde(rename = "..")]
    inner: kubeadm::PkiCheckOptions,
    /// The files' Unix modes by their paths, without which permissions are not checked.
    pub modes: BTreeMap<String, u32>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// Plans the files that the folder lacks.
pub fn pki_init<R: TryCryptoRng>(
    mut folder: PkiFolder,
    options: Issuing<kubeadm::PkiInitOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock([&mut folder], options.password)?;
    folder.init(&options.inner, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Signs the output of `kubeadm certs generate-csr`.
pub fn pki_sign<R: TryCryptoRng>(
    folder: PkiFolder,
    mut cas: PkiFolder,
    options: Issuing<kubeadm::PkiSignOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock([&mut cas], options.password)?;
    folder.sign(&cas, &options.inner, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Plans new keys and certificates with the old names.
pub fn pki_renew<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<kubeadm::PkiRenewOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock([options.inner.cas.as_mut().unwrap_or(&mut folder)], options.password)?;
    folder.renew(&options.inner, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Plans one step of replacing kubeadm's CAs, or reports where that stands.
pub fn pki_rotate<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<RotateOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock(options.inner.cas.iter_mut().chain([&mut folder]), options.password)?;
    folder.rotate(&options.inner, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Does the same as [`pki_rotate`] for a standalone CA's folder.
pub fn ca_rotate<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<RotateOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock(options.inner.cas.iter_mut().chain([&mut folder]), options.password)?;
    folder.rotate_ca(&options.inner, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Reports every certificate's remaining lifetime, and every problem.
pub fn pki_check<R>(mut folder: PkiFolder, options: PkiCheckOptions, host: Host<R>) -> Result<PkiAudit, InputError> {
    for (path, mode) in &options.modes {
        folder.set_mode(path, *mode);
    }
    folder.check(&options.inner, host.now(options.now)?, host.crypto)
}

fn unlock<'a>(folders: impl IntoIterator<Item = &'a mut PkiFolder>, password: Option<File>) -> Result<(), InputError> {
    if let Some(password) = password {
        let password = password.password()?;
        folders.into_iter().for_each(|folder| folder.set_password(&password));
    }
    Ok(())
}
