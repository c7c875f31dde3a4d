//! Fetching the requests that wait, and only those facts that their diagnoses need.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use csrkit::doctor::{Cluster, DiagnoseOptions, Lease, OverdueRequest};
use csrkit::objects::Pod;
use csrkit::{Nodes, Reserved, Workloads};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Survey;
use crate::client::csr::{CSRS, Csr, Summary, requester_of};
use crate::client::error::ApiError;
use crate::client::events::{COMPONENT, EVENT_NAMESPACE, EVENTS};
use crate::client::kinds::{LEASES, POD_REQUESTS, PODS, ROLE_BINDINGS, SERVICES};
use crate::client::node::{NODES, set_node};
use crate::client::object::{Key, Object, Resource};
use crate::client::reserved;
use crate::client::reviews::{ACCESS_REVIEWS, Action, User};

const MAX_CONCURRENT_REVIEWS: usize = 16;

/// For each requester that needs access reviews, the indexes of its requests in `Cluster::overdue`.
type Reviews = HashMap<User, Vec<usize>>;

impl Survey<'_> {
    /// Reads what [`csrkit::doctor::diagnose`] needs.
    pub fn into_cluster(self, options: &DiagnoseOptions) -> Cluster {
        let mut cluster = Cluster::new(&self.version);
        self.runtime.block_on(async {
            let reviews = self.add_requests(&mut cluster, options).await;
            if cluster.needs_leases_and_events() {
                cluster.leases = self.or_gap(LEASES.plural, self.leases().await);
                self.or_gap(EVENTS.plural, self.add_events(&mut cluster).await);
            }
            if cluster.needs_rbac() {
                cluster.rbac = self.rbac().await;
            }
            if cluster.needs_role_bindings() {
                let bindings = self.api.read_all(&ROLE_BINDINGS.all()).await;
                cluster.role_bindings = self.or_gap(ROLE_BINDINGS.plural, bindings);
            }
            if cluster.needs_nodes() {
                cluster.nodes = self.nodes().await;
            }
            self.or_gap(ACCESS_REVIEWS.plural, self.review(&mut cluster, reviews).await);
            self.or_gap(PODS.plural, self.find_pods(&mut cluster).await);
            if options.policy.is_some() {
                let added = self.add_workloads(&mut cluster).await;
                cluster.lacks_workloads = self.or_gap("pods and services", added).is_none();
            }
        });
        cluster.gaps.extend(self.into_gaps());
        cluster
    }

    async fn add_requests(&self, cluster: &mut Cluster, options: &DiagnoseOptions) -> Reviews {
        let mut reviews = Reviews::new();
        let note = |resource: Resource, uid: String, result: serde_json::Result<()>| {
            _ = result.inspect_err(|error| self.note_gap(&format!("the {} with the UID {uid}", resource.kind), error));
        };
        self.each(CSRS, |object| note(CSRS, object.uid.clone(), add_csr(cluster, &mut reviews, object, options))).await;
        let add = |object: Object| {
            let result = object.decode().map(|request| cluster.add_pod_request(request, options));
            note(POD_REQUESTS, object.uid, result);
        };
        self.each_if_served(POD_REQUESTS, add).await;
        reviews
    }

    async fn leases(&self) -> Result<Vec<Lease>, ApiError> {
        let mut leases = self.api.read_all(&LEASES.only(&Key::new(Lease::MANAGER_NAMESPACE, Lease::MANAGER))).await?;
        leases.extend(self.api.read_all::<Lease>(&LEASES.only(&Key::named(Lease::CSRKIT))).await?);
        Ok(leases)
    }

    async fn add_events(&self, cluster: &mut Cluster) -> Result<(), ApiError> {
        let mut selections = Vec::new();
        if cluster.overdue.iter().any(|request| request.pod.is_some()) {
            selections.push(EVENTS.all().fields(&[("type", "Warning"), ("involvedObject.kind", POD_REQUESTS.kind)]));
            selections.push(EVENTS.all().fields(&[("source", COMPONENT), ("involvedObject.kind", PODS.kind)]));
        }
        selections
            .push(EVENTS.within(EVENT_NAMESPACE).fields(&[("type", "Warning"), ("involvedObject.kind", CSRS.kind)]));
        let mut collect = cluster.event_collector();
        for selection in &selections {
            self.api.list(selection, |object| _ = object.decode().map(&mut collect)).await?;
        }
        Ok(())
    }

    async fn nodes(&self) -> Option<(Nodes, Reserved)> {
        let mut nodes = Nodes::new();
        let saw_all = self.each(NODES, |node| _ = set_node(&mut nodes, &node)).await;
        let reserved = reserved::read(&self.api).await;
        let reserved = reserved.inspect_err(|error| self.gaps.borrow_mut().push(error.message.clone())).ok()?;
        saw_all.then_some((nodes, reserved))
    }

    async fn review(&self, cluster: &mut Cluster, reviews: Reviews) -> Result<(), ApiError> {
        let ask = async |(requester, indexes): (User, Vec<usize>)| {
            let mut allowed = Vec::new();
            for subresource in OverdueRequest::SUBRESOURCES {
                if self.api.allows(&requester, Action { subresource, ..Action::new("create", CSRS) }).await? {
                    allowed.push(subresource);
                }
            }
            Ok::<_, ApiError>((indexes, allowed))
        };
        let total = reviews.len() as u64;
        let mut answers = stream::iter(reviews).map(ask).buffer_unordered(MAX_CONCURRENT_REVIEWS);
        for done in 1..=total {
            let (indexes, allowed) = answers.try_next().await?.unwrap_or_default();
            indexes.into_iter().for_each(|index| cluster.overdue[index].allowed = Some(allowed.clone()));
            (self.progress)(ACCESS_REVIEWS.plural, done, total);
        }
        Ok(())
    }

    async fn find_pods(&self, cluster: &mut Cluster) -> Result<(), ApiError> {
        for (namespace, requests) in pod_requests_by_namespace(cluster) {
            let mut live = BTreeSet::new();
            let has_ended = |pod: &Object| pod.decode().is_ok_and(|pod: Pod| pod.has_ended());
            self.api.list(&PODS.within(&namespace), |pod| live.extend((!has_ended(&pod)).then_some(pod.uid))).await?;
            for pod in requests.into_iter().flat_map(|request| &mut request.pod) {
                pod.is_live = Some(live.contains(&pod.uid));
            }
        }
        Ok(())
    }

    async fn add_workloads(&self, cluster: &mut Cluster) -> Result<(), ApiError> {
        for (namespace, requests) in pod_requests_by_namespace(cluster) {
            let pods = self.api.read_all(&PODS.within(&namespace)).await?;
            let workloads = Arc::new(Workloads::new(pods, self.api.read_all(&SERVICES.within(&namespace)).await?));
            requests.into_iter().for_each(|overdue| overdue.request.set_workloads(&workloads));
        }
        Ok(())
    }
}

/// Most requests are issued or young, so only an overdue one is decoded in full.
fn add_csr(
    cluster: &mut Cluster,
    reviews: &mut Reviews,
    object: Object,
    options: &DiagnoseOptions,
) -> serde_json::Result<()> {
    let Summary { spec, status } = object.decode()?;
    if cluster.count_csr(&spec.signer_name, spec.username, object.created, &status, options) {
        let Csr { object, request, signer, .. } = Csr::read(object)?;
        let overdue = OverdueRequest::new(request, signer, status.state(), object.created, object.uid.clone());
        if overdue.needs_access_reviews() {
            reviews.entry(requester_of(&object)?).or_default().push(cluster.overdue.len());
        }
        cluster.overdue.push(overdue);
    }
    Ok(())
}

fn pod_requests_by_namespace(cluster: &mut Cluster) -> BTreeMap<String, Vec<&mut OverdueRequest>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for request in &mut cluster.overdue {
        if let Some(pod) = &request.pod {
            groups.entry(pod.namespace.clone()).or_default().push(request);
        }
    }
    groups
}
