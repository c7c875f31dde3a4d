//! The change that a decision makes to a request of either kind.

use alloc::string::String;

use super::{Condition, PodRequestStatus};

/// What a signer or an approver writes into a status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatusChange {
    /// Set the certificate to this PEM.
    Certificate(String),
    /// Add this condition, in the place of any of its type.
    Condition(Condition),
    /// Set the whole status of a pod's request.
    Pod(PodRequestStatus),
}
