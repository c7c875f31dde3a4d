//! An option whose absence means "all", so that a list which came out empty must not pass for it.

use alloc::string::String;
use alloc::vec::Vec;

use serde::de::{Deserialize, Deserializer, Error as _};

const EMPTY: &str = "the list is empty: give at least one name, or leave the option out to mean all names";

/// This is meant for `deserialize_with`. The result is empty only if the option is absent.
pub(crate) fn non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Option::<Vec<String>>::deserialize(deserializer)? {
        Some(list) if list.is_empty() => Err(D::Error::custom(EMPTY)),
        list => Ok(list.unwrap_or_default()),
    }
}
