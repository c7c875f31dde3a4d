//! The WebAssembly half of the npm package. `js/` wraps it, and nobody else sees it.

mod approval;
mod authority;
#[cfg(all(test, target_arch = "wasm32"))]
mod boundary_tests;
pub mod contents;
mod convert;
pub mod enroll;
mod host_crypto;
mod pki;
mod policy;
mod request;
pub mod rewrite;
pub mod trust;

use wasm_bindgen::prelude::*;

pub use approval::Approval;
pub use authority::{Ca, Job, Wanted, create_ca};
pub use convert::Thrown;
use convert::to_js;
pub use pki::{Folder, Settings};
pub use policy::Policy;
pub use request::{Request, Requests};

#[wasm_bindgen(js_name = inspectCertificate)]
pub fn inspect_certificate(file: &[u8]) -> Result<JsValue, Thrown> {
    to_js(&csrkit::inspect_certificate(file)?)
}

#[wasm_bindgen(js_name = containsPrivateKey)]
pub fn contains_private_key(input: &[u8]) -> bool {
    csrkit::contains_private_key(input)
}

#[wasm_bindgen(js_name = parseDuration)]
pub fn parse_duration(text: &str) -> Result<f64, Thrown> {
    Ok(csrkit::parse_duration(text)?.as_secs() as f64)
}

#[wasm_bindgen(js_name = describeDuration)]
pub fn describe_duration(seconds: f64) -> String {
    csrkit::describe_duration(core::time::Duration::from_secs(seconds as u64))
}

#[wasm_bindgen]
pub fn printable(text: &str) -> String {
    csrkit::printable(text).into()
}

#[wasm_bindgen(js_name = usageNames)]
pub fn usage_names() -> Vec<String> {
    csrkit::USAGE_NAMES.iter().copied().map(String::from).collect()
}

#[wasm_bindgen(js_name = inputLimit)]
pub fn input_limit() -> usize {
    csrkit::limits::INPUT_BYTES
}
