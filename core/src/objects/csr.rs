//! A CertificateSigningRequest: `k8s.io/api/certificates/v1/types.go`.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Serialize, Serializer};

use crate::report::State;
use crate::time::Timestamp;
use crate::x509::pem;

/// A request as an API server stores it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct CertificateSigningRequest {
    pub metadata: ObjectMeta,
    pub spec: CsrSpec,
    pub status: CsrStatus,
}

/// An object's `metadata`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct ObjectMeta {
    pub name: String,
    pub uid: String,
    pub creation_timestamp: Option<Timestamp>,
}

/// A request's `spec`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct CsrSpec {
    /// PEM, without the API's base64.
    #[serde(serialize_with = "as_base64")]
    pub request: Vec<u8>,
    pub signer_name: String,
    pub usages: Vec<String>,
    pub expiration_seconds: Option<i64>,
    pub username: String,
    pub groups: Vec<String>,
}

/// A request's `status`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct CsrStatus {
    pub conditions: Vec<Condition>,
    /// PEM, without the API's base64. It is empty until the request is issued.
    #[serde(serialize_with = "as_base64")]
    pub certificate: Vec<u8>,
}

/// One of a status's `conditions`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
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

    /// As `pkg/controller/certificates/approver/sarapprove.go` writes it. The API server adds the time.
    pub fn approved(message: &str) -> Self {
        Self::new("Approved", Self::APPROVAL_REASON, message)
    }

    /// As `pkg/controller/certificates/signer/signer.go` writes it.
    pub(crate) fn failed(message: &str, now: Timestamp) -> Self {
        Self { last_update_time: Some(now), ..Self::new("Failed", "SignerValidationFailure", message) }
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

fn as_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&pem::encode_base64(bytes))
}
