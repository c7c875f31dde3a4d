//! Kubernetes' rules, in its order: API validation, admission, then the signer.

mod advice;
mod check;
mod checked;
mod kubelet;
mod metadata;
mod names;
mod oddities;
mod options;
mod parsing;
mod signer;
mod spec;
mod validation;

pub use checked::{Checked, Error, Refused};
pub use options::Options;
pub use signer::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN};
