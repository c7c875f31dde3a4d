//! Turning text into JSON, and looking at one level of an object without parsing the rest.

use alloc::collections::BTreeMap;
use alloc::string::String;

use serde_json::value::RawValue;

use super::yaml;
use crate::error::InputError;
use crate::json::{check_nesting, check_syntax};

pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// Converts a file of JSON or YAML documents to JSON, in which every value stays on its line.
pub(super) fn from_text(text: &str) -> Result<String, InputError> {
    if text.trim_start().starts_with(['{', '[']) && check_syntax(text).is_ok() {
        check_nesting(text)?;
        return Ok(text.into());
    }
    yaml::to_json(text)
}

/// Returns an object's fields with their values unparsed. Any other JSON has no fields.
pub(super) fn fields(object: &str) -> Fields<'_> {
    serde_json::from_str(object).unwrap_or_default()
}

/// Finds a field by its name in the API, or in snake_case as Python's client spells it. A null counts as absent.
pub(super) fn field<'a>(fields: &BTreeMap<String, &'a RawValue>, name: &str) -> Option<&'a RawValue> {
    let in_snake_case = || {
        let letters = name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c]));
        fields.get(&String::from_iter(letters.map(|c| c.to_ascii_lowercase())))
    };
    fields.get(name).or_else(in_snake_case).copied().filter(|value| value.get() != "null")
}
