//! An object to give to the API server.

use alloc::string::String;

use serde::Serialize;
use serde_json::{Map, Value, json};

/// A Kubernetes object, such as a CertificateSigningRequest. It serialises as the API's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Manifest(pub(crate) Map<String, Value>);

impl Manifest {
    /// Writes one YAML document, without a `---` line.
    pub fn to_yaml(&self) -> String {
        super::yaml::write(&self.0)
    }

    pub(crate) fn new(api_version: &str, kind: &str, name: &str) -> Self {
        let fields = [("apiVersion", api_version.into()), ("kind", kind.into()), ("metadata", json!({ "name": name }))];
        Self(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// Returns a top-level object such as `status`, and creates it if it is missing.
    pub(crate) fn section(&mut self, key: &str) -> &mut Value {
        let section = self.0.entry(key).or_insert(Value::Null);
        if !section.is_object() {
            *section = json!({});
        }
        section
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(Manifest, "object");
