//! kubeadm's folder.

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
    own: T,
    /// For the CAs' keys, if they are encrypted. New ones are encrypted with it.
    pub password: Option<File>,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// For checking a folder.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct PkiCheckOptions {
    #[serde(rename = "..")]
    own: kubeadm::PkiCheckOptions,
    /// The files' Unix modes by their paths, without which permissions are not checked.
    pub modes: BTreeMap<String, u32>,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// Whatever the folder lacks.
pub fn pki_init<R: TryCryptoRng>(
    mut folder: PkiFolder,
    options: Issuing<kubeadm::PkiInitOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock(&mut folder, options.password.as_ref())?;
    folder.init(&options.own, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// Signs the output of `kubeadm certs generate-csr`.
pub fn pki_sign<R: TryCryptoRng>(
    folder: PkiFolder,
    mut cas: PkiFolder,
    options: Issuing<kubeadm::PkiSignOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock(&mut cas, options.password.as_ref())?;
    folder.sign(&cas, &options.own, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// New keys and certificates with the old names.
pub fn pki_renew<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<kubeadm::PkiRenewOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    unlock(options.own.cas.as_mut().unwrap_or(&mut folder), options.password.as_ref())?;
    folder.renew(&options.own, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// One step of replacing kubeadm's CAs, or where that stands.
pub fn pki_rotate<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<RotateOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    options.unlock_both(&mut folder)?;
    folder.rotate(&options.own, host.now(options.now)?, &mut host.rng, host.crypto)
}

/// The same for a CA's own folder.
pub fn ca_rotate<R: TryCryptoRng>(
    mut folder: PkiFolder,
    mut options: Issuing<RotateOptions>,
    mut host: Host<R>,
) -> Result<PkiPlan, InputError> {
    options.unlock_both(&mut folder)?;
    folder.rotate_ca(&options.own, host.now(options.now)?, &mut host.rng, host.crypto)
}

impl Issuing<RotateOptions> {
    fn unlock_both(&mut self, folder: &mut PkiFolder) -> Result<(), InputError> {
        self.own.cas.iter_mut().chain([folder]).try_for_each(|folder| unlock(folder, self.password.as_ref()))
    }
}

/// Every certificate's remaining lifetime, and every fault.
pub fn pki_check<R>(mut folder: PkiFolder, options: PkiCheckOptions, host: Host<R>) -> Result<PkiAudit, InputError> {
    for (path, mode) in &options.modes {
        folder.set_mode(path, *mode);
    }
    folder.check(&options.own, host.now(options.now)?, host.crypto)
}

fn unlock(folder: &mut PkiFolder, password: Option<&File>) -> Result<(), InputError> {
    if let Some(password) = password {
        folder.set_password(password.content()?);
    }
    Ok(())
}
