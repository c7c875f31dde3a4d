//! The Prometheus metrics, and the answers to the kubelet's probes.

use std::time::Duration;

use csrkit::{Nodes, Timestamp};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::health::Health;
use crate::http::Probes;

const OUTCOMES: [&str; 7] = ["issued", "failed", "denied", "approved", "pending", "stuck", "deleted"];
/// Anyone who may create a request may invent a signer, so those that are not ours share this label.
const OTHER_SIGNER: &str = "other";

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    pub(super) health: Health,
    registry: Registry,
    requests: Family<Labels, Counter>,
    name_missing: Family<Labels, Counter>,
    signing: Family<Labels, Histogram, fn() -> Histogram>,
    waiting: Family<Labels, Gauge>,
    oldest_wait: Family<Labels, Gauge>,
    oldest_allowed_wait: Family<Labels, Gauge>,
    refused_requesters: Family<Labels, Gauge>,
    unapproved_node_requests: Family<Labels, Gauge>,
    ca_expiry: Family<Labels, Gauge>,
    key_up: Family<Labels, Gauge>,
    served: Family<Labels, Gauge>,
    stale: Family<Labels, Gauge>,
    stale_tenant_config_maps: Gauge,
    stale_tenant_namespaces: Gauge,
    undone: Family<Labels, Counter>,
    alarms: Family<Labels, Gauge>,
    reload_failed: Family<Labels, Gauge>,
    pub(super) clock_skew: Gauge,
    pub(super) leader: Gauge,
    ready: Gauge,
}

/// Why a request has no answer yet.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Wait {
    /// It waits for its turn, or for a call to be retried.
    #[default]
    Queued,
    /// It waits for another approver.
    NeedsApproval,
    /// It does not meet the rules of approval.
    NotApproved,
    /// The requester must change something, or be allowed by the policy. No alert fires for one such requester.
    NotAllowed,
    CannotApprove,
    CannotSign,
    /// Its requester asks for more than the API server can store.
    TooLarge,
}

/// The requests that wait for one signer.
#[derive(Clone, Copy, Default)]
pub(super) struct Backlog {
    counts: [i64; Wait::ALL.len()],
    longest_seconds: i64,
    /// This is at least 1 while an allowed request waits.
    longest_allowed_seconds: i64,
    unapproved_node_requests: i64,
    /// How many requesters have a request that is not allowed, or had one refused recently.
    pub(super) refused_requesters: usize,
}

impl Wait {
    const ALL: [(Self, &str); 6] = [
        (Self::Queued, "queued"),
        (Self::NeedsApproval, "needs-approval"),
        (Self::NotApproved, "not-approved"),
        (Self::NotAllowed, "not-allowed"),
        (Self::CannotApprove, "cannot-approve"),
        (Self::CannotSign, "cannot-sign"),
    ];
}

