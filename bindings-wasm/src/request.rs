//! Reading and judging requests.

use std::cell::OnceCell;

use csrkit::calls;
use wasm_bindgen::prelude::*;

use crate::convert::{HOST, Thrown, manifest_to_js, read, to_js, to_value};
use crate::host_crypto::{Recorder, SignatureCheck, VerifiedByHost};

#[wasm_bindgen]
pub struct Requests(csrkit::Requests);

#[wasm_bindgen]
pub struct Request {
    pub(crate) core: csrkit::Request,
    /// What [`Request::proof`] has put to the host.
    asked: OnceCell<Option<SignatureCheck>>,
}

/// The options of a check, read once for any number of requests.
#[wasm_bindgen]
pub struct CheckOptions(csrkit::Options);

#[wasm_bindgen]
impl CheckOptions {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(HOST.with_time(to_value(options).read_options()?)?))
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

/// In each method, `verified` says that the host has verified the request's [`Request::proof`].
#[wasm_bindgen]
impl Request {
    /// The signature for the host to verify; null if the core has refused its key or algorithm.
    pub fn proof(&self) -> Result<JsValue, Thrown> {
        let check = self.asked.get_or_init(|| {
            let recorder = Recorder::default();
            // Whatever is wrong with the request, the real call says.
            self.core.is_signature_valid(&recorder);
            recorder.check.take()
        });
        to_js(&check.as_ref().and_then(SignatureCheck::proof))
    }

    pub fn inspect(&self, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&self.core.inspect(&self.crypto(verified))?)
    }

    pub fn check(&self, options: &CheckOptions, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&self.core.check(&options.0, &self.crypto(verified))?)
    }

    pub fn manifest(&self, options: &CheckOptions, verified: bool, as_yaml: bool) -> Result<JsValue, Thrown> {
        let manifest = self.core.to_manifest(&self.core.check(&options.0, &self.crypto(verified))?)?;
        if as_yaml { Ok(manifest.to_yaml().into()) } else { manifest_to_js(&manifest) }
    }

    pub fn decide_approval(&self, options: &JsValue, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&calls::decide_approval(&self.core, to_value(options).read_options()?, &self.crypto(verified))?)
    }

    pub fn with_approval(&self, message: &JsValue) -> Result<JsValue, Thrown> {
        manifest_to_js(&self.core.with_approval(&read::<String>(message, "message")?)?)
    }
}

impl Request {
    fn new(core: csrkit::Request) -> Self {
        Self { core, asked: OnceCell::new() }
    }

    pub(crate) fn crypto(&self, verified: bool) -> VerifiedByHost<'_> {
        VerifiedByHost(if verified { self.asked.get().and_then(Option::as_ref) } else { None })
    }
}
