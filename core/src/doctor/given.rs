//! Learns of a cluster from objects that the caller has fetched. Whatever they do not show is named as a gap.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem::take;

use serde_json::Value;

use super::facts::{Cluster, DiagnoseOptions, OverdueRequest};
use super::objects::{Event, Lease};
use crate::approval::{Nodes, Reserved};
use crate::error::InputError;
use crate::objects::{Addresses, CertificateSigningRequest, ClusterRoleBinding, Node, Pod, Rbac, Service};
use crate::read::{ClusterObject, Listed, each_object};
use crate::release::Change;
use crate::request::{KIND, POD_REQUEST_KIND, Workloads};
use crate::text::quoted;

/// The kinds that a diagnosis reads.
const KINDS: [&str; 13] = [
    KIND,
    POD_REQUEST_KIND,
    "Lease",
    "Event",
    "ClusterRole",
    "ClusterRoleBinding",
    "RoleBinding",
    "Node",
    "Pod",
    "Service",
    "ServiceCIDR",
    "EndpointSlice",
    "Endpoints",
];

/// What the API server tells a client besides its objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct ApiServer<'a> {
    /// The version that it reports.
    pub version: Option<&'a str>,
    /// The certificate that it presents.
    pub certificate: Option<&'a [u8]>,
}

/// The objects that were given, by kind.
#[derive(Default)]
struct Given {
    /// The kinds of which there was an object or a list.
    kinds: Vec<&'static str>,
    /// The kinds of which an object could not be read, so that the others do not show all there is.
    incomplete: Vec<&'static str>,
    leases: Vec<Lease>,
    events: Vec<Event>,
    rbac: Rbac,
    role_bindings: Vec<ClusterRoleBinding>,
    nodes: Nodes,
    pods: Vec<Pod>,
    services: Vec<Service>,
    service_ranges: Vec<String>,
    service_ips: Vec<String>,
    api_server_endpoints: Vec<String>,
}

impl Cluster {
    /// Reads a file of objects. If it has any object of a kind, it is taken to have all of that kind but Pods.
    pub fn from_objects(file: &[u8], server: ApiServer<'_>, options: &DiagnoseOptions) -> Result<Self, InputError> {
        let mut cluster = server.version.map(Self::new).unwrap_or_default();
        let mut given = Given::default();
        each_object(file, &mut |listed| match listed {
            Listed::ListOf(kind) => _ = given.note_kind(kind),
            Listed::Object(object) => {
                if let Some(kind) = given.note_kind(object.kind)
                    && let Err(error) = given.add(&object, &mut cluster, options)
                {
                    given.incomplete.push(kind);
                    cluster.note_gap(&format!("the {kind} {}", quoted(&object.metadata("name"))), &error.to_string());
                }
            }
        })?;
        given.require(&[KIND], &mut cluster);
        if cluster.release.is_none_or(|release| release.has(Change::PodRequestAlpha)) {
            given.require(&[POD_REQUEST_KIND], &mut cluster);
        }
        if server.version.is_none() && !cluster.overdue.is_empty() {
            cluster.note_gap("the rules of this release", "the version of Kubernetes was not given");
        }
        given.add_facts(&mut cluster, server.certificate)?;
        given.add_pods(&mut cluster, options);
        Ok(cluster)
    }
}

