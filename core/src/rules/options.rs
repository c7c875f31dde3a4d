//! What the caller says about a request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use serde::Deserialize;

use super::builtin::full_name;
use super::policy::{Claims, Policy};
use crate::error::InputError;
use crate::release::{Change, KubernetesVersion};
use crate::request::refuse_private_key;
use crate::time::Timestamp;

/// The caller's side of a check. A manifest never widens it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "CheckOptions"))]
#[non_exhaustive]
pub struct Options {
    /// The signer of a bare request, and the only one served for manifests: a full name, or
    /// `kubelet-serving`, `kubelet-client` or `client`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::SignerName>"))]
    pub signer: Option<String>,
    /// The usages of a bare request, in place of the signer's usual ones. A manifest must agree.
    #[cfg_attr(feature = "schema", schemars(with = "Option<Vec<crate::schema::Usage>>"))]
    pub usages: Option<Vec<String>>,
    /// The lifetime asked for. A manifest that states one must agree.
    pub expiration_seconds: Option<i64>,
    /// The custom signers. Only these are then signed for, whichever signer the call names.
    #[cfg_attr(not(feature = "read"), serde(skip))]
    pub policy: Option<Policy>,
    /// The user name that a policy's placeholders stand for. A check falls back to `spec.username`,
    /// but signing does not, since anyone can type that into a file. An empty name is none.
    pub requester: Option<String>,
    /// Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
    /// `{claims.NAME}`.
    pub claims: Claims,
    /// Signing takes the requester from `spec.username`, for objects that you fetched from an API server.
    pub trust_requester: bool,
    /// A manifest from a cluster is signed even if it is not approved and waiting.
    pub ignore_status: bool,
    /// Warnings count as errors: the report is not `ok`, and nothing is requested or signed.
    pub strict: bool,
    /// The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37.
    pub kubernetes_version: Option<KubernetesVersion>,
    /// The current time. Without a time, a check cannot tell a request that was just approved from a stuck one.
    pub now: Option<Timestamp>,
}

impl Options {
    /// Options that add no signer, usages or lifetime to what a manifest says.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`signer`](field@Self::signer).
    #[must_use]
    pub fn signer(self, name: &str) -> Self {
        Self { signer: Some(name.into()), ..self }
    }

    /// The full name of that signer.
    pub fn signer_name(&self) -> Option<&str> {
        self.signer.as_deref().map(full_name)
    }

    /// Sets [`usages`](field@Self::usages).
    #[must_use]
    pub fn usages<T: Into<String>>(self, usages: impl IntoIterator<Item = T>) -> Self {
        Self { usages: Some(usages.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets [`expiration_seconds`](field@Self::expiration_seconds).
    #[must_use]
    pub fn expiration_seconds(self, seconds: i64) -> Self {
        Self { expiration_seconds: Some(seconds), ..self }
    }

    /// Sets [`expiration_seconds`](field@Self::expiration_seconds) from a duration.
    #[must_use]
    pub fn duration(self, lifetime: Duration) -> Self {
        self.expiration_seconds(i64::try_from(lifetime.as_secs()).unwrap_or(i64::MAX))
    }

    /// Sets [`policy`](field@Self::policy).
    #[must_use]
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Sets [`requester`](field@Self::requester).
    #[must_use]
    pub fn requester(self, username: &str) -> Self {
        Self { requester: Some(username.into()), ..self }
    }

    /// Sets [`claims`](field@Self::claims).
    #[must_use]
    pub fn claims<N: Into<String>, V: Into<String>>(self, claims: impl IntoIterator<Item = (N, V)>) -> Self {
        Self { claims: claims.into_iter().collect(), ..self }
    }

    /// Sets [`trust_requester`](field@Self::trust_requester).
    #[must_use]
    pub fn trust_requester(self, trust_requester: bool) -> Self {
        Self { trust_requester, ..self }
    }

    /// Sets [`ignore_status`](field@Self::ignore_status).
    #[must_use]
    pub fn ignore_status(self, ignore_status: bool) -> Self {
        Self { ignore_status, ..self }
    }

    /// Sets [`kubernetes_version`](field@Self::kubernetes_version).
    #[must_use]
    pub fn kubernetes_version(self, release: KubernetesVersion) -> Self {
        Self { kubernetes_version: Some(release), ..self }
    }

    pub(crate) fn release(&self) -> KubernetesVersion {
        self.kubernetes_version.unwrap_or(KubernetesVersion::NEWEST)
    }

    pub(crate) fn named_requester(&self) -> Option<&str> {
        self.requester.as_deref().filter(|name| !name.is_empty())
    }

    pub(super) fn validate(&self) -> Result<(), InputError> {
        if self.trust_requester && self.named_requester().is_some() {
            let message = "the call both names the requester and takes it from the request: do only one";
            return Err(InputError::invalid("requester", message).with_option("trustRequester"));
        }
        let release = self.release().judged()?;
        // Whoever asks for an hour must not get a year.
        if self.expiration_seconds.is_some() && !release.has(Change::ExpirationSeconds) {
            let message =
                format!("a request to Kubernetes {release} cannot ask for a lifetime: it gets the CA's longest");
            return Err(InputError::invalid("expirationSeconds", message));
        }
        // A report repeats these. The requester is only ever quoted, and may be any text in a cluster.
        self.signer.iter().chain(self.usages.iter().flatten()).try_for_each(|word| refuse_private_key(word))
    }
}
