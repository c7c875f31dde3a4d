//! Checks on JSON text, which run before anything is built from it.

use alloc::format;

use serde::de::IgnoredAny;

use crate::error::InputError;
use crate::limits;

pub(crate) fn malformed(error: serde_json::Error) -> InputError {
    InputError::damaged(format!("the JSON is malformed: {error}"))
}

/// Accepts any number of documents, one after another.
pub(crate) fn check_syntax(json: &str) -> serde_json::Result<()> {
    serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>().try_for_each(|document| document.map(drop))
}

pub(crate) fn check_nesting(json: &str) -> Result<(), InputError> {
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

/// Call this before a document is parsed into a tree, where each value costs far more memory than its text.
pub(crate) fn check_values(json: &str) -> Result<(), InputError> {
    let mut values = outside_strings(json).filter(|byte| matches!(byte, b'[' | b'{' | b','));
    if json.len() > limits::MANIFEST_VALUES && values.nth(limits::MANIFEST_VALUES).is_some() {
        return Err(limits::too_many_values());
    }
    Ok(())
}

/// Yields the bytes of the JSON, with each string reduced to its opening quote.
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
