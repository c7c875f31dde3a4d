//! Telling a Pod's owner that a Service has started to select it, and that its certificate lacks that name.
//!
//! A signer cannot make a kubelet renew early, so an Event is all that it can do.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use csrkit::objects::{Pod, PodCertificateRequest, Service};
use csrkit::{MissingNames, Signer, Timestamp, inspect_certificate, printable};
use serde::Deserialize;
use tokio::task::yield_now;
use tokio::time::sleep;
use tracing::warn;

use super::workloads::{Cache, Changed};
use crate::client::events::{NAME_MISSING, Subject};
use crate::client::object::{Key, Object};
use crate::client::pods::PODS;
use crate::controller::context::Context;
use crate::controller::material::Material;
use crate::controller::runner::hash;
use crate::controller::view::Freshness;

/// Changes are collected for this long, so that Services that are applied together make one Event.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct NameWatch {
    /// By Pod. There is one for each of the Pod's signers.
    certificates: RefCell<BTreeMap<Key, Vec<PodCertificate>>>,
    changes: RefCell<Changes>,
}

/// What has changed since the last check.
#[derive(Default)]
struct Changes {
    pods: BTreeSet<Key>,
    services: BTreeSet<Key>,
    everything: bool,
}

/// What is known of a Pod's latest certificate from one signer. Names are kept as hashes, to save memory.
struct PodCertificate {
    pod_uid: Box<str>,
    signer: Box<str>,
    /// None if its request was already deleted. Its names are then taken to be those that the Pod had at first sight.
    issued: Option<Times>,
    names: Vec<u64>,
    /// The missing names that need no further Event.
    reported: Vec<u64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Times {
    not_before: Timestamp,
    begin_refresh_at: Timestamp,
}

#[derive(Deserialize)]
struct IssuedRequest {
    status: IssuedStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedStatus {
    certificate_chain: String,
    #[serde(flatten)]
    times: Times,
}

impl NameWatch {
    pub(super) fn note_change(&self, changed: Changed) {
        let mut changes = self.changes.borrow_mut();
        match changed {
            Changed::Pod(key) => _ = changes.pods.insert(key),
            Changed::Service(key) => _ = changes.services.insert(key),
            Changed::Everything => changes.everything = true,
        }
    }

    /// The names come from the stored request, so those that another replica has issued count too.
    pub(super) fn note_issued(&self, pod: &Key, request: &PodCertificateRequest, object: &Object) {
        let Ok(IssuedRequest { status }) = object.decode() else { return };
        let Ok(leaf) = inspect_certificate(status.certificate_chain.as_bytes()) else { return };
        let names = leaf.dns_names.iter().chain(&leaf.uris).chain([&leaf.common_name]).map(|name| hash(name));
        let mut certificates = self.certificates.borrow_mut();
        let of_pod = certificates.entry(pod.clone()).or_default();
        let mut latest = PodCertificate::new(request.pod_uid(), request.signer_name(), names);
        latest.issued = Some(status.times);
        match of_pod.iter_mut().find(|known| known.is_for(request.pod_uid(), request.signer_name())) {
            None => of_pod.push(latest),
            Some(known) => known.update(latest),
        }
        self.note_change(Changed::Pod(pod.clone()));
    }

    /// `has_all_requests` says whether every issued request has been noted.
    pub(super) async fn run(
        &self,
        context: &Context<'_>,
        cache: &Cache,
        has_all_requests: impl Fn() -> bool,
    ) -> Infallible {
        let mut accepted = context.material();
        loop {
            sleep(CHECK_INTERVAL).await;
            if !Rc::ptr_eq(&accepted, &context.material()) && cache.freshness() == Freshness::Current {
                accepted = context.material();
                self.accept_new_policy(cache, &accepted).await;
            }
            self.find_changed_pods(cache);
            for key in self.changes.take().pods {
                let is_ready = cache.freshness() == Freshness::Current && has_all_requests();
                if !is_ready || !self.report(context, cache, &key).await {
                    self.note_change(Changed::Pod(key));
                }
                yield_now().await;
            }
        }
    }

    /// Turns every change into the Pods that it concerns.
    fn find_changed_pods(&self, cache: &Cache) {
        let Changes { mut pods, services, everything } = self.changes.take();
        if everything {
            pods.extend(cache.pod_keys());
            pods.extend(self.certificates.borrow().keys().cloned());
        } else {
            pods.extend(services.iter().flat_map(|service| cache.pods_concerned_by(service)));
        }
        self.changes.borrow_mut().pods = pods;
    }

