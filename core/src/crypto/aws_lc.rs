//! The fast native provider, on aws-lc-rs.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use aws_lc_rs::digest::{SHA256, SHA384, SHA512, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{
    self as lc, EcdsaKeyPair, EcdsaSigningAlgorithm, Ed25519KeyPair, KeyPair, RsaKeyPair, RsaParameters,
    RsaPublicKeyComponents, UnparsedPublicKey,
};
use zeroize::Zeroizing;

use super::key_der::KeyFields;
use super::{
    Crypto, Curve, DynRng, Hash, KeyError, KeySigner, KeyType, Portable, PublicKey, Scheme, SigningKey, der_to_fixed,
    fixed_to_der, portable,
};
use crate::error::InputError;

/// The provider that uses AWS-LC for the common algorithms, and [`Portable`] for whatever AWS-LC refuses.
///
/// New keys come from AWS-LC's own random generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct AwsLc;

impl Crypto for AwsLc {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        // AWS-LC also fails for a key or a hash that it does not support, so `Portable` decides each failure.
        verifies(key, scheme, message, signature) || Portable.verify(key, scheme, message, signature)
    }

    fn load_key(&self, pkcs8: &[u8]) -> Result<SigningKey, KeyError> {
        load(pkcs8).map_or_else(|| portable::load(pkcs8, self), Ok)
    }

    fn generate_key(&self, key_type: KeyType, rng: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
        generate(key_type).map_or_else(|| portable::generate(key_type, rng, self), Ok)
    }

    fn signer(&self, _: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
        load(pkcs8).map(|key| key.signer)
    }

    fn generate(&self, key_type: KeyType) -> Option<Zeroizing<Vec<u8>>> {
        generate(key_type).map(|key| key.pkcs8)
    }
}

fn load(pkcs8: &[u8]) -> Option<SigningKey> {
    match KeyFields::parse(pkcs8).ok()? {
        KeyFields::Rsa(fields) => {
            // AWS-LC checks the modulus and the public exponent against the secret numbers.
            let pair = RsaKeyPair::from_pkcs8(pkcs8).ok()?;
            let public = PublicKey::rsa(fields.modulus.as_bytes(), fields.public_exponent.as_bytes());
            SigningKey::from_parts(public, pkcs8, Box::new(pair)).ok()
        }
        KeyFields::Ecdsa { curve, .. } => {
            ecdsa_key(EcdsaKeyPair::from_pkcs8(ecdsa_algorithm(curve)?, pkcs8).ok()?, curve)
        }
        KeyFields::Ed25519 { seed } => ed25519_key(Ed25519KeyPair::from_seed_unchecked(seed).ok()?),
    }
}

fn generate(key_type: KeyType) -> Option<SigningKey> {
    let ecdsa = |curve| ecdsa_key(EcdsaKeyPair::generate(ecdsa_algorithm(curve)?).ok()?, curve);
    let rsa = |size| load(RsaKeyPair::generate(size).ok()?.as_der().ok()?.as_ref());
    match key_type {
        KeyType::P256 => ecdsa(Curve::P256),
        KeyType::P384 => ecdsa(Curve::P384),
        KeyType::P521 => ecdsa(Curve::P521),
        KeyType::Ed25519 => ed25519_key(Ed25519KeyPair::generate().ok()?),
        KeyType::Rsa2048 => rsa(KeySize::Rsa2048),
        KeyType::Rsa3072 => rsa(KeySize::Rsa3072),
        KeyType::Rsa4096 => rsa(KeySize::Rsa4096),
    }
}

fn ecdsa_algorithm(curve: Curve) -> Option<&'static EcdsaSigningAlgorithm> {
    match curve {
        Curve::P224 => None,
        Curve::P256 => Some(&lc::ECDSA_P256_SHA256_ASN1_SIGNING),
        Curve::P384 => Some(&lc::ECDSA_P384_SHA384_ASN1_SIGNING),
        Curve::P521 => Some(&lc::ECDSA_P521_SHA512_ASN1_SIGNING),
    }
}

