//! A private key, ready to sign with the provider that loaded it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use rand_core::{TryCryptoRng, TryRng};
use zeroize::Zeroizing;

use super::key_der::KeyFields;
use super::{Crypto, KeyError, KeySigner, KeyType, PublicKey};
use crate::error::InputError;

/// A private key. It is zeroized when dropped, and `Debug` shows only its type.
pub struct SigningKey {
    public: PublicKey,
    pub(super) pkcs8: Zeroizing<Vec<u8>>,
    pub(super) signer: Box<dyn KeySigner>,
}

impl SigningKey {
    /// Generates a key.
    pub fn generate<R: TryCryptoRng + ?Sized>(
        key_type: KeyType,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        crypto.generate_key(key_type, &mut RngAdapter(rng))
    }

    /// Loads an unencrypted key from its DER, which is PKCS#8, PKCS#1 or SEC 1.
    pub fn from_der(der: &[u8], crypto: &dyn Crypto) -> Result<Self, InputError> {
        Self::load(der, crypto).map_err(|error| error.about("key"))
    }

    /// Wraps a key that a provider has loaded or generated. The provider vouches that all three parts are one key.
    pub fn from_parts(public: PublicKey, pkcs8: &[u8], signer: Box<dyn KeySigner>) -> Result<Self, KeyError> {
        let point = if let PublicKey::Ecdsa { point, .. } = &public { Some(point.as_slice()) } else { None };
        let pkcs8 = KeyFields::parse(pkcs8)?.to_pkcs8(point)?;
        Ok(Self { public, pkcs8, signer })
    }

    /// Returns the public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Returns the key as the DER of unencrypted PKCS#8, which is secret.
    pub fn pkcs8(&self) -> &[u8] {
        &self.pkcs8
    }

    pub(crate) fn load(der: &[u8], crypto: &(impl Crypto + ?Sized)) -> Result<Self, KeyError> {
        crypto.load_key(&KeyFields::parse(der)?.to_pkcs8(None)?)
    }

    pub(crate) fn sign<R: TryCryptoRng + ?Sized>(&self, message: &[u8], rng: &mut R) -> Option<Vec<u8>> {
        self.signer.sign_with_rng(message, &mut RngAdapter(rng))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({})", self.public.type_name())
    }
}

/// Gives any generator the error type of a [`DynRng`](super::DynRng).
struct RngAdapter<R>(R);

impl<R: TryRng> TryRng for RngAdapter<R> {
    type Error = InputError;

    fn try_next_u32(&mut self) -> Result<u32, InputError> {
        self.0.try_next_u32().map_err(|_| InputError::no_randomness())
    }

    fn try_next_u64(&mut self) -> Result<u64, InputError> {
        self.0.try_next_u64().map_err(|_| InputError::no_randomness())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), InputError> {
        self.0.try_fill_bytes(bytes).map_err(|_| InputError::no_randomness())
    }
}

impl<R: TryCryptoRng> TryCryptoRng for RngAdapter<R> {}
