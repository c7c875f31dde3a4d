//! The handle for a CA.

use std::cell::RefCell;

use csrkit::ffi::{self, File, runtime};
use csrkit::{Authority, InputError, SigningKey};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read, read_options, to_js};
use crate::provider::{HOST, Runtime};
use crate::request::Request;
use crate::signing::{Signing, algorithm, signed_to_js};

#[wasm_bindgen]
pub struct Ca(
    pub(crate) ffi::Ca,
    /// The key is kept apart, so that it can be dropped even if a call has left the handle borrowed.
    RefCell<Option<SigningKey>>,
);

/// The options of a sign call, read once for any number of requests.
#[wasm_bindgen]
pub struct SignOptions(SignCall);

enum SignCall {
    Certificate(csrkit::Options),
    Manifest(ffi::SignManifestOptions),
}

#[wasm_bindgen]
impl Ca {
    pub fn with_key(certificate: &JsValue, key: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        let options = read_options(options)?;
        Ok(Self::new(ffi::Ca::with_key(&read(certificate, "certificate")?, &read(key, "key")?, options, &Runtime)?))
    }

    /// Loads the CA whose key has signed `message`. Without a signature, it loads the file's first CA.
    pub fn without_key(
        certificate: &JsValue,
        options: &JsValue,
        message: &[u8],
        signature: Option<Vec<u8>>,
    ) -> Result<Self, Thrown> {
        let choose = |file: &[u8]| match &signature {
            Some(signature) => Authority::with_signature(file, message, signature, &Runtime),
            None => Authority::new(file),
        };
        let ca = ffi::Ca::without_key(&read(certificate, "certificate")?, choose, read_options(options)?, &Runtime)?;
        if let Some(signature) = &signature {
            // A public key among the options may have picked the CA instead.
            ca.authority().verify_signature(message, signature, &Runtime)?;
        }
        Ok(Self::new(ca))
    }

    /// Loads the result of `Signing::of_throwaway`.
    pub fn throwaway(certificate: &JsValue, key: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        let options = read_options::<ffi::ThrowawayOptions>(options)?.into();
        Ok(Self::new(ffi::Ca::with_key(&read(certificate, "certificate")?, &read(key, "key")?, options, &Runtime)?))
    }

    /// Returns the signature algorithm of each CA in a file.
    pub fn algorithms(certificate: &JsValue) -> Result<JsValue, Thrown> {
        let cas = read::<File>(certificate, "certificate")?.parse(Authority::from_bundle)?;
        to_js(&Vec::from_iter(cas.iter().map(|ca| algorithm(ca.public_key()))))
    }

    pub fn drop_key(&self) {
        self.1.take();
    }

    pub fn has_key(&self, jwk: &str) -> bool {
        runtime::jwk_public_key(jwk).is_ok_and(|key| key == *self.0.authority().public_key())
    }

    pub fn certificate_pem(&self) -> String {
        self.0.authority().certificate_pem()
    }

    pub fn chain_pem(&self) -> String {
        self.0.authority().chain_pem()
    }

    pub fn subject(&self) -> String {
        self.0.authority().subject()
    }

    pub fn not_after(&self) -> String {
        self.0.authority().not_after().to_string()
    }

    pub fn sign_options(&self, options: &JsValue) -> Result<SignOptions, Thrown> {
        Ok(SignOptions(SignCall::Certificate(read_options(options)?)))
    }

    pub fn manifest_options(&self, options: &JsValue) -> Result<SignOptions, Thrown> {
        Ok(SignOptions(SignCall::Manifest(read_options(options)?)))
    }

    pub fn batch_options(&self, options: &JsValue) -> Result<SignOptions, Thrown> {
        let options: ffi::SignManyOptions = read_options(options)?;
        self.0.check_options(&options)?;
        Ok(SignOptions(SignCall::Certificate(options.sign)))
    }

    pub fn begin(&self, request: &Request, options: &SignOptions) -> Result<Signing, Thrown> {
        Ok(Signing(match &options.0 {
            SignCall::Certificate(options) => self.0.sign(&request.0, options, HOST),
            SignCall::Manifest(options) => self.0.sign_manifest(&request.0, options, HOST),
        }?))
    }

    pub fn begin_issue(&self, template: &JsValue, options: &JsValue) -> Result<Signing, Thrown> {
        Ok(Signing(self.0.issue(&read(template, "template")?, &read_options(options)?, HOST)?))
    }
}

impl Ca {
    fn new(mut ca: ffi::Ca) -> Self {
        let key = ca.take_key();
        Self(ca, RefCell::new(key))
    }
}

#[wasm_bindgen]
impl Signing {
    /// Finishes the call with the CA's own key.
    pub fn sign(self, ca: &Ca) -> Result<JsValue, Thrown> {
        let key = ca.1.borrow();
        let key = key.as_ref().ok_or_else(|| InputError::key_failed("the CA has no key", false))?;
        signed_to_js(self.0.sign(key, HOST))
    }
}

#[wasm_bindgen]
pub fn default_concurrency() -> u32 {
    ffi::DEFAULT_CONCURRENCY
}
