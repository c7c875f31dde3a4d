//! From a checked request to its certificate, and to the status that carries it.

mod authority;
mod lineage;
mod new_authority;
mod revocation;
mod status;
mod unsigned;
mod validity;

pub use authority::Authority;
pub(crate) use new_authority::NewCa;
pub use revocation::{RevocationList, Revocations};
pub(crate) use unsigned::Leaf;
pub use unsigned::{Certificate, Unsigned};
