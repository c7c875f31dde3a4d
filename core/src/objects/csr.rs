//! A CertificateSigningRequest: `k8s.io/api/certificates/v1/types.go`.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::fields::{any_time, as_base64, from_base64, or_default};
use crate::report::State;
use crate::time::Timestamp;

/// A request as an API server stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct CertificateSigningRequest {
    #[serde(default, deserialize_with = "or_default")]
    pub metadata: ObjectMeta,
    pub spec: CsrSpec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: CsrStatus,
}

/// An object's `metadata`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct ObjectMeta {
    pub name: String,
    pub uid: String,
    #[serde(deserialize_with = "any_time")]
    pub creation_timestamp: Option<Timestamp>,
}

/// A request's `spec`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct CsrSpec {
    /// The request in PEM, without the API's base64.
    #[serde(serialize_with = "as_base64", deserialize_with = "from_base64")]
    pub request: Vec<u8>,
    pub signer_name: String,
    #[serde(deserialize_with = "or_default")]
    pub usages: Vec<String>,
    pub expiration_seconds: Option<i64>,
    pub username: String,
    #[serde(deserialize_with = "or_default")]
    pub groups: Vec<String>,
}

/// A request's `status`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct CsrStatus {
    #[serde(deserialize_with = "or_default")]
    pub conditions: Vec<Condition>,
    /// The certificate in PEM, without the API's base64. It is empty until the request is issued.
    #[serde(serialize_with = "as_base64", deserialize_with = "from_base64")]
    pub certificate: Vec<u8>,
}

/// One of a status's `conditions`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "any_time")]
    pub last_update_time: Option<Timestamp>,
}

impl CsrStatus {
    /// Follows `pkg/controller/certificates/certificate_controller_utils.go`, but whatever is odd counts
    /// against signing.
    pub fn state(&self) -> State {
        let statuses = |kind| self.conditions.iter().filter(move |one| one.r#type == kind).map(|one| &*one.status);
        if statuses("Denied").next().is_some() {
            State::Denied
        } else if statuses("Failed").any(|status| status != "False" && status != "Unknown") {
            State::Failed
        } else if !self.certificate.is_empty() {
            State::Issued
        } else if statuses("Approved").any(|status| status == "True" || status.is_empty()) {
            State::Approved
        } else {
            State::Pending
        }
    }
}

impl Condition {
    pub(crate) const APPROVAL_REASON: &str = "AutoApproved";

    /// The Approved condition of `pkg/controller/certificates/approver/sarapprove.go`. The API server adds the time.
    pub fn approved(message: &str) -> Self {
        Self::new("Approved", Self::APPROVAL_REASON, message)
    }

    pub(crate) fn new(kind: &str, reason: &str, message: &str) -> Self {
        Self {
            r#type: kind.into(),
            status: "True".into(),
            reason: reason.into(),
            message: message.into(),
            last_update_time: None,
        }
    }
}
