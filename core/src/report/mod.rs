//! Verdicts, findings and the other fields that every host shows.

mod certificate;
mod code;
mod contents;
mod finding;
mod manifest;
mod request_info;
mod verdict;
mod yaml;

pub use certificate::{Certificate, CertificateInfo};
pub use code::Code;
pub use contents::{Contents, KubeconfigInfo, RevocationListInfo, RevokedInfo, Unreadable};
pub use finding::{Finding, Remedy};
pub(crate) use finding::{Help, errors_first, joined_messages, passes};
pub use manifest::Manifest;
pub(crate) use manifest::SecretObject;
pub use request_info::{KeyInfo, RequestInfo, RequestedExtension, Source, SubjectAttribute};
pub use verdict::{Purpose, Severity, Stage, State, Verdict, VerificationVerdict};
