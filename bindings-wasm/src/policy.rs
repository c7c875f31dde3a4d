//! The handle for a parsed policy.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Policy(pub(crate) csrkit::Policy);

#[wasm_bindgen]
impl Policy {
    /// Returns another handle, for a call that has found this one among its options.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}
