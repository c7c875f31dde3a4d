//! A key in a PKCS#11 token, named as RFC 7512 has it.

mod error;
mod login;
mod module;
mod public_key;
mod raw_sign;
mod uri;

use cryptoki::mechanism::Mechanism;
use cryptoki::mechanism::eddsa::{EddsaParams, EddsaSignatureScheme};
use csrkit::{Hash, InputError, OutsideKey, PublicKey, Scheme};
use sha2::{Digest, Sha256, Sha384, Sha512};
pub(super) use uri::Uri;

impl OutsideKey for Uri {
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError> {
        module::with_key(self, |key| Ok(vec![public_key::of(&key.session, key.handle)?]))
    }

    fn sign(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, InputError> {
        // Many tokens have no mechanism that hashes for ECDSA.
        let (mechanism, input) = match key.scheme() {
            Scheme::Ecdsa(Hash::Sha384) => (Mechanism::Ecdsa, Sha384::digest(message).to_vec()),
            Scheme::Ecdsa(Hash::Sha512) => (Mechanism::Ecdsa, Sha512::digest(message).to_vec()),
            Scheme::Ecdsa(_) => (Mechanism::Ecdsa, Sha256::digest(message).to_vec()),
            Scheme::Ed25519 => (Mechanism::Eddsa(EddsaParams::new(EddsaSignatureScheme::Pure)), message.to_vec()),
            _ => (Mechanism::Sha256RsaPkcs, message.to_vec()),
        };
        module::with_key(self, |key| key.sign(&mechanism, &input))
    }
}
