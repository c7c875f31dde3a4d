//! Converts values and errors between JavaScript and the core.

use csrkit::ffi::{ErrorDetails, TakesPolicy, Value};
use csrkit::{Error, ErrorCode, InputError, Report, Timestamp};
use js_sys::{Array, Date, JSON, Map, Number, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::policy::Policy;

#[wasm_bindgen]
extern "C" {
    /// A [`Policy`] that JavaScript owns.
    type PolicyHandle;

    #[wasm_bindgen(method)]
    fn share(this: &PolicyHandle) -> Policy;
}

/// An error that is thrown as a plain object, which the JavaScript half turns into its own error classes.
pub struct Thrown(JsValue);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Details<'a> {
    Input(ErrorDetails),
    Refused { message: String, report: &'a Report },
}

impl From<InputError> for Thrown {
    fn from(error: InputError) -> Self {
        Details::Input(ErrorDetails::new(&error, &|option| option.into())).into()
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(error) => error.into(),
            Error::Refused(refused) => {
                Details::Refused { message: refused.to_string(), report: refused.report() }.into()
            }
        }
    }
}

impl From<Details<'_>> for Thrown {
    fn from(details: Details<'_>) -> Self {
        Self(to_js(&details).unwrap_or_else(Into::into))
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}

pub(crate) fn now() -> Result<Timestamp, InputError> {
    Timestamp::from_unix((Date::now() / 1000.0) as i64)
}

pub(crate) fn read<T: serde::de::DeserializeOwned>(value: &JsValue, name: &str) -> Result<T, InputError> {
    to_value(value).read(name)
}

pub(crate) fn read_options<T: TakesPolicy>(options: &JsValue) -> Result<T, InputError> {
    to_value(options).read_options()
}

/// The value comes from `plain` in `js/values.ts`, which limits its depth, and leaves no other object than a policy.
fn to_value(value: &JsValue) -> Value {
    if let Some(text) = value.as_string() {
        text.into()
    } else if value.is_null_or_undefined() {
        Value::Null
    } else if let Some(flag) = value.as_bool() {
        Value::Bool(flag)
    } else if let Some(number) = value.as_f64() {
        if Number::is_safe_integer(value) { Value::Integer(number as i64) } else { Value::Other }
    } else if let Some(map) = value.dyn_ref::<Map>() {
        let mut entries = Vec::new();
        map.for_each(&mut |value, key| entries.push((key.as_string().unwrap_or_default(), to_value(&value))));
        Value::Map(entries)
    } else if let Some(items) = value.dyn_ref::<Array>() {
        Value::List(items.iter().map(|item| to_value(&item)).collect())
    } else if let Some(bytes) = value.dyn_ref::<Uint8Array>() {
        Value::Bytes(bytes.to_vec().into())
    } else if value.is_object() {
        Value::Policy(value.unchecked_ref::<PolicyHandle>().share().0)
    } else {
        Value::Other
    }
}

/// Converts by way of JSON text, which is smaller and faster than building each object through the boundary.
pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, Thrown> {
    parse_json(serde_json::to_string(value))
}

fn parse_json(json: serde_json::Result<String>) -> Result<JsValue, Thrown> {
    let value = json.ok().and_then(|json| JSON::parse(&Zeroizing::new(json)).ok());
    value
        .ok_or_else(|| InputError::new(ErrorCode::Damaged, "the result has a value that JavaScript cannot hold").into())
}
