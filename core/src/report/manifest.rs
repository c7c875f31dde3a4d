//! Kubernetes objects that csrkit writes, with or without private keys.

use alloc::string::String;

use serde::Serialize;
use serde_json::{Map, Value, json};
use zeroize::{Zeroize, Zeroizing};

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

/// A Secret or a kubeconfig. It holds private keys, so it is zeroized when dropped and has no `Debug`.
#[derive(Clone)]
pub(crate) struct SecretObject(pub(crate) Value);

impl SecretObject {
    pub(crate) fn to_yaml(&self) -> Zeroizing<String> {
        self.0.as_object().map(super::yaml::write).unwrap_or_default().into()
    }
}

impl Drop for SecretObject {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

fn wipe(value: &mut Value) {
    match value {
        Value::String(text) => text.zeroize(),
        Value::Array(values) => values.iter_mut().for_each(wipe),
        Value::Object(object) => object.values_mut().for_each(wipe),
        _ => {}
    }
}
