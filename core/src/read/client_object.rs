//! Objects from client libraries, which may have snake_case keys and a null for every absent field.

use alloc::string::String;

use serde_json::{Map, Value};

use crate::error::InputError;
use crate::json::{check_values, malformed};

/// The user chooses the keys of these fields, so their case must not change.
const FREE_FORM: [&str; 7] =
    ["labels", "annotations", "extra", "fieldsV1", "selector", "userAnnotations", "unverifiedUserAnnotations"];

const ACRONYMS: [(&str, &str); 5] = [
    ("pod_uid", "podUID"),
    ("node_uid", "nodeUID"),
    ("service_account_uid", "serviceAccountUID"),
    ("stub_pkcs10_request", "stubPKCS10Request"),
    ("cluster_ip", "clusterIP"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    File,
    Client,
}

pub(super) fn parse_object(json: &str, origin: Origin) -> Result<Map<String, Value>, InputError> {
    check_values(json)?;
    let object = serde_json::from_str(json).map_err(malformed)?;
    Ok(if origin == Origin::Client { normalise(object) } else { object })
}

/// Drops nulls, and converts keys to the API's camel case.
fn normalise(object: Map<String, Value>) -> Map<String, Value> {
    let present = object.into_iter().filter(|(_, value)| !value.is_null());
    present
        .map(|(key, value)| {
            let key = camel_case(&key);
            let value = if FREE_FORM.contains(&key.as_str()) { value } else { normalise_value(value) };
            (key, value)
        })
        .collect()
}

fn normalise_value(value: Value) -> Value {
    match value {
        Value::Object(object) => Value::Object(normalise(object)),
        Value::Array(values) => values.into_iter().map(normalise_value).collect(),
        scalar => scalar,
    }
}

fn camel_case(key: &str) -> String {
    if let Some((_, spelled)) = ACRONYMS.iter().find(|(snake, _)| *snake == key) {
        return (*spelled).into();
    }
    let mut words = key.split('_');
    let mut camel = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.push_str(letters.as_str());
    }
    camel
}
