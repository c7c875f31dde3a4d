//! A CA's key, whether it is loaded here or never leaves its store.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroUsize;

use rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::unsigned::Unsigned;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;

/// An external key, which signs where it is kept, as in Vault or an HSM. Its calls may block. `Display` names it.
pub trait OutsideKey: fmt::Display + Send + Sync {
    /// Returns the public keys of all the key's versions, the newest first.
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError>;

    /// Signs with the version that has `key`, by its [`PublicKey::scheme`]. For ECDSA, return DER or `r || s`.
    fn sign(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, InputError>;

    /// Limits how many signatures a caller asks for at once. Set it if each is costly, as when it starts a process.
    fn max_concurrency(&self) -> Option<NonZeroUsize> {
        None
    }
}

/// Where a CA's key comes from.
#[derive(Clone)]
pub enum KeySource {
    /// The content of the key's file.
    File(Zeroizing<Vec<u8>>),
    /// The store that keeps the key.
    Outside(Arc<dyn OutsideKey>),
}

/// A key that is ready to sign.
pub enum CaKey {
    /// A key in memory.
    Loaded(SigningKey),
    /// One version of an external key. Each of its signatures is verified.
    Outside(Arc<dyn OutsideKey>, PublicKey),
}

impl CaKey {
    /// Returns the public key.
    pub fn public_key(&self) -> &PublicKey {
        match self {
            Self::Loaded(key) => key.public_key(),
            Self::Outside(_, key) => key,
        }
    }

    /// Signs `unsigned`. With an external key, this blocks until the store has answered.
    pub fn sign<T, R: TryCryptoRng + ?Sized>(
        &self,
        unsigned: Unsigned<T>,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<T, InputError> {
        match self {
            Self::Loaded(key) => unsigned.sign(key, rng),
            Self::Outside(store, key) => {
                let signature = store.sign(key, unsigned.bytes());
                signature.and_then(|signature| unsigned.finish(&signature, crypto)).map_err(|error| error.at(store))
            }
        }
    }
}
