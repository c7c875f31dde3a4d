//! The WebAssembly half of the npm package. `js/` wraps it, and it is no public interface.

#[cfg(feature = "full")]
pub mod approver;
#[cfg(feature = "sign")]
pub mod authority;
#[cfg(feature = "full")]
pub mod calls;
mod convert;
pub mod policy;
pub mod policy_file;
mod provider;
#[cfg(feature = "sign")]
mod provider_keys;
pub mod request;
#[cfg(feature = "sign")]
pub mod signing;

pub use convert::Thrown;
