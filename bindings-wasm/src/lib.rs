//! The WebAssembly half of the npm package. `js/` wraps it, and nobody else sees it.

pub mod authority;
#[cfg(all(test, target_arch = "wasm32"))]
mod boundary_tests;
pub mod calls;
mod convert;
mod host_crypto;
pub mod policy;
pub mod request;

pub use convert::Thrown;
