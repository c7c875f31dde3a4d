//! The rotation agent's metrics and readiness.
//!
//! The text is written by hand, since an OpenMetrics library would add `_total` to the names of the kubelet's counters.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use csrkit::Timestamp;

use super::settings::Kind;
use crate::http::Probes;

/// What the metrics and the readiness probe know of the store. They run on a thread of their own.
pub(super) trait StoreProbe: Send + Sync {
    fn expiry(&self) -> Option<Timestamp>;

    /// Why the store does not hold a usable certificate.
    fn problem(&self, now: Timestamp) -> Option<String>;
}

pub(super) struct Metrics {
    kind: Kind,
    store: Arc<dyn StoreProbe>,
    failures: AtomicU64,
}

impl Metrics {
    pub(super) fn new(kind: Kind, store: Arc<dyn StoreProbe>) -> Self {
        Self { kind, store, failures: AtomicU64::new(0) }
    }

    pub(super) fn count_failure(&self) {
        self.failures.fetch_add(1, Relaxed);
    }
}

impl Probes for Metrics {
    const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    fn encode(&self) -> String {
        let [expiry, left, failures] = match self.kind {
            Kind::KubeletClient => [
                "kubelet_certificate_manager_client_expiration_seconds",
                "kubelet_certificate_manager_client_ttl_seconds",
                "kubelet_certificate_manager_client_expiration_renew_errors",
            ],
            Kind::KubeletServing => [
                "kubelet_certificate_manager_server_expiration_seconds",
                "kubelet_certificate_manager_server_ttl_seconds",
                "kubelet_server_expiration_renew_errors",
            ],
            Kind::Other => [
                "csrkit_certificate_expiry_timestamp_seconds",
                "csrkit_certificate_ttl_seconds",
                "csrkit_certificate_renew_errors_total",
            ],
        };
        let end = self.store.expiry().map(Timestamp::unix);
        let seconds = match (end, Timestamp::now()) {
            (Some(end), Ok(now)) => (end - now.unix()).to_string(),
            _ => "+Inf".into(),
        };
        [
            (expiry, "gauge", "When the certificate ends, or 0 with none", end.unwrap_or(0).to_string()),
            (left, "gauge", "Seconds until then, or +Inf with none", seconds),
            (failures, "counter", "Failed renewals", self.failures.load(Relaxed).to_string()),
        ]
        .map(|(name, kind, help, value)| format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n"))
        .concat()
    }

    fn problems(&self) -> Vec<String> {
        Vec::from_iter(Timestamp::now().map_or_else(|error| Some(error.to_string()), |now| self.store.problem(now)))
    }
}
