//! All that a language binding sees: for each public call, one function and one struct of options.
//!
//! A binding turns its language's values into [`Value`]s, reads each argument from one, and hands back the serialised
//! result. The docs of the options and results are also those of their TypeScript and Python types.
//!
//! This module serves csrkit's own bindings, and may change in any release.

mod approval;
mod authority;
mod enroll;
mod host;
mod inspect;
mod pki;
mod reader;
mod signing;
mod trust;
mod value;

pub use approval::{ApprovalOptions, decide_approval};
pub use authority::{
    AuthorityOptions, Ca, NewCaOptions, SignManifestOptions, SignManyOptions, SignOptions, ThrowawayOptions, begin_ca,
    create_ca,
};
pub use enroll::*;
pub use host::{Fault, Host};
pub use inspect::*;
pub use pki::*;
pub use reader::TakesPolicy;
pub use signing::{Signed, Signing};
pub use trust::*;
pub use value::Value;

pub use crate::read::File;
