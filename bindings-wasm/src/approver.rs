//! The handle for an approver.

use csrkit::ffi;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read, read_options, to_js};
use crate::provider::Runtime;
use crate::request::Request;

#[wasm_bindgen]
pub struct Approver(ffi::Approver);

#[wasm_bindgen]
impl Approver {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::Approver::new(read_options(options)?)?))
    }

    pub fn set_node(&mut self, json: &str) -> Result<(), Thrown> {
        Ok(self.0.set_node(json)?)
    }

    pub fn remove_node(&mut self, name: &JsValue) -> Result<(), Thrown> {
        self.0.remove_node(&read::<String>(name, "name")?);
        Ok(())
    }

    pub fn decide(&self, request: &Request) -> Result<JsValue, Thrown> {
        to_js(&self.0.decide(&request.0, &Runtime)?)
    }
}
