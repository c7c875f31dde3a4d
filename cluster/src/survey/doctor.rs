//! Fetching the requests that wait, and only those facts that their diagnoses need.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use csrkit::doctor::{Case, Cluster, Doctor, Lease};
use csrkit::objects::{CsrStatus, Pod, PodCertificateRequest};
use csrkit::{
    KUBELET_CLIENT, KUBELET_SERVING, KubernetesVersion, Nodes, Request, Reserved, State, Timestamp, Workloads,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

use super::Survey;
use crate::client::csr::{CSRS, Csr, Summary};
use crate::client::error::ApiError;
use crate::client::events::{COMPONENT, EVENT_NAMESPACE, EVENTS};
use crate::client::kinds::{LEASES, ROLE_BINDINGS};
use crate::client::node::{NODES, set_node};
use crate::client::object::{Key, Object, Resource, any_time};
use crate::client::pods::{POD_REQUESTS, PODS, SERVICES};
use crate::client::reserved;
use crate::client::reviews::{ACCESS_REVIEWS, Action, User};

const REVIEWS_AT_ONCE: usize = 16;

/// A cluster's requests, and what is known around them.
#[derive(Default)]
pub struct Checkup {
    pub cluster: Cluster,
    pub cases: Vec<Case>,
    pub issued: usize,
    /// How many have no certificate, and are too young to be stuck.
    pub young: usize,
    /// The places in `cases` of the pending kubelet client requests, by who made them.
    kubelets: HashMap<User, Vec<usize>>,
    /// Those of the pods' requests, by namespace.
    pods: BTreeMap<String, Vec<usize>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    involved_object: Involved,
    #[serde(default)]
    message: String,
    #[serde(default, deserialize_with = "any_time")]
    last_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Involved {
    #[serde(default)]
    uid: String,
}

#[derive(Deserialize)]
struct StoredLease {
    #[serde(default)]
    spec: LeaseSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LeaseSpec {
    holder_identity: String,
    lease_duration_seconds: i64,
    #[serde(deserialize_with = "any_time")]
    renew_time: Option<Timestamp>,
}

impl Checkup {
    /// Counts a request, and says whether it needs a diagnosis.
    fn admits(&mut self, signer: &str, state: State, is_overdue: bool) -> bool {
        if matches!(state, State::Issued | State::Failed) && !self.cluster.answering.contains(signer) {
            self.cluster.answering.insert(signer.into());
        }
        match state {
            State::Issued => self.issued += 1,
            _ if !is_overdue => self.young += 1,
            _ => return true,
        }
        false
    }

    fn add_csr(&mut self, doctor: &Doctor, object: Object) -> serde_json::Result<()> {
        let Summary { spec, status } = object.decode()?;
        let state = status.state();
        self.cluster.requesters.insert(spec.username);
        if self.admits(&spec.signer_name, state, doctor.is_overdue(object.created, &status)) {
            let Csr { object, request, signer, requester, .. } = Csr::read(object)?;
            if state == State::Pending && signer == KUBELET_CLIENT {
                self.kubelets.entry(requester).or_default().push(self.cases.len());
            }
            let (created, uids) = (object.created, vec![object.uid]);
            self.cases.push(Case { request, signer_name: signer, state, created, uids, has_pod: None, allowed: None });
        }
        Ok(())
    }

    fn add_pod_request(&mut self, doctor: &Doctor, object: Object) -> serde_json::Result<()> {
        let typed: PodCertificateRequest = object.decode()?;
        let (signer_name, state) = (String::from(typed.signer_name()), typed.state());
        if self.admits(&signer_name, state, doctor.is_overdue(object.created, &CsrStatus::default())) {
            self.pods.entry(object.key.namespace).or_default().push(self.cases.len());
            let uids = vec![object.uid, typed.pod_uid().into()];
            let request = Request::for_pod(typed, Workloads::default());
            self.cases.push(Case {
                request,
                signer_name,
                state,
                created: object.created,
                uids,
                has_pod: None,
                allowed: None,
            });
        }
        Ok(())
    }

    fn waiting(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| matches!(case.state, State::Pending | State::Approved))
    }
}

impl Survey<'_> {
    /// It drops the doctor's policy if the Pods cannot be read, which would else all seem to be gone.
    pub fn check_up(&self, doctor: &mut Doctor) -> Checkup {
        self.runtime.block_on(async {
            let mut checkup = self.requests(doctor).await;
            checkup.cluster.version = self.version.clone();
            checkup.cluster.release = self.release();
            if checkup.waiting().next().is_some() {
                checkup.cluster.leases = self.or_gap(LEASES.plural, self.leases().await);
                checkup.cluster.events = self.or_gap(EVENTS.plural, self.events(&checkup).await).unwrap_or_default();
            }
            if checkup.waiting().any(|case| checkup.cluster.needs_rbac_for(case)) {
                checkup.cluster.rbac = self.rbac().await;
            }
            if checkup.cluster.rbac.is_some() && checkup.waiting().any(Case::needs_role_bindings) {
                let bindings = self.api.read_all(&ROLE_BINDINGS.all()).await;
                checkup.cluster.role_bindings = self.or_gap(ROLE_BINDINGS.plural, bindings);
            }
            if checkup.waiting().any(|case| case.signer_name == KUBELET_SERVING && case.state == State::Pending) {
                checkup.cluster.nodes = self.nodes().await;
            }
            self.or_gap(ACCESS_REVIEWS.plural, self.review(&mut checkup).await);
            self.or_gap(PODS.plural, self.find_pods(&mut checkup).await);
            if doctor.policy.is_some()
                && self.or_gap("pods and services", self.add_workloads(&mut checkup).await).is_none()
            {
                doctor.policy = None;
            }
            checkup
        })
    }

    async fn requests(&self, doctor: &Doctor) -> Checkup {
        let mut checkup = Checkup::default();
        let note = |resource: Resource, uid: String, result: serde_json::Result<()>| {
            _ = result.inspect_err(|error| self.note_gap(&format!("the {} with the UID {uid}", resource.kind), error));
        };
        self.each(CSRS, |object| note(CSRS, object.uid.clone(), checkup.add_csr(doctor, object))).await;
        let add = |object: Object| note(POD_REQUESTS, object.uid.clone(), checkup.add_pod_request(doctor, object));
        self.each_if_served(POD_REQUESTS, add).await;
        checkup
    }

    fn release(&self) -> Option<KubernetesVersion> {
        let release = self.version.parse().and_then(KubernetesVersion::judged);
        release.inspect_err(|error| self.note_gap("the rules of this release", error)).ok()
    }

    async fn leases(&self) -> Result<Vec<Lease>, ApiError> {
        let mut objects = Vec::new();
        for key in [Key::new("kube-system", Lease::MANAGER), Key::named(Lease::CSRKIT)] {
            self.api.list(&LEASES.only(&key), |object| objects.push(object)).await?;
        }
        let read = |object: Object| {
            let LeaseSpec { holder_identity, lease_duration_seconds, renew_time } =
                object.decode::<StoredLease>()?.spec;
            let Key { namespace, name } = object.key;
            Ok(Lease {
                namespace,
                name,
                holder: holder_identity,
                renewed: renew_time,
                duration_seconds: lease_duration_seconds,
            })
        };
        objects.into_iter().map(read).collect()
    }

    /// csrkit tells of a pod's request on the Pod.
    async fn events(&self, checkup: &Checkup) -> Result<BTreeMap<String, String>, ApiError> {
        let of_requests =
            EVENTS.within(EVENT_NAMESPACE).fields(&[("type", "Warning"), ("involvedObject.kind", CSRS.kind)]);
        let of_pods = [
            EVENTS.all().fields(&[("type", "Warning"), ("involvedObject.kind", POD_REQUESTS.kind)]),
            EVENTS.all().fields(&[("source", COMPONENT), ("involvedObject.kind", PODS.kind)]),
        ];
        let wanted = BTreeSet::from_iter(checkup.waiting().flat_map(|case| &case.uids));
        let mut events = Vec::new();
        for selection in of_pods.iter().filter(|_| !checkup.pods.is_empty()).chain([&of_requests]) {
            let is_wanted = |event: &Event| wanted.contains(&event.involved_object.uid);
            self.api.list(selection, |object| events.extend(object.decode().ok().filter(is_wanted))).await?;
        }
        events.sort_by_key(|event| event.last_timestamp);
        Ok(events.into_iter().map(|event| (event.involved_object.uid, event.message)).collect())
    }

    async fn nodes(&self) -> Option<(Nodes, Reserved)> {
        let mut nodes = Nodes::new();
        let saw_all = self.each(NODES, |node| _ = set_node(&mut nodes, &node)).await;
        let reserved = reserved::read(&self.api).await;
        let reserved = reserved.inspect_err(|error| self.gaps.borrow_mut().push(error.message.clone())).ok()?;
        saw_all.then_some((nodes, reserved))
    }

    async fn review(&self, checkup: &mut Checkup) -> Result<(), ApiError> {
        let ask = async |(requester, places): (User, Vec<usize>)| {
            let mut allowed = Vec::new();
            for subresource in Case::SUBRESOURCES {
                if self.api.allows(&requester, Action { subresource, ..Action::new("create", CSRS) }).await? {
                    allowed.push(subresource);
                }
            }
            Ok::<_, ApiError>((places, allowed))
        };
        let total = checkup.kubelets.len() as u64;
        let mut answers = stream::iter(checkup.kubelets.drain()).map(ask).buffer_unordered(REVIEWS_AT_ONCE);
        for done in 1..=total {
            let (places, allowed) = answers.try_next().await?.unwrap_or_default();
            places.into_iter().for_each(|place| checkup.cases[place].allowed = Some(allowed.clone()));
            (self.progress)(ACCESS_REVIEWS.plural, done, total);
        }
        Ok(())
    }

    async fn find_pods(&self, checkup: &mut Checkup) -> Result<(), ApiError> {
        for (namespace, places) in &checkup.pods {
            let mut uids = BTreeSet::new();
            let has_ended = |pod: &Object| pod.decode().is_ok_and(|pod: Pod| pod.has_ended());
            self.api.list(&PODS.within(namespace), |pod| uids.extend((!has_ended(&pod)).then_some(pod.uid))).await?;
            for place in places {
                let case = &mut checkup.cases[*place];
                case.has_pod = Some(case.uids.iter().any(|uid| uids.contains(uid)));
            }
        }
        Ok(())
    }

    async fn add_workloads(&self, checkup: &mut Checkup) -> Result<(), ApiError> {
        for (namespace, places) in &checkup.pods {
            let pods = self.api.read_all(&PODS.within(namespace)).await?;
            let workloads = Arc::new(Workloads::new(pods, self.api.read_all(&SERVICES.within(namespace)).await?));
            places.iter().for_each(|place| checkup.cases[*place].request.set_workloads(&workloads));
        }
        Ok(())
    }
}
