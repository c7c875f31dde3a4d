//! Reads and validates the lists of names that a server accepts.

use alloc::string::String;
use alloc::vec::Vec;

use crate::error::InputError;

/// Splits each entry at its commas, as etcd does with its flags. A name that contains a comma is written `a\,b`.
pub(super) fn parse<T: Into<String>>(entries: impl IntoIterator<Item = T>) -> Vec<String> {
    let split = |entry: T| {
        let entry = entry.into().replace("\\,", "\0");
        Vec::from_iter(entry.split(',').map(|name| name.replace('\0', ",")))
    };
    entries.into_iter().flat_map(split).collect()
}

/// A list that came out empty was meant to restrict, but etcd would take it for no restriction. An empty name would
/// match every certificate that has no common name.
pub(super) fn check(option: &'static str, names: Option<&[String]>) -> Result<(), InputError> {
    let problem = match names {
        Some([]) => "the list of allowed names is empty: give at least one name, or leave the option out to allow all",
        Some(names) if names.iter().any(|name| name.trim().is_empty()) => {
            "an allowed name is empty: look for an unset variable or a stray comma"
        }
        _ => return Ok(()),
    };
    Err(InputError::invalid(option, problem))
}
