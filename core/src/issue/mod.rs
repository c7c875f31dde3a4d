//! Certificate authorities, and the building and signing of what they issue.

mod authority;
mod ca_file;
mod ca_key;
mod certificate;
mod constraints;
mod grant;
mod new_authority;
mod unsigned;
mod warnings;

pub use authority::Authority;
pub(crate) use authority::DEFAULT_MAX_DURATION;
pub(crate) use ca_file::CaFile;
pub use ca_key::{CaKey, KeySource, OutsideKey};
pub(crate) use certificate::prepare_certificate;
pub(crate) use constraints::canonical;
pub(crate) use constraints::violations;
pub(crate) use grant::{Grant, Lifetime, POD_BACKDATING};
pub use new_authority::NewCa;
pub(crate) use new_authority::{THROWAWAY_NAME, extension_of, successor_of};
pub use unsigned::Unsigned;
pub(crate) use unsigned::verify_signature;