    /// Returns false if an Event could not be written, and it is worth trying again.
    async fn report(&self, context: &Context<'_>, cache: &Cache, key: &Key) -> bool {
        let Some(pod) = cache.pod(key).filter(|pod| !pod.has_ended()) else {
            self.certificates.borrow_mut().remove(key);
            return true;
        };
        let material = context.material();
        for (signer, missing) in self.find_unreported(cache, &material, key, &pod) {
            let subject = Subject { resource: PODS, key: key.clone(), uid: pod.uid().into() };
            if let Err(error) = context.api.warn(&subject, NAME_MISSING, &missing.message).await {
                warn!(pod = %key, %error, "cannot write an Event");
                if !error.is_lasting() {
                    return false;
                }
            }
            warn!(pod = %key, signer, reason = &*printable(&missing.message), "name missing");
            context.metrics.count_name_missing(signer);
            self.mark_reported(key, &pod, signer, &missing);
        }
        true
    }

    /// Names that a new policy adds are no news from a Service, and would put an Event on every Pod.
    async fn accept_new_policy(&self, cache: &Cache, material: &Material) {
        for key in cache.pod_keys() {
            let Some(pod) = cache.pod(&key) else { continue };
            // What has changed in the meantime still gets its Event.
            self.find_changed_pods(cache);
            if !self.changes.borrow().pods.contains(&key) {
                for (signer, missing) in self.find_unreported(cache, material, &key, &pod) {
                    self.mark_reported(&key, &pod, signer, &missing);
                }
            }
            yield_now().await;
        }
    }

    /// The signers whose certificate lacks a name that has not been reported.
    fn find_unreported<'a>(
        &self,
        cache: &Cache,
        material: &'a Material,
        key: &Key,
        pod: &Pod,
    ) -> Vec<(&'a str, MissingNames)> {
        let services = cache.services_of(&key.namespace, pod);
        let services = Vec::from_iter(&services);
        let mut certificates = self.certificates.borrow_mut();
        let of_pod = certificates.entry(key.clone()).or_default();
        of_pod.retain(|known| *known.pod_uid == *pod.uid());
        let mut found = Vec::new();
        for (name, ca) in material.loaded().filter(|(name, _)| pod.signer_names().any(|own| own == *name)) {
            let signer = material.signer(name, ca);
            match of_pod.iter().find(|known| known.is_for(pod.uid(), name)) {
                Some(known) => found.extend(known.unreported(&signer, pod, &services).map(|missing| (name, missing))),
                None if pod.is_running() => {
                    if let Some(current) = signer.missing_names(name, pod, &services, &|_| false, None) {
                        of_pod.push(PodCertificate::new(pod.uid(), name, current.names.iter().map(|name| hash(name))));
                    }
                }
                // Its first certificate will have all of its names.
                None => {}
            }
        }
        found
    }

    fn mark_reported(&self, key: &Key, pod: &Pod, signer: &str, missing: &MissingNames) {
        let mut certificates = self.certificates.borrow_mut();
        let mut of_pod = certificates.get_mut(key).into_iter().flatten();
        if let Some(known) = of_pod.find(|known| known.is_for(pod.uid(), signer)) {
            add_all(&mut known.reported, missing.names.iter().map(|name| hash(name)));
        }
    }
}

impl PodCertificate {
    fn new(pod_uid: &str, signer: &str, names: impl Iterator<Item = u64>) -> Self {
        Self {
            pod_uid: pod_uid.into(),
            signer: signer.into(),
            issued: None,
            names: names.collect(),
            reported: Vec::new(),
        }
    }

    fn is_for(&self, pod_uid: &str, signer: &str) -> bool {
        *self.pod_uid == *pod_uid && *self.signer == *signer
    }

    /// A list brings requests in any order, and again after a lost watch.
    fn update(&mut self, other: Self) {
        let start = |certificate: &Self| certificate.issued.map(|times| times.not_before);
        if start(&other) > start(self) {
            *self = other;
        } else if start(&other) == start(self) {
            add_all(&mut self.names, other.names);
        }
    }

    fn unreported(&self, signer: &Signer, pod: &Pod, services: &[&Service]) -> Option<MissingNames> {
        let has_name = |name: &str| self.names.contains(&hash(name));
        let refresh_at = self.issued.map(|times| times.begin_refresh_at);
        let missing = signer.missing_names(&self.signer, pod, services, &has_name, refresh_at)?;
        missing.names.iter().any(|name| !self.reported.contains(&hash(name))).then_some(missing)
    }
}

fn add_all(hashes: &mut Vec<u64>, more: impl IntoIterator<Item = u64>) {
    hashes.extend(more);
    hashes.sort_unstable();
    hashes.dedup();
}
