//! The enums in a report, and the sentences that sum up a verdict.

use crate::error::InputError;
use crate::words::words;

words! {
    /// What Kubernetes would do with a request.
    Verdict {
        /// Issue it once approved.
        Accepted = "accepted",
        /// Refuse to create it (422).
        Invalid = "invalid",
        /// Refuse it in admission (403).
        Forbidden = "forbidden",
        /// Mark it Failed once approved.
        Failed = "failed",
        /// Leave it alone: it is for another signer, or is not waiting for a certificate.
        Ignored = "ignored",
    }
}

words! {
    /// A step on a request's way to a certificate.
    Stage {
        /// Decoding the request and checking its signature.
        Parse = "parse",
        /// The API server's validation of the other fields.
        Validation = "validation",
        /// The API server's admission rules.
        Admission = "admission",
        /// The signer's rules.
        Signer = "signer",
        /// Issuing the certificate.
        Issue = "issue",
    }
}

words! {
    /// What a manifest's status says.
    State {
        /// Nobody has decided yet.
        Pending = "pending",
        /// Waiting for its certificate.
        Approved = "approved",
        /// Denied by an approver.
        Denied = "denied",
        /// Refused by its signer.
        Failed = "failed",
        /// It has its certificate.
        Issued = "issued",
    }
}

words! {
    /// How much a finding matters.
    Severity {
        /// The request gets no certificate.
        Error = "error",
        /// The outcome may not be what the requester meant.
        Warning = "warning",
    }
}

words! {
    /// What a certificate is presented as.
    #[derive(serde::Deserialize)]
    Purpose {
        /// A client of the API server, or of etcd.
        Client = "client",
        /// A server.
        Server = "server",
        /// A caller at etcd's peer port.
        Peer = "peer",
    }
}

words! {
    /// Whether a certificate is let in.
    VerificationVerdict {
        /// It is.
        Admitted = "admitted",
        /// It is not.
        Refused = "refused",
        /// That depends on DNS or on certificate policies, and on nothing else.
        Undecided = "undecided",
    }
}

impl core::str::FromStr for Purpose {
    type Err = InputError;

    fn from_str(word: &str) -> Result<Self, InputError> {
        let known = Self::ALL.iter().copied().find(|purpose| purpose.as_str() == word);
        known.ok_or_else(|| InputError::invalid("purpose", "a certificate is verified for client, server or peer"))
    }
}

impl Verdict {
    /// Sums up the verdict of a custom signer, whose rules come from a policy and not from Kubernetes.
    pub(crate) fn summary_by_policy(self, state: Option<State>) -> &'static str {
        match (self, state) {
            (Self::Accepted, None | Some(State::Pending | State::Approved)) => "The policy allows this certificate.",
            (Self::Failed, _) => "The policy refuses this request: once approved, it is marked Failed.",
            _ => self.summary(state),
        }
    }

    pub(crate) fn summary(self, state: Option<State>) -> &'static str {
        match self {
            Self::Accepted => match state {
                None | Some(State::Pending) => "Kubernetes would issue this certificate once the request is approved.",
                Some(State::Approved) => "Kubernetes would issue this certificate.",
                Some(State::Issued) => "This request passes Kubernetes' rules, and has its certificate.",
                Some(State::Denied | State::Failed) => {
                    "This request passes Kubernetes' rules, but it is denied or failed for good."
                }
            },
            Self::Failed if state.is_some_and(|state| state != State::Pending) => {
                "This request breaks its signer's rules, so Kubernetes marks it Failed."
            }
            Self::Invalid => "The API server would refuse to create this request.",
            Self::Forbidden => "The API server would refuse this request in admission.",
            Self::Failed => "Kubernetes would mark this request Failed once it is approved.",
            Self::Ignored => "The signer would leave this request alone.",
        }
    }
}
