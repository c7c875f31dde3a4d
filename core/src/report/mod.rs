//! Verdicts, findings and the other fields that every host shows.

mod certificate_info;
mod code;
mod contents;
mod finding;
mod manifest;
mod request_info;
mod secret_object;
mod verdict;
mod yaml;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

pub use certificate_info::CertificateInfo;
pub(crate) use code::Code;
pub use contents::{Contents, KubeconfigInfo, RevocationListInfo, RevokedInfo};
pub use finding::Finding;
pub(crate) use finding::errors_first;
pub use manifest::Manifest;
pub use request_info::{KeyInfo, RequestInfo, RequestedExtension, SubjectAttribute};
pub(crate) use secret_object::SecretObject;
use serde::Serialize;
pub use verdict::{Purpose, Severity, Stage, State, Verdict, VerificationVerdict};

use crate::crypto::PublicKey;
use crate::error::InputError;
use crate::x509::{AltNames, Name, Usages};

/// What Kubernetes would do with a request, and everything that must change.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What Kubernetes would do.
    pub verdict: Verdict,
    /// The verdict as one plain sentence.
    pub summary: &'static str,
    /// Why. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it is empty.
    pub message: String,
    /// Where the request's way ends.
    pub stage: Stage,
    /// Every problem, errors first.
    pub findings: Vec<Finding>,
    /// The decoded request, unless it cannot be parsed.
    pub request: Option<RequestInfo>,
    /// The signer that the request was judged for.
    pub signer_name: Option<String>,
    /// The usages that it was judged with.
    pub usages: Vec<String>,
    /// The lifetime asked for.
    pub expiration_seconds: Option<i64>,
    /// How the other signers (the policy's, if there is one) would judge a bare request whose signer
    /// had to be guessed; else empty.
    pub alternatives: Vec<Alternative>,
    /// The manifest's `metadata.name`.
    pub name: Option<String>,
    /// The manifest's `spec.username`.
    pub requester: Option<String>,
    /// The manifest's state.
    pub state: Option<State>,
    /// Where the request was read.
    pub source: Source,
    /// Private, so that no edit to the fields above can get a request issued.
    #[serde(skip)]
    pub(crate) permit: Permit,
}

/// How another signer would judge the same request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Alternative {
    /// The signer.
    pub signer_name: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// Its message.
    pub message: String,
}

/// Where a request was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// The name given to [`Requests::in_file`](crate::Requests::in_file).
    pub file: Option<String>,
    /// The line on which the request or its manifest starts, counted from 1.
    pub line: usize,
}

/// Whether the request may be issued.
#[derive(Clone, Debug)]
pub(crate) enum Permit {
    Granted(Box<Grant>),
    /// The verdict says why.
    Denied,
    /// Whatever the spec's merits, this call must leave the request alone.
    Withheld(Box<Finding>),
    /// The call says enough for a check, but not for signing.
    WrongCall(InputError),
}

/// The values that the checks have seen, which are all that a certificate takes from a request.
#[derive(Clone, Debug)]
pub(crate) struct Grant {
    pub(crate) subject: Name,
    pub(crate) alt_names: AltNames,
    pub(crate) key: PublicKey,
    pub(crate) usages: Usages,
    pub(crate) expiration_seconds: Option<u64>,
    /// The policy's limit on the lifetime.
    pub(crate) max_seconds: Option<u64>,
}

impl Report {
    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }
}

impl core::fmt::Display for Source {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}
