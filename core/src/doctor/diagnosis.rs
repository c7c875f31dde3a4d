//! Why one request is stuck, and what mends it.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::Serialize;

use super::node_rules::NodeRules;
use crate::text::kubectl_command;
use crate::words::words;

words! {
    /// Why a request has no certificate.
    Cause {
        /// An approver has denied it.
        Denied = "denied",
        /// Its signer has marked it Failed.
        Failed = "failed",
        /// It is pending, and breaks its signer's rules.
        WouldFail = "would-fail",
        /// It is a kubelet's client request that no binding lets be approved.
        BindingMissing = "binding-missing",
        /// It is a kubelet's serving request, which Kubernetes never approves.
        NoApprover = "no-approver",
        /// It waits for a person.
        NeedsApproval = "needs-approval",
        /// It waits for its signer alone.
        SignerSilent = "signer-silent",
        /// Nobody serves its signer, or the platform does not sign for it.
        SignerUnknown = "signer-unknown",
    }
}

/// One stuck request.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The request's name.
    pub name: String,
    /// For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`.
    pub pod: Option<String>,
    /// The signer that it is for.
    pub signer_name: String,
    /// Its `spec.username`.
    pub requester: Option<String>,
    /// How long ago it was created.
    pub age_seconds: u64,
    /// Why it has no certificate.
    pub cause: Cause,
    /// The same in words, with what is particular to it.
    pub message: String,
    /// Many requests have the same.
    #[serde(skip)]
    pub fix: Arc<Fix>,
    /// Its name or its Pod's, as a word for a shell. None if the name is not safe to paste.
    #[serde(skip)]
    pub operand: Option<String>,
}

/// What mends requests. It names none of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fix {
    /// What to do.
    pub advice: String,
    /// What to type.
    pub steps: Vec<Step>,
}

/// One command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// This, as it stands.
    Run(String),
    /// This, followed by each request's [`operand`](Diagnosis::operand).
    RunOnEach(String),
    /// Check the requests for this version of Kubernetes.
    Check(String),
    /// Approve the serving requests that pass some rules.
    Approve {
        /// The rules.
        rules: NodeRules,
        /// Whether to only show what would be approved.
        dry_run: bool,
    },
}

impl Step {
    /// A kubectl command for those of the requests that have an operand. None if none has.
    pub fn kubectl(command: &str, requests: &[&Diagnosis], flags: &str) -> Option<String> {
        let operands = Vec::from_iter(requests.iter().filter_map(|request| request.operand.as_deref()));
        (!operands.is_empty()).then(|| kubectl_command(command, &operands, flags))
    }
}

/// A diagnosis, before it has its request's names.
pub(super) struct Reason {
    pub(super) cause: Cause,
    pub(super) message: String,
    pub(super) fix: Fix,
}

impl Cause {
    /// What has become of such requests, as the end of a sentence about them.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Denied => "denied for good",
            Self::Failed => "marked Failed for good",
            Self::WouldFail => "pending, and against the signer's rules",
            Self::BindingMissing => "for a kubelet's client certificate, with no binding to approve it",
            Self::NoApprover => "for a kubelet's serving certificate, which Kubernetes never approves",
            Self::NeedsApproval => "waiting for a person",
            Self::SignerSilent => "waiting for the signer alone",
            Self::SignerUnknown => "for a signer that nobody serves",
        }
    }

    pub(super) fn because(
        self,
        message: impl Into<String>,
        advice: impl Into<String>,
        steps: impl Into<Vec<Step>>,
    ) -> Reason {
        Reason { cause: self, message: message.into(), fix: Fix { advice: advice.into(), steps: steps.into() } }
    }
}

pub(super) fn on_each(command: &str) -> Step {
    Step::RunOnEach(command.into())
}

/// The step for any diagnosis that rests on a guess, since it changes nothing.
pub(super) fn describe() -> Step {
    on_each("kubectl describe csr")
}

/// No command that approves is ready to be pasted.
pub(super) fn with_care(message: String) -> Reason {
    let advice = "look at each of these by itself, and approve it only if you are sure of its requester";
    Cause::NeedsApproval.because(message, advice, [describe()])
}
