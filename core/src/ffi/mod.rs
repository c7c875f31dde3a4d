//! The interface for the language bindings: one function and one struct of options for each public call.
//!
//! A binding turns its language's values into [`Value`]s, reads each argument from one, and hands back the serialised
//! result. The docs of the options and results are also those of their TypeScript and Python types. A call that
//! takes and returns plain values needs no code in a binding, only a row in [`calls`], which has its docs.
//!
//! This module serves csrkit's own bindings, and may change in any release.

// Without the feature `ffi`, only the calls on requests and CAs are built.
#[cfg(feature = "ffi")]
mod approval;
mod authority;
#[cfg(feature = "ffi")]
pub mod calls;
mod enroll;
mod host;
#[cfg(feature = "ffi")]
mod inspect;
mod new_request;
#[cfg(feature = "ffi")]
mod pki;
mod reader;
pub mod runtime;
mod signing;
#[cfg(feature = "ffi")]
mod survey;
mod trust;

#[cfg(feature = "ffi")]
pub use approval::{ApprovalOptions, Approver, decide_approval};
pub use authority::*;
pub use enroll::*;
pub use host::{ErrorDetails, Host};
#[cfg(feature = "ffi")]
pub use inspect::*;
pub use new_request::*;
#[cfg(feature = "ffi")]
pub use pki::*;
pub use reader::{TakesPolicy, Value};
pub use signing::{Signed, Signing, read_private_key};
#[cfg(feature = "ffi")]
pub use survey::*;
pub use trust::*;

pub use crate::read::File;
