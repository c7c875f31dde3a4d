//! Writing YAML that kubectl reads back unchanged.
//!
//! The emitters that work without std follow YAML 1.2, and leave bare what 1.1 takes for a number
//! or a boolean. Here a string is quoted unless it is plainly a word.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use serde_json::{Map, Value};

use crate::text::is_printable;

/// Parsers look no more than 1,024 characters ahead for the colon, so a longer key needs a leading `?`.
const MAX_SIMPLE_KEY_LEN: usize = 1000;
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub(super) fn write(object: &Map<String, Value>) -> String {
    let mut yaml = String::new();
    write_mapping(&mut yaml, object, 0, false);
    yaml
}

fn write_mapping(yaml: &mut String, object: &Map<String, Value>, indent: usize, mut continues_line: bool) {
    // The keys are sorted here, since a feature of serde_json that any other crate may turn on changes the order.
    let mut keys: Vec<&String> = object.keys().collect();
    keys.sort_unstable();
    for key in keys {
        if !core::mem::take(&mut continues_line) {
            yaml.extend(core::iter::repeat_n(' ', indent));
        }
        let start = yaml.len();
        write_string(yaml, key);
        if yaml.len() - start > MAX_SIMPLE_KEY_LEN {
            yaml.insert_str(start, "? ");
            yaml.push('\n');
            yaml.extend(core::iter::repeat_n(' ', indent));
        }
        yaml.push(':');
        write_value(yaml, &object[key], indent, false);
    }
}

/// Writes what follows a key's colon, or the dash of a sequence's item.
fn write_value(yaml: &mut String, value: &Value, indent: usize, is_item: bool) {
    match value {
        Value::Object(object) if !object.is_empty() => {
            yaml.push(if is_item { ' ' } else { '\n' });
            write_mapping(yaml, object, indent + 2, is_item);
        }
        Value::Array(items) if !items.is_empty() => {
            yaml.push('\n');
            let indent = if is_item { indent + 2 } else { indent };
            for item in items {
                yaml.extend(core::iter::repeat_n(' ', indent).chain(['-']));
                write_value(yaml, item, indent, true);
            }
        }
        Value::String(text) => {
            yaml.push(' ');
            write_string(yaml, text);
            yaml.push('\n');
        }
        other => drop(writeln!(yaml, " {other}")),
    }
}

fn write_string(yaml: &mut String, text: &str) {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" ./+=_-:".contains(&byte))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_word {
        return yaml.push_str(text);
    }
    yaml.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => yaml.extend(['\\', c]),
            '\n' => yaml.push_str("\\n"),
            _ if is_printable(c) => yaml.push(c),
            _ => drop(write!(yaml, "\\U{:08x}", u32::from(c))),
        }
    }
    yaml.push('"');
}
