//! Writing a decision into a request's status.

use alloc::string::String;

use serde_json::{Value, json};

use super::{Condition, PodRequestStatus};
use crate::error::InputError;
use crate::x509::pem;

/// The Kubernetes resource that a request belongs to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// A CertificateSigningRequest.
    Csr,
    /// A PodCertificateRequest.
    Pod,
}

/// What a signer or an approver writes into a status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatusChange {
    /// Set the certificate to this PEM.
    Certificate(String),
    /// Add this condition, in the place of any of its type.
    Condition(Condition),
    /// Set the whole status of a pod's request.
    Pod(PodRequestStatus),
}

impl StatusChange {
    /// Returns the new `status` of a request. Fails if the change is for another kind of request.
    #[doc(hidden)]
    pub fn apply(&self, kind: RequestKind, old: Value) -> Result<Value, InputError> {
        let mut status = if old.is_object() { old } else { json!({}) };
        match (kind, self) {
            (RequestKind::Csr, Self::Certificate(pem)) => {
                status["certificate"] = pem::encode_base64(pem.as_bytes()).into();
            }
            // The other conditions stay as they are, since the API server lets no signer change an approval.
            (RequestKind::Csr, Self::Condition(new)) => {
                let mut conditions = status["conditions"].as_array().cloned().unwrap_or_default();
                conditions.retain(|old| old["type"] != new.r#type);
                conditions.push(json!(new));
                status["conditions"] = conditions.into();
            }
            (RequestKind::Pod, Self::Pod(whole)) => status = json!(whole),
            (RequestKind::Pod, Self::Condition(only)) => status = json!(PodRequestStatus::from(only.clone())),
            (RequestKind::Csr, Self::Pod(_)) | (RequestKind::Pod, Self::Certificate(_)) => {
                return Err(InputError::call("this status is for another kind of request: use Issued::status"));
            }
        }
        Ok(status)
    }
}
