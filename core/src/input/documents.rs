//! Finding the CertificateSigningRequests among JSON documents and Lists.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::client_object::{Origin, malformed};
use super::manifest::KIND;
use super::request::{Body, Request, Requests};
use super::text::LineCounter;
use crate::error::InputError;
use crate::limits;
use crate::text::{listed, quoted};

/// None if there is no Kubernetes object at all.
pub(super) fn split(json: String, origin: Origin) -> Result<Option<Requests>, InputError> {
    check_nesting(&json)?;
    let json = Arc::new(json);
    let mut splitter = Splitter {
        json: &json,
        origin,
        lines: LineCounter::new(&json),
        found: Requests::default(),
        other_kinds: BTreeMap::new(),
        has_list: false,
        has_loose_pem: false,
    };
    for document in serde_json::Deserializer::from_str(&json).into_iter::<&RawValue>() {
        splitter.add(document.map_err(malformed)?.get(), false)?;
    }
    let Splitter { found, other_kinds, has_list, has_loose_pem, .. } = splitter;
    if has_list || !found.is_empty() {
        if has_loose_pem {
            return Err(InputError::damaged(
                "there is a bare PEM request among the manifests: put it in a file of its own",
            ));
        }
        return Ok(Some(found));
    }
    if other_kinds.is_empty() {
        return Ok(None);
    }
    if other_kinds.keys().eq(["Config"]) {
        return Err(InputError::no_request("this is a kubeconfig, not a certificate request"));
    }
    let held = listed(other_kinds.iter().map(|(kind, count)| format!("{count} of kind {}", quoted(kind))));
    Err(InputError::no_request(format!("there is no {KIND} here, only other objects: {held}")))
}

fn check_nesting(json: &str) -> Result<(), InputError> {
    let bytes = json.as_bytes();
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'[' | b'{' if depth == limits::NESTING => return Err(limits::nested_too_deep()),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                    at += found + 1;
                    if bytes[at - 1] == b'"' {
                        break;
                    }
                    at += 1;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

struct Splitter<'a> {
    json: &'a Arc<String>,
    origin: Origin,
    lines: LineCounter<'a>,
    found: Requests,
    other_kinds: BTreeMap<String, usize>,
    has_list: bool,
    has_loose_pem: bool,
}

impl<'a> Splitter<'a> {
    /// `value` is a slice of `self.json`.
    fn add(&mut self, value: &'a str, in_list: bool) -> Result<(), InputError> {
        if value.starts_with('[') && !in_list {
            self.has_list |= value[1..].trim() == "]";
            self.add_items(value)?;
            return Ok(());
        }
        if !value.starts_with('{') {
            self.has_loose_pem |= value.contains("CERTIFICATE REQUEST-----");
            return Ok(());
        }
        let start = value.as_ptr().addr() - self.json.as_ptr().addr();
        let line = self.lines.line_at(start);
        // The JSON is known to be well formed, so only its size can be wrong.
        let Outline { kind, items, spec } =
            serde_json::from_str(value).map_err(|_| limits::manifest_too_large(line))?;
        let kind: Option<String> =
            kind.and_then(|kind| serde_json::from_str(kind).ok()).filter(|kind: &String| !kind.is_empty());

        let items = items.filter(|items| items.starts_with('['));
        if kind.as_ref().map_or(items.is_some(), |kind| matches!(kind.strip_suffix("List"), Some("" | KIND))) {
            self.has_list = true;
            return items.map_or(Ok(()), |items| self.add_items(items));
        }
        if value.len() > limits::MANIFEST_BYTES {
            return Err(limits::manifest_too_large(line));
        }
        match kind {
            Some(kind) if !kind.eq_ignore_ascii_case(KIND) => {
                self.found.skipped += 1;
                *self.other_kinds.entry(kind).or_default() += 1;
            }
            None if !spec.is_some_and(is_request_spec) => {}
            _ => {
                let body = Body::Manifest {
                    json: self.json.clone(),
                    range: start..start + value.len(),
                    origin: self.origin,
                    in_list,
                };
                self.found.requests.push(Request { body, file: None, line });
            }
        }
        Ok(())
    }

    fn add_items(&mut self, items: &'a str) -> Result<(), InputError> {
        let mut outcome = Ok(());
        let each = EachElement(|item| {
            if outcome.is_ok() {
                outcome = self.add(item, true);
            }
        });
        serde_json::Deserializer::from_str(items).deserialize_seq(each).map_err(malformed)?;
        outcome
    }
}

fn is_request_spec(spec: &str) -> bool {
    let fields: BTreeMap<String, IgnoredAny> = serde_json::from_str(spec).unwrap_or_default();
    ["request", "signerName", "signer_name"].iter().any(|field| fields.contains_key(*field))
}

/// The fields that tell what an object is. Not derived, because the last of a repeated key wins.
#[derive(Default)]
struct Outline<'a> {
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