impl Given {
    /// Returns the kind, if a diagnosis reads it.
    fn note_kind(&mut self, kind: &str) -> Option<&'static str> {
        let kind = KINDS.into_iter().find(|known| *known == kind)?;
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        Some(kind)
    }

    fn add(
        &mut self,
        object: &ClusterObject<'_>,
        cluster: &mut Cluster,
        options: &DiagnoseOptions,
    ) -> Result<(), InputError> {
        if object.kind == "Node" {
            self.nodes.set_node(&Node::from_json(object.json)?);
            return Ok(());
        }
        let fields = object.fields()?;
        let metadata = &fields["metadata"];
        let addresses = || object.decode(&fields).map(|Addresses(addresses)| addresses);
        match object.kind {
            KIND => add_csr(cluster, object.decode(&fields)?, options),
            POD_REQUEST_KIND => cluster.add_pod_request(object.decode(&fields)?, options),
            "Lease" if metadata["name"] == Lease::CSRKIT => self.leases.push(object.decode(&fields)?),
            "Lease" if metadata["name"] == Lease::MANAGER && metadata["namespace"] == Lease::MANAGER_NAMESPACE => {
                self.leases.insert(0, object.decode(&fields)?);
            }
            "Event" if fields.get("regarding").is_some() => {
                return Err(InputError::damaged("it is of the API group events.k8s.io, and only those of v1 are read"));
            }
            "Event" if may_explain_a_request(&fields) => self.events.push(object.decode(&fields)?),
            "ClusterRole" => self.rbac.roles.push(object.decode(&fields)?),
            "ClusterRoleBinding" => self.rbac.bindings.push(object.decode(&fields)?),
            "RoleBinding" => self.role_bindings.push(object.decode(&fields)?),
            "Pod" => self.pods.push(object.decode(&fields)?),
            "Service" => {
                self.services.push(object.decode(&fields)?);
                self.service_ips.extend(addresses()?);
            }
            "ServiceCIDR" => self.service_ranges.extend(addresses()?),
            "EndpointSlice" | "Endpoints" if belongs_to_api_server(metadata) => {
                self.api_server_endpoints.extend(addresses()?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns whether all objects of these kinds are known. A kind that was not given is noted as a gap.
    fn require(&self, kinds: &[&str], cluster: &mut Cluster) -> bool {
        let mut is_complete = true;
        for kind in kinds {
            if !self.kinds.contains(kind) {
                let plural = format!("{}s", kind.to_ascii_lowercase());
                cluster.note_gap(&plural, &format!("none was given. If there is none, give an empty {kind}List"));
                is_complete = false;
            }
            is_complete &= !self.incomplete.contains(kind);
        }
        is_complete
    }

    /// Adds what the diagnoses depend on, in the order in which the command fetches it.
    fn add_facts(&mut self, cluster: &mut Cluster, server_certificate: Option<&[u8]>) -> Result<(), InputError> {
        if cluster.needs_leases_and_events() {
            if self.require(&["Lease"], cluster) {
                cluster.leases = Some(take(&mut self.leases));
            }
            self.require(&["Event"], cluster);
            take(&mut self.events).into_iter().for_each(cluster.event_collector());
        }
        if cluster.needs_rbac() && self.require(&["ClusterRole", "ClusterRoleBinding"], cluster) {
            cluster.rbac = Some(take(&mut self.rbac));
        }
        if cluster.needs_role_bindings() && self.require(&["RoleBinding"], cluster) {
            cluster.role_bindings = Some(take(&mut self.role_bindings));
        }
        if cluster.needs_nodes() {
            let has_nodes = self.require(&["Node"], cluster);
            if let Some(reserved) = self.reserved(cluster, server_certificate)?
                && has_nodes
            {
                cluster.nodes = Some((take(&mut self.nodes), reserved));
            }
        }
        if cluster.overdue.iter().any(OverdueRequest::needs_access_reviews) {
            cluster.note_gap("subjectaccessreviews", "only an API server can say what a kubelet may ask for");
        }
        Ok(())
    }

    fn reserved(&self, cluster: &mut Cluster, certificate: Option<&[u8]>) -> Result<Option<Reserved>, InputError> {
        // A cluster that has ServiceCIDRs may give a Service any address of those.
        let ranges = if self.service_ranges.is_empty() { &self.service_ips } else { &self.service_ranges };
        let mut is_complete =
            !["Service", "ServiceCIDR", "EndpointSlice", "Endpoints"].iter().any(|kind| self.incomplete.contains(kind));
        for (is_missing, what, cause) in [
            (ranges.is_empty(), "the Services' addresses", "no ServiceCIDR or Service was given"),
            (
                !self.kinds.contains(&"EndpointSlice") && !self.kinds.contains(&"Endpoints"),
                "the API server's addresses",
                "no EndpointSlice or Endpoints was given",
            ),
            (certificate.is_none(), "the API server's names", "its certificate was not given"),
        ] {
            if is_missing {
                cluster.note_gap(what, cause);
                is_complete = false;
            }
        }
        match certificate {
            Some(certificate) if is_complete => {
                Reserved::new(ranges, certificate, &self.api_server_endpoints).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A Pod that is not among the objects may still exist, since Pods are often listed by namespace or label.
    fn add_pods(self, cluster: &mut Cluster, options: &DiagnoseOptions) {
        if cluster.overdue.iter().all(|request| request.pod.is_none()) {
            return;
        }
        if options.policy.is_some() {
            cluster.lacks_workloads = !self.require(&["Service"], cluster);
        }
        let workloads = Arc::new(Workloads::new(self.pods, self.services));
        let mut missing = BTreeMap::<String, usize>::new();
        for overdue in &mut cluster.overdue {
            let Some(pod) = &mut overdue.pod else { continue };
            let namesakes = Vec::from_iter(workloads.pods_named(&pod.namespace, &pod.name));
            if namesakes.is_empty() {
                *missing.entry(pod.namespace.clone()).or_default() += 1;
                continue;
            }
            let is_live = namesakes.iter().any(|found| found.uid() == pod.uid && !found.has_ended());
            pod.is_live = Some(is_live);
            if options.policy.is_some() {
                overdue.request.set_workloads(&workloads);
            }
        }
        for (namespace, count) in &missing {
            let cause = format!("for {count} of the requests there, the Pod was not given and may be gone");
            cluster.note_gap(&format!("pods in {}", quoted(namespace)), &cause);
        }
    }
}

fn add_csr(cluster: &mut Cluster, object: CertificateSigningRequest, options: &DiagnoseOptions) {
    let CertificateSigningRequest { metadata, spec, status } = &object;
    let created = metadata.creation_timestamp;
    if cluster.count_csr(&spec.signer_name, spec.username.clone(), created, status, options) {
        let (signer, state, uid) = (spec.signer_name.clone(), status.state(), metadata.uid.clone());
        cluster.overdue.push(OverdueRequest::new(object.into(), signer, state, created, uid));
    }
}

/// These are the Events that the command has the API server select.
fn may_explain_a_request(event: &Value) -> bool {
    let is_warning = event["type"] == "Warning";
    match event["involvedObject"]["kind"].as_str() {
        // A tenant could write an Event about any request into its own namespace.
        Some(KIND) => is_warning && event["metadata"]["namespace"] == "default",
        Some(POD_REQUEST_KIND) => is_warning,
        Some("Pod") => event["source"].get("component").unwrap_or(&event["reportingComponent"]) == "csrkit",
        _ => false,
    }
}

fn belongs_to_api_server(metadata: &Value) -> bool {
    let service = metadata["labels"].get("kubernetes.io/service-name").unwrap_or(&metadata["name"]);
    metadata["namespace"] == "default" && service == "kubernetes"
}
