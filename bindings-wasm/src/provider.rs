//! The provider that uses the JavaScript runtime's cryptography, through `js/runtime-crypto.ts`.
//!
//! In the whole package, `Portable` does what the runtime cannot. The small modules do not link it.

use csrkit::ffi::Host;
use csrkit::{Crypto, Curve, DynRng, Hash, InputError, KeyError, KeyType, PublicKey, Scheme, SigningKey};
use getrandom::SysRng;
use wasm_bindgen::prelude::*;

use crate::convert::now;

pub(crate) const HOST: Host<SysRng> = Host { crypto: &Runtime, rng: SysRng, clock: now };

#[wasm_bindgen(raw_module = "#crypto")]
extern "C" {
    /// Returns `None` if the runtime cannot tell.
    fn verify(
        scheme: &str,
        hash_bits: u32,
        curve_bits: usize,
        key: &[u8],
        exponent: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Option<bool>;

    /// Makes the current call fail, since its verdict would rest on a signature that nobody could verify.
    #[wasm_bindgen(js_name = failUnverifiable)]
    fn fail_unverifiable();
}

pub(crate) struct Runtime;

/// A signature algorithm, as `js/host.ts` takes it. A size that does not apply is zero.
pub(crate) struct Algorithm {
    pub(crate) scheme: &'static str,
    pub(crate) hash_bits: u32,
    pub(crate) curve_bits: usize,
}

impl Algorithm {
    pub(crate) fn new(scheme: Scheme, curve: Option<Curve>) -> Self {
        let (name, hash) = match scheme {
            Scheme::RsaPkcs1(hash) => ("RSASSA-PKCS1-v1_5", Some(hash)),
            Scheme::RsaPss(hash) => ("RSA-PSS", Some(hash)),
            Scheme::RsaPssAnySalt(hash) => ("RSA-PSS, any salt", Some(hash)),
            Scheme::Ecdsa(hash) => ("ECDSA", Some(hash)),
            Scheme::Ed25519 => ("Ed25519", None),
            _ => ("", None),
        };
        let hash_bits = match hash {
            Some(Hash::Sha1) => 1,
            Some(Hash::Sha256) => 256,
            Some(Hash::Sha384) => 384,
            Some(Hash::Sha512) => 512,
            _ => 0,
        };
        Self { scheme: name, hash_bits, curve_bits: curve.map_or(0, Curve::bits) }
    }
}

impl Crypto for Runtime {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let (bytes, exponent, curve): (&[u8], &[u8], _) = match key {
            PublicKey::Ecdsa { curve: Curve::P224, point, .. } if scheme == key.scheme() => {
                return csrkit::ffi::runtime::verify_p224_sha256(point, message, signature);
            }
            PublicKey::Rsa { modulus, exponent, .. } => (modulus, exponent, None),
            PublicKey::Ecdsa { curve, point, .. } => (point, &[], Some(*curve)),
            PublicKey::Ed25519(key) => (key, &[], None),
            _ => return false,
        };
        let Algorithm { scheme: name, hash_bits, curve_bits } = Algorithm::new(scheme, curve);
        match verify(name, hash_bits, curve_bits, bytes, exponent, message, signature) {
            Some(true) => true,
            // A runtime may refuse what Go accepts, such as an Ed25519 key of small order.
            _ if cfg!(feature = "full") => csrkit::Portable.verify(key, scheme, message, signature),
            Some(false) => false,
            None => {
                fail_unverifiable();
                false
            }
        }
    }

    #[allow(unused_variables)]
    fn load_key(&self, pkcs8: &[u8]) -> Result<SigningKey, KeyError> {
        #[cfg(feature = "sign")]
        return crate::provider_keys::load(pkcs8, &Self);
        #[cfg(not(feature = "sign"))]
        Err(KeyError::NotImplemented)
    }

    #[allow(unused_variables)]
    fn generate_key(&self, key_type: KeyType, rng: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
        #[cfg(feature = "sign")]
        return crate::provider_keys::generate(key_type, rng, &Self);
        #[cfg(not(feature = "sign"))]
        Err(InputError::key_failed("this module only verifies", false))
    }
}
