//! What the caller says about a request.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::signer::full_name;

/// The caller's side of a check. A manifest never widens it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(super) signer: Option<String>,
    pub(super) usages: Option<Vec<String>>,
    pub(super) expiration_seconds: Option<i64>,
    pub(super) ignore_status: bool,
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

    /// Lets a manifest from a cluster be signed although it is pending, denied, failed or issued.
    #[must_use]
    pub fn ignore_status(mut self, ignore: bool) -> Self {
        self.ignore_status = ignore;
        self
    }
}
