//! The provider that runs everywhere. It is built on the RustCrypto crates.

mod private_key;

use alloc::vec::Vec;

use der::oid::AssociatedOid;
use ecdsa::signature::Verifier;
use ecdsa::signature::hazmat::PrehashVerifier;
pub(crate) use private_key::public_key_in;
pub(super) use private_key::{generate, load};
use rsa::{BoxedUint, Pkcs1v15Sign, Pss};
use sha1::Sha1;
use sha2::digest::FixedOutputReset;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::{Crypto, Curve, Hash, PublicKey, Scheme};
use crate::limits;

/// Pure-Rust cryptography for every algorithm that Kubernetes accepts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Portable;

impl Crypto for Portable {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        match (key, scheme) {
            (
                PublicKey::Rsa { modulus, exponent },
                Scheme::RsaPkcs1(hash) | Scheme::RsaPss(hash) | Scheme::RsaPssAnySalt(hash),
            ) => {
                let verify = match hash {
                    Hash::Sha1 => verify_rsa::<Sha1>,
                    Hash::Sha256 => verify_rsa::<Sha256>,
                    Hash::Sha384 => verify_rsa::<Sha384>,
                    Hash::Sha512 => verify_rsa::<Sha512>,
                };
                let number = BoxedUint::from_be_slice_vartime;
                signature.len() == modulus.len()
                    && rsa::PublicKey::new_with_size_limits(number(modulus), number(exponent), 0..=limits::RSA_BITS)
                        .is_ok_and(|key| verify(&key, scheme, message, signature))
            }
            (PublicKey::Ecdsa { curve, point }, Scheme::Ecdsa(hash)) => {
                verify_ecdsa(*curve, point, &digest(hash, message), signature).is_ok()
            }
            (PublicKey::Ed25519(key), Scheme::Ed25519) => verify_ed25519(key, message, signature).is_ok(),
            _ => false,
        }
    }
}

fn digest(hash: Hash, message: &[u8]) -> Vec<u8> {
    match hash {
        Hash::Sha1 => Sha1::digest(message).to_vec(),
        Hash::Sha256 => Sha256::digest(message).to_vec(),
        Hash::Sha384 => Sha384::digest(message).to_vec(),
        Hash::Sha512 => Sha512::digest(message).to_vec(),
    }
}

fn verify_rsa<D>(key: &rsa::PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool
where
    D: Digest + FixedOutputReset + AssociatedOid,
{
    let digest = D::digest(message);
    match scheme {
        Scheme::RsaPss(_) => key.verify(Pss::<D>::new_with_salt(digest.len()), &digest, signature),
        Scheme::RsaPssAnySalt(_) => key.verify(Pss { salt_len: None, ..Pss::<D>::new() }, &digest, signature),
        _ => key.verify(Pkcs1v15Sign::new::<D>(), &digest, signature),
    }
    .is_ok()
}

macro_rules! verify_on {
    ($curve:ty, $point:ident, $digest:ident, $signature:ident) => {
        ecdsa::VerifyingKey::<$curve>::from_sec1_bytes($point)?
            .verify_prehash($digest, &ecdsa::Signature::<$curve>::from_slice($signature)?)
    };
}

fn verify_ecdsa(curve: Curve, point: &[u8], digest: &[u8], signature: &[u8]) -> ecdsa::Result<()> {
    match curve {
        Curve::P224 => verify_p224(point, digest, signature),
        Curve::P256 => verify_on!(p256::NistP256, point, digest, signature),
        Curve::P384 => verify_on!(p384::NistP384, point, digest, signature),
        Curve::P521 => verify_on!(p521::NistP521, point, digest, signature),
    }
}

/// WebCrypto lacks this curve, so a build that has no other algorithm links this function alone.
#[inline(never)]
pub(crate) fn verify_p224(point: &[u8], digest: &[u8], signature: &[u8]) -> ecdsa::Result<()> {
    verify_on!(p224::NistP224, point, digest, signature)
}

/// This avoids `verify_strict`, because Go accepts keys of small order.
fn verify_ed25519(key: &[u8; 32], message: &[u8], signature: &[u8]) -> ecdsa::Result<()> {
    ed25519_dalek::VerifyingKey::from_bytes(key)?.verify(message, &ed25519_dalek::Signature::from_slice(signature)?)
}
