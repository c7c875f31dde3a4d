//! Verdicts, findings and the other fields that every host shows.

mod certificate;
mod certificate_info;
mod code;
mod contents;
mod finding;
mod manifest;
mod request_info;
mod secret_object;
mod source;
mod verdict;
mod yaml;

pub use certificate::Certificate;
pub use certificate_info::CertificateInfo;
pub use code::Code;
pub use contents::{Contents, KubeconfigInfo, RevocationListInfo, RevokedInfo, Unreadable};
pub use finding::{Finding, Remedy};
pub(crate) use finding::{Help, errors_first, passes};
pub use manifest::Manifest;
pub use request_info::{KeyInfo, RequestInfo, RequestedExtension, SubjectAttribute};
pub(crate) use secret_object::SecretObject;
pub use source::Source;
pub use verdict::{Purpose, Severity, Stage, State, Verdict, VerificationVerdict};
