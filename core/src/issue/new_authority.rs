//! New CAs.

use alloc::format;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::authority::Authority;
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::error::InputError;
use crate::input::refuse_key_as_name;
use crate::time::{BACKDATING, DAY, Timestamp};
use crate::x509::{AltNames, Draft, Name, Role, Usages, pem, random_serial, sign};

const THROWAWAY_NAME: &str = "csrkit throw-away test CA";
const USUAL_LIFETIME: Duration = Duration::from_secs(3650 * DAY);

/// What a new CA's certificate says.
pub(crate) struct NewCa<'a> {
    pub(crate) common_name: &'a str,
    pub(crate) lifetime: Option<Duration>,
    pub(crate) key: &'a PublicKey,
    pub(crate) usages: &'a [&'a str],
    pub(crate) alt_names: AltNames,
}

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
        NewCa::new(common_name, lifetime, key.public_key()).issue(None, key, now, rng)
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
        self.check_key(own_key)?;
        self.check_usable(now)?;
        NewCa::new(common_name, lifetime, key).issue(Some(self.valid_at(now)), own_key, now, rng)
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

    fn check_may_have_intermediate(&self, subject: &[u8], now: Timestamp) -> Result<(), InputError> {
        for (ca, below) in self.lineage.iter().zip(0..) {
            let refuse = |problem: &str| Err(InputError::authority(format!("the CA {} {problem}", ca.name())));
            if let Some(problem) = ca.why_no_ca() {
                return refuse(problem);
            }
            if now >= ca.not_after {
                return refuse(&format!("expired at {}", ca.not_after));
            }
            if ca.path_length.is_some_and(|allowed| allowed <= below) {
                return refuse("has a path length that allows no further CA");
            }
        }
        if self.lineage.iter().any(|ca| ca.raw_subject == subject) {
            return Err(InputError::call("an intermediate needs another name than the CAs above it"));
        }
        Ok(())
    }
}

impl<'a> NewCa<'a> {
    fn new(common_name: &'a str, lifetime: Option<Duration>, key: &'a PublicKey) -> Self {
        let usages = &["digital signature", "cert sign", "crl sign"];
        Self { common_name, lifetime, key, usages, alt_names: AltNames::default() }
    }

    pub(crate) fn issue<R: TryCryptoRng + ?Sized>(
        &self,
        parent: Option<&Authority>,
        signing_key: &SigningKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Authority, InputError> {
        let lifetime = self.lifetime.unwrap_or(USUAL_LIFETIME);
        if self.common_name.is_empty() || lifetime.as_secs() == 0 {
            return Err(InputError::call("a CA needs a common name, and a lifetime of one second or more"));
        }
        refuse_key_as_name(self.common_name)?;
        let subject = Name::new(self.common_name, &[]).encode_issued();
        parent.map(|parent| parent.check_may_have_intermediate(&subject, now)).transpose()?;
        let (above, end) = (parent.map(Authority::certificate), now.after(lifetime));
        let draft = Draft {
            serial: &random_serial(rng)?,
            scheme: signing_key.public_key().scheme(),
            issuer: above.map_or(&subject, |above| &above.raw_subject),
            issuer_key_id: above.and_then(|above| above.key_id.as_deref()),
            not_before: now.shifted(-BACKDATING),
            not_after: above.map_or(end, |above| above.not_after.min(end)),
            subject: &subject,
            key: self.key,
            usages: Usages::from_names(self.usages),
            alt_names: &self.alt_names,
            role: Role::Ca,
        };
        let own = pem::encode(pem::CERTIFICATE, &sign(&draft.encode()?, signing_key, rng)?);
        let above = parent.map(|parent| pem::encode_certificates(&parent.lineage)).unwrap_or_default();
        Authority::new((own + &above).as_bytes())
    }
}
