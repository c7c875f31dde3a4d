//! What a YAML scalar means to kubectl, which reads YAML 1.1: `no` is false, and `0600` is 384.

use alloc::format;
use alloc::string::String;
use core::fmt::Write;

use saphyr_parser::{ScalarStyle, Tag};
use serde_json::Number;

use crate::x509::pem;

pub(super) fn write_scalar(json: &mut String, text: &str, style: ScalarStyle, tag: Option<&Tag>) {
    let is_typed = match tag.filter(|tag| tag.is_yaml_core_schema()).map(|tag| tag.suffix.as_str()) {
        Some("binary") => {
            let bytes = pem::decode_base64(text.as_bytes(), b"");
            return write_string(json, &bytes.as_deref().map_or(text.into(), String::from_utf8_lossy));
        }
        Some("int" | "float" | "bool" | "null") => true,
        _ => tag.is_none() && style == ScalarStyle::Plain,
    };
    if !(is_typed && write_typed(json, text).is_some()) {
        write_string(json, text);
    }
}

pub(super) fn write_string(json: &mut String, text: &str) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        let _ = write!(json, "{}", serde_json::Value::from(text));
    } else {
        json.extend(["\"", text, "\""]);
    }
}

/// Returns None if the text is only a string.
fn write_typed(json: &mut String, text: &str) -> Option<()> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => json.push_str("null"),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => json.push_str("true"),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => json.push_str("false"),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            let number = integer(&digits).map(Into::into).or_else(|| float(&digits))?;
            write!(json, "{number}").ok()?;
        }
        _ => return None,
    }
    Some(())
}

fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let size = i64::from_str_radix(digits, radix).ok()?;
    Some(if text.starts_with('-') { -size } else { size })
}

/// The number is respelled for JSON's parser, which every build has. Rust's own would add 12 kB to a page's download.
fn float(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() || whole.starts_with('-') {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    format!("{sign}{whole}.{fraction}0e{exponent}").parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_float_is_read_as_rust_reads_it() {
        let numbers = ["1.5", ".5", "-.5", "+1.", "08", "007.25", "1e3", "1E+3", "-2.5e-3", "0.0", "600.0"];
        let others = [".", "-", "1e", ".e3", "--1", "+-1", "1.2.3", "1.-2", "10.0.0.1", "1e3e3", "1.5h", "1 2", "0x.1"];
        for text in numbers.into_iter().chain(others) {
            assert_eq!(super::float(text).and_then(|number| number.as_f64()), text.parse().ok(), "{text}");
        }
        assert_eq!(super::float("1e999"), None);
    }
}
