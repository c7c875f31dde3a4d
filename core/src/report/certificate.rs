//! An issued certificate.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::finding::Finding;
use crate::time::Timestamp;
use crate::x509::pem;

/// An issued certificate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Certificate {
    /// The certificate alone, as Kubernetes issues it.
    pub pem: String,
    /// The certificate, and then the intermediates of the CA's file.
    pub chain_pem: String,
    /// The serial number, in lower-case hex.
    pub serial: String,
    /// The start: five minutes before it was signed, or for a pod two.
    pub not_before: Timestamp,
    /// The end.
    pub not_after: Timestamp,
    /// The request's warnings, and those that depend on the CA.
    pub findings: Vec<Finding>,
    /// For a pod's certificate, when the kubelet is to ask for the next.
    pub begin_refresh_at: Option<Timestamp>,
}

impl Certificate {
    /// Fills in the signed certificate. Before this call `pem` is empty, and `chain_pem` has only the intermediates.
    pub(crate) fn complete(&mut self, der: &[u8]) {
        self.pem = pem::encode(pem::CERTIFICATE, der);
        self.chain_pem.insert_str(0, &self.pem);
    }
}
