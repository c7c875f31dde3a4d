//! Handles for requests, and the calls that judge one.

use csrkit::{InputError, Manifest, limits};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read_options, to_js};
use crate::provider::{HOST, Runtime};

#[wasm_bindgen]
pub struct Requests(csrkit::Requests);

#[wasm_bindgen]
pub struct Request(pub(crate) csrkit::Request);

/// The options of a check, read once for any number of requests.
#[wasm_bindgen]
pub struct CheckOptions(csrkit::Options);

#[wasm_bindgen]
impl CheckOptions {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(HOST.with_time(read_options(options)?)?))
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
        Ok(Request(self.0.single()?))
    }

    pub fn skipped(&self) -> usize {
        self.0.skipped()
    }

    pub fn all(self) -> Vec<Request> {
        self.0.into_iter().map(Request).collect()
    }
}

#[wasm_bindgen]
impl Request {
    pub fn inspect(&self) -> Result<JsValue, Thrown> {
        to_js(&self.0.inspect(&Runtime)?)
    }

    pub fn check(&self, options: &CheckOptions) -> Result<JsValue, Thrown> {
        to_js(&self.0.check(&options.0, &Runtime)?)
    }

    pub fn manifest(&self, options: &CheckOptions) -> Result<JsValue, Thrown> {
        to_js(&self.to_manifest(options)?)
    }
}

impl Request {
    pub(crate) fn to_manifest(&self, options: &CheckOptions) -> Result<Manifest, InputError> {
        self.0.to_manifest(&self.0.check(&options.0, &Runtime)?)
    }
}

#[wasm_bindgen]
pub fn input_limit() -> usize {
    limits::INPUT_BYTES
}

/// Always fails, with the error for an input that is past that limit.
#[wasm_bindgen]
pub fn refuse_large_input() -> Result<(), Thrown> {
    Err(limits::input_too_large().into())
}
