//! A parsed policy file.

use csrkit::ffi::File;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read};

#[wasm_bindgen]
pub struct Policy(pub(crate) csrkit::Policy);

#[wasm_bindgen]
impl Policy {
    #[wasm_bindgen(constructor)]
    pub fn new(policy: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(read::<File>(policy, "policy")?.parse(csrkit::Policy::read)?))
    }

    /// Returns another handle, for a call that has found this one among its options.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

#[cfg(feature = "sign")]
#[wasm_bindgen]
impl Policy {
    /// Returns the signers' names and the findings.
    pub fn describe(&self) -> Result<JsValue, Thrown> {
        crate::convert::to_js(&(Vec::from_iter(self.0.signer_names()), Vec::from_iter(self.0.findings())))
    }
}
