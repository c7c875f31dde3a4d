//! Strict access to a file of settings, such as a policy. Every error names its line.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{ErrorCode, InputError};
use crate::json;
use crate::limits;
use crate::text::{near_miss, quoted};

pub(crate) struct Settings {
    json: String,
    /// The name of the file in errors, such as "the policy".
    title: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    file: &'a Settings,
    /// This is a slice of the file's JSON, so its address gives its line.
    json: &'a str,
}

/// A mapping whose keys are all known.
pub(crate) struct Entries<'a> {
    mapping: Node<'a>,
    entries: Vec<(String, Node<'a>)>,
}

impl Settings {
    /// Checks the size of the source before it calls `to_json`, which must return well-formed JSON.
    pub(crate) fn new(
        title: &'static str,
        source_len: usize,
        to_json: &dyn Fn() -> Result<String, InputError>,
    ) -> Result<Self, InputError> {
        if source_len > limits::MANIFEST_BYTES {
            return Err(InputError::limit(format!("{title} is too large: the limit is 4 MiB")));
        }
        let with_title = |error: InputError| match error.code() {
            ErrorCode::TooLarge => error.at(title),
            _ => error.with_code(ErrorCode::SettingsInvalid).at(title),
        };
        let json = to_json().map_err(with_title)?;
        json::check_values(&json).map_err(with_title)?;
        Ok(Self { json, title })
    }

    pub(crate) fn from_json(text: &str, title: &'static str) -> Result<Self, InputError> {
        Self::new(title, text.len(), &|| {
            json::check_nesting(text)?;
            json::check_syntax(text).map_err(json::malformed)?;
            Ok(text.into())
        })
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        let documents = serde_json::Deserializer::from_str(&self.json).into_iter::<&RawValue>().flatten();
        documents.map(|json| Node { file: self, json: json.get() }).filter(|node| !node.is_null())
    }

    pub(crate) fn root(&self) -> Result<Node<'_>, InputError> {
        let mut documents = self.documents();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (_, Some(second)) => Err(second.error("there is a second document, but only one is read")),
            (None, None) => Err(InputError::new(ErrorCode::SettingsInvalid, format!("{} is empty", self.title))),
        }
    }
}

impl<'a> Node<'a> {
    pub(crate) fn json(self) -> &'a str {
        self.json
    }

    pub(crate) fn error(self, problem: &str) -> InputError {
        let offset = self.json.as_ptr().addr() - self.file.json.as_ptr().addr();
        let line = 1 + memchr::memchr_iter(b'\n', &self.file.json.as_bytes()[..offset]).count();
        InputError::new(ErrorCode::SettingsInvalid, format!("{}, line {line}: {problem}", self.file.title))
    }

    /// Requires a string, and converts it with `parse`.
    pub(crate) fn parse<T>(self, parse: &dyn Fn(&str) -> Result<T, String>) -> Result<T, InputError> {
        let text: String = serde_json::from_str(self.json)
            .map_err(|_| self.error("a string belongs here: write it in double quotes"))?;
        parse(&text).map_err(|problem| self.error(&problem))
    }

    pub(crate) fn items(self) -> Result<Vec<Self>, InputError> {
        let items: Vec<&RawValue> =
            serde_json::from_str(self.json).map_err(|_| self.error("a list belongs here, such as [a, b]"))?;
        Ok(items.into_iter().map(|item| self.child(item)).collect())
    }

    /// Looks up one key of a mapping, and does not check the other keys.
    pub(crate) fn entry(self, key: &str) -> Result<Option<Self>, InputError> {
        match self.pairs()?.into_iter().find(|(name, _)| name.json.trim_matches('"').eq_ignore_ascii_case(key)) {
            Some((name, _)) if name.json.trim_matches('"') != key => {
                Err(name.error(&format!("the key is spelt {key}")))
            }
            found => Ok(found.map(|(_, value)| value)),
        }
    }

    pub(crate) fn entries(self, known: &[&str]) -> Result<Entries<'a>, InputError> {
        let mut entries: Vec<(String, Self)> = Vec::new();
        for (key, value) in self.pairs()? {
            let name = key.parse(&|name| Ok(String::from(name)))?;
            if !known.contains(&name.as_str()) {
                let hint = near_miss(&name, known.iter().copied()).map_or_else(
                    || format!("the keys here are {}", known.join(", ")),
                    |meant| format!("did you mean {meant}?"),
                );
                return Err(key.error(&format!("unknown key {}: {hint}", quoted(&name))));
            }
            if entries.iter().any(|(earlier, _)| *earlier == name) {
                return Err(key.error(&format!("the key {name} is there twice")));
            }
            entries.push((name, value));
        }
        Ok(Entries { mapping: self, entries })
    }

    fn pairs(self) -> Result<Vec<(Self, Self)>, InputError> {
        let pairs = serde_json::Deserializer::from_str(self.json).deserialize_map(Pairs);
        let pairs = pairs.map_err(|_| self.error("a mapping of keys and values belongs here"))?;
        Ok(pairs.into_iter().map(|(key, value)| (self.child(key), self.child(value))).collect())
    }

    fn child(self, json: &'a RawValue) -> Self {
        Self { json: json.get(), ..self }
    }

    pub(crate) fn is_null(self) -> bool {
        self.json == "null"
    }
}

impl<'a> Entries<'a> {
    /// A null counts as absent.
    pub(crate) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.even_if_null(key).filter(|value| !value.is_null())
    }

    /// Use this for a key whose absence allows more, so that a value left out by mistake is noticed.
    pub(crate) fn even_if_null(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub(crate) fn required(&self, key: &str) -> Result<Node<'a>, InputError> {
        self.get(key).ok_or_else(|| self.mapping.error(&format!("the key {key} is missing")))
    }
}

/// Collects a mapping's entries in their order, including repeated keys.
struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        core::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Converts each string of a list with `parse`. An absent list counts as empty.
pub(crate) fn list<T>(node: Option<Node<'_>>, parse: &dyn Fn(&str) -> Result<T, String>) -> Result<Vec<T>, InputError> {
    node.map_or(Ok(Vec::new()), Node::items)?.into_iter().map(|item| item.parse(parse)).collect()
}
