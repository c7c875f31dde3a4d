//! The WebAssembly half of the npm package. `js/` wraps it, and it is no public interface.

#[cfg(feature = "full")]
pub mod authority;
#[cfg(all(test, target_arch = "wasm32"))]
mod boundary_tests;
#[cfg(feature = "full")]
pub mod calls;
mod convert;
mod host_crypto;
#[cfg(feature = "full")]
mod host_signing;
pub mod policy;
pub mod request;

pub use convert::Thrown;
