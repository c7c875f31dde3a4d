//! From a checked request to its certificate, and to the status that carries it.

mod authority;
mod manifest;
mod throwaway;
mod unsigned;
mod validity;
mod yaml;

pub use authority::Authority;
pub use manifest::Manifest;
pub use unsigned::{Certificate, Unsigned};
