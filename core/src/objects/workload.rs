//! The little that a signer needs of a Pod and of a Service: `k8s.io/api/core/v1/types.go`.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fields::{any_time, or_default};
use super::labels::{Labels, Texts};
use crate::time::Timestamp;

/// How many of a Pod's texts come before its signers.
const FIELDS: usize = 7;

/// A Pod. It deserialises from the API's JSON, and keeps a few hundred bytes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "PodJson")]
pub struct Pod {
    /// Its namespace, name, UID, account, node, hostname and subdomain, and then the signer of each `podCertificate`.
    texts: Texts,
    labels: Labels,
    pub(crate) created: Option<Timestamp>,
    lifecycle: Lifecycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lifecycle {
    /// No container has run, so it has had no use of a certificate.
    Starting,
    Running,
    Ended,
}

/// A Service. It deserialises from the API's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "ServiceJson")]
pub struct Service {
    pub(crate) namespace: String,
    pub(crate) name: String,
    selector: Labels,
    pub(crate) is_headless: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Meta {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uid: String,
    #[serde(rename = "creationTimestamp", deserialize_with = "any_time")]
    pub(crate) created: Option<Timestamp>,
    labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodJson {
    metadata: Meta,
    spec: PodSpec,
    #[serde(deserialize_with = "or_default")]
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    service_account_name: String,
    node_name: String,
    hostname: String,
    subdomain: String,
    volumes: Option<Vec<Volume>>,
}

#[derive(Deserialize)]
struct Volume {
    projected: Option<Projected>,
}

#[derive(Deserialize)]
struct Projected {
    sources: Option<Vec<Projection>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Projection {
    pod_certificate: Option<CertificateProjection>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CertificateProjection {
    signer_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: String,
    init_container_statuses: Option<Vec<ContainerStatus>>,
    container_statuses: Option<Vec<ContainerStatus>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    state: ContainerState,
    last_state: ContainerState,
}

#[derive(Default, Deserialize)]
struct ContainerState {
    running: Option<IgnoredAny>,
    terminated: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceJson {
    metadata: Meta,
    spec: ServiceSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceSpec {
    r#type: String,
    selector: Labels,
    #[serde(rename = "clusterIP")]
    cluster_ip: String,
}

impl Pod {
    /// Makes a Pod that is starting and has no labels.
    pub(super) fn without_labels([namespace, name, uid, account, node]: [&str; 5], signer: &str) -> Self {
        let texts = Texts::new(&[namespace, name, uid, account, node, "", "", signer]);
        Self { texts, labels: Labels::default(), created: None, lifecycle: Lifecycle::Starting }
    }

    /// Sets those of its namespace, name, UID, account and node that are empty.
    pub(crate) fn fill_in(&mut self, defaults: [&str; 5]) {
        let mut texts = Vec::from_iter(self.texts.iter());
        for (text, default) in texts.iter_mut().zip(defaults) {
            if text.is_empty() {
                *text = default;
            }
        }
        self.texts = Texts::new(&texts);
    }

    pub(crate) fn namespace(&self) -> &str {
        self.texts.get(0)
    }

    pub(crate) fn name(&self) -> &str {
        self.texts.get(1)
    }

    /// Its UID.
    pub fn uid(&self) -> &str {
        self.texts.get(2)
    }

    pub(crate) fn service_account(&self) -> &str {
        self.texts.get(3)
    }

    pub(crate) fn node(&self) -> &str {
        self.texts.get(4)
    }

    pub(crate) fn hostname(&self) -> &str {
        self.texts.get(5)
    }

    pub(crate) fn subdomain(&self) -> &str {
        self.texts.get(6)
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Uses the memory of `labels` for its own, if they are equal. The replicas of a workload have the same labels.
    #[doc(hidden)]
    pub fn share_labels(&mut self, labels: &Labels) {
        if self.labels == *labels {
            self.labels = labels.clone();
        }
    }

    /// The names of the Services that a signer must be given if they [concern](Service::concerns) the Pod. Of the
    /// others that select it, one more than [`POD_SERVICES`](crate::limits::POD_SERVICES) is enough.
    #[doc(hidden)]
    pub fn related_service_names(&self) -> [&str; 5] {
        [self.name(), self.service_account(), self.hostname(), self.node(), self.subdomain()]
    }

    /// Whether it has a node.
    pub fn is_scheduled(&self) -> bool {
        !self.node().is_empty()
    }

    /// Whether a container has started, and the Pod has not ended. Its certificates have then been issued.
    pub fn is_running(&self) -> bool {
        self.lifecycle == Lifecycle::Running
    }

    /// Whether it has succeeded or failed. It never runs again, although its kubelet goes on renewing.
    pub fn has_ended(&self) -> bool {
        self.lifecycle == Lifecycle::Ended
    }

    /// The signers that its volumes ask.
    pub fn signer_names(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().skip(FIELDS)
    }

    /// Forgets every signer but these, and any repeats.
    #[doc(hidden)]
    pub fn retain_signers<'a>(&mut self, signers: impl IntoIterator<Item = &'a str>) {
        let mut texts = Vec::from_iter(self.texts.iter().take(FIELDS));
        for signer in signers {
            texts.extend(self.signer_names().find(|own| *own == signer));
        }
        self.texts = Texts::new(&texts);
    }

    /// The bytes of memory that its texts take, without its labels.
    pub fn size(&self) -> usize {
        self.texts.size()
    }
}

impl Service {
    /// Whether it bears on the Pod's names: it selects the Pod, or is called as the Pod, its account, host or node.
    /// So does any Service that one of the policy's templates spells out.
    pub fn concerns(&self, pod: &Pod) -> bool {
        let has_same_name = [pod.name(), pod.service_account(), pod.hostname(), pod.node()].contains(&&*self.name);
        self.selects(pod) || has_same_name && self.namespace == pod.namespace()
    }

    /// A Service with no selector selects nothing.
    pub(crate) fn selects(&self, pod: &Pod) -> bool {
        self.namespace == pod.namespace()
            && (1..=pod.labels.count()).contains(&self.selector.count())
            && self.selector.iter().all(|label| pod.labels.contains(label))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The labels that a Pod must have. It is empty if the Service selects nothing.
    pub fn selector(&self) -> &Labels {
        &self.selector
    }

    /// The bytes of memory that its texts take.
    pub fn size(&self) -> usize {
        self.namespace.len() + self.name.len() + self.selector.size()
    }
}

impl From<PodJson> for Pod {
    fn from(PodJson { metadata, spec, status }: PodJson) -> Self {
        let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let mut states = containers.flat_map(|container| [&container.state, &container.last_state]);
        let lifecycle = match status.phase.as_str() {
            "Succeeded" | "Failed" => Lifecycle::Ended,
            "Pending" | "" if !states.any(|state| state.running.or(state.terminated).is_some()) => Lifecycle::Starting,
            _ => Lifecycle::Running,
        };
        let Meta { namespace, name, uid, created, labels } = metadata;
        let PodSpec { service_account_name, node_name, hostname, subdomain, volumes } = &spec;
        let fields: [&str; FIELDS] = [&namespace, &name, &uid, service_account_name, node_name, hostname, subdomain];
        let mut texts = Vec::from(fields);
        let sources = volumes.iter().flatten().filter_map(|volume| volume.projected.as_ref()?.sources.as_ref());
        texts.extend(sources.flatten().filter_map(|source| Some(&*source.pod_certificate.as_ref()?.signer_name)));
        Self { texts: Texts::new(&texts), labels, created, lifecycle }
    }
}

impl From<ServiceJson> for Service {
    fn from(ServiceJson { metadata, spec }: ServiceJson) -> Self {
        // Kubernetes ignores the selector of this type.
        let selector = if spec.r#type == "ExternalName" { Labels::default() } else { spec.selector };
        Self { namespace: metadata.namespace, name: metadata.name, selector, is_headless: spec.cluster_ip == "None" }
    }
}
