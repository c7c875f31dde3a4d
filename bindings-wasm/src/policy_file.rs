//! Reading a policy file.

use csrkit::ffi::File;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read};
use crate::policy::Policy;

#[wasm_bindgen]
pub fn parse_policy(policy: &JsValue) -> Result<Policy, Thrown> {
    Ok(Policy(read::<File>(policy, "policy")?.parse(csrkit::Policy::read)?))
}

/// Returns the signers' names and the findings.
#[cfg(feature = "sign")]
#[wasm_bindgen]
pub fn describe_policy(policy: &Policy) -> Result<JsValue, Thrown> {
    crate::convert::to_js(&(Vec::from_iter(policy.0.signer_names()), Vec::from_iter(policy.0.findings())))
}
