//! The input of a diagnosis: the options, what the caller has seen of a cluster, and which objects it must still read.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::time::Duration;

use super::objects::{Event, Lease};
use crate::approval::{NodeRules, Nodes, Reserved};
use crate::objects::{ClusterRoleBinding, CsrStatus, PodCertificateRequest, Rbac};
use crate::release::{Change, KubernetesVersion};
use crate::report::State;
use crate::request::{Request, Workloads};
use crate::rules::{KUBELET_CLIENT, KUBELET_SERVING, Policy, is_custom_signer};
use crate::time::Timestamp;

/// The options of [`diagnose`](super::diagnose).
#[derive(Clone, Debug)]
pub struct DiagnoseOptions {
    /// The current time.
    pub now: Timestamp,
    /// A request that has waited for less is not stuck.
    pub older_than: Duration,
    /// The rules of the cluster's custom signers.
    pub policy: Option<Policy>,
    /// The rules for kubelets' serving requests. Without a range, they are derived from the Nodes.
    pub node_rules: NodeRules,
}

/// What is known of a cluster. A field is None if those objects were not read.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// The requests to diagnose.
    pub overdue: Vec<OverdueRequest>,
    /// The Leases of kube-controller-manager and of csrkit.
    pub leases: Option<Vec<Lease>>,
    /// Its ClusterRoles and ClusterRoleBindings.
    pub rbac: Option<Rbac>,
    /// The RoleBindings of all its namespaces.
    pub role_bindings: Option<Vec<ClusterRoleBinding>>,
    /// Its Nodes, and what none of them may claim.
    pub nodes: Option<(Nodes, Reserved)>,
    /// Whether the pods' requests lack their Pods and Services, because those could not be read.
    pub lacks_workloads: bool,
    /// One message for each thing that could not be read.
    pub gaps: Vec<String>,
    pub(super) version: String,
    pub(super) release: Option<KubernetesVersion>,
    pub(super) issued: usize,
    pub(super) young: usize,
    /// The signers that have issued or failed a request.
    pub(super) answering: BTreeSet<String>,
    /// The users who have made a request, whatever became of it.
    pub(super) requesters: BTreeSet<String>,
    /// The latest warning about each object, by the object's UID.
    events: BTreeMap<String, Event>,
}

/// A request that has been without a certificate for too long.
#[derive(Clone, Debug)]
pub struct OverdueRequest {
    /// The request. The caller adds the workloads to a pod's.
    pub request: Request,
    /// The [`SUBRESOURCES`](Self::SUBRESOURCES) that its requester may create, if they were asked about.
    pub allowed: Option<Vec<&'static str>>,
    /// This is None unless it is a PodCertificateRequest.
    pub pod: Option<RequestingPod>,
    pub(super) signer_name: String,
    pub(super) state: State,
    pub(super) created: Option<Timestamp>,
    uid: String,
}

/// The Pod that a PodCertificateRequest is for.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct RequestingPod {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    /// Whether the Pod with this UID still exists and has not ended. This is None if the Pods were not read.
    pub is_live: Option<bool>,
}

impl DiagnoseOptions {
    pub(super) fn seconds_since(&self, time: Option<Timestamp>) -> u64 {
        (self.now.unix() - time.map_or(0, Timestamp::unix)).max(0).unsigned_abs()
    }

    fn is_overdue(&self, since: Option<Timestamp>) -> bool {
        self.seconds_since(since) >= self.older_than.as_secs()
    }
}

impl OverdueRequest {
    /// The subresources that Kubernetes' approver asks about.
    pub const SUBRESOURCES: [&str; 2] = ["selfnodeclient", "nodeclient"];

    /// Wraps a request about which nothing further is known yet.
    pub fn new(request: Request, signer_name: String, state: State, created: Option<Timestamp>, uid: String) -> Self {
        Self { request, signer_name, state, created, uid, pod: None, allowed: None }
    }

    /// Whether its diagnosis depends on [`allowed`](Self::allowed).
    pub fn needs_access_reviews(&self) -> bool {
        self.state == State::Pending && self.signer_name == KUBELET_CLIENT
    }

    /// Whether it may wait for a person, who must then know the rights of its subject.
    fn needs_role_bindings(&self) -> bool {
        let is_for_kubelet = [KUBELET_CLIENT, KUBELET_SERVING].contains(&&*self.signer_name);
        self.state == State::Pending && !is_for_kubelet && self.pod.is_none()
    }

