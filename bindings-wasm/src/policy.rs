//! A parsed policy file.

use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, to_js};

#[wasm_bindgen]
pub struct Policy(pub(crate) csrkit::Policy);

#[wasm_bindgen]
impl Policy {
    /// Another handle. A call uses up the one that it finds among its options.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn signer_names(&self) -> Vec<String> {
        self.0.signer_names().map(String::from).collect()
    }

    pub fn findings(&self) -> Result<JsValue, Thrown> {
        to_js(&Vec::from_iter(self.0.findings()))
    }
}
