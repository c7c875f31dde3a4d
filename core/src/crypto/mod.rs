//! The traits of a cryptography provider, and the plain values that it takes and returns.
//!
//! Only the providers, [`Portable`] and `AwsLc`, contain arithmetic, and each is a feature.

mod already_verified;
#[cfg(feature = "aws-lc-rs")]
mod aws_lc;
mod ecdsa_signature;
mod key_der;
mod key_type;
#[cfg(feature = "portable")]
mod portable;
mod public_key;
mod signing_key;

use alloc::boxed::Box;
use alloc::vec::Vec;

pub(crate) use already_verified::AlreadyVerified;
#[cfg(feature = "aws-lc-rs")]
pub use aws_lc::AwsLc;
pub(crate) use ecdsa_signature::{der_to_fixed, fixed_to_der};
pub use key_der::KeyError;
pub(crate) use key_der::{CURVES, EC_OID, ED25519_OID, KeyFields, RSA_OID};
pub use key_type::KeyType;
#[cfg(feature = "portable")]
pub use portable::Portable;
#[cfg(feature = "portable")]
pub(crate) use portable::{public_key_in, verify_p224};
pub use public_key::{Curve, Hash, PublicKey, Scheme};
pub use signing_key::SigningKey;
use zeroize::Zeroizing;

use crate::error::InputError;

/// The caller's random generator, as a provider receives it. The methods of `dyn Crypto` cannot be generic.
pub type DynRng<'a> = dyn rand_core::TryCryptoRng<Error = InputError> + 'a;

/// A cryptography provider. It changes speed, never a verdict, because the core judges each key and algorithm first.
///
/// By default, [`Portable`] loads and generates the keys. If a provider overrides both [`load_key`](Self::load_key)
/// and [`generate_key`](Self::generate_key), the program links none of `Portable`'s algorithms through it.
#[allow(unused_variables)]
pub trait Crypto {
    /// Returns whether `signature` is `key`'s signature of `message`. An ECDSA signature is `r || s`.
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool;

    /// Loads a private key, and fails if its numbers are inconsistent.
    ///
    /// The core has converted the key to PKCS#8 version 1. It has removed the public part of an ECDSA or Ed25519 key,
    /// which may be wrong in a file, so the provider computes that from the secret.
    fn load_key(&self, pkcs8: &[u8]) -> Result<SigningKey, KeyError> {
        #[cfg(feature = "portable")]
        return portable::load(pkcs8, self);
        #[cfg(not(feature = "portable"))]
        Err(KeyError::NotImplemented)
    }

    /// Generates a private key. A provider may use its own source of randomness in place of `rng`.
    fn generate_key(&self, key_type: KeyType, rng: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
        if let Some(key) = self.generate(key_type).and_then(|der| SigningKey::load(&der, self).ok()) {
            return Ok(key);
        }
        #[cfg(feature = "portable")]
        return portable::generate(key_type, rng, self);
        #[cfg(not(feature = "portable"))]
        Err(KeyError::NotImplemented.about("new key"))
    }

    /// Returns a faster signer, if there is one, for a key that the default [`load_key`](Self::load_key) has loaded.
    fn signer(&self, key: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
        None
    }

    /// Returns a new key in PKCS#8, if the provider can, for the default [`generate_key`](Self::generate_key) to load.
    fn generate(&self, key_type: KeyType) -> Option<Zeroizing<Vec<u8>>> {
        None
    }
}

/// A private key in a provider's own representation.
pub trait KeySigner: Send + Sync {
    /// Signs with the key's [`PublicKey::scheme`]. An ECDSA signature is `r || s`.
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>>;

    /// Signs with the caller's generator at hand. The core always calls this method, so a signer that has no
    /// randomness of its own overrides it.
    fn sign_with_rng(&self, message: &[u8], rng: &mut DynRng<'_>) -> Option<Vec<u8>> {
        let _ = rng;
        self.sign(message)
    }
}
