//! What the controller tells Prometheus and the kubelet's probes.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use csrkit::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::health::Health;
use crate::http::Probes;

const OUTCOMES: [&str; 7] = ["issued", "failed", "denied", "approved", "pending", "stuck", "deleted"];
/// Anyone who may create a request may invent a signer, so those that are not ours share this label.
const OTHER_SIGNER: &str = "other";

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    pub(super) health: Health,
    registry: Registry,
    signers: Mutex<BTreeSet<String>>,
    requests: Family<Labels, Counter>,
    name_missing: Family<Labels, Counter>,
    signing: Family<Labels, Histogram, fn() -> Histogram>,
    waiting: Family<Labels, Gauge>,
    oldest_wait: Family<Labels, Gauge>,
    ca_expiry: Family<Labels, Gauge>,
    key_up: Family<Labels, Gauge>,
    served: Family<Labels, Gauge>,
    stale: Family<Labels, Gauge>,
    alarms: Family<Labels, Gauge>,
    leader: Gauge,
}

/// Why a request has no answer yet.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Wait {
    /// For its turn, or for a call that is tried again.
    #[default]
    Queued,
    /// For an approver other than us.
    NeedsApproval,
    NotApproved,
    /// The requester must change something, or be allowed by the policy. No alert fires for one such requester.
    NotAllowed,
    CannotSign,
}

/// What waits for one signer.
#[derive(Clone, Copy, Default)]
pub(super) struct Backlog {
    counts: [i64; Wait::ALL.len()],
    longest_seconds: i64,
}

impl Wait {
    const ALL: [(Self, &str); 5] = [
        (Self::Queued, "queued"),
        (Self::NeedsApproval, "needs-approval"),
        (Self::NotApproved, "not-approved"),
        (Self::NotAllowed, "not-allowed"),
        (Self::CannotSign, "cannot-sign"),
    ];
}

impl Backlog {
    pub(super) fn add(&mut self, wait: Wait, seconds: i64) {
        self.counts[wait as usize] += 1;
        self.longest_seconds = self.longest_seconds.max(seconds);
    }
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut metrics = Self {
            health: Health::new(),
            registry: Registry::with_prefix("csrkit"),
            signers: Mutex::default(),
            requests: Family::default(),
            name_missing: Family::default(),
            signing: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 15))),
            waiting: Family::default(),
            oldest_wait: Family::default(),
            ca_expiry: Family::default(),
            key_up: Family::default(),
            served: Family::default(),
            stale: Family::default(),
            alarms: Family::default(),
            leader: Gauge::default(),
        };
        let Self {
            registry, requests, signing, waiting, oldest_wait, ca_expiry, key_up, served, stale, leader, ..
        } = &mut metrics;
        registry.register("requests", "Requests handled, by signer and outcome", requests.clone());
        registry.register(
            "signing_duration_seconds",
            "From taking up a request to its stored certificate",
            signing.clone(),
        );
        registry.register("waiting_requests", "Requests with no answer yet, by signer and reason", waiting.clone());
        registry.register("oldest_wait_seconds", "The age of the oldest of them", oldest_wait.clone());
        registry.register("ca_expiry_timestamp_seconds", "When each signer's CA ends", ca_expiry.clone());
        registry.register("ca_key_up", "Whether each signer's key worked when it was last used", key_up.clone());
        registry.register("leader", "Whether this replica does the work", leader.clone());
        registry.register("api_served", "Whether the API server serves a kind that is needed", served.clone());
        registry.register("stale_trust_objects", "Objects that the CAs cannot be written to", stale.clone());
        let help = "Times that a Service began to select a Pod whose certificate lacks its name";
        metrics.registry.register("pod_name_missing", help, metrics.name_missing.clone());
        metrics.registry.register("alarm", "Whether a signer has a fault that needs a person", metrics.alarms.clone());
        metrics.add_signer(OTHER_SIGNER);
        metrics
    }

    /// A series that began with its first event would hide that event from `rate`.
    pub(super) fn add_signer(&self, signer: &str) {
        self.signers.lock().unwrap_or_else(PoisonError::into_inner).insert(signer.into());
        self.name_missing.get_or_create(&vec![("signer", signer.into())]).inc_by(0);
        for outcome in OUTCOMES {
            self.requests.get_or_create(&vec![("signer", signer.into()), ("outcome", outcome.into())]).inc_by(0);
        }
    }

    /// `end` is unknown until the key has picked its certificate.
    pub(super) fn add_ca(&self, signer: &str, end: Option<Timestamp>) {
        let labels = vec![("signer", signer.into())];
        if let Some(end) = end {
            self.ca_expiry.get_or_create(&labels).set(end.unix());
        }
        drop(self.signing.get_or_create(&labels));
        self.set_key_up(signer, end.is_some());
    }

    /// Returns whether it was.
    pub(super) fn set_key_up(&self, signer: &str, is_up: bool) -> bool {
        self.key_up.get_or_create(&vec![("signer", signer.into())]).set(is_up.into()) == 1
    }

    pub(super) fn count(&self, signer: &str, outcome: &'static str) {
        let is_ours = self.signers.lock().unwrap_or_else(PoisonError::into_inner).contains(signer);
        let signer = if is_ours { signer } else { OTHER_SIGNER };
        self.requests.get_or_create(&vec![("signer", signer.into()), ("outcome", outcome.into())]).inc();
    }

    pub(super) fn count_name_missing(&self, signer: &str) {
        self.name_missing.get_or_create(&vec![("signer", signer.into())]).inc();
    }

    pub(super) fn observe_signing(&self, signer: &str, time: Duration) {
        self.signing.get_or_create(&vec![("signer", signer.into())]).observe(time.as_secs_f64());
    }

    pub(super) fn set_backlog(&self, kind: &str, signer: &str, backlog: Backlog) {
        let labels: Labels = vec![("kind", kind.into()), ("signer", signer.into())];
        for (wait, reason) in Wait::ALL {
            let labels = [&labels[..], &[("reason", reason.into())]].concat();
            self.waiting.get_or_create(&labels).set(backlog.counts[wait as usize]);
        }
        self.oldest_wait.get_or_create(&labels).set(backlog.longest_seconds);
    }

    pub(super) fn set_served(&self, kind: &str, is_served: bool) {
        self.served.get_or_create(&vec![("kind", kind.into())]).set(is_served.into());
    }

    pub(super) fn set_stale(&self, resource: &str, count: usize) {
        self.stale.get_or_create(&vec![("resource", resource.into())]).set(count.try_into().unwrap_or(i64::MAX));
    }

    pub(super) fn set_alarm(&self, signer: &str, reason: &str, is_raised: bool) {
        self.alarms.get_or_create(&vec![("signer", signer.into()), ("reason", reason.into())]).set(is_raised.into());
    }

    pub(super) fn set_leader(&self, leads: bool) {
        self.leader.set(leads.into());
    }
}

impl Probes for Metrics {
    const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    fn is_alive(&self) -> bool {
        self.health.is_alive()
    }

    fn problems(&self) -> Vec<String> {
        self.health.problems()
    }

    fn encode(&self) -> String {
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
