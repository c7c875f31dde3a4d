//! What a signer does with a request: whether to act on it, and what to write.

mod checked;
mod decision;
mod gate;
mod manifest;
mod missing_names;
mod steps;

pub use checked::{Checked, Error, Refused};
pub use decision::{Decision, Issued, Signer};
pub use missing_names::MissingNames;
