//! A stand-in for a provider, where verifying a signature would only repeat work.

use super::{Crypto, DynRng, KeyError, KeyType, PublicKey, Scheme, SigningKey};
use crate::error::InputError;

/// Accepts every signature. Use it only for one that was just made or verified.
pub(crate) struct AlreadyVerified;

impl Crypto for AlreadyVerified {
    fn verify(&self, _: &PublicKey, _: Scheme, _: &[u8], _: &[u8]) -> bool {
        true
    }

    // The default methods would link `Portable` into every program.
    fn load_key(&self, _: &[u8]) -> Result<SigningKey, KeyError> {
        Err(KeyError::NotImplemented)
    }

    fn generate_key(&self, _: KeyType, _: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
        Err(KeyError::NotImplemented.about("new key"))
    }
}
