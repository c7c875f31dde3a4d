//! Requests and certificates: read as Go reads them, written as Go writes them.

mod alt_names;
mod asn1;
mod certificate;
mod crl;
mod defect;
mod draft;
mod extension;
mod key_file;
mod name;
mod name_constraints;
mod name_value;
mod oid;
pub(crate) mod pem;
mod public_key;
mod request;
mod request_draft;
mod signature;
mod signed;
mod time;
pub(crate) mod uri;
mod usage;

pub(crate) use alt_names::AltNames;
pub(crate) use asn1::{Malformed, is_der_sequence};
pub(crate) use certificate::ParsedCertificate;
pub(crate) use crl::{Crl, Entry, draft_crl};
pub(crate) use defect::{Defect, Part};
pub(crate) use draft::{Draft, Role};
pub(crate) use extension::{Extension, Wish};
pub(crate) use name::{Attribute, Name};
pub(crate) use name_constraints::Subtree;
pub(crate) use public_key::RefusedKey;
pub(crate) use request::{Csr, Proof};
pub(crate) use request_draft::draft_request;
pub(crate) use signed::{attach, random_serial, sign};
pub use usage::USAGE_NAMES;
pub(crate) use usage::Usages;
