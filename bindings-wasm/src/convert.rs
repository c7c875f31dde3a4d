//! Values and errors across the boundary.

use csrkit::{InputError, Manifest, Report, Timestamp};
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

use crate::policy::Policy;

/// Thrown as a plain object, which the JavaScript half turns into its own error classes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Thrown {
    InputError(String),
    Refused {
        message: String,
        report: Box<Report>,
        /// JSON with the Failed condition, if a manifest was asked for and a signer would write one.
        manifest: Option<String>,
    },
}

impl From<InputError> for Thrown {
    fn from(error: InputError) -> Self {
        Self::InputError(error.to_string())
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.serialize(&PLAIN).unwrap_or_else(Into::into)
    }
}

const PLAIN: Serializer = Serializer::new().serialize_missing_as_null(true);

pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, Thrown> {
    value.serialize(&PLAIN).map_err(|error| Thrown::InputError(error.to_string()))
}

/// As text, since `JSON.parse` alone treats a key such as `__proto__` as data.
pub(crate) fn to_json(manifest: &Manifest) -> Result<String, Thrown> {
    serde_json::to_string(manifest).map_err(|error| Thrown::InputError(error.to_string()))
}

pub(crate) fn timestamp(unix_seconds: f64) -> Result<Timestamp, InputError> {
    Timestamp::from_unix(unix_seconds as i64)
}

pub(crate) fn options(value: JsValue, policy: Option<Policy>) -> Result<csrkit::Options, Thrown> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Given {
        signer: Option<String>,
        usages: Option<Vec<String>>,
        expiration_seconds: Option<i64>,
        ignore_status: Option<bool>,
        requester: Option<String>,
    }

    let given: Given = serde_wasm_bindgen::from_value(value).map_err(|error| Thrown::InputError(error.to_string()))?;
    let mut options = csrkit::Options::new().ignore_status(given.ignore_status.unwrap_or_default());
    if let Some(signer) = given.signer {
        options = options.signer(&signer);
    }
    if let Some(usages) = given.usages {
        options = options.usages(usages);
    }
    if let Some(seconds) = given.expiration_seconds {
        options = options.expiration_seconds(seconds);
    }
    if let Some(policy) = policy {
        options = options.policy(policy.0);
    }
    if let Some(requester) = given.requester {
        options = options.requester(&requester);
    }
    Ok(options)
}
