//! What the caller has seen of a cluster.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::silence::Lease;
use crate::input::Request;
use crate::objects::Rbac;
use crate::release::KubernetesVersion;
use crate::report::{Finding, State};
use crate::rules::unknown_release;
use crate::signer::{Nodes, Reserved};
use crate::time::Timestamp;

/// What is known of a cluster. None stands for what was not read.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Its release.
    pub release: Option<KubernetesVersion>,
    /// The signers that have issued or failed a request.
    pub answering: BTreeSet<String>,
    /// The latest warning about each object, by its UID.
    pub events: BTreeMap<String, String>,
    /// The Leases of kube-controller-manager and of csrkit.
    pub leases: Option<Vec<Lease>>,
    /// Its RBAC.
    pub rbac: Option<Rbac>,
    /// Its Nodes, and what none of them may claim.
    pub nodes: Option<(Nodes, Reserved)>,
}

/// A request that has waited too long.
#[derive(Clone, Debug)]
pub struct Case {
    /// The request, a pod's with its workloads.
    pub request: Request,
    /// Its signer.
    pub signer_name: String,
    /// Its state.
    pub state: State,
    /// When it was created.
    pub created: Option<Timestamp>,
    /// The objects whose Events may tell of it: itself, and its Pod.
    pub uids: Vec<String>,
    /// For a pod's request, whether that very Pod still exists and has not ended.
    pub has_pod: Option<bool>,
    /// For a kubelet's client request, those of the [`SUBRESOURCES`](Self::SUBRESOURCES) that its requester may create.
    pub allowed: Option<Vec<&'static str>>,
}

impl Case {
    /// What Kubernetes' approver asks about.
    pub const SUBRESOURCES: [&str; 2] = ["selfnodeclient", "nodeclient"];
}

impl Cluster {
    /// Why the answers may not be right for its release.
    pub fn caveat(&self) -> Option<Finding> {
        self.release.and_then(unknown_release)
    }
}
