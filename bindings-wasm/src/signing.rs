//! The handle for a call that waits for its signature, and the calls on keys that need no CA.

use csrkit::ffi::{self, File, Signed, runtime};
use csrkit::{Error, PublicKey};
use getrandom::SysRng;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read, read_options, to_js};
use crate::provider::{Algorithm, HOST, Runtime};

#[wasm_bindgen]
pub struct Signing(pub(crate) ffi::Signing);

#[wasm_bindgen]
impl Signing {
    pub fn of_request(template: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::begin_request(read(template, "template")?, read_options(options)?, HOST)?))
    }

    pub fn of_throwaway(key: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::Ca::begin_throwaway(read_options(options)?, &read(key, "key")?, HOST)?))
    }

    /// Returns the bytes to sign, or undefined if the request gets no certificate.
    pub fn bytes(&self) -> Option<Uint8Array> {
        self.0.to_sign().map(|(_, bytes)| bytes.into())
    }

    pub fn algorithm(&self) -> Result<JsValue, Thrown> {
        to_js(&self.0.to_sign().map(|(key, _)| algorithm(key)))
    }

    /// Returns the DER of the public key that must sign.
    pub fn public_key(&self) -> Option<Vec<u8>> {
        self.0.to_sign().map(|(key, _)| key.to_der())
    }

    /// The signature must have been verified, or come from a key that has signed correctly before.
    pub fn finish(self, signature: &[u8]) -> Result<JsValue, Thrown> {
        signed_to_js(self.0.finish_trusted(signature, HOST))
    }
}

/// Returns the signature in the form that [`Signing::finish`] takes, or fails if it is wrong. It borrows no handle,
/// since it may have to wait for a part of the module.
#[wasm_bindgen]
pub fn verify_signature(key: &[u8], message: &[u8], signature: &[u8]) -> Result<Vec<u8>, Thrown> {
    Ok(runtime::verified_signature(&PublicKey::from_der(key)?, message, signature, &Runtime)?)
}

/// Loads a private key into the runtime, and returns the DER of its public half.
#[wasm_bindgen]
pub fn load_private_key(key: &JsValue, public_key: &JsValue) -> Result<Vec<u8>, Thrown> {
    let public_key: Option<File> = read(public_key, "publicKey")?;
    Ok(ffi::read_private_key(&read(key, "key")?, public_key.as_ref(), &Runtime)?.public_key().to_der())
}

/// Signs with a key that the runtime has not loaded.
#[wasm_bindgen]
pub fn sign_with_file(key: &JsValue, message: &[u8]) -> Result<Vec<u8>, Thrown> {
    Ok(runtime::sign(&ffi::read_private_key(&read(key, "key")?, None, &Runtime)?, message, &mut SysRng)?)
}

/// The whole package exports this from the table of calls.
#[cfg(not(feature = "full"))]
#[wasm_bindgen]
pub fn generate_key(key_type: &JsValue) -> Result<JsValue, Thrown> {
    to_js(&ffi::generate_key(read(key_type, "keyType")?, HOST)?)
}

/// Returns the algorithm that a key signs with, as the arguments of `toAlgorithm` in `js/host.ts`.
pub(crate) fn algorithm(key: &PublicKey) -> (&'static str, u32, usize) {
    let curve = if let PublicKey::Ecdsa { curve, .. } = key { Some(*curve) } else { None };
    let Algorithm { scheme, hash_bits, curve_bits } = Algorithm::new(key.scheme(), curve);
    (scheme, hash_bits, curve_bits)
}

pub(crate) fn signed_to_js(signed: Result<Signed, Error>) -> Result<JsValue, Thrown> {
    let mut signed = signed?;
    if let Signed::List(list) = &mut signed {
        // JSON has no form for bytes, so JavaScript decodes them from the PEM.
        list.der.clear();
    }
    to_js(&signed)
}
