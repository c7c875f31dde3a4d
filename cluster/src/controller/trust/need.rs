//! What one object needs from the publisher, and why it may not get that.

use std::rc::Rc;

use serde_json::{Value, json};

use crate::client::error::ApiError;
use crate::controller::config::TrustBundle;

#[derive(Clone, Default)]
pub(super) enum Need {
    #[default]
    Nothing,
    Fill(Fill),
    Create(Rc<Value>),
    /// The object has the CAs, but this entry of its `managedFields` is ours and must go.
    Release(usize),
    /// No write can help until the object's owner changes it. The text says how.
    ManualFix(String),
    /// We have no CAs for the object, although they may arrive in a moment.
    Wait(Problem),
}

/// A pending write of the CAs. To save memory, all objects share the CAs, and the patch is built only to be sent.
#[derive(Clone)]
pub(super) struct Fill {
    pub(super) trust: Rc<TrustBundle>,
    pub(super) slots: Vec<Slot>,
    /// A sentence that names the field managers who may have overwritten the CAs.
    pub(super) suspects: String,
    /// What to change in the object's manifest.
    pub(super) advice: Option<String>,
}

/// Where the CAs go, as a JSON pointer.
#[derive(Clone)]
pub(super) enum Slot {
    Pem(&'static str),
    Base64(String),
    /// A ConfigMap that has no `data` yet.
    Data,
}

#[derive(Clone)]
pub(super) struct Problem {
    pub(super) cause: Cause,
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// The object's owner can fix it.
    Object,
    /// The fault is in our rights, our CAs or the API server.
    Platform,
}

impl Need {
    /// Whether a write would give the object the CAs.
    pub(super) fn is_repair(&self) -> bool {
        matches!(self, Self::Fill(_) | Self::Create(_))
    }

    pub(super) fn is_write(&self) -> bool {
        self.is_repair() || matches!(self, Self::Release(_))
    }

    pub(super) fn is_stale(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Release(_))
    }

    /// Returns a JSON patch, which fails unless the object is still at `version`.
    pub(super) fn patch(&self, version: &str) -> Value {
        let mut steps = vec![json!({ "op": "replace", "path": "/metadata/resourceVersion", "value": version })];
        match self {
            Self::Fill(Fill { trust, slots, .. }) => steps.extend(slots.iter().map(|slot| match slot {
                Slot::Pem(path) => json!({ "op": "add", "path": path, "value": trust.pem }),
                Slot::Base64(path) => json!({ "op": "add", "path": path, "value": trust.base64 }),
                Slot::Data => json!({ "op": "add", "path": "/data", "value": { "ca.crt": trust.pem } }),
            })),
            Self::Release(index) => {
                steps.push(json!({ "op": "remove", "path": format!("/metadata/managedFields/{index}") }));
            }
            Self::Nothing | Self::Create(_) | Self::ManualFix(_) | Self::Wait(_) => {}
        }
        steps.into()
    }
}

impl Problem {
    /// An error that is not known to be the object's counts as the platform's, so that it raises the alert.
    pub(super) fn of(error: &ApiError) -> Self {
        let is_caused_by_object = error.is_admission_denial() || error.is_too_large() || error.code == Some(422);
        Self { cause: if is_caused_by_object { Cause::Object } else { Cause::Platform }, text: error.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_of_the_object_itself_is_its_owners_problem() {
        for (code, message, cause) in [
            (403, r#"configmaps "a" is forbidden: User "csrkit" cannot patch resource"#, Cause::Platform),
            (500, r#"Internal error occurred: failed calling webhook "a.example.com""#, Cause::Platform),
            (429, "Too many requests", Cause::Platform),
            (403, "ValidatingAdmissionPolicy 'a' with binding 'a' denied request: no", Cause::Object),
            (500, r#"admission webhook "a.example.com" denied the request: no"#, Cause::Object),
            (500, "etcdserver: request is too large", Cause::Object),
            (422, r#"ConfigMap "a" is invalid: []: Too long"#, Cause::Object),
        ] {
            assert_eq!(Problem::of(&ApiError::new(Some(code), message)).cause, cause, "{message}");
        }
    }
}
