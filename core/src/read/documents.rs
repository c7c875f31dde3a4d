//! Walking the Kubernetes objects of JSON documents and Lists, without building a tree.

use alloc::string::String;
use core::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json::fields;
use super::kinds::infer_kind;
use super::text::{LineCounter, offset_in};
use crate::error::InputError;
use crate::json::{check_nesting, malformed};
use crate::limits;
use crate::request::KIND;
use crate::text::near_miss;

/// What [`walk`] meets. Each text is a slice of the walked one.
pub(super) enum Document<'a> {
    Object(Object<'a>),
    /// The start of a List, with the kind of its items if it has only one.
    List(Option<&'a str>),
    /// A string, a number or the like.
    Scalar(&'a str),
}

pub(super) struct Object<'a> {
    pub(super) json: &'a str,
    /// The object's own version, or else that of its typed list. It is empty if neither has one.
    pub(super) api_version: String,
    /// The object's own kind, or else that of its typed list, or else the one that its fields show.
    pub(super) kind: Option<&'a str>,
    pub(super) spec: Option<&'a str>,
    pub(super) line: usize,
    pub(super) in_list: bool,
}

pub(super) fn walk(json: &str, visit: &mut dyn FnMut(Document<'_>)) -> Result<(), InputError> {
    check_nesting(json)?;
    let mut walker = Walker { json, lines: LineCounter::new(json), visit };
    let mut documents = serde_json::Deserializer::from_str(json).into_iter::<&RawValue>();
    documents.try_for_each(|document| walker.add(document.map_err(malformed)?.get(), None))
}

/// An object with a wrong kind counts too, so that it gets a finding and does not vanish.
pub(super) fn is_meant_as_request(object: &Object<'_>) -> bool {
    if object.kind.is_some_and(|kind| kind == KIND || near_miss(kind, [KIND]).is_some()) {
        return true;
    }
    let spec = fields(object.spec.unwrap_or_default());
    let has_request = spec.contains_key("request");
    let has_signer = spec.contains_key("signerName") || spec.contains_key("signer_name");
    match object.kind {
        None => has_request || has_signer,
        Some(_) => has_request && (has_signer || object.api_version.starts_with("certificates.k8s.io/")),
    }
}

/// What a typed list such as a SecretList says of its items, since the API leaves it out of each. Others say nothing.
#[derive(Clone, Copy, Default)]
struct ItemType<'k> {
    api_version: Option<&'k str>,
    kind: Option<&'k str>,
}

struct Walker<'a, 'v> {
    json: &'a str,
    lines: LineCounter<'a>,
    visit: &'v mut dyn FnMut(Document<'_>),
}

impl<'a> Walker<'a, '_> {
    /// `list` is None for a document that is in no list.
    fn add(&mut self, json: &'a str, list: Option<ItemType<'_>>) -> Result<(), InputError> {
        if let Some(rest) = json.strip_prefix('[') {
            if list.is_none() && rest.trim() == "]" {
                (self.visit)(Document::List(None));
            }
            return self.add_items(json, ItemType::default());
        }
        if !json.starts_with('{') {
            (self.visit)(Document::Scalar(json));
            return Ok(());
        }
        let line = self.lines.line_at(offset_in(self.json, json));
        // The JSON is known to be well formed, so only its size can be wrong.
        let Outline { api_version, kind, items, spec } =
            serde_json::from_str(json).map_err(|_| limits::manifest_too_large(line))?;
        let text = |field: Option<&str>| serde_json::from_str::<String>(field?).ok().filter(|text| !text.is_empty());
        let (api_version, kind) = (text(api_version), text(kind));
        let items = items.filter(|items| items.starts_with('['));

        let item_kind = kind.as_deref().and_then(|kind| kind.strip_suffix("List"));
        if item_kind.is_some() && spec.is_none() || kind.is_none() && items.is_some() {
            let item_kind = item_kind.filter(|kind| !kind.is_empty());
            (self.visit)(Document::List(item_kind));
            let item_type = ItemType { api_version: item_kind.and(api_version.as_deref()), kind: item_kind };
            return items.map_or(Ok(()), |items| self.add_items(items, item_type));
        }
        if json.len() > limits::MANIFEST_BYTES {
            return Err(limits::manifest_too_large(line));
        }
        let api_version = api_version.or_else(|| list?.api_version.map(String::from)).unwrap_or_default();
        let kind = kind.as_deref().or_else(|| list?.kind).or_else(|| infer_kind(json, spec));
        (self.visit)(Document::Object(Object { json, api_version, kind, spec, line, in_list: list.is_some() }));
        Ok(())
    }

    fn add_items(&mut self, items: &'a str, item_type: ItemType<'_>) -> Result<(), InputError> {
        let mut outcome = Ok(());
        each_element(items, |item| {
            if outcome.is_ok() {
                outcome = self.add(item, Some(item_type));
            }
        })?;
        outcome
    }
}

pub(super) fn each_element<'a>(array: &'a str, visit: impl FnMut(&'a str)) -> Result<(), InputError> {
    serde_json::Deserializer::from_str(array).deserialize_seq(EachElement(visit)).map_err(malformed)
}

/// The fields that identify an object. `Deserialize` is not derived, because the last of a repeated key must win.
#[derive(Default)]
struct Outline<'a> {
    api_version: Option<&'a str>,
    kind: Option<&'a str>,
    items: Option<&'a str>,
    spec: Option<&'a str>,
}

impl<'de> Deserialize<'de> for Outline<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Outline<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut size = 0;
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            match serde_json::from_str::<String>(key.get()).as_deref() {
                Ok("apiVersion" | "api_version") => self.api_version = Some(value.get()),
                Ok("kind") => self.kind = Some(value.get()),
                Ok("items") => self.items = Some(value.get()),
                Ok("spec") => self.spec = Some(value.get()),
                _ => size += value.get().len(),
            }
            size += key.get().len();
            if size > limits::MANIFEST_BYTES {
                return Err(serde::de::Error::custom("too large"));
            }
        }
        Ok(self)
    }
}

/// Visits an array's elements without collecting them.
struct EachElement<F>(F);

impl<'de, F: FnMut(&'de str)> Visitor<'de> for EachElement<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element::<&RawValue>()? {
            self.0(element.get());
        }
        Ok(())
    }
}
