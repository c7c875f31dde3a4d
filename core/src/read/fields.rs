//! Taking typed fields out of a manifest, with a finding for each that the API could not decode.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Map, Value};

use crate::report::{Code, Finding};
use crate::text::{near_miss, printable, quoted};

/// Only this many are reported, so that a report is never as long as its manifest.
const MAX_UNKNOWN_FIELDS: usize = 20;

pub(super) struct Fields {
    /// The prefix of each field's name, such as `spec.`.
    path: &'static str,
    unread: Map<String, Value>,
    known: Vec<&'static str>,
    findings: Vec<Finding>,
}

impl Fields {
    pub(super) fn new(path: &'static str, object: Map<String, Value>) -> Self {
        Self { path, unread: object, known: Vec::new(), findings: Vec::new() }
    }

    /// A null counts as absent.
    pub(super) fn any(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.unread.remove(key).filter(|value| !value.is_null())
    }

    pub(super) fn skip(&mut self, keys: &[&'static str]) {
        keys.iter().for_each(|key| drop(self.any(key)));
    }

    pub(super) fn string(&mut self, key: &'static str) -> Option<String> {
        self.typed(key, "a string", "write it in double quotes", string)
    }

    pub(super) fn strings(&mut self, key: &'static str) -> Option<Vec<String>> {
        self.typed(key, "a list of strings", "write it as [\"first\", \"second\"]", strings)
    }

    pub(super) fn object(&mut self, key: &'static str) -> Map<String, Value> {
        self.typed(key, "a mapping", "put its fields on indented lines below it", object).unwrap_or_default()
    }

    pub(super) fn string_map(&mut self, key: &'static str) -> Vec<(String, String)> {
        let entries = |value| object(value)?.into_iter().map(|(key, value)| Some((key, string(value)?))).collect();
        self.typed(key, "a mapping of strings", "write each value in double quotes", entries).unwrap_or_default()
    }

    pub(super) fn typed<T>(
        &mut self,
        key: &'static str,
        wanted: &str,
        help: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(self.any(key)?);
        if converted.is_none() {
            let field = format!("{}{key}", self.path);
            let message = format!("{field} must be {wanted}");
            self.findings.push(Code::FieldType.error(field, message, help).naming_field());
        }
        converted
    }

    /// Returns the findings so far, and one for each field that was never read.
    pub(super) fn finish(mut self) -> Vec<Finding> {
        for key in self.unread.keys().take(MAX_UNKNOWN_FIELDS) {
            let help = match near_miss(key, self.known.iter().copied()) {
                Some(meant) => format!("spell it {meant}"),
                None => "remove it, or check its indentation".into(),
            };
            let field = format!("{}{}", self.path, printable(key).chars().take(63).collect::<String>());
            let message = format!(
                "the API has no field {}: it is dropped, and kubectl refuses it unless given --validate=false",
                quoted(&field)
            );
            self.findings.push(Code::FieldUnknown.warning(field, message, help));
        }
        self.findings
    }
}

/// Go leaves a string empty for a null.
fn string(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Null => Some(String::new()),
        _ => None,
    }
}

pub(super) fn strings(value: Value) -> Option<Vec<String>> {
    match value {
        Value::Array(values) => values.into_iter().map(string).collect(),
        Value::Null => Some(Vec::new()),
        _ => None,
    }
}

pub(super) fn object(value: Value) -> Option<Map<String, Value>> {
    match value {
        Value::Object(object) => Some(object),
        _ => None,
    }
}
