//! Decoded kubeconfigs and revocation lists, for people and programs to look at.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::{CertificateInfo, RequestInfo};
use crate::text::hex;
use crate::time::Timestamp;
use crate::x509::{Crl, Entry};

/// One thing in a file, other than a request that Kubernetes signs. It serialises with its `kind`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "camelCase")]
#[allow(missing_docs, clippy::large_enum_variant)]
#[non_exhaustive]
pub enum Contents {
    Certificate(CertificateInfo),
    Kubeconfig(KubeconfigInfo),
    RevocationList(RevocationListInfo),
    /// The request in a CertificateRequest of cert-manager.
    Request(RequestInfo),
    Unreadable(Unreadable),
}

/// Something that cannot be read, among things that can.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unreadable {
    /// Where it is, and the cause.
    pub message: String,
}

/// One context of a kubeconfig. It never holds a key or a token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KubeconfigInfo {
    /// The context's name.
    pub context: Option<String>,
    /// Whether it is the current one.
    pub is_current: bool,
    /// With the current context, the names of all.
    pub contexts: Vec<String>,
    /// The API server's URL.
    pub server: Option<String>,
    /// The CAs of the server's certificate, if the kubeconfig holds them.
    pub certificate_authorities: Vec<CertificateInfo>,
    /// The client certificate, if the kubeconfig holds it.
    pub certificate: Option<CertificateInfo>,
    /// The file that it names for the client certificate instead.
    pub certificate_path: Option<String>,
    /// The keys of the user's entry, such as `token` or `exec`; never their values.
    pub credentials: Vec<String>,
}

/// What a revocation list holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RevocationListInfo {
    /// The issuer's name.
    pub issuer: String,
    /// 1 or 2.
    pub version: i64,
    /// The list's number, in lower-case hex.
    pub number: Option<String>,
    /// When it was made.
    pub this_update: Timestamp,
    /// When the next is due.
    pub next_update: Option<Timestamp>,
    /// The revoked certificates.
    pub entries: Vec<RevokedInfo>,
}

/// One revoked certificate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RevokedInfo {
    /// Its serial number, in lower-case hex.
    pub serial: String,
    /// When it was revoked.
    pub revoked_at: Timestamp,
    /// Its end, if csrkit saw the certificate.
    pub not_after: Option<Timestamp>,
}

impl RevocationListInfo {
    pub(crate) fn new(crl: &Crl) -> Self {
        Self {
            issuer: crl.issuer.describe(),
            version: crl.version,
            number: (!crl.number.is_empty()).then(|| hex(&crl.number)),
            this_update: crl.this_update,
            next_update: crl.next_update,
            entries: crl.entries().map(|entry| RevokedInfo::new(&entry)).collect(),
        }
    }
}

impl RevokedInfo {
    pub(crate) fn new(entry: &Entry<'_>) -> Self {
        Self { serial: hex(&entry.serial), revoked_at: entry.revoked_at, not_after: entry.certificate_end }
    }
}
