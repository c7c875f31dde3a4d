//! The limits on JSON, which are checked before anything is built from it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::yaml;
use crate::error::InputError;
use crate::limits;

pub(super) fn malformed(error: serde_json::Error) -> InputError {
    InputError::damaged(format!("the JSON is malformed: {error}"))
}

/// The documents of a file of JSON or YAML, as JSON with the same lines.
pub(super) fn from_text(text: &str) -> Result<String, InputError> {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if text.trim_start().starts_with(['{', '[']) && documents.all(|document| document.is_ok()) {
        check_nesting(text)?;
        return Ok(text.into());
    }
    yaml::to_json(text)
}

/// One level of an object. Anything else has no fields.
pub(super) fn fields(object: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

/// A field by its name in the API, or in snake_case as Python's client spells it. A null counts as absent.
pub(super) fn field<'a>(fields: &BTreeMap<String, &'a RawValue>, name: &str) -> Option<&'a RawValue> {
    let in_snake_case = || {
        let letters = name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c]));
        fields.get(&String::from_iter(letters.map(|c| c.to_ascii_lowercase())))
    };
    fields.get(name).or_else(in_snake_case).copied().filter(|value| value.get() != "null")
}

pub(super) fn check_nesting(json: &str) -> Result<(), InputError> {
    let mut depth = 0usize;
    for byte in outside_strings(json) {
        match byte {
            b'[' | b'{' if depth == limits::NESTING => return Err(limits::nested_too_deep()),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// For a document that is about to become a tree.
pub(super) fn check_values(json: &str) -> Result<(), InputError> {
    let mut values = outside_strings(json).filter(|byte| matches!(byte, b'[' | b'{' | b','));
    if json.len() > limits::MANIFEST_VALUES && values.nth(limits::MANIFEST_VALUES).is_some() {
        return Err(limits::too_many_values());
    }
    Ok(())
}

fn outside_strings(json: &str) -> impl Iterator<Item = u8> {
    let bytes = json.as_bytes();
    let mut at = 0;
    core::iter::from_fn(move || {
        let byte = *bytes.get(at)?;
        at += 1;
        if byte == b'"' {
            while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                at += found + 1;
                if bytes[at - 1] == b'"' {
                    break;
                }
                at += 1;
            }
        }
        Some(byte)
    })
}
