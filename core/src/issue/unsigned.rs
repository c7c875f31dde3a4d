//! Signing anything: take its bytes, have a key sign them, and finish it with the signature.

use alloc::format;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;

use crate::crypto::{Crypto, PublicKey, SigningKey, der_to_fixed};
use crate::error::{ErrorCode, InputError};
use crate::report::Certificate;
use crate::x509::attach;

/// A certificate, a revocation list or a request that lacks only its signature.
#[derive(Clone, Debug)]
pub struct Unsigned<T = Certificate> {
    pub(crate) bytes: Vec<u8>,
    /// The public half of the key that must sign.
    pub(crate) key: PublicKey,
    /// The result, which still lacks what `complete` adds.
    pub(crate) result: T,
    /// Puts the signed DER into the result.
    pub(crate) complete: fn(&mut T, &[u8]),
}

impl<T> Unsigned<T> {
    /// Returns the bytes that the key must sign with its [`PublicKey::scheme`]. They are not hashed yet.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Signs with a key that is loaded here.
    pub fn sign<R: TryCryptoRng + ?Sized>(self, key: &SigningKey, rng: &mut R) -> Result<T, InputError> {
        if *key.public_key() != self.key {
            return Err(InputError::new(ErrorCode::KeyMismatch, "the key does not match the CA certificate"));
        }
        let signature = key.sign(&self.bytes, rng);
        self.attach(signature.ok_or_else(|| InputError::key_failed("the key failed to sign", false))?)
    }

    /// Takes a signature made elsewhere, and verifies it. For ECDSA it may be DER or `r || s`.
    pub fn finish(self, signature: &[u8], crypto: &dyn Crypto) -> Result<T, InputError> {
        let signature = verify_signature(&self.key, &self.bytes, signature, crypto)?;
        self.attach(signature)
    }

    fn attach(mut self, signature: Vec<u8>) -> Result<T, InputError> {
        (self.complete)(&mut self.result, &attach(&self.bytes, &self.key, signature)?);
        Ok(self.result)
    }
}

/// Verifies a signature, and returns it in the providers' form. An ECDSA signature may be DER or `r || s`.
pub(crate) fn verify_signature(
    key: &PublicKey,
    message: &[u8],
    signature: &[u8],
    crypto: &dyn Crypto,
) -> Result<Vec<u8>, InputError> {
    let candidates = match key {
        PublicKey::Ecdsa { curve, .. } => {
            [(signature.len() == 2 * curve.field_bytes()).then(|| signature.to_vec()), der_to_fixed(*curve, signature)]
        }
        _ => [Some(signature.to_vec()), None],
    };
    candidates.into_iter().flatten().find(|candidate| crypto.verify(key, key.scheme(), message, candidate)).ok_or_else(|| {
        let scheme = key.scheme().describe();
        let message = format!(
            "the signature does not match the CA certificate's key: it must be {scheme}, by that key, over the bytes given"
        );
        InputError::key_failed(message, false)
    })
}
