//! What an approver does with a request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use crate::objects::Condition;
use crate::words::words;

/// What to do with a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApprovalDecision {
    /// What to do.
    pub action: ApprovalAction,
    /// For `approve`, the condition's message. For `wait`, and for `review` if no review allows
    /// it, why the request stays pending.
    pub message: String,
    /// For `review`, what to ask, in order.
    pub reviews: Vec<AccessReview>,
    /// For `wait`, the option that keeps the request pending, or that would let it through.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::OptionName>"))]
    pub option: Option<&'static str>,
    /// For `wait`, whether the request's signer would refuse it.
    #[doc(hidden)]
    #[serde(skip)]
    pub would_fail: bool,
}

words! {
    /// What an approver should do.
    ApprovalAction {
        /// Approve it.
        Approve = "approve",
        /// Approve it if a SubjectAccessReview allows it.
        Review = "review",
        /// Leave it pending, for a person or until the cluster changes.
        Wait = "wait",
        /// It is not pending, or is for a signer that this approver has no business with.
        Ignore = "ignore",
    }
}

/// May the requester `create` this subresource of `certificatesigningrequests`?
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AccessReview {
    /// `selfnodeclient` or `nodeclient`.
    pub subresource: &'static str,
    /// The condition's message if so.
    pub message: &'static str,
}

impl ApprovalDecision {
    /// The reason of the Approved condition, as in Kubernetes.
    pub const REASON: &str = Condition::APPROVAL_REASON;

    /// Returns the message, with the option as a host spells it. `spell` returns None for one that the host lacks.
    #[doc(hidden)]
    pub fn describe(&self, spell: &dyn Fn(&str) -> Option<String>) -> String {
        self.option.and_then(spell).map_or_else(|| self.message.clone(), |name| format!("{} ({name})", self.message))
    }

    pub(super) fn new(action: ApprovalAction, message: impl Into<String>) -> Self {
        Self { action, message: message.into(), reviews: Vec::new(), option: None, would_fail: false }
    }

    pub(super) fn wait(reason: impl Into<String>) -> Self {
        Self::new(ApprovalAction::Wait, reason)
    }

    pub(super) fn because_of(self, option: &'static str) -> Self {
        Self { option: Some(option), ..self }
    }
}
