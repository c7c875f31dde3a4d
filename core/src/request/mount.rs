//! A certificate that a Pod mounts. Kubernetes soon deletes a pod's request, so often only the Pod can be judged.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::{Body, Request};
use crate::objects::{Pod, PodCertificateRequest};
use crate::report::Source;

/// A `podCertificate` source of a Pod that has not ended.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Mount {
    pub(crate) pod: Pod,
    /// The request that its kubelet would make, without a key.
    pub(crate) request: PodCertificateRequest,
    /// The key type as the API spells it, such as `ECDSAP256`.
    pub(crate) key_type: String,
    pub(crate) source: Source,
}

impl Mount {
    /// Removes each mount that has a request among `requests`, since that request is judged in its place.
    ///
    /// A request does not name its volume, so a Pod that mounts different certificates of one signer keeps them all.
    pub fn without_requested<'a>(mut mounts: Vec<Self>, requests: impl Iterator<Item = &'a Request>) -> Vec<Self> {
        let key = |PodCertificateRequest { metadata, spec, .. }: &PodCertificateRequest| {
            [&metadata.namespace, &spec.pod_name, &spec.pod_uid, &spec.signer_name].map(String::clone)
        };
        let mut requested = BTreeSet::from_iter(requests.filter_map(|request| match &request.body {
            Body::Pod(input, _) => input.parse_pod().ok().map(|object| key(&object)),
            Body::Csr(_) => None,
        }));
        let mut seen = BTreeMap::new();
        for mount in &mounts {
            let spec = &mount.request.spec;
            let settings = (&mount.key_type, spec.max_expiration_seconds, &spec.unverified_user_annotations);
            if *seen.entry(key(&mount.request)).or_insert(settings) != settings {
                requested.remove(&key(&mount.request));
            }
        }
        mounts.retain(|mount| !requested.contains(&key(&mount.request)));
        mounts
    }

    /// Where its Pod was read.
    pub fn source(&self) -> &Source {
        &self.source
    }
}
