//! Exports the core's table of plain calls, and the other calls that only the whole package has.

use csrkit::ffi;
use csrkit::ffi::calls::*;
use wasm_bindgen::prelude::*;

use crate::authority::Ca;
use crate::convert::{Thrown, read, read_options, to_js};
use crate::provider::{HOST, Runtime};
use crate::request::{CheckOptions, Request};
use crate::signing::{Signing, signed_to_js};

macro_rules! export {
    ($($(#[$doc:meta])* fn $call:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[wasm_bindgen]
        #[allow(non_snake_case)]
        pub fn $call($($argument: JsValue),*) -> Result<JsValue, Thrown> {
            let result: $result = ffi::$call($(read::<$type>(&$argument, stringify!($argument))?,)* HOST)?;
            to_js(&result)
        }
    )*};
}

csrkit::with_plain_calls!(export);

#[wasm_bindgen]
pub fn create_ca(name: &JsValue, key: &JsValue, options: &JsValue) -> Result<JsValue, Thrown> {
    signed_to_js(ffi::create_ca(read(name, "commonName")?, read(key, "key")?, read(options, "options")?, HOST))
}

#[wasm_bindgen]
pub fn create_request(template: &JsValue, key: &JsValue, options: &JsValue) -> Result<JsValue, Thrown> {
    signed_to_js(ffi::create_request(read(template, "template")?, read(key, "key")?, read_options(options)?, HOST))
}

#[wasm_bindgen]
pub fn revoke(certificate: &JsValue, key: &JsValue, options: &JsValue) -> Result<JsValue, Thrown> {
    signed_to_js(ffi::revoke(read(certificate, "caCertificate")?, read(key, "caKey")?, read(options, "options")?, HOST))
}

#[wasm_bindgen]
impl Signing {
    pub fn of_ca(name: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::begin_ca(read(name, "commonName")?, read(options, "options")?, HOST)?))
    }
}

#[wasm_bindgen]
impl Ca {
    pub fn begin_intermediate(&self, name: &JsValue, key: &JsValue, options: &JsValue) -> Result<Signing, Thrown> {
        let (name, key, options) = (read(name, "commonName")?, read(key, "key")?, read(options, "options")?);
        Ok(Signing(self.0.begin_intermediate(name, key, options, HOST)?))
    }

    pub fn begin_revocation(&self, options: &JsValue) -> Result<Signing, Thrown> {
        Ok(Signing(ffi::begin_revocation(&self.0, &read(options, "options")?, &HOST)?))
    }
}

#[wasm_bindgen]
impl Request {
    pub fn decide_approval(&self, options: &JsValue) -> Result<JsValue, Thrown> {
        to_js(&ffi::decide_approval(&self.0, read_options(options)?, &Runtime)?)
    }

    pub fn with_approval(&self, message: &JsValue) -> Result<JsValue, Thrown> {
        to_js(&self.0.with_approval(&read::<String>(message, "message")?)?)
    }

    pub fn manifest_yaml(&self, options: &CheckOptions) -> Result<String, Thrown> {
        Ok(self.to_manifest(options)?.to_yaml())
    }
}
