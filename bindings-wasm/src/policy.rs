//! A parsed policy file.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Policy(pub(crate) csrkit::Policy);

#[wasm_bindgen]
impl Policy {
    /// Returns another handle, because a call consumes the one that it finds among its options.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn signer_names(&self) -> Vec<String> {
        self.0.signer_names().map(String::from).collect()
    }

    pub fn findings(&self) -> Result<JsValue, JsValue> {
        Ok(Vec::from_iter(self.0.findings()).serialize(&Serializer::json_compatible())?)
    }
}
