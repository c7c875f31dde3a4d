//! The `name=value` pairs of a key's URI. No error repeats a value, which may be a secret put there by mistake.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub(super) struct Attributes(BTreeMap<&'static str, Vec<u8>>);

impl Attributes {
    pub(super) fn parse(text: &str, known: &[&'static str]) -> Result<Self, String> {
        let mut found = BTreeMap::new();
        for pair in text.split([';', '?', '&']).filter(|pair| !pair.is_empty()) {
            let parts =
                pair.split_once('=').and_then(|(name, value)| Some((known.iter().find(|one| **one == name)?, value)));
            let (name, value) = parts.ok_or_else(|| {
                format!("the key's URI takes only {}. A secret goes into a file, never into a flag", known.join(", "))
            })?;
            if value.is_empty() || found.insert(*name, percent_decode_str(value).collect()).is_some() {
                return Err(format!("the key's URI must have one value for {name}"));
            }
        }
        Ok(Self(found))
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| String::from_utf8_lossy(value).into_owned())
    }
}
