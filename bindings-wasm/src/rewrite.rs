//! Writing requests and policies out again. Files are taken by value, so that a key in them is zeroized.

use csrkit::Portable;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::convert::Thrown;

#[wasm_bindgen(js_name = rewriteRequests)]
pub fn rewrite_requests(file: Vec<u8>) -> Result<String, Thrown> {
    Ok(csrkit::rewrite_requests(&Zeroizing::new(file), &Portable)?)
}

#[wasm_bindgen(js_name = rewritePolicy)]
pub fn rewrite_policy(file: Vec<u8>) -> Result<String, Thrown> {
    Ok(csrkit::rewrite_policy(&Zeroizing::new(file))?)
}
