//! What a binding needs in order to use the cryptography of its language's runtime.

use alloc::boxed::Box;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use sha2::{Digest, Sha256};

use crate::crypto::{
    AlreadyVerified, Crypto, Curve, KeyError, KeyFields, KeySigner, PublicKey, SigningKey, verify_p224,
};
use crate::error::InputError;
use crate::issue::verify_signature;
use crate::read::Jwk;

/// The algorithm of a private key.
pub enum PrivateKeyKind<'a> {
    Rsa {
        public: PublicKey,
        /// The numbers `n`, `e`, `d`, `p` and `q`, big-endian. The binding must check that they fit together.
        numbers: [&'a [u8]; 5],
    },
    Ecdsa {
        curve: Curve,
        scalar: &'a [u8],
    },
    Ed25519,
}

/// Looks into the PKCS#8 that [`Crypto::load_key`](crate::Crypto::load_key) gets.
pub fn private_key_kind(pkcs8: &[u8]) -> Result<PrivateKeyKind<'_>, KeyError> {
    Ok(match KeyFields::parse(pkcs8)? {
        KeyFields::Rsa(key) => {
            let numbers = [key.modulus, key.public_exponent, key.private_exponent, key.prime1, key.prime2];
            let numbers = numbers.map(|number| number.as_bytes());
            PrivateKeyKind::Rsa { public: PublicKey::rsa(numbers[0], numbers[1]), numbers }
        }
        KeyFields::Ecdsa { curve, scalar } => PrivateKeyKind::Ecdsa { curve, scalar },
        KeyFields::Ed25519 { .. } => PrivateKeyKind::Ed25519,
    })
}

/// Wraps a point that the runtime has derived.
pub fn ecdsa_public_key(curve: Curve, point: Vec<u8>) -> PublicKey {
    PublicKey::Ecdsa { curve, point }
}

/// Reads the public part of a JWK that the runtime has exported.
pub fn jwk_public_key(jwk: &str) -> Result<PublicKey, KeyError> {
    Jwk::detect(jwk.as_bytes()).and_then(|jwk| jwk.public_key().ok()).ok_or(KeyError::NotAKey)
}

/// Wraps a key that the runtime has generated. `signer` gets its public key and its PKCS#8.
pub fn generated_key(
    jwk: &str,
    signer: impl FnOnce(&PublicKey, &[u8]) -> Box<dyn KeySigner>,
) -> Result<SigningKey, KeyError> {
    let jwk = Jwk::detect(jwk.as_bytes()).ok_or(KeyError::NotAKey)?;
    let (Ok(public), Ok(pkcs8)) = (jwk.public_key(), jwk.private_key()) else { return Err(KeyError::NotAKey) };
    let signer = signer(&public, &pkcs8);
    SigningKey::from_parts(public, &pkcs8, signer)
}

/// Signs any message with a loaded key.
pub fn sign<R: TryCryptoRng + ?Sized>(key: &SigningKey, message: &[u8], rng: &mut R) -> Result<Vec<u8>, InputError> {
    key.sign(message, rng).ok_or_else(|| InputError::key_failed("the key failed to sign", false))
}

/// Verifies a signature in any form that a runtime makes, and returns it in the providers' form.
pub fn verified_signature(
    key: &PublicKey,
    message: &[u8],
    signature: &[u8],
    crypto: &dyn Crypto,
) -> Result<Vec<u8>, InputError> {
    verify_signature(key, message, signature, crypto)
}

/// Converts a signature that needs no verifying to the providers' form.
pub fn trusted_signature(key: &PublicKey, signature: &[u8]) -> Option<Vec<u8>> {
    verified_signature(key, &[], signature, &AlreadyVerified).ok()
}

/// Verifies a signature by a P-224 key over SHA-256, which is the one common algorithm that WebCrypto lacks.
pub fn verify_p224_sha256(point: &[u8], message: &[u8], signature: &[u8]) -> bool {
    verify_p224(point, &Sha256::digest(message), signature).is_ok()
}