fn ecdsa_key(pair: EcdsaKeyPair, curve: Curve) -> Option<SigningKey> {
    let public = PublicKey::Ecdsa { curve, point: pair.public_key().as_ref().to_vec() };
    let pkcs8 = pair.to_pkcs8v1().ok()?;
    SigningKey::from_parts(public, pkcs8.as_ref(), Box::new(Ecdsa { pair, curve })).ok()
}

fn ed25519_key(pair: Ed25519KeyPair) -> Option<SigningKey> {
    let public = PublicKey::Ed25519(pair.public_key().as_ref().try_into().ok()?);
    let pkcs8 = pair.to_pkcs8v1().ok()?;
    SigningKey::from_parts(public, pkcs8.as_ref(), Box::new(pair)).ok()
}

fn verifies(key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
    match (key, scheme) {
        (PublicKey::Rsa { modulus, exponent }, _) => {
            let key = RsaPublicKeyComponents { n: modulus, e: exponent };
            rsa_parameters(scheme).is_some_and(|rsa| key.verify(rsa, message, signature).is_ok())
        }
        (PublicKey::Ecdsa { curve, point }, Scheme::Ecdsa(hash)) => {
            let (algorithm, hash) = match (curve, hash) {
                (Curve::P256, Hash::Sha256) => (&lc::ECDSA_P256_SHA256_ASN1, &SHA256),
                (Curve::P384, Hash::Sha384) => (&lc::ECDSA_P384_SHA384_ASN1, &SHA384),
                (Curve::P521, Hash::Sha256) => (&lc::ECDSA_P521_SHA256_ASN1, &SHA256),
                (Curve::P521, Hash::Sha512) => (&lc::ECDSA_P521_SHA512_ASN1, &SHA512),
                _ => return false,
            };
            let key = UnparsedPublicKey::new(algorithm, point);
            // AWS-LC takes DER. Its own conversion from `r || s` is slower, because it uses big numbers.
            signature.len() == 2 * curve.field_bytes()
                && fixed_to_der(signature).is_some_and(|der| key.verify_digest(&digest(hash, message), &der).is_ok())
        }
        (PublicKey::Ed25519(key), Scheme::Ed25519) => {
            UnparsedPublicKey::new(&lc::ED25519, key).verify(message, signature).is_ok()
        }
        _ => false,
    }
}

fn rsa_parameters(scheme: Scheme) -> Option<&'static RsaParameters> {
    Some(match scheme {
        Scheme::RsaPkcs1(Hash::Sha256) => &lc::RSA_PKCS1_2048_8192_SHA256,
        Scheme::RsaPkcs1(Hash::Sha384) => &lc::RSA_PKCS1_2048_8192_SHA384,
        Scheme::RsaPkcs1(Hash::Sha512) => &lc::RSA_PKCS1_2048_8192_SHA512,
        Scheme::RsaPss(Hash::Sha256) => &lc::RSA_PSS_2048_8192_SHA256,
        Scheme::RsaPss(Hash::Sha384) => &lc::RSA_PSS_2048_8192_SHA384,
        Scheme::RsaPss(Hash::Sha512) => &lc::RSA_PSS_2048_8192_SHA512,
        _ => return None,
    })
}

impl KeySigner for RsaKeyPair {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let mut signature = vec![0; self.public_modulus_len()];
        self.sign(&lc::RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature).ok()?;
        Some(signature)
    }
}

struct Ecdsa {
    pair: EcdsaKeyPair,
    curve: Curve,
}

impl KeySigner for Ecdsa {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let hash = match self.curve {
            Curve::P224 | Curve::P256 => &SHA256,
            Curve::P384 => &SHA384,
            Curve::P521 => &SHA512,
        };
        // Signing the digest is faster: for a message, AWS-LC sets up two contexts and copies both.
        der_to_fixed(self.curve, self.pair.sign_digest(&digest(hash, message)).ok()?.as_ref())
    }
}

impl KeySigner for Ed25519KeyPair {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        Some(self.try_sign(message).ok()?.as_ref().to_vec())
    }
}