    /// The controller writes the Events of a pod's request on the Pod.
    fn event_subjects(&self) -> impl Iterator<Item = &String> {
        core::iter::once(&self.uid).chain(self.pod.as_ref().map(|pod| &pod.uid))
    }
}

impl Cluster {
    /// Starts with the version that the API server reports.
    pub fn new(version: &str) -> Self {
        let mut cluster = Self { version: version.into(), ..Self::default() };
        match version.parse().and_then(KubernetesVersion::judged) {
            Ok(release) => cluster.release = Some(release),
            Err(error) => cluster.note_gap("the rules of this release", &error.to_string()),
        }
        cluster
    }

    /// Counts a CertificateSigningRequest. If this returns true, the caller decodes it and adds it to `overdue`.
    pub fn count_csr(
        &mut self,
        signer: &str,
        requester: String,
        created: Option<Timestamp>,
        status: &CsrStatus,
        options: &DiagnoseOptions,
    ) -> bool {
        self.requesters.insert(requester);
        // An approved request has waited for its signer only since the approval.
        let since = match status.conditions.iter().find(|condition| condition.r#type == "Approved") {
            Some(approval) if status.state() == State::Approved => approval.last_update_time.max(created),
            _ => created,
        };
        self.count(signer, status.state(), options.is_overdue(since))
    }

    /// Counts a PodCertificateRequest, and keeps it if it is overdue.
    pub fn add_pod_request(&mut self, object: PodCertificateRequest, options: &DiagnoseOptions) {
        let (signer, state, created) = (String::from(object.signer_name()), object.state(), object.created());
        if self.count(&signer, state, options.is_overdue(created)) {
            let pod = RequestingPod {
                namespace: object.metadata.namespace.clone(),
                name: object.pod_name().into(),
                uid: object.pod_uid().into(),
                is_live: None,
            };
            let uid = object.metadata.uid.clone();
            let request =
                OverdueRequest::new(Request::for_pod(object, Workloads::default()), signer, state, created, uid);
            self.overdue.push(OverdueRequest { pod: Some(pod), ..request });
        }
    }

    /// Returns a function that takes Events in any order, and keeps the latest about each waiting request.
    pub fn event_collector(&mut self) -> impl FnMut(Event) {
        let mut wanted = BTreeSet::<String>::new();
        wanted.extend(self.waiting().flat_map(OverdueRequest::event_subjects).cloned());
        move |event| {
            let uid = &event.involved_object.uid;
            if wanted.contains(uid)
                && self.events.get(uid).is_none_or(|kept| kept.last_timestamp <= event.last_timestamp)
            {
                self.events.insert(uid.clone(), event);
            }
        }
    }

    /// Whether the diagnoses depend on Leases and Events.
    pub fn needs_leases_and_events(&self) -> bool {
        self.waiting().next().is_some()
    }

    /// Whether the diagnoses depend on [`rbac`](Self::rbac).
    pub fn needs_rbac(&self) -> bool {
        self.waiting().any(|request| {
            let signer = &request.signer_name;
            let may_be_unserved = is_custom_signer(signer) && !self.answering.contains(signer);
            may_be_unserved || request.needs_role_bindings() || self.has_eks_version() && signer != KUBELET_SERVING
        })
    }

    /// Whether the diagnoses depend on [`role_bindings`](Self::role_bindings), which are of no use without `rbac`.
    pub fn needs_role_bindings(&self) -> bool {
        self.rbac.is_some() && self.waiting().any(OverdueRequest::needs_role_bindings)
    }

    /// Whether the diagnoses depend on [`nodes`](Self::nodes).
    pub fn needs_nodes(&self) -> bool {
        self.waiting().any(|request| request.signer_name == KUBELET_SERVING && request.state == State::Pending)
    }

    pub(super) fn note_gap(&mut self, what: &str, cause: &str) {
        self.gaps.push(format!("could not look at {what}: {cause}"));
    }

    pub(super) fn event_about(&self, request: &OverdueRequest) -> Option<&Event> {
        request.event_subjects().find_map(|uid| self.events.get(uid))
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

    /// Returns whether the request needs a diagnosis.
    fn count(&mut self, signer: &str, state: State, is_overdue: bool) -> bool {
        if matches!(state, State::Issued | State::Failed) && !self.answering.contains(signer) {
            self.answering.insert(signer.into());
        }
        match state {
            State::Issued => self.issued += 1,
            _ if !is_overdue => self.young += 1,
            _ => return true,
        }
        false
    }

    fn waiting(&self) -> impl Iterator<Item = &OverdueRequest> {
        self.overdue.iter().filter(|request| matches!(request.state, State::Pending | State::Approved))
    }
}
