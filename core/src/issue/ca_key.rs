//! A CA's key, whether it is loaded here or never leaves its store.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroUsize;

use rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::authority::Authority;
use super::unsigned::Unsigned;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;
use crate::read::read_private_keys;

/// A key that signs where it is kept, as in Vault or an HSM. Its calls may block, and its `Display` names it.
pub trait OutsideKey: fmt::Display + Send + Sync {
    /// Those of all its versions, the newest first.
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError>;

    /// Signs with the version that has `key`, by its [`PublicKey::scheme`]. ECDSA's may be DER or `r || s`.
    fn sign(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, InputError>;

    /// How many signatures a caller should ask for at once, if each is costly, as when it starts a process.
    fn max_concurrency(&self) -> Option<NonZeroUsize> {
        None
    }
}

/// Where a CA's key comes from.
#[derive(Clone)]
pub enum KeySource {
    /// The content of its file.
    File(Zeroizing<Vec<u8>>),
    /// Its store.
    Outside(Arc<dyn OutsideKey>),
}

/// A key that is ready to sign.
pub enum CaKey {
    /// One that is in memory.
    Loaded(SigningKey),
    /// One version of an outside key. Each of its signatures is verified.
    Outside(Arc<dyn OutsideKey>, PublicKey),
}

impl KeySource {
    /// The CA that has this key. If a bundle has CAs for several of its versions, the first of them signs.
    pub fn open(
        &self,
        certificate_file: &[u8],
        password: Option<&[u8]>,
        crypto: &dyn Crypto,
    ) -> Result<(Authority, CaKey), InputError> {
        match self {
            Self::File(file) => {
                Authority::with_key(certificate_file, file, password, crypto).map(|(ca, key)| (ca, CaKey::Loaded(key)))
            }
            Self::Outside(store) => {
                // A fault of the file is told even while the store is down.
                Authority::new(certificate_file)?;
                let ca = Authority::with_public_key(certificate_file, &public_keys(&**store)?)?;
                let key = CaKey::Outside(store.clone(), ca.public_key().clone());
                Ok((ca, key))
            }
        }
    }

    /// For a CA that has no certificate yet.
    pub fn newest(&self, password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<CaKey, InputError> {
        Ok(match self {
            Self::File(file) => {
                CaKey::Loaded(SigningKey::new(read_private_keys(file, password, "CA key")?.swap_remove(0), crypto)?)
            }
            Self::Outside(store) => CaKey::Outside(store.clone(), public_keys(&**store)?.swap_remove(0)),
        })
    }
}

impl CaKey {
    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        match self {
            Self::Loaded(key) => key.public_key(),
            Self::Outside(_, key) => key,
        }
    }

    /// With an outside key, this blocks until its store has answered.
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

/// At least one.
fn public_keys(store: &dyn OutsideKey) -> Result<Vec<PublicKey>, InputError> {
    let keys = store.public_keys().map_err(|error| error.of_ca().at(store))?;
    if keys.is_empty() { Err(InputError::key_failed(format!("{store} has no public key"), false)) } else { Ok(keys) }
}
