//! Handles for requests, and the calls that judge one.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, manifest_to_js, now, read_options, to_js};
use crate::host_crypto::{Recorder, SignatureCheck, VerifiedByHost};

#[wasm_bindgen]
pub struct Requests(csrkit::Requests);

#[wasm_bindgen]
pub struct Request {
    pub(crate) core: csrkit::Request,
    /// The signature that [`Request::proof`] asked the host to verify.
    asked: OnceCell<Option<SignatureCheck>>,
}

/// The options of a check, read once for any number of requests.
#[wasm_bindgen]
pub struct CheckOptions(csrkit::Options);

#[wasm_bindgen]
impl CheckOptions {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue) -> Result<Self, Thrown> {
        let mut options: csrkit::Options = read_options(options)?;
        options.now = Some(options.now.map_or_else(now, Ok)?);
        Ok(Self(options))
    }
}

#[wasm_bindgen]
impl Requests {
    pub fn from_file(bytes: &[u8]) -> Result<Self, Thrown> {
        Ok(Self(csrkit::read(bytes)?))
    }

    pub fn from_object(json: &str) -> Result<Self, Thrown> {
        Ok(Self(csrkit::read_object(json)?))
    }

    pub fn single(self) -> Result<Request, Thrown> {
        Ok(Request::new(self.0.single()?))
    }

    pub fn skipped(&self) -> usize {
        self.0.skipped()
    }

    pub fn all(self) -> Vec<Request> {
        self.0.into_iter().map(Request::new).collect()
    }
}

/// In each method, `verified` is either the host's function that verifies a proof synchronously, or a boolean that says
/// whether the host has already verified the request's [`Request::proof`].
#[wasm_bindgen]
impl Request {
    /// Returns the signature for the host to verify, null if there is none, or false if no host has its algorithm.
    pub fn proof(&self) -> Result<JsValue, Thrown> {
        let check = self.asked.get_or_init(|| {
            let recorder = Recorder::default();
            // The result is ignored, because the real call reports whatever is wrong with the request.
            self.core.is_signature_valid(&recorder);
            recorder.0.take()
        });
        match check.as_ref().map(SignatureCheck::proof) {
            Some(None) => Ok(JsValue::FALSE),
            proof => to_js(&proof),
        }
    }

    pub fn inspect(&self, verified: &JsValue) -> Result<JsValue, Thrown> {
        to_js(&self.core.inspect(&self.crypto(verified))?)
    }

    pub fn check(&self, options: &CheckOptions, verified: &JsValue) -> Result<JsValue, Thrown> {
        to_js(&self.core.check(&options.0, &self.crypto(verified))?)
    }

    pub fn manifest(&self, options: &CheckOptions, verified: &JsValue, as_yaml: bool) -> Result<JsValue, Thrown> {
        let manifest = self.core.to_manifest(&self.core.check(&options.0, &self.crypto(verified))?)?;
        if as_yaml { Ok(manifest.to_yaml().into()) } else { manifest_to_js(&manifest) }
    }
}

#[cfg(feature = "full")]
#[wasm_bindgen]
impl Request {
    pub fn decide_approval(&self, options: &JsValue, verified: &JsValue) -> Result<JsValue, Thrown> {
        to_js(&csrkit::ffi::decide_approval(&self.core, read_options(options)?, &self.crypto(verified))?)
    }

    pub fn with_approval(&self, message: &JsValue) -> Result<JsValue, Thrown> {
        manifest_to_js(&self.core.with_approval(&crate::convert::read::<String>(message, "message")?)?)
    }
}

impl Request {
    fn new(core: csrkit::Request) -> Self {
        Self { core, asked: OnceCell::new() }
    }

    pub(crate) fn crypto<'a>(&'a self, verified: &'a JsValue) -> VerifiedByHost<'a> {
        match verified.dyn_ref() {
            Some(verify) => VerifiedByHost::Now(verify),
            None if *verified == true => VerifiedByHost::Before(self.asked.get().and_then(Option::as_ref)),
            None => VerifiedByHost::Before(None),
        }
    }
}

#[wasm_bindgen]
pub fn input_limit() -> usize {
    csrkit::limits::INPUT_BYTES
}
