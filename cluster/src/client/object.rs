//! Objects as the API server sends them.
//!
//! An object stays JSON, and each reader decodes only the fields that it uses. So no other field can
//! make it unreadable, and a write sends back what we do not know as it came.

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use csrkit::objects::any_time;
use csrkit::{Timestamp, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tracing::warn;

/// Only a CertificateSigningRequest can have a longer name, and no URL would hold that.
const MAX_NAME_LEN: usize = 4096;
const SHOWN_NAME_CHARS: usize = 253;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// A kind of object, in one version of its API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resource {
    /// It is empty for the core group.
    pub(crate) group: &'static str,
    pub(crate) version: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) plural: &'static str,
}

/// The namespace and name of an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    /// It is empty for a cluster-scoped kind.
    pub(crate) namespace: String,
    pub(crate) name: String,
}

/// A kind, with the namespace and the selectors to list it by.
#[derive(Clone)]
pub(crate) struct Selection {
    pub(crate) resource: Resource,
    namespace: String,
    query: String,
}

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) key: Key,
    pub(crate) uid: String,
    pub(crate) resource_version: String,
    pub(crate) created: Option<Timestamp>,
    json: Box<str>,
}

/// The part of every object that is always decoded.
#[derive(Deserialize)]
pub(super) struct Head {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    uid: String,
    resource_version: String,
    #[serde(deserialize_with = "any_time")]
    creation_timestamp: Option<Timestamp>,
}

/// The fields of a JSON object, each still unread.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

impl Resource {
    pub(crate) const fn core(kind: &'static str, plural: &'static str) -> Self {
        Self::v1("", kind, plural)
    }

    pub(crate) const fn v1(group: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { group, version: "v1", kind, plural }
    }

    pub(crate) fn api_version(self) -> String {
        if self.group.is_empty() { self.version.into() } else { format!("{}/{}", self.group, self.version) }
    }

    /// An empty `namespace` is all of them.
    pub(crate) fn path(self, namespace: &str) -> String {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        let scope = if namespace.is_empty() { String::new() } else { format!("namespaces/{}/", escaped(namespace)) };
        format!("/{root}/{}/{scope}{}", self.api_version(), self.plural)
    }

    pub(crate) fn path_of(self, key: &Key) -> String {
        format!("{}/{}", self.path(&key.namespace), escaped(&key.name))
    }

    pub(crate) fn all(self) -> Selection {
        self.within("")
    }

    pub(crate) fn within(self, namespace: &str) -> Selection {
        Selection { resource: self, namespace: namespace.into(), query: String::new() }
    }

    /// Selects one object. This needs the right to list, and not the right to get.
    pub(crate) fn only(self, key: &Key) -> Selection {
        self.within(&key.namespace).field("metadata.name", &key.name)
    }
}

impl Key {
    pub(crate) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub(crate) fn named(name: &str) -> Self {
        Self::new("", name)
    }
}

/// The name is escaped, so that it is safe to log.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{}", self.namespace, printable(&self.name))
    }
}

impl Selection {
    pub(crate) fn field(self, field: &str, value: &str) -> Self {
        self.fields(&[(field, value)])
    }

    pub(crate) fn fields(self, wanted: &[(&str, &str)]) -> Self {
        let term = |(field, value): &(&str, &str)| {
            format!("{field}={}", value.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\="))
        };
        self.with("fieldSelector", &Vec::from_iter(wanted.iter().map(term)).join(","))
    }

    pub(crate) fn label(self, label: &str, value: &str) -> Self {
        self.with("labelSelector", &format!("{label}={value}"))
    }

    pub(super) fn with(mut self, parameter: &str, value: &str) -> Self {
        let separator = if self.query.is_empty() { '?' } else { '&' };
        self.query += &format!("{separator}{parameter}={}", escaped(value));
        self
    }

    pub(super) fn path(&self) -> String {
        self.resource.path(&self.namespace) + &self.query
    }
}

impl Head {
    /// `json` is the text that this was decoded from.
    pub(super) fn into_object(self, json: Box<str>) -> Object {
        let Metadata { namespace, name, uid, resource_version, creation_timestamp } = self.metadata;
        Object { key: Key { namespace, name }, uid, resource_version, created: creation_timestamp, json }
    }
}

impl Object {
    pub(crate) fn new(json: Box<RawValue>) -> serde_json::Result<Self> {
        Ok(serde_json::from_str::<Head>(json.get())?.into_object(json.into()))
    }

