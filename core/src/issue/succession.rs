//! Replacing a root CA with one that has the same constraints.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::certificate::prepare_certificate;
use super::grant::Grant;
use super::new_authority::NewCa;
use super::unsigned::Unsigned;
use crate::crypto::PublicKey;
use crate::error::InputError;
use crate::time::Timestamp;
use crate::x509::{Name, ParsedCertificate, Role, Usages};

/// Prepares a root with a new key to replace `old`.
pub(crate) fn successor_of<R: TryCryptoRng + ?Sized>(
    old: &ParsedCertificate,
    key: &PublicKey,
    lifetime: Option<Duration>,
    now: Timestamp,
    rng: &mut R,
) -> Result<Unsigned, InputError> {
    let mut grant = grant_like(old, key, None, lifetime)?;
    // With no key identifier to go by, OpenSSL takes the first CA of the right name for a certificate's issuer.
    if old.key_id.is_none() {
        grant.subject = Name::new(&format!("{} {}", old.subject.common_name(), now.unix()), &[]).encode_issued();
    }
    prepare_certificate(&grant, None, Vec::new(), now, rng)
}

/// Prepares `old` with a later expiry. The key and its identifier stay, since issued certificates refer to them.
pub(crate) fn extension_of<R: TryCryptoRng + ?Sized>(
    old: &ParsedCertificate,
    lifetime: Option<Duration>,
    now: Timestamp,
    rng: &mut R,
) -> Result<Unsigned, InputError> {
    let key = old.key.as_ref().map_err(|refused| InputError::authority(&refused.problem))?;
    let unsigned =
        prepare_certificate(&grant_like(old, key, old.key_id.clone(), lifetime)?, None, Vec::new(), now, rng)?;
    if unsigned.result.not_after < old.not_after {
        let message = format!("the CA {} lasts until {} already, so this would shorten it", old.name(), old.not_after);
        return Err(InputError::invalid("durationSeconds", message));
    }
    Ok(unsigned)
}

fn grant_like(
    old: &ParsedCertificate,
    key: &PublicKey,
    key_id: Option<Vec<u8>>,
    lifetime: Option<Duration>,
) -> Result<Grant, InputError> {
    if old.name_constraints.has_other_kinds() {
        return Err(InputError::authority(format!(
            "the CA {} has name constraints that csrkit cannot write",
            old.name()
        )));
    }
    let defaults = NewCa::new("CA", lifetime).grant(key)?;
    let mut usages = if old.key_usages.is_empty() { defaults.usages.names() } else { Vec::new() };
    usages.extend(old.key_usages.iter().chain(&old.extended_usages).map(String::as_str));
    let path_length = old.path_length.and_then(|length| u8::try_from(length).ok());
    Ok(Grant {
        subject: old.raw_subject.clone(),
        usages: Usages::from_names(&usages),
        alt_names: old.alt_names.clone(),
        role: Role::Ca { path_length, names: old.name_constraints.clone(), key_id },
        ..defaults
    })
}
