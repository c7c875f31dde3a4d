//! The result of a diagnosis: why each request is stuck, and how to fix it.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::Serialize;

use crate::approval::NodeRules;
use crate::report::Finding;
use crate::words::words;

words! {
    /// Why a request has no certificate.
    #[cfg_attr(feature = "schema", schemars(rename = "StuckCause"))]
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

/// What [`diagnose`](super::diagnose) finds.
#[derive(Clone, Debug)]
pub struct Checkup {
    /// The stuck requests, ordered by cause and then from the oldest.
    pub stuck: Vec<Diagnosis>,
    /// How many requests have their certificate.
    pub issued: usize,
    /// How many have no certificate, but are too young to be stuck.
    pub young: usize,
    /// The API server's version.
    pub version: String,
    /// One message for each thing that could not be examined.
    pub gaps: Vec<String>,
    /// A warning if the answers may be wrong for the cluster's release.
    pub caveat: Option<Finding>,
}

/// One stuck request.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// The cause in words, with the details of this request.
    pub message: String,
    /// How to fix it. Requests with the same fix may share one value.
    #[serde(skip)]
    pub fix: Arc<Fix>,
    /// Its name or its Pod's, quoted for a shell. This is None if the name is not safe to paste.
    #[serde(skip)]
    pub operand: Option<String>,
}

/// How to fix some requests. It names none of them, so that they can share it.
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
    /// Run this command as it is.
    Run(String),
    /// Run this command, followed by each request's [`operand`](Diagnosis::operand).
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

/// The part of a diagnosis that does not identify the request.
pub(super) struct Reason {
    pub(super) cause: Cause,
    pub(super) message: String,
    pub(super) fix: Fix,
}

impl Cause {
    /// Completes the sentence "These requests are ...".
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

/// This step changes nothing, so it suits any diagnosis that rests on a guess.
pub(super) fn describe() -> Step {
    on_each("kubectl describe csr")
}

/// Offers no command that approves, so that a person has to look at each request.
pub(super) fn needs_review(message: String) -> Reason {
    let advice = "look at each of these by itself, and approve it only if you are sure of its requester";
    Cause::NeedsApproval.because(message, advice, [describe()])
}
