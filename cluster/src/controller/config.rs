//! The CAs and the policy, as they were last read.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use csrkit::{
    Approver, Authority, AwsLc, Bundler, InputError, KUBELET_SERVING, Policy, Signer, Timestamp, is_custom_signer,
};
use tracing::warn;

use super::ca::Ca;

/// The last good state of every file.
#[derive(Clone, Default)]
pub(crate) struct LoadedConfig {
    /// The CA of each signer that is served, or the reason why its key could not be opened yet.
    pub(crate) cas: BTreeMap<String, Result<Arc<Ca>, InputError>>,
    pub(crate) policy: Option<Policy>,
    pub(crate) approver: Approver,
    /// The bundles to publish, by signer name.
    pub(crate) bundles: BTreeMap<String, Rc<TrustBundle>>,
}

/// A signer's CAs, in each form that is published.
pub(crate) struct TrustBundle {
    pub(crate) cas: Bundler,
    pub(crate) pem: String,
    pub(crate) base64: String,
    /// The CAs as a ClusterTrustBundle.
    pub(crate) object: serde_json::Value,
}

impl PartialEq for TrustBundle {
    fn eq(&self, other: &Self) -> bool {
        self.pem == other.pem
    }
}

impl LoadedConfig {
    pub(crate) fn warn_of_shared_cas(&self, server_cas: &[Authority]) {
        let builtin = self.loaded().filter(|(name, _)| !is_custom_signer(name)).map(|(name, ca)| (name, &ca.authority));
        let trusted: Vec<_> = builtin.chain(server_cas.iter().map(|ca| ("the API server", ca))).collect();
        for (name, ca) in self.loaded().filter(|(name, _)| is_custom_signer(name)) {
            if let Some(shared) = self.signer(name, ca).shared_ca(name, &trusted, &AwsLc) {
                warn!(code = shared.code, "{}", shared.message);
            }
        }
    }

    pub(crate) fn needs_nodes(&self) -> bool {
        self.approver.signer_names().any(|name| name == KUBELET_SERVING)
    }

    pub(crate) fn pod_signers(&self) -> BTreeSet<String> {
        self.policy.iter().flat_map(Policy::pod_signer_names).map(String::from).collect()
    }

    pub(crate) fn needs_services(&self) -> bool {
        self.policy.as_ref().is_some_and(Policy::needs_services)
    }

    /// Each signer has its own CA, and the policy binds only the custom signers.
    pub(crate) fn signer(&self, name: &str, ca: &Ca) -> Signer {
        let signer = Signer::new(ca.authority.clone());
        match &self.policy {
            Some(policy) if is_custom_signer(name) => signer.policy(policy.clone()),
            _ => signer,
        }
    }

    pub(crate) fn loaded(&self) -> impl Iterator<Item = (&str, &Ca)> {
        self.cas.iter().filter_map(|(name, ca)| Some((name.as_str(), &**ca.as_ref().ok()?)))
    }

    /// The signers that the controller signs or approves for, or that the policy defines.
    pub(crate) fn signers(&self) -> BTreeSet<String> {
        let defined = self.policy.iter().flat_map(Policy::signer_names);
        let names = self.cas.keys().map(String::as_str).chain(self.approver.signer_names()).chain(defined);
        names.map(String::from).collect()
    }

    /// Fails if a CA has expired, or an operator must fix its key. An outage of a key store does not count.
    pub(crate) fn check_usable(&self, now: Timestamp) -> Result<(), String> {
        for (signer, ca) in &self.cas {
            match ca {
                Ok(ca) => {
                    ca.authority.check_usable(now).map_err(|error| error.to_string())?;
                    let end = signer_expiry(signer, ca);
                    if end < now {
                        return Err(format!("a CA above that of {signer} expired at {end}"));
                    }
                }
                Err(error) if error.is_transient() => {}
                Err(error) => return Err(error.to_string()),
            }
        }
        Ok(())
    }

    pub(crate) fn defines(&self, signer: &str) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.signer_names().any(|name| name == signer))
    }
}

/// Returns when the signer can no longer sign. A custom signer also stops when any CA above its own expires.
pub(super) fn signer_expiry(signer: &str, ca: &Ca) -> Timestamp {
    match Timestamp::now() {
        Ok(now) if is_custom_signer(signer) => ca.authority.chain_not_after(now),
        _ => ca.authority.not_after(),
    }
}
