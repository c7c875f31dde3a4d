//! What a signer and its approver do with a request: whether to act on it, and what to write.

mod approval;
mod checked;
mod cleaning;
mod decision;
mod gate;
mod history;
mod manifest;
mod missing_names;
mod steps;

pub(crate) use approval::kubelet_client_reviews;
pub use approval::{AccessReview, ApprovalAction, ApprovalDecision, Approver, Nodes, Reserved};
pub use checked::{Checked, Error, Refused};
pub use cleaning::is_due_for_deletion;
pub use decision::{Decision, Issued, Signer};
pub(crate) use history::told_reason;
pub use missing_names::MissingNames;
