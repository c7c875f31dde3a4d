//! The parts of Events and Leases that a diagnosis uses. They deserialise from the API's JSON.

use alloc::collections::BTreeMap;
use alloc::string::String;

use serde::Deserialize;

/// A warning about a request or its Pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    metadata: Metadata,
    pub(super) involved_object: Metadata,
    pub(super) message: String,
    /// The API server writes every time in UTC and in one format, so the texts sort as the times do.
    pub(super) last_timestamp: Option<String>,
}

/// The Lease of a controller that may sign.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub(super) metadata: Metadata,
    pub(super) spec: LeaseSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct LeaseSpec {
    /// This is empty once the Lease is released.
    pub(super) holder_identity: String,
    pub(super) lease_duration_seconds: i64,
    pub(super) renew_time: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) uid: String,
    annotations: BTreeMap<String, String>,
}

impl Event {
    /// The controller sets this annotation to `true` if it leaves a request pending because its signer would refuse it.
    pub const WOULD_FAIL: &str = "csrkit/would-fail";

    pub(super) fn says_would_fail(&self) -> bool {
        self.metadata.annotations.get(Self::WOULD_FAIL).is_some_and(|value| value == "true")
    }
}
