//! The fast native provider, on aws-lc-rs.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering};

use aws_lc_rs::digest::{SHA256, SHA384, SHA512, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{
    self as lc, EcdsaKeyPair, Ed25519KeyPair, RsaKeyPair, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey,
};
use zeroize::Zeroizing;

use super::{
    Crypto, Curve, Hash, KeySigner, KeyType, Portable, PrivateKey, PublicKey, Scheme, der_to_fixed, fixed_to_der,
};

/// Unless it is built with this variable, AWS-LC takes a tenth of a second to seed itself for its first ECDSA signature.
const SEEDS_SLOWLY: bool = option_env!("AWS_LC_SYS_NO_JITTER_ENTROPY").is_none();
/// The portable signer needs no seed, and makes about this many in that time.
const SIGNATURES_BEFORE_SEEDING: usize = 256;

/// AWS-LC for the common algorithms, and [`Portable`] for the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct AwsLc;

impl Crypto for AwsLc {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        // AWS-LC's "no" may mean "not a key that I take", so the portable provider has the last word.
        verifies(key, scheme, message, signature) || Portable.verify(key, scheme, message, signature)
    }

    fn signer(&self, key: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
        Some(match key {
            PublicKey::Rsa { .. } => Box::new(RsaKeyPair::from_pkcs8(pkcs8).ok()?),
            PublicKey::Ed25519(_) => Box::new(Ed25519KeyPair::from_pkcs8(pkcs8).ok()?),
            PublicKey::Ecdsa { curve, .. } => {
                let algorithm = match curve {
                    Curve::P224 => return None,
                    Curve::P256 => &lc::ECDSA_P256_SHA256_ASN1_SIGNING,
                    Curve::P384 => &lc::ECDSA_P384_SHA384_ASN1_SIGNING,
                    Curve::P521 => &lc::ECDSA_P521_SHA512_ASN1_SIGNING,
                };
                let fast = Ecdsa(EcdsaKeyPair::from_pkcs8(algorithm, pkcs8).ok()?, *curve);
                if SEEDS_SLOWLY { Box::new(SeededLate::new(fast, pkcs8)?) } else { Box::new(fast) }
            }
        })
    }

    fn generate(&self, key_type: KeyType) -> Option<Zeroizing<Vec<u8>>> {
        let size = match key_type {
            KeyType::Rsa2048 => KeySize::Rsa2048,
            KeyType::Rsa3072 => KeySize::Rsa3072,
            KeyType::Rsa4096 => KeySize::Rsa4096,
            _ => return None,
        };
        Some(RsaKeyPair::generate(size).ok()?.as_der().ok()?.as_ref().to_vec().into())
    }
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
            // AWS-LC works in DER, and its own conversion goes by way of big numbers.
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

struct Ecdsa(EcdsaKeyPair, Curve);

impl KeySigner for Ecdsa {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let hash = match self.1 {
            Curve::P224 | Curve::P256 => &SHA256,
            Curve::P384 => &SHA384,
            Curve::P521 => &SHA512,
        };
        // Given the message, AWS-LC would set up two contexts and copy both.
        der_to_fixed(self.1, self.0.sign_digest(&digest(hash, message)).ok()?.as_ref())
    }
}

/// Spares a process that signs only a few certificates the seeding.
struct SeededLate {
    portable: PrivateKey,
    fast: Ecdsa,
    signed: AtomicUsize,
}

impl SeededLate {
    fn new(fast: Ecdsa, pkcs8: &[u8]) -> Option<Self> {
        Some(Self { portable: PrivateKey::from_der(pkcs8).ok()?, fast, signed: AtomicUsize::new(0) })
    }
}

impl KeySigner for SeededLate {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let is_early = self.signed.fetch_add(1, Ordering::Relaxed) < SIGNATURES_BEFORE_SEEDING;
        if is_early { self.portable.sign_deterministically(message) } else { self.fast.sign(message) }
    }
}

impl KeySigner for Ed25519KeyPair {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        Some(self.try_sign(message).ok()?.as_ref().to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_signs_before_and_after_the_seeding() {
        let private = PrivateKey::generate(KeyType::P256, &mut getrandom::SysRng).unwrap();
        let (key, pkcs8) = (private.public_key(), private.to_pkcs8().unwrap());
        let fast = EcdsaKeyPair::from_pkcs8(&lc::ECDSA_P256_SHA256_ASN1_SIGNING, pkcs8.as_bytes()).unwrap();
        let signer = SeededLate::new(Ecdsa(fast, Curve::P256), pkcs8.as_bytes()).unwrap();
        let signatures = Vec::from_iter((0..=SIGNATURES_BEFORE_SEEDING).map(|_| signer.sign(b"a").unwrap()));
        assert!(signatures.iter().all(|signature| AwsLc.verify(&key, key.scheme(), b"a", signature)));
        assert_eq!(
            signatures.iter().filter(|signature| **signature == signatures[0]).count(),
            SIGNATURES_BEFORE_SEEDING
        );
    }
}
