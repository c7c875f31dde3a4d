//! Where CAs, keys and certificates are kept: files, Vault, PKCS#11 and signing programs. This crate serves only the
//! command line, and its names may change in any release.

// The one exception is `keys::pkcs11::raw_sign`.
#![deny(unsafe_code)]

mod access;
mod backoff;
mod keys;
mod pkcs12;
mod plain;
pub mod process;
pub mod proxy;
mod together;

pub use backoff::Backoff;
pub use keys::{DEFAULT_MAX_PROGRAMS, KeyLocation, set_max_programs};

/// Reading and writing files so that no key is lost, torn or left readable.
pub mod files {
    pub use crate::access::Readers;
    pub use crate::pkcs12::{open_pkcs12, read_ca};
    pub use crate::plain::*;
    pub use crate::together::replace_together;
}
