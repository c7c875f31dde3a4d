//! The Pods and Services that are given beside a pod's request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client_object::{Origin, parse_object};
use super::documents::Object;
use super::json::fields;
use crate::error::InputError;
use crate::objects::{Pod, Service};
use crate::text::quoted;

pub(crate) const POD_REQUEST_KIND: &str = "PodCertificateRequest";

/// Pods and Services. A pod's request is judged by these, and not by its own claims.
#[derive(Clone, Debug, Default)]
pub struct Workloads {
    /// In the order of their namespaces and names.
    pods: Vec<Pod>,
    /// In the same order.
    services: Vec<Service>,
    /// About one that cannot be read, which matters only once there is a pod's request.
    fault: Option<InputError>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PodKind {
    Request,
    Pod,
    Service,
}

impl Workloads {
    /// For objects from an API server.
    pub fn new(mut pods: Vec<Pod>, mut services: Vec<Service>) -> Self {
        pods.sort_unstable_by(|a, b| (key_of(a), a.uid()).cmp(&(key_of(b), b.uid())));
        services.sort_unstable_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        pods.dedup();
        services.dedup();
        let pod = pods.windows(2).find(|pair| pair[0].uid() == pair[1].uid() && key_of(&pair[0]) == key_of(&pair[1]));
        let service =
            services.windows(2).find(|pair| (&pair[0].namespace, &pair[0].name) == (&pair[1].namespace, &pair[1].name));
        let twice = pod.map(|pair| ("Pod", pair[0].name())).or(service.map(|pair| ("Service", pair[0].name())));
        let fault = twice.map(|(kind, name)| {
            InputError::call(format!("the {kind} {} is given twice, and the copies differ", quoted(name)))
        });
        Self { pods, services, fault }
    }

    /// Those of several files together.
    pub fn join(all: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for one in all {
            joined.pods.extend(one.pods);
            joined.services.extend(one.services);
            joined.fault = joined.fault.or(one.fault);
        }
        let whole = Self::new(joined.pods, joined.services);
        Self { fault: joined.fault.or(whole.fault), ..whole }
    }

    /// Names the file that they came from, for an error.
    #[must_use]
    pub fn in_file(self, name: &str) -> Self {
        Self { fault: self.fault.map(|fault| fault.at(name)), ..self }
    }

    /// For a file that may hold some, and cannot be read.
    pub(super) fn unreadable(fault: InputError) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }

    /// Whether there is neither a Pod nor a Service.
    pub fn is_empty(&self) -> bool {
        self.pods.is_empty() && self.services.is_empty() && self.fault.is_none()
    }

    pub(super) fn decode<'a>(objects: impl Iterator<Item = (PodKind, &'a str, usize)>, origin: Origin) -> Self {
        let mut found = Self::default();
        for (kind, json, line) in objects {
            let added = match kind {
                PodKind::Pod => decode(json, origin, "Pod").map(|pod| found.pods.push(pod)),
                _ => decode(json, origin, "Service").map(|service| found.services.push(service)),
            };
            found.fault = found.fault.or(added.err().map(|error| error.at(format!("line {line}"))));
        }
        Self::join([found])
    }

    pub(crate) fn check_whole(&self) -> Result<(), InputError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// More than one, if it was given twice or made again.
    pub(crate) fn pods_named<'a>(&'a self, namespace: &'a str, name: &'a str) -> impl Iterator<Item = &'a Pod> {
        let first = self.pods.partition_point(|pod| key_of(pod) < (namespace, name));
        self.pods[first..].iter().take_while(move |pod| key_of(pod) == (namespace, name))
    }

    pub(crate) fn has_pods(&self) -> bool {
        !self.pods.is_empty()
    }

    /// The Services that concern the Pod, and those whose names `composed` makes of them.
    pub(crate) fn around(&self, pod: &Pod, composed: &dyn Fn(&[&Service]) -> Vec<String>) -> Vec<&Service> {
        let from = |name: &str| {
            let is_before = |service: &Service| (&*service.namespace, service.name()) < (pod.namespace(), name);
            let rest = &self.services[self.services.partition_point(is_before)..];
            rest.iter().take_while(|service| service.namespace == pod.namespace())
        };
        let mut found = Vec::from_iter(from("").filter(|service| service.concerns(pod)));
        for name in composed(&found) {
            if let Some(service) = from(&name).next().filter(|service| service.name == name && !service.concerns(pod)) {
                found.push(service);
            }
        }
        found
    }
}

impl PodKind {
    /// A client library leaves the kind out of a list's items, so they are known by their fields.
    pub(super) fn of(object: &Object<'_>) -> Option<Self> {
        let is_core = ["", "v1"].contains(&object.api_version.as_str());
        match object.kind {
            Some(POD_REQUEST_KIND) => Some(Self::Request),
            Some("Pod") if is_core => Some(Self::Pod),
            Some("Service") if is_core => Some(Self::Service),
            Some(_) => None,
            None => fields(object.spec?).keys().find_map(|key| match key.as_str() {
                "podUID" | "pod_uid" => Some(Self::Request),
                "containers" => Some(Self::Pod),
                "clusterIP" | "cluster_ip" => Some(Self::Service),
                _ => None,
            }),
        }
    }
}

/// serde's own message would repeat the value, which may be a key.
pub(super) fn decode<T: DeserializeOwned>(json: &str, origin: Origin, kind: &str) -> Result<T, InputError> {
    T::deserialize(&Value::Object(parse_object(json, origin)?)).map_err(|_| {
        InputError::damaged(format!("a field of the {kind} has the wrong type, such as a label that is not in quotes"))
    })
}

fn key_of(pod: &Pod) -> (&str, &str) {
    (pod.namespace(), pod.name())
}