    pub(crate) fn json(&self) -> &str {
        &self.json
    }

    pub(crate) fn size(&self) -> usize {
        self.json.len()
    }

    pub(crate) fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        if self.key.name.len() > MAX_NAME_LEN {
            return Err(serde::de::Error::custom(format!("its name is longer than {MAX_NAME_LEN} bytes")));
        }
        serde_json::from_str(&self.json)
    }

    /// Decodes the object, or logs that it cannot be read.
    pub(crate) fn decode_or_pass_over<'a, T: Deserialize<'a>>(&'a self, resource: Resource) -> Option<T> {
        let pass_over = |error: &serde_json::Error| {
            let name: String = self.key.to_string().chars().take(SHOWN_NAME_CHARS).collect();
            warn!(kind = resource.kind, name, uid = self.uid, %error, "passing over an object that cannot be read");
        };
        self.decode().inspect_err(pass_over).ok()
    }

    /// Managed fields are a third of a small object, and the API server keeps its own when an update has none.
    pub(crate) fn without_managed_fields(mut self) -> Self {
        if let Ok(json) = self.edited("metadata", "managedFields", None::<()>) {
            self.json = json.into();
        }
        self
    }

    /// The body of an update that sets or removes one field of `part`, such as of the status. Its resourceVersion
    /// makes the update lose a race rather than overwrite.
    pub(crate) fn edited(
        &self,
        part: &str,
        field: &str,
        value: Option<impl Serialize>,
    ) -> serde_json::Result<Box<RawValue>> {
        let whole: Fields<'_> = serde_json::from_str(&self.json)?;
        let value = value.as_ref().map(to_raw_value).transpose()?;
        let mut fields: Fields<'_> = serde_json::from_str(whole.get(part).map_or("{}", |json| json.get()))?;
        match &value {
            Some(value) => fields.insert(field.into(), value),
            None => fields.remove(field),
        };
        replaced(whole, part, fields)
    }

    /// The body of an update that replaces a whole `part`.
    pub(crate) fn with(&self, part: &str, value: impl Serialize) -> serde_json::Result<Box<RawValue>> {
        replaced(serde_json::from_str(&self.json)?, part, value)
    }
}

fn replaced(whole: Fields<'_>, part: &str, value: impl Serialize) -> serde_json::Result<Box<RawValue>> {
    let value = to_raw_value(&value)?;
    let mut whole: Fields<'_> = whole;
    whole.insert(part.into(), &value);
    to_raw_value(&whole)
}

fn escaped(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, ESCAPED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_keeps_every_other_field_as_it_came() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        let json = format!(r#"{{"metadata":{{"managedFields":{deep},"name":"a","x":1.10}},"new":{deep}}}"#);
        let object = Object::new(RawValue::from_string(json).unwrap()).unwrap().without_managed_fields();
        assert_eq!(
            object.edited("status", "certificate", Some("c")).unwrap().get(),
            format!(r#"{{"metadata":{{"name":"a","x":1.10}},"new":{deep},"status":{{"certificate":"c"}}}}"#)
        );
    }

    #[test]
    fn a_name_stays_a_name_in_a_path_and_a_selector() {
        let (pods, key) = (Resource::core("Pod", "pods"), Key::new("shop", "a b?,="));
        assert_eq!(pods.path_of(&key), "/api/v1/namespaces/shop/pods/a%20b%3F%2C%3D");
        assert!(pods.only(&key).path().ends_with("/pods?fieldSelector=metadata.name%3Da%20b%3F%5C%2C%5C%3D"));
    }
}
