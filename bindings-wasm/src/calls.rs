//! Exports the core's table of plain calls, and the few other calls that need no handle.

use csrkit::ffi::calls::*;
use csrkit::ffi::{self, NewCaOptions, RevokeOptions, Signed};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read, read_options, to_js};
use crate::host_signing::HOST;
use crate::policy::Policy;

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

// With an external key, these calls begin in `Signing` or `Ca` instead.
export! {
    fn create_ca(commonName: String, key: File, options: NewCaOptions) -> Signed;
    fn revoke(caCertificate: File, caKey: File, options: RevokeOptions) -> Signed;
}

#[wasm_bindgen]
pub fn create_request(template: &JsValue, key: &JsValue, options: &JsValue) -> Result<JsValue, Thrown> {
    to_js(&ffi::create_request(read(template, "template")?, read(key, "key")?, read_options(options)?, HOST)?)
}

#[wasm_bindgen]
pub fn parse_policy(policy: &JsValue) -> Result<Policy, Thrown> {
    Ok(Policy(read::<File>(policy, "policy")?.parse(csrkit::Policy::read)?))
}
