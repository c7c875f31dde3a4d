//! Issued and decoded certificates, for people and programs to look at.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::finding::Finding;
use super::request_info::{KeyInfo, SubjectAttribute, subject_attributes};
use crate::text::hex;
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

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
    /// Returns the certificate alone, as DER.
    pub fn der(&self) -> Vec<u8> {
        pem::decode_certificates(self.pem.as_bytes()).unwrap_or_default().concat()
    }

    /// Fills in the signed certificate. Before this call `pem` is empty, and `chain_pem` has only the intermediates.
    pub(crate) fn complete(&mut self, der: &[u8]) {
        self.pem = pem::encode(pem::CERTIFICATE, der);
        self.chain_pem.insert_str(0, &self.pem);
    }
}

/// What a certificate holds, under the same names as a request's `RequestInfo`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CertificateInfo {
    /// The user name: the last CN, or empty.
    pub common_name: String,
    /// The groups: every O, in the certificate's order.
    pub organizations: Vec<String>,
    /// The DNS names.
    pub dns_names: Vec<String>,
    /// The IP addresses.
    pub ip_addresses: Vec<String>,
    /// The email addresses.
    pub email_addresses: Vec<String>,
    /// The URIs.
    pub uris: Vec<String>,
    /// The whole subject.
    pub subject: String,
    /// The subject's attributes, in the certificate's order.
    pub subject_attributes: Vec<SubjectAttribute>,
    /// The issuer's name.
    pub issuer: String,
    /// The public key.
    pub key: KeyInfo,
    /// The key usages and extended key usages, by Kubernetes' names.
    pub usages: Vec<String>,
    /// Whether its basic constraints say CA:TRUE.
    pub is_ca: bool,
    /// The serial number, in lower-case hex.
    pub serial: String,
    /// The start, or that of 1970 if it is earlier.
    pub not_before: Timestamp,
    /// The end.
    pub not_after: Timestamp,
    /// The SHA-256 of the whole certificate, in lower-case hex.
    pub fingerprint: String,
    /// Among a file's contents, its object and field, such as `Secret shop/hook-tls, tls.crt`.
    pub place: Option<String>,
}

impl CertificateInfo {
    pub(crate) fn new(certificate: &ParsedCertificate) -> Self {
        let subject = &certificate.subject;
        let names = &certificate.alt_names;
        Self {
            common_name: subject.common_name().into(),
            organizations: subject.organizations().map(String::from).collect(),
            dns_names: names.dns.clone(),
            ip_addresses: names.ips.iter().map(ToString::to_string).collect(),
            email_addresses: names.emails.clone(),
            uris: names.uris.clone(),
            subject: subject.describe(),
            subject_attributes: subject_attributes(subject),
            issuer: certificate.issuer.describe(),
            key: KeyInfo::new(&certificate.key),
            usages: [&certificate.key_usages[..], &certificate.extended_usages].concat(),
            is_ca: certificate.is_ca == Some(true),
            serial: hex(&certificate.serial),
            not_before: certificate.not_before,
            not_after: certificate.not_after,
            fingerprint: hex(&Sha256::digest(&certificate.der)),
            place: None,
        }
    }
}
