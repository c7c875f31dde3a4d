//! New CAs.

use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::authority::Authority;
use super::certificate::prepare_certificate;
use super::grant::{Grant, Lifetime};
use super::unsigned::Unsigned;
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::input::refuse_private_key;
use crate::time::{DAY, Timestamp};
use crate::x509::{AltNames, Name, Role, Usages, pem};

const THROWAWAY_NAME: &str = "csrkit throw-away test CA";
const USUAL_LIFETIME: Duration = Duration::from_secs(3650 * DAY);

impl Authority {
    /// A new self-signed CA for `key`, fit to sign certificates and revocation lists. It lasts ten
    /// years unless `lifetime` is given.
    pub fn create<R: TryCryptoRng + ?Sized>(
        common_name: &str,
        lifetime: Option<Duration>,
        key: &SigningKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Self, InputError> {
        let certificate = Self::prepare_root(common_name, lifetime, key.public_key(), now, rng)?.sign(key, rng)?;
        Self::new(certificate.pem.as_bytes())
    }

    /// The same, but signed by this CA with `own_key`. It ends no later than this one.
    pub fn create_intermediate<R: TryCryptoRng + ?Sized>(
        &self,
        own_key: &SigningKey,
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Self, InputError> {
        let certificate = self.prepare_intermediate(common_name, lifetime, key, now, rng)?.sign(own_key, rng)?;
        Self::new((certificate.pem + &pem::encode_certificates(self.valid_at(now).chain())).as_bytes())
    }

    /// A new self-signed P-256 CA that lasts ten years, and that nothing trusts.
    pub fn throwaway<R: TryCryptoRng + ?Sized>(
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<(Self, SigningKey), InputError> {
        let key = SigningKey::generate(KeyType::P256, rng, crypto)?;
        Ok((Self::create(THROWAWAY_NAME, None, &key, now, rng)?, key))
    }

    /// The certificate of [`Authority::create`], for a key that stays elsewhere.
    pub fn prepare_root<R: TryCryptoRng + ?Sized>(
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        prepare_certificate(&ca_grant(common_name, lifetime, key)?, None, Vec::new(), now, rng)
    }

    /// The certificate of [`Authority::create_intermediate`], for when this CA's key stays elsewhere.
    pub fn prepare_intermediate<R: TryCryptoRng + ?Sized>(
        &self,
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        let grant = ca_grant(common_name, lifetime, key)?;
        self.usable_at(now)?.check_may_have_intermediate(&grant.subject, now)?;
        prepare_certificate(&grant, Some(self), Vec::new(), now, rng)
    }

    /// Follows RFC 5280, section 6.1.4.
    fn check_may_have_intermediate(&self, subject: &[u8], now: Timestamp) -> Result<(), InputError> {
        for (ca, below) in self.chain().zip(0..) {
            let refuse = |problem: &str| Err(InputError::authority(format!("the CA {} {problem}", ca.name())));
            if let Some(problem) = ca.why_no_ca() {
                return refuse(problem);
            }
            if now >= ca.not_after {
                return refuse(&format!("expired at {}", ca.not_after))
                    .map_err(|error| error.with_code(ErrorCode::CaExpired));
            }
            if ca.path_length.is_some_and(|allowed| allowed <= below) {
                return refuse("has a path length that allows no further CA");
            }
        }
        if self.chain().any(|ca| ca.raw_subject == subject) {
            return Err(InputError::call("an intermediate needs another name than the CAs above it"));
        }
        Ok(())
    }
}

pub(crate) fn ca_grant(common_name: &str, lifetime: Option<Duration>, key: &PublicKey) -> Result<Grant, InputError> {
    let lifetime = lifetime.unwrap_or(USUAL_LIFETIME);
    if common_name.is_empty() {
        return Err(InputError::call("a CA needs a common name"));
    }
    if lifetime.as_secs() == 0 {
        return Err(InputError::invalid("durationSeconds", "a CA needs a lifetime of one second or more"));
    }
    refuse_private_key(common_name)?;
    Ok(Grant {
        subject: Name::new(common_name, &[]).encode_issued(),
        key: key.clone(),
        usages: Usages::from_names(&["digital signature", "cert sign", "crl sign"]),
        alt_names: AltNames::default(),
        role: Role::Ca,
        lifetime: Lifetime::Exact(lifetime),
    })
}
