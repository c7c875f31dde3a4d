//! An option whose absence means "all", so that a list which came out empty must not pass for it.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer};

/// The check runs inside the deserializer, which then adds the option's name to the error.
#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
struct NonEmpty(Vec<String>);

impl TryFrom<Vec<String>> for NonEmpty {
    type Error = &'static str;

    fn try_from(list: Vec<String>) -> Result<Self, Self::Error> {
        if list.is_empty() {
            return Err("the list is empty: give at least one name, or leave the option out to mean all names");
        }
        Ok(Self(list))
    }
}

/// This is meant for `deserialize_with`. The result is empty only if the option is absent.
pub(crate) fn non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Option::<NonEmpty>::deserialize(deserializer)?.map(|list| list.0).unwrap_or_default())
}
