//! A CA for trying things out.

use rand_core::TryCryptoRng;
use sha2::{Digest, Sha256};

use super::authority::Authority;
use super::unsigned::{no_randomness, random_serial, sign, unencodable};
use super::validity::BACKDATING;
use crate::crypto::{Crypto, PrivateKey, SigningKey};
use crate::error::InputError;
use crate::time::{DAY, Timestamp};
use crate::x509::{AltNames, Name, Role, Template, Usages};

const NAME: &str = "csrkit throw-away test CA";
const LIFETIME: i64 = 3650 * DAY as i64;
const KEY_ID_BYTES: usize = 20;

impl Authority {
    /// A new self-signed P-256 CA that lasts ten years, and that nothing trusts.
    pub fn throwaway<R: TryCryptoRng + ?Sized>(
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<(Self, SigningKey), InputError> {
        let key = SigningKey::new(PrivateKey::generate_p256(rng).ok_or_else(no_randomness)?, crypto);
        let name = Name::from_common_name(NAME).encode_issued();
        let template = Template {
            serial: &random_serial(rng)?,
            scheme: key.public_key().scheme(),
            issuer: &name,
            issuer_key_id: None,
            not_before: now.shifted(-BACKDATING),
            not_after: now.shifted(LIFETIME),
            subject: &name,
            key: key.public_key(),
            usages: Usages::from_names(&["digital signature", "cert sign", "crl sign"]),
            alt_names: &AltNames::default(),
            role: Role::Ca { key_id: &Sha256::digest(key.public_key().to_der())[..KEY_ID_BYTES] },
        };
        let certificate = sign(&template.encode().map_err(unencodable)?, &key, rng)?;
        Ok((Self::new(&certificate)?, key))
    }
}
