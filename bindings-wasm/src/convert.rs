//! Converts values and errors between JavaScript and the core.

use csrkit::ffi::{ErrorDetails, TakesPolicy, Value};
use csrkit::{Error, ErrorCode, InputError, Manifest, Report, Timestamp};
use js_sys::{Array, Date, JSON, Map, Number, Uint8Array};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::{JsCast, JsValue};

use crate::policy::Policy;

const PLAIN: Serializer = Serializer::new().serialize_missing_as_null(true).serialize_maps_as_objects(true);

/// An error that is thrown as a plain object, which the JavaScript half turns into its own error classes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Thrown {
    Input(ErrorDetails),
    Refused { message: String, report: Box<Report> },
}

impl From<InputError> for Thrown {
    fn from(error: InputError) -> Self {
        Self::Input(ErrorDetails::new(&error, &|option| option.into()))
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(error) => error.into(),
            Error::Refused(refused) => {
                Self::Refused { message: refused.to_string(), report: Box::new(refused.report().clone()) }
            }
        }
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.serialize(&PLAIN).unwrap_or_else(Into::into)
    }
}

pub(crate) fn now() -> Result<Timestamp, InputError> {
    Timestamp::from_unix((Date::now() / 1000.0) as i64)
}

#[cfg(feature = "full")]
pub(crate) fn read<T: serde::de::DeserializeOwned>(value: &JsValue, name: &str) -> Result<T, InputError> {
    to_value(value).read(name)
}

pub(crate) fn read_options<T: TakesPolicy>(options: &JsValue) -> Result<T, InputError> {
    to_value(options).read_options()
}

/// The value comes from `plain` in `js/values.ts`, which limits its depth.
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
    } else {
        Policy::try_from_js_value(value.clone()).map_or(Value::Other, |policy| Value::Policy(policy.0))
    }
}

pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, Thrown> {
    value.serialize(&PLAIN).map_err(|_| unconvertible())
}

/// Converts by way of JSON text, since `JSON.parse` alone treats a key such as `__proto__` as data.
pub(crate) fn manifest_to_js(manifest: &Manifest) -> Result<JsValue, Thrown> {
    let json = serde_json::to_string(manifest).map_err(|_| unconvertible())?;
    JSON::parse(&json).map_err(|_| unconvertible())
}

fn unconvertible() -> Thrown {
    InputError::new(ErrorCode::Damaged, "the result has a value that JavaScript cannot hold").into()
}
