//! Values and errors across the boundary.

use std::time::Duration;

use csrkit::{Error, InputError, Manifest, Portable, Report, SigningKey, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;
use zeroize::Zeroizing;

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

impl Thrown {
    pub(crate) fn refused(refused: &csrkit::Refused, manifest: Option<String>) -> Self {
        Self::Refused { message: refused.to_string(), report: Box::new(refused.report().clone()), manifest }
    }
}

impl From<InputError> for Thrown {
    fn from(error: InputError) -> Self {
        Self::InputError(error.to_string())
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(error) => error.into(),
            Error::Refused(refused) => Self::refused(&refused, None),
        }
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.serialize(&PLAIN).unwrap_or_else(Into::into)
    }
}

const PLAIN: Serializer = Serializer::new().serialize_missing_as_null(true).serialize_maps_as_objects(true);

pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, Thrown> {
    value.serialize(&PLAIN).map_err(|error| Thrown::InputError(error.to_string()))
}

pub(crate) fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, Thrown> {
    serde_wasm_bindgen::from_value(value).map_err(|error| Thrown::InputError(error.to_string()))
}

/// As text, since `JSON.parse` alone treats a key such as `__proto__` as data.
pub(crate) fn to_json(manifest: &Manifest) -> Result<String, Thrown> {
    serde_json::to_string(manifest).map_err(|error| Thrown::InputError(error.to_string()))
}

pub(crate) fn timestamp(unix_seconds: f64) -> Result<Timestamp, InputError> {
    Timestamp::from_unix(unix_seconds as i64)
}

/// A negative one becomes zero, which the core refuses in its own words.
pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::from_secs(seconds as u64)
}

pub(crate) fn read_key(file: Vec<u8>) -> Result<SigningKey, InputError> {
    SigningKey::read(&Zeroizing::new(file), None, &Portable)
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
        trust_requester: Option<bool>,
    }

    let given: Given = from_js(value)?;
    let mut options = csrkit::Options::new()
        .ignore_status(given.ignore_status.unwrap_or_default())
        .trust_requester(given.trust_requester.unwrap_or_default());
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
