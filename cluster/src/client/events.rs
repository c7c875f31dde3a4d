//! Warning Events, which say why an object waits and which `kubectl describe` shows.

use csrkit::{Timestamp, printable};
use hyper::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Api;
use super::error::ApiError;
use super::object::{Key, Resource};

pub(crate) const EVENTS: Resource = Resource::core("Event", "events");
/// Where Kubernetes keeps the Events of objects that have no namespace.
pub(crate) const EVENT_NAMESPACE: &str = "default";
/// The reason for a request that we should sign, and cannot.
pub(crate) const CANNOT_SIGN: &str = "CannotSign";
/// The reason for a request that we could approve, and leave pending.
pub(crate) const NOT_APPROVED: &str = "NotApproved";
/// The reason for a Pod whose certificate lacks the name of a Service that selects it.
pub(crate) const NAME_MISSING: &str = "NameMissing";
/// The reason for an object that should have a signer's CAs, and cannot be given them.
pub(crate) const CANNOT_PUBLISH: &str = "CannotPublishTrust";
/// The reason for an object in which another writer keeps undoing the CAs.
pub(crate) const TRUST_CONTESTED: &str = "TrustContested";
/// The reason for an object whose manifest sets the field that takes the CAs.
pub(crate) const TRUST_IN_MANIFEST: &str = "TrustFieldInManifest";
/// The API's limit is 1 kB.
const MAX_MESSAGE_CHARS: usize = 900;
pub(crate) const COMPONENT: &str = "csrkit";

/// The object that an Event is about.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) resource: Resource,
    pub(crate) key: Key,
    pub(crate) uid: String,
}

impl Subject {
    /// The Event is named after its subject and reason, so that restarts and other replicas add no second one.
    fn event(&self, reason: &str) -> Key {
        let namespace = if self.key.namespace.is_empty() { EVENT_NAMESPACE } else { &self.key.namespace };
        Key::new(namespace, &format!("{COMPONENT}.{}.{}", self.uid, reason.to_lowercase()))
    }
}

impl Api {
    /// Creates or updates the Event, which restarts its lifetime. Null `annotations` remove any earlier ones.
    pub(crate) async fn warn(
        &self,
        subject: &Subject,
        reason: &str,
        message: &str,
        annotations: &Value,
    ) -> Result<(), ApiError> {
        let Subject { resource, key, uid } = subject;
        let event = subject.event(reason);
        let now = Timestamp::now().ok();
        let message: String = printable(message).chars().take(MAX_MESSAGE_CHARS).collect();
        let whole = json!({
            "metadata": { "name": event.name, "annotations": annotations },
            "involvedObject": {
                "apiVersion": resource.api_version(),
                "kind": resource.kind,
                "namespace": key.namespace,
                "name": key.name,
                "uid": uid,
            },
            "type": "Warning",
            "reason": reason,
            "message": message,
            "source": { "component": COMPONENT },
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        match self.write_once(Method::POST, &EVENTS.path(&event.namespace), whole).await {
            Err(error) if error.is_conflict() => {
                let update =
                    json!({ "metadata": { "annotations": annotations }, "message": message, "lastTimestamp": now });
                self.write_once(Method::PATCH, &EVENTS.path_of(&event), update).await
            }
            created => created,
        }
    }

    /// Returns the message of the Event that `warn` wrote, if it is still there.
    pub(crate) async fn warning(&self, subject: &Subject, reason: &str) -> Result<Option<String>, ApiError> {
        #[derive(Deserialize)]
        struct Event {
            message: String,
        }
        let event = self.find(EVENTS, &subject.event(reason)).await?;
        Ok(event.map(|event| event.decode::<Event>()).transpose()?.map(|event| event.message))
    }
}
