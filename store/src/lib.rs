//! Where CAs, keys and certificates are kept. It needs a file system, but no cluster.
//!
//! It serves the command line alone, and its names may change in any release.

#![forbid(unsafe_code)]

mod access;
mod pipe;
mod pkcs12;
mod plain;
mod together;

/// Reading and writing files so that no key is lost, torn or left readable.
pub mod files {
    pub use crate::access::Readers;
    pub use crate::pipe::with_file;
    pub use crate::pkcs12::read_ca;
    pub use crate::plain::*;
    pub use crate::together::replace_together;
}
