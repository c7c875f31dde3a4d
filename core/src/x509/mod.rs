//! Requests and certificates: read as Go reads them, written as Go writes them.

mod alt_names;
mod asn1;
mod certificate;
pub(crate) mod chain;
mod crl;
mod defect;
#[cfg(feature = "encrypted-keys")]
mod encrypted_key;
mod extension;
mod key_file;
pub(crate) mod mailbox;
mod name;
mod name_constraints;
mod name_value;
mod oid;
pub(crate) mod pem;
mod pkcs7;
mod public_key;
mod request;
mod request_info;
mod signature;
mod signed;
mod tbs_certificate;
mod time;
pub(crate) mod uri;
mod usage;

pub(crate) use alt_names::AltNames;
pub(crate) use asn1::{Malformed, is_der_sequence, is_one_der_value, split_der_value};
pub(crate) use certificate::ParsedCertificate;
pub(crate) use crl::{Crl, Entry, encode_tbs_list};
pub(crate) use defect::{Defect, Part, Quirk};
pub(crate) use extension::{Extension, ExtensionValue};
pub(crate) use name::{Attribute, Name};
pub(crate) use name_constraints::{NameConstraints, Subtree};
pub(crate) use pkcs7::Pkcs7;
pub(crate) use public_key::{RefusedKey, parse_public_key};
pub(crate) use request::{Csr, Proof};
pub(crate) use request_info::encode_request_info;
pub(crate) use signed::{attach, random_serial, verifies};
pub(crate) use tbs_certificate::{Role, TbsCertificate};
pub use usage::USAGE_NAMES;
pub(crate) use usage::Usages;
