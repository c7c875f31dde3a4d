//! What the controller tells Prometheus and the kubelet's probes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use csrkit::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::http::Probes;

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    signing: Family<Labels, Histogram, fn() -> Histogram>,
    ca_expiry: Family<Labels, Gauge>,
    leader: Gauge,
    is_ready: AtomicBool,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("csrkit"),
            requests: Family::default(),
            signing: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 15))),
            ca_expiry: Family::default(),
            leader: Gauge::default(),
            is_ready: AtomicBool::new(false),
        };
        let Self { registry, requests, signing, ca_expiry, leader, .. } = &mut metrics;
        registry.register("requests", "Requests handled, by signer and outcome", requests.clone());
        registry.register(
            "signing_duration_seconds",
            "From taking up a request to its stored certificate",
            signing.clone(),
        );
        registry.register("ca_expiry_timestamp_seconds", "When each signer's CA ends", ca_expiry.clone());
        registry.register("leader", "Whether this replica does the work", leader.clone());
        metrics
    }

    pub(crate) fn count(&self, signer: &str, outcome: &'static str) {
        self.requests.get_or_create(&vec![("signer", signer.into()), ("outcome", outcome.into())]).inc();
    }

    pub(crate) fn observe_signing(&self, signer: &str, time: Duration) {
        self.signing.get_or_create(&vec![("signer", signer.into())]).observe(time.as_secs_f64());
    }

    pub(crate) fn set_ca_expiry(&self, signer: &str, end: Timestamp) {
        self.ca_expiry.get_or_create(&vec![("signer", signer.into())]).set(end.unix());
    }

    pub(crate) fn set_leader(&self, leads: bool) {
        self.leader.set(leads.into());
    }

    /// It has listed the requests, or has seen that another replica leads.
    pub(crate) fn set_ready(&self) {
        self.is_ready.store(true, Ordering::Relaxed);
    }
}

impl Probes for Metrics {
    const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    fn encode(&self) -> String {
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
