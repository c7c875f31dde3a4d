//! Warns a Pod's owner when a Service starts to select the Pod, and its certificate lacks that Service's name.
//!
//! A signer cannot make a kubelet renew early, so an Event is all that it can do.

use std::convert::Infallible;
use std::rc::Rc;
use std::time::{Duration, Instant};

use csrkit::objects::{Pod, PodCertificateRequest};
use csrkit::{MissingNames, Signer, printable};
use serde_json::Value;
use tokio::time::sleep;
use tracing::warn;

use super::certificate::PodCertificate;
use super::namespace::{Check, Namespace};
use super::store::Status;
use super::workloads::Cache;
use crate::client::events::{NAME_MISSING, Subject};
use crate::client::kinds::PODS;
use crate::client::object::{Key, Object};
use crate::controller::context::Context;
use crate::time_slice::TimeSlice;

/// Changes are collected for this long, so that Services that are applied together make one Event.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// One namespace may use this much of each round. Its other Pods wait for the next.
const MAX_EVENTS_PER_ROUND: usize = 10;
const MAX_WORK_PER_ROUND: Duration = Duration::from_millis(50);

pub(super) struct MissingNameReporter<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) cache: &'a Cache<'a>,
}

impl MissingNameReporter<'_> {
    pub(super) fn note_issued(&self, pod: &Key, request: &PodCertificateRequest, object: &Object) {
        let mut store = self.cache.store();
        if store.status(&pod.namespace) == Status::Complete
            && let Some(certificate) = PodCertificate::of_issued(request, object)
        {
            store.edit_certificates(pod, |all| certificate.add_to(all));
            drop(store);
            self.schedule_check(pod);
        }
    }

    /// `has_all_requests` says whether every issued request has been noted.
    pub(super) async fn run(&self, has_all_requests: impl Fn() -> bool) -> Infallible {
        let mut config = self.context.config();
        loop {
            sleep(CHECK_INTERVAL).await;
            let mut slice = TimeSlice::new();
            if !Rc::ptr_eq(&config, &self.context.config()) {
                config = self.context.config();
                let all = self.cache.store().namespaces_where(|_| true);
                for name in all {
                    if let Some(namespace) = self.cache.store().get_mut(&name) {
                        namespace.accept_new_policy();
                    }
                    slice.yield_if_spent().await;
                }
            }
            let signers = Vec::from_iter(config.loaded().map(|(name, ca)| (name, config.signer(name, ca))));
            let is_ready = || self.cache.is_in_sync() && has_all_requests();
            let unchecked = self.cache.store().namespaces_where(Namespace::has_unchecked);
            for namespace in unchecked {
                self.check_namespace(&namespace, &signers, &is_ready, &mut slice).await;
            }
        }
    }

    async fn check_namespace(
        &self,
        namespace: &str,
        signers: &[(&str, Signer)],
        is_ready: &impl Fn() -> bool,
        slice: &mut TimeSlice,
    ) {
        let (mut events, mut work) = (0, Duration::ZERO);
        let next = || self.cache.store().get_mut(namespace)?.next_unchecked();
        while events < MAX_EVENTS_PER_ROUND
            && work < MAX_WORK_PER_ROUND
            && is_ready()
            && let Some((name, check)) = next()
        {
            let (key, began) = (Key::new(namespace, &name), Instant::now());
            let found = self.find_unreported(&key, signers, check);
            work += began.elapsed();
            for (pod, signer, missing) in found {
                events += 1;
                if !self.report(&key, &pod, signer, &missing).await {
                    return self.schedule_check(&key);
                }
                self.cache.store().edit_certificates(&key, |all| {
                    all.iter_mut()
                        .filter(|known| known.is_for(&pod, signer))
                        .for_each(|known| known.mark_reported(&missing));
                });
            }
            slice.yield_if_spent().await;
        }
    }

    /// Returns false if the Event could not be written, and it is worth trying again.
    async fn report(&self, key: &Key, pod: &Pod, signer: &str, missing: &MissingNames) -> bool {
        // A standby keeps the same records, so that it does not repeat the leader's Events when it takes over.
        if !self.context.role().answers_requests() {
            return true;
        }
        let subject = Subject { resource: PODS, key: key.clone(), uid: pod.uid().into() };
        if let Err(error) = self.context.api.warn(&subject, NAME_MISSING, &missing.message, &Value::Null).await {
            warn!(pod = %key, %error, "cannot write an Event");
            if !error.is_lasting() {
                return false;
            }
        }
        warn!(pod = %key, signer, reason = &*printable(&missing.message), "name missing");
        self.context.metrics.count_name_missing(signer);
        true
    }

    fn schedule_check(&self, pod: &Key) {
        if let Some(namespace) = self.cache.store().get_mut(&pod.namespace) {
            namespace.mark_unchecked(&pod.name);
        }
    }

    /// Finds the signers whose certificate lacks a name that has not been reported.
    fn find_unreported<'s>(
        &self,
        key: &Key,
        signers: &[(&'s str, Signer)],
        check: Check,
    ) -> Vec<(Pod, &'s str, MissingNames)> {
        let (mut store, mut found) = (self.cache.store(), Vec::new());
        let Some(namespace) = store.get(&key.namespace) else { return found };
        let Some(pod) = namespace.pod(&key.name).cloned() else {
            store.edit_certificates(key, Vec::clear);
            return found;
        };
        // A Pod whose lookup gives up gets an Event at its renewal, and is checked again after the next change.
        let Ok(services) = namespace.services_for(&pod, self.context.config().policy.as_ref()) else {
            return found;
        };
        let services = Vec::from_iter(services.iter().map(Rc::as_ref));
        store.edit_certificates(key, |all| {
            all.retain(|known| known.is_of(&pod));
            for (name, signer) in signers.iter().filter(|(name, _)| pod.signer_names().any(|own| own == *name)) {
                if let Some(known) = all.iter_mut().find(|known| known.is_for(&pod, name)) {
                    match (known.unreported(signer, name, &pod, &services), check) {
                        (Some(missing), Check::Report) => found.push((pod.clone(), *name, missing)),
                        (Some(missing), Check::Accept) => known.accept(&missing),
                        (None, _) => {}
                    }
                } else if pod.is_running()
                    && let Some(current) = signer.missing_names(name, &pod, &services, &|_| false, None)
                    && !current.is_over_limit
                {
                    PodCertificate::new(pod.uid(), name, &current.names).add_to(all);
                }
            }
        });
        found
    }
}
