//! What the caller says about a request.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::policy::Policy;
use super::signer::full_name;
use crate::error::InputError;
use crate::text::may_be_a_key;

/// The caller's side of a check. A manifest never widens it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(super) signer: Option<String>,
    pub(super) usages: Option<Vec<String>>,
    pub(super) expiration_seconds: Option<i64>,
    pub(super) ignore_status: bool,
    pub(super) policy: Option<Policy>,
    pub(super) requester: Option<String>,
    pub(super) trust_requester: bool,
}

impl Options {
    /// No signer, usages or lifetime beyond what a manifest says.
    pub fn new() -> Self {
        Self::default()
    }

    /// The signer of a bare request, and the only one served for manifests: a full name, or
    /// `kubelet-serving`, `kubelet-client` or `client`.
    #[must_use]
    pub fn signer(mut self, name: &str) -> Self {
        self.signer = Some(full_name(name).into());
        self
    }

    /// The full name of that signer.
    pub fn signer_name(&self) -> Option<&str> {
        self.signer.as_deref()
    }

    /// The usages of a bare request, in place of the signer's usual ones. A manifest must agree.
    #[must_use]
    pub fn usages<T: Into<String>>(mut self, usages: impl IntoIterator<Item = T>) -> Self {
        self.usages = Some(usages.into_iter().map(Into::into).collect());
        self
    }

    /// The lifetime asked for. A manifest that states one must agree.
    #[must_use]
    pub fn expiration_seconds(mut self, seconds: i64) -> Self {
        self.expiration_seconds = Some(seconds);
        self
    }

    /// [`Options::expiration_seconds`], from a duration.
    #[must_use]
    pub fn duration(self, lifetime: Duration) -> Self {
        self.expiration_seconds(i64::try_from(lifetime.as_secs()).unwrap_or(i64::MAX))
    }

    /// Signers of one's own. Only these are then served, whichever signer the call names.
    #[must_use]
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = Some(policy);
        self
    }

    /// The user name that a policy's placeholders stand for. A check falls back to `spec.username`,
    /// but signing does not, since anyone can type that into a file: see [`Options::trust_requester`].
    /// An empty name is none.
    #[must_use]
    pub fn requester(mut self, username: &str) -> Self {
        self.requester = (!username.is_empty()).then(|| username.into());
        self
    }

    /// Takes the requester from `spec.username`, for objects that the caller fetched from an API server.
    #[must_use]
    pub fn trust_requester(mut self, trust: bool) -> Self {
        self.trust_requester = trust;
        self
    }

    /// Lets a manifest from a cluster be signed although it is pending, denied, failed or issued.
    #[must_use]
    pub fn ignore_status(mut self, ignore: bool) -> Self {
        self.ignore_status = ignore;
        self
    }

    pub(super) fn validate(&self) -> Result<(), InputError> {
        if self.trust_requester && self.requester.is_some() {
            return Err(InputError::call(
                "the call both names the requester (--requester) and takes it from the request (--trust-requester)",
            ));
        }
        // A report repeats these. The requester is only ever quoted, and may be any text in a cluster.
        if self.signer.iter().chain(self.usages.iter().flatten()).any(|word| may_be_a_key(word)) {
            return Err(InputError::call("what may be a private key was given as the signer or a usage"));
        }
        Ok(())
    }
}
