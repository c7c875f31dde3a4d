//! What the caller has seen of a cluster.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::silence::Lease;
use crate::objects::{ClusterRoleBinding, Rbac};
use crate::read::Request;
use crate::release::{Change, KubernetesVersion};
use crate::report::{Finding, State};
use crate::rules::{KUBELET_CLIENT, KUBELET_SERVING, unknown_release};
use crate::signer::{Nodes, Reserved};
use crate::time::Timestamp;

/// What is known of a cluster. None stands for what was not read.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Its version, as the API server gives it.
    pub version: String,
    /// Its release.
    pub release: Option<KubernetesVersion>,
    /// The signers that have issued or failed a request.
    pub answering: BTreeSet<String>,
    /// The latest warning about each object, by its UID.
    pub events: BTreeMap<String, String>,
    /// The Leases of kube-controller-manager and of csrkit.
    pub leases: Option<Vec<Lease>>,
    /// The users who have made a request, whatever became of it.
    pub requesters: BTreeSet<String>,
    /// Its ClusterRoles and ClusterRoleBindings.
    pub rbac: Option<Rbac>,
    /// The RoleBindings of all its namespaces.
    pub role_bindings: Option<Vec<ClusterRoleBinding>>,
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

    /// Whether it may wait for a person, who must then know the rights of its subject.
    pub fn needs_role_bindings(&self) -> bool {
        let is_for_kubelet = [KUBELET_CLIENT, KUBELET_SERVING].contains(&&*self.signer_name);
        self.state == State::Pending && !is_for_kubelet && !self.request.is_for_pod()
    }
}

impl Cluster {
    /// Why the answers may not be right for its release.
    pub fn caveat(&self) -> Option<Finding> {
        self.release.and_then(unknown_release)
    }

    /// Whether the diagnosis of a waiting request depends on [`rbac`](Self::rbac).
    pub fn needs_rbac_for(&self, case: &Case) -> bool {
        let signer = &case.signer_name;
        let may_be_unserved = !signer.starts_with("kubernetes.io/") && !self.answering.contains(signer);
        may_be_unserved || case.needs_role_bindings() || self.has_eks_version() && signer != KUBELET_SERVING
    }

    /// EKS Anywhere has the same version as EKS, but Kubernetes' own signers, and none of EKS's `eks:` bindings.
    pub(super) fn may_be_eks(&self) -> bool {
        let has_eks_binding = |rbac: &Rbac| rbac.bindings.iter().any(|binding| binding.name().starts_with("eks:"));
        self.has_eks_version() && self.rbac.as_ref().is_none_or(has_eks_binding)
    }

    /// k3s runs kube-controller-manager inside its server process, and not as a pod.
    pub(super) fn is_k3s(&self) -> bool {
        self.version.contains("+k3s")
    }

    pub(super) fn has_known_release(&self) -> bool {
        self.release.is_some_and(|release| !release.is_too_new())
    }

    fn has_eks_version(&self) -> bool {
        self.release.is_some_and(|release| release.has(Change::EksSigners))
    }
}
