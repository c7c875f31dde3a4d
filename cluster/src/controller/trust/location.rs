//! The location of a signer's bundle, which is the only record of what is published for it.
//!
//! The marked objects cannot say that, since any tenant may write one.

use std::fmt;

use serde_json::{Value, json};

use crate::client::kinds::CONFIG_MAPS;
use crate::client::object::{Key, Resource, Selection};
use crate::controller::config::TrustBundle;

/// A bundle's name is its signer's name followed by this suffix.
pub(crate) const BUNDLE_NAME: &str = "csrkit";
/// Every cluster has this namespace and no tenant writes to it, so a signer and a publisher both find the bundle there.
pub(crate) const FALLBACK_NAMESPACE: &str = "kube-public";

/// A ClusterTrustBundle or, on a cluster that has none, a ConfigMap.
#[derive(Clone)]
pub(super) struct BundleLocation {
    pub(super) resource: Resource,
    pub(super) key: Key,
    signer: String,
}

impl BundleLocation {
    /// `served` is the cluster's version of ClusterTrustBundles.
    pub(super) fn new(signer: &str, served: Option<Resource>) -> Self {
        let key = match served {
            Some(_) => Key::named(&format!("{}:{BUNDLE_NAME}", signer.replace('/', ":"))),
            None => Key::new(FALLBACK_NAMESPACE, &config_map_name(signer)),
        };
        Self { resource: served.unwrap_or(CONFIG_MAPS), key, signer: signer.into() }
    }

    pub(super) fn is_fallback(&self) -> bool {
        self.resource == CONFIG_MAPS
    }

    /// Selects this object, and the signer's other ClusterTrustBundles. Only those who may attest for it can write them.
    pub(super) fn selection_with_others(&self) -> Selection {
        if self.is_fallback() {
            return self.resource.only(&self.key);
        }
        self.resource.all().field("spec.signerName", &self.signer)
    }

    pub(super) fn new_object(&self, trust: &TrustBundle) -> Value {
        if self.is_fallback() {
            let metadata = json!({ "name": self.key.name, "annotations": { "csrkit/signer": self.signer } });
            return json!({ "metadata": metadata, "data": { "ca.crt": trust.pem } });
        }
        let mut object = trust.object.clone();
        object["apiVersion"] = self.resource.api_version().into();
        object
    }

    pub(super) fn delete_command(&self) -> String {
        if self.is_fallback() {
            return format!("kubectl -n {FALLBACK_NAMESPACE} delete configmap {}", self.key.name);
        }
        format!("kubectl delete clustertrustbundle {}", self.key.name)
    }
}

impl fmt::Display for BundleLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.resource.kind, self.key)
    }
}

/// The number of dots after the slash keeps `a.com/b.c` apart from `a.com.b/c`.
fn config_map_name(signer: &str) -> String {
    let name = format!("{}.{BUNDLE_NAME}", signer.replace('/', "."));
    match signer.split_once('/').map_or(0, |(_, path)| path.matches('.').count()) {
        0 => name,
        dots => format!("{name}-{dots}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_signers_share_a_config_map() {
        assert_eq!(["a.com.b/c", "a.com/b.c"].map(config_map_name), ["a.com.b.c.csrkit", "a.com.b.c.csrkit-1"]);
    }
}
