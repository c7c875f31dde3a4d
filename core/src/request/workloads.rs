//! The Pods and Services that are given beside a pod's request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::InputError;
use crate::objects::{Pod, Service};
use crate::text::quoted;

/// Pods and Services. A pod's request is judged by these, and not by its own claims.
#[derive(Clone, Debug, Default)]
pub struct Workloads {
    /// Both lists are sorted by namespace and name.
    pods: Vec<Pod>,
    services: Vec<Service>,
    /// Why a Pod or a Service is unusable. It is only reported when a pod's request is judged.
    fault: Option<InputError>,
}

impl Workloads {
    /// Collects objects from an API server.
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

    /// Merges the Pods and Services of several files.
    pub fn join(all: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for one in all {
            joined.pods.extend(one.pods);
            joined.services.extend(one.services);
            joined.fault = joined.fault.or(one.fault);
        }
        Self::new(joined.pods, joined.services).with_fault(joined.fault)
    }

    /// Names the file that they came from, for an error.
    #[must_use]
    pub fn in_file(self, name: &str) -> Self {
        Self { fault: self.fault.map(|fault| fault.at(name)), ..self }
    }

    /// Records that a Pod or a Service could not be read. This fault takes precedence over an existing one.
    pub(crate) fn with_fault(self, fault: Option<InputError>) -> Self {
        Self { fault: fault.or(self.fault), ..self }
    }

    /// Whether there is neither a Pod nor a Service.
    pub fn is_empty(&self) -> bool {
        self.pods.is_empty() && self.services.is_empty() && self.fault.is_none()
    }

    pub(crate) fn check_usable(&self) -> Result<(), InputError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// Several Pods have the same name if one was deleted and created again.
    pub(crate) fn pods_named<'a>(&'a self, namespace: &'a str, name: &'a str) -> impl Iterator<Item = &'a Pod> {
        let first = self.pods.partition_point(|pod| key_of(pod) < (namespace, name));
        self.pods[first..].iter().take_while(move |pod| key_of(pod) == (namespace, name))
    }

    pub(crate) fn has_pods(&self) -> bool {
        !self.pods.is_empty()
    }

    /// Returns the Services that concern the Pod, and those that `composed` names when it is given these.
    pub(crate) fn related_services(&self, pod: &Pod, composed: &dyn Fn(&[&Service]) -> Vec<String>) -> Vec<&Service> {
        let from = |name: &str| {
            let is_before = |service: &Service| (&*service.namespace, service.name()) < (pod.namespace(), name);
            let rest = &self.services[self.services.partition_point(is_before)..];
            rest.iter().take_while(|service| service.namespace == pod.namespace())
        };
        let mut found = Vec::from_iter(from("").filter(|service| service.concerns(pod)));
        for name in composed(&found) {
            found.extend(from(&name).next().filter(|service| service.name == name && !service.concerns(pod)));
        }
        found
    }
}

fn key_of(pod: &Pod) -> (&str, &str) {
    (pod.namespace(), pod.name())
}
