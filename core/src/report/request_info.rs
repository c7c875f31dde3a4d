//! A decoded request and where it was read, for people and programs to look at.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::crypto::{PublicKey, Scheme};
use crate::text::hex;
use crate::x509::{AltNames, Csr, Extension, ExtensionValue, Name, Proof, RefusedKey};

/// What a request holds. Names are given as Kubernetes would see and issue them. In the report on a pod's request,
/// they are those that the policy derives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RequestInfo {
    /// The user name: the last CN, or empty.
    pub common_name: String,
    /// The groups: every O, in the request's order.
    pub organizations: Vec<String>,
    /// The DNS names.
    pub dns_names: Vec<String>,
    /// The IP addresses.
    pub ip_addresses: Vec<String>,
    /// The email addresses.
    pub email_addresses: Vec<String>,
    /// The URIs.
    pub uris: Vec<String>,
    /// The kind of each other alternative name, such as `otherName`. None is issued.
    pub other_names: Vec<&'static str>,
    /// The whole subject as requested, such as `O=system:nodes, CN=system:node:a`.
    pub subject: String,
    /// The subject's attributes, in the request's order.
    pub subject_attributes: Vec<SubjectAttribute>,
    /// The public key.
    pub key: KeyInfo,
    /// Such as `ECDSA with SHA-256`.
    pub signature_algorithm: String,
    /// Whether the signature shows, to Kubernetes, that the requester holds the key.
    pub signature_valid: bool,
    /// The extensions asked for besides the alternative names. Kubernetes ignores them all.
    pub extensions: Vec<RequestedExtension>,
    /// The names of the other attributes, such as `challengePassword`; never their values.
    pub attributes: Vec<String>,
}

/// One attribute of a subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SubjectAttribute {
    /// Such as `CN`, or a dotted identifier.
    pub name: Cow<'static, str>,
    /// The text.
    pub value: String,
    /// Whether Kubernetes keeps it when it issues a certificate.
    pub issued: bool,
}

/// A public key, in short.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KeyInfo {
    /// Such as `p256`, `rsa2048` or `ed25519`.
    pub r#type: String,
    /// The SHA-256 of its SubjectPublicKeyInfo in hex, if Kubernetes takes the key.
    pub sha256: Option<String>,
}

/// An extension that a request asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RequestedExtension {
    /// Such as `keyUsage`, or a dotted identifier.
    pub name: String,
    /// Whether it is marked critical.
    pub critical: bool,
    /// The usages or the CA flag; empty for other extensions.
    pub value: String,
}

impl RequestInfo {
    /// Returns the DNS names, IP addresses, email addresses and URIs, in that order.
    #[doc(hidden)]
    pub fn alt_names(&self) -> impl Iterator<Item = &str> {
        [&self.dns_names, &self.ip_addresses, &self.email_addresses, &self.uris]
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    pub(crate) fn new(csr: &Csr<'_>, proof: Proof) -> Self {
        let names = &csr.alt_names;
        Self {
            common_name: csr.subject.common_name().into(),
            organizations: csr.subject.organizations().map(String::from).collect(),
            dns_names: names.dns.clone(),
            ip_addresses: names.ips.iter().map(ToString::to_string).collect(),
            email_addresses: names.emails.clone(),
            uris: names.uris.clone(),
            other_names: names.dropped.clone(),
            subject: csr.subject.describe(),
            subject_attributes: subject_attributes(&csr.subject),
            key: KeyInfo::new(&csr.key),
            signature_algorithm: csr.scheme.as_ref().map_or_else(Clone::clone, |scheme| scheme.describe()),
            signature_valid: proof == Proof::Valid,
            extensions: csr.extensions.iter().filter_map(RequestedExtension::new).collect(),
            attributes: csr.other_attributes.clone(),
        }
    }

    /// Describes a key that comes with a proof of possession instead of a PKCS#10 request.
    pub(crate) fn of_key(key: &PublicKey, scheme: Scheme, signature_valid: bool) -> Self {
        let key = KeyInfo::new(&Ok(key.clone()));
        Self { key, signature_algorithm: scheme.describe(), signature_valid, ..Self::default() }
    }

    /// Keeps the key and the signature, and replaces all that was requested with a pod's names.
    pub(crate) fn with_names(self, subject: &Name, names: &AltNames) -> Self {
        Self {
            common_name: subject.common_name().into(),
            dns_names: names.dns.clone(),
            uris: names.uris.clone(),
            subject: subject.describe(),
            subject_attributes: subject_attributes(subject),
            key: self.key,
            signature_algorithm: self.signature_algorithm,
            signature_valid: self.signature_valid,
            ..Self::default()
        }
    }
}

pub(super) fn subject_attributes(subject: &Name) -> Vec<SubjectAttribute> {
    let attributes = subject.attributes.iter();
    attributes.map(|a| SubjectAttribute { name: a.kind.clone(), value: a.value.clone(), issued: a.issued }).collect()
}

impl KeyInfo {
    pub(super) fn new(key: &Result<PublicKey, RefusedKey>) -> Self {
        match key {
            Ok(key) => Self { r#type: key.type_name(), sha256: Some(hex(&Sha256::digest(key.to_der()))) },
            Err(refused) => Self { r#type: refused.type_name.clone(), sha256: None },
        }
    }
}

impl RequestedExtension {
    fn new(extension: &Extension<'_>) -> Option<Self> {
        let value = match extension.decoded() {
            ExtensionValue::AltNames => return None,
            ExtensionValue::Ca(true) => "CA:TRUE".into(),
            ExtensionValue::Ca(false) => "CA:FALSE".into(),
            ExtensionValue::Usages(usages) => usages.join(", "),
            ExtensionValue::KeyIdentifier | ExtensionValue::Other => String::new(),
        };
        Some(Self { name: extension.name(), critical: extension.critical, value })
    }
}

/// Where a request was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Source {
    /// The file's name, if the caller gave one.
    pub file: Option<String>,
    /// The line on which the request or its manifest starts, counted from 1.
    pub line: usize,
}

impl core::fmt::Display for Source {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}