impl Backlog {
    pub(super) fn add(&mut self, wait: Wait, requester: &str, seconds: i64) {
        let shown_as = if wait == Wait::TooLarge { Wait::CannotSign } else { wait };
        self.counts[shown_as as usize] += 1;
        let is_node = Nodes::is_kubelet_user(requester);
        self.unapproved_node_requests += i64::from(is_node && wait == Wait::NotApproved);
        self.longest_seconds = self.longest_seconds.max(seconds);
        if matches!(wait, Wait::Queued | Wait::CannotApprove | Wait::CannotSign) {
            self.longest_allowed_seconds = self.longest_allowed_seconds.max(seconds.max(1));
        }
    }
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut registry = Registry::with_prefix("csrkit");
        let signing: Family<Labels, Histogram, fn() -> Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 15)));
        let help = "From taking up a request to its stored certificate";
        registry.register("signing_duration_seconds", help, signing.clone());
        let all = &mut registry;
        let metrics = Self {
            health: Health::new(),
            signing,
            requests: add(all, "requests", "Requests handled, by signer and outcome"),
            name_missing: add(all, "pod_name_missing", "Times that a Pod lacked the name of a new Service"),
            waiting: add(all, "waiting_requests", "Requests with no answer yet, by signer and reason"),
            oldest_wait: add(all, "oldest_wait_seconds", "The age of the oldest waiting request"),
            oldest_allowed_wait: add(all, "oldest_allowed_wait_seconds", "The same, of those that wait for csrkit"),
            refused_requesters: add(all, "refused_requesters", "Namespaces or users whose requests are refused"),
            unapproved_node_requests: add(all, "unapproved_node_requests", "Nodes' requests that are not approved"),
            ca_expiry: add(all, "ca_expiry_timestamp_seconds", "When each signer's CA ends"),
            key_up: add(all, "ca_key_up", "Whether each signer's key worked when it was last used"),
            served: add(all, "api_served", "Whether the API server serves a kind that is needed"),
            stale: add(all, "stale_trust_objects", "Objects that the CAs cannot be written to"),
            stale_tenant_config_maps: add(all, "stale_tenant_configmaps", "ConfigMaps that their namespace must fix"),
            stale_tenant_namespaces: add(all, "stale_tenant_namespaces", "Namespaces that have such a ConfigMap"),
            undone: add(all, "trust_writes_undone", "Writes of the CAs that another writer undid within a minute"),
            alarms: add(all, "alarm", "Whether a signer has a fault that needs a person"),
            reload_failed: add(all, "reload_failed", "Whether a changed file is unfit for the next start"),
            clock_skew: add(all, "clock_skew_seconds", "How far this clock is ahead of the API server's"),
            leader: add(all, "leader", "Whether this replica holds the Lease"),
            ready: add(all, "ready", "Whether /readyz answers 200"),
            registry,
        };
        metrics.add_signer(OTHER_SIGNER);
        metrics
    }

    /// Creates the signer's counters. A series that began with its first event would hide that event from `rate`.
    pub(super) fn add_signer(&self, signer: &str) {
        self.name_missing.get_or_create(&vec![("signer", signer.into())]).inc_by(0);
        for outcome in OUTCOMES {
            self.requests.get_or_create(&vec![("signer", signer.into()), ("outcome", outcome.into())]).inc_by(0);
        }
    }

    /// `end` is None until the key is open, since the key determines which certificate of the file is the CA.
    pub(super) fn add_ca(&self, signer: &str, end: Option<Timestamp>) {
        let labels = vec![("signer", signer.into())];
        if let Some(end) = end {
            self.ca_expiry.get_or_create(&labels).set(end.unix());
        }
        drop(self.signing.get_or_create(&labels));
        // A reload does not show that a key which has failed can sign again.
        if end.is_none() || self.key_up.get(&labels).is_none() {
            self.set_key_up(signer, end.is_some());
        }
    }

    pub(super) fn is_key_up(&self, signer: &str) -> bool {
        self.key_up.get(&vec![("signer", signer.into())]).is_some_and(|gauge| gauge.get() == 1)
    }

    /// Returns whether the key was up before.
    pub(super) fn set_key_up(&self, signer: &str, is_up: bool) -> bool {
        self.key_up.get_or_create(&vec![("signer", signer.into())]).set(is_up.into()) == 1
    }

    /// A signer that has no series from [`add_signer`](Self::add_signer) counts as [`OTHER_SIGNER`].
    pub(super) fn count(&self, signer: &str, outcome: &'static str) {
        debug_assert!(OUTCOMES.contains(&outcome));
        let labels = |signer: &str| vec![("signer", signer.into()), ("outcome", outcome.into())];
        self.requests.get(&labels(signer)).unwrap_or_else(|| self.requests.get_or_create(&labels(OTHER_SIGNER))).inc();
    }

    pub(super) fn count_name_missing(&self, signer: &str) {
        self.name_missing.get_or_create(&vec![("signer", signer.into())]).inc();
    }

    pub(super) fn observe_signing(&self, signer: &str, time: Duration) {
        self.signing.get_or_create(&vec![("signer", signer.into())]).observe(time.as_secs_f64());
    }

    /// Creates the gauges of waiting requests. Existing ones are kept, since a dip would restart an alert's `for`.
    pub(super) fn add_backlog(&self, kind: &str, signer: &str) {
        if self.oldest_wait.get(&vec![("kind", kind.into()), ("signer", signer.into())]).is_none() {
            self.set_backlog(kind, signer, Backlog::default());
        }
    }

    pub(super) fn set_backlog(&self, kind: &str, signer: &str, backlog: Backlog) {
        let labels: Labels = vec![("kind", kind.into()), ("signer", signer.into())];
        for (wait, reason) in Wait::ALL {
            let labels = [&labels[..], &[("reason", reason.into())]].concat();
            self.waiting.get_or_create(&labels).set(backlog.counts[wait as usize]);
        }
        self.oldest_wait.get_or_create(&labels).set(backlog.longest_seconds);
        self.oldest_allowed_wait.get_or_create(&labels).set(backlog.longest_allowed_seconds);
        self.unapproved_node_requests.get_or_create(&labels).set(backlog.unapproved_node_requests);
        self.refused_requesters.get_or_create(&labels).set(backlog.refused_requesters.try_into().unwrap_or(i64::MAX));
    }

    pub(super) fn set_served(&self, kind: &str, is_served: bool) {
        self.served.get_or_create(&vec![("kind", kind.into())]).set(is_served.into());
    }

    pub(super) fn set_stale(&self, resource: &str, count: usize) {
        self.stale.get_or_create(&vec![("resource", resource.into())]).set(count.try_into().unwrap_or(i64::MAX));
    }

    pub(super) fn set_stale_tenant_config_maps(&self, count: usize, namespaces: usize) {
        self.stale_tenant_namespaces.set(namespaces.try_into().unwrap_or(i64::MAX));
        self.stale_tenant_config_maps.set(count.try_into().unwrap_or(i64::MAX));
    }

    pub(super) fn count_undone(&self, resource: &str, writes: u64) {
        self.undone.get_or_create(&vec![("resource", resource.into())]).inc_by(writes);
    }

    pub(super) fn set_alarm(&self, signer: &str, reason: &str, is_raised: bool) {
        self.alarms.get_or_create(&vec![("signer", signer.into()), ("reason", reason.into())]).set(is_raised.into());
    }

    pub(super) fn set_reload_failed(&self, file: &str, has_failed: bool) {
        self.reload_failed.get_or_create(&vec![("file", file.into())]).set(has_failed.into());
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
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
        // The gauge is set here, so that it is correct even while the work is blocked.
        self.ready.set((self.is_alive() && self.problems().is_empty()).into());
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reload_does_not_hide_the_requests_that_wait() {
        let (metrics, mut backlog) = (Metrics::new(), Backlog::default());
        let shows_age =
            |age| metrics.encode().contains(&format!(r#"oldest_wait_seconds{{kind="a",signer="b"}} {age}"#));
        metrics.add_backlog("a", "b");
        assert!(shows_age(0));
        backlog.add(Wait::CannotSign, "user", 240);
        metrics.set_backlog("a", "b", backlog);
        metrics.add_backlog("a", "b");
        assert!(shows_age(240));
    }

    #[test]
    fn an_invented_signer_gets_no_series_of_its_own() {
        let metrics = Metrics::new();
        metrics.add_signer("ours");
        metrics.count("ours", "deleted");
        metrics.count("invented", "deleted");
        let text = metrics.encode();
        for signer in ["ours", OTHER_SIGNER] {
            assert!(text.contains(&format!(r#"requests_total{{signer="{signer}",outcome="deleted"}} 1"#)), "{text}");
        }
        assert!(!text.contains("invented"));
    }
}
