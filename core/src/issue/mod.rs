//! From a grant to anything unsigned: a leaf, a CA or a revocation list.

mod authority;
mod certificate;
mod constraints;
mod grant;
mod new_authority;
mod revocation;
mod unsigned;
mod warnings;

pub use authority::Authority;
pub(crate) use certificate::prepare_certificate;
pub(crate) use constraints::violations;
pub(crate) use grant::{Grant, Lifetime};
pub(crate) use new_authority::ca_grant;
pub use revocation::{RevocationList, Revocations};
pub use unsigned::Unsigned;
