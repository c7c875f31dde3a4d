//! The little that a signer needs of a Pod and of a Service: `k8s.io/api/core/v1/types.go`.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::time::Timestamp;

/// A Pod. It deserialises from the API's JSON, and keeps a few hundred bytes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "WholePod")]
pub struct Pod {
    pub(crate) meta: Meta,
    pub(crate) service_account: String,
    pub(crate) node: String,
    pub(crate) hostname: String,
    pub(crate) subdomain: String,
    /// Those of its `podCertificate` sources.
    pub(crate) signers: Vec<String>,
    pub(crate) life: Life,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    /// No container has run, so it has had no use of a certificate.
    Starting,
    Running,
    Ended,
}

/// A Service. It deserialises from the API's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "WholeService")]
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
    #[serde(rename = "creationTimestamp", deserialize_with = "optional_time")]
    pub(crate) created: Option<Timestamp>,
    labels: Labels,
}

/// In the order of their keys. A map would take several times the memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Option<BTreeMap<String, String>>")]
struct Labels(Box<[(String, String)]>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct WholePod {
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
struct WholeService {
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
    /// Its UID.
    pub fn uid(&self) -> &str {
        &self.meta.uid
    }

    /// Whether a container has started, and the Pod has not ended. Its certificates have then been issued.
    pub fn is_running(&self) -> bool {
        self.life == Life::Running
    }

    /// Whether it has succeeded or failed. It never runs again, although its kubelet goes on renewing.
    pub fn has_ended(&self) -> bool {
        self.life == Life::Ended
    }

    /// The signers that its volumes ask.
    pub fn signer_names(&self) -> impl Iterator<Item = &str> {
        self.signers.iter().map(String::as_str)
    }

    /// The length of its texts that have no limit of their own.
    pub fn size(&self) -> usize {
        self.meta.labels.size() + self.signers.iter().map(String::len).sum::<usize>()
    }
}

impl Service {
    /// Whether it bears on the Pod's names: it selects the Pod, or has a name that the Pod could come by.
    pub fn concerns(&self, pod: &Pod) -> bool {
        let is_namesake = [&pod.meta.name, &pod.service_account, &pod.hostname, &pod.node].contains(&&self.name);
        self.selects(pod) || is_namesake && self.namespace == pod.meta.namespace
    }

    /// A Service with no selector selects nothing.
    pub(crate) fn selects(&self, pod: &Pod) -> bool {
        let has = |label| pod.meta.labels.0.binary_search(label).is_ok();
        self.namespace == pod.meta.namespace && !self.selector.0.is_empty() && self.selector.0.iter().all(has)
    }

    /// The length of its selector.
    pub fn size(&self) -> usize {
        self.selector.size()
    }
}

impl Labels {
    fn size(&self) -> usize {
        self.0.iter().map(|label @ (key, value)| size_of_val(label) + key.len() + value.len()).sum()
    }
}

impl From<Option<BTreeMap<String, String>>> for Labels {
    fn from(labels: Option<BTreeMap<String, String>>) -> Self {
        Self(labels.into_iter().flatten().collect())
    }
}

impl From<WholePod> for Pod {
    fn from(WholePod { metadata, spec, status }: WholePod) -> Self {
        let sources = spec.volumes.into_iter().flatten().filter_map(|volume| volume.projected?.sources).flatten();
        let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let mut states = containers.flat_map(|container| [&container.state, &container.last_state]);
        let life = match status.phase.as_str() {
            "Succeeded" | "Failed" => Life::Ended,
            "Pending" | "" if !states.any(|state| state.running.or(state.terminated).is_some()) => Life::Starting,
            _ => Life::Running,
        };
        Self {
            meta: metadata,
            service_account: spec.service_account_name,
            node: spec.node_name,
            hostname: spec.hostname,
            subdomain: spec.subdomain,
            signers: sources.filter_map(|source| Some(source.pod_certificate?.signer_name)).collect(),
            life,
        }
    }
}

impl From<WholeService> for Service {
    fn from(WholeService { metadata, spec }: WholeService) -> Self {
        // Kubernetes ignores the selector of this type.
        let selector = if spec.r#type == "ExternalName" { Labels::default() } else { spec.selector };
        Self { namespace: metadata.namespace, name: metadata.name, selector, is_headless: spec.cluster_ip == "None" }
    }
}

/// The time only tunes the refresh interval, so one that cannot be read is no reason to refuse the object.
fn optional_time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(serde_json::Value::deserialize(from)?.as_str().and_then(|text| text.parse().ok()))
}

/// Go writes a null for an empty list or empty bytes.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
