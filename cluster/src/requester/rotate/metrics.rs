//! What the rotation agent tells Prometheus.
//!
//! Written out, since an OpenMetrics library would add `_total` to the names of the kubelet's counters.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use csrkit::{Credential, Timestamp};

use super::ca_file;
use super::folder::read_credential;
use super::pair;
use super::settings::Kind;
use super::settings::Rotation;
use super::store::Store;
use crate::http::Probes;

/// Where the certificate is kept, as the probes see it.
pub(super) trait Kept: Send + Sync {
    fn expiry(&self) -> Option<Timestamp>;

    fn problem(&self, now: Timestamp) -> Option<String>;
}

pub(super) struct Metrics {
    kind: Kind,
    kept: Arc<dyn Kept>,
    failures: AtomicU64,
}

impl Metrics {
    pub(super) fn new(kind: Kind, kept: Arc<dyn Kept>) -> Self {
        Self { kind, kept, failures: AtomicU64::new(0) }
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
        let end = self.kept.expiry().map(Timestamp::unix);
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
        Vec::from_iter(Timestamp::now().map_or_else(|error| Some(error.to_string()), |now| self.kept.problem(now)))
    }
}

/// The files that a server reads. Each probe reads them anew, so that its answer cannot be out of date.
pub(super) struct Files {
    /// Each certificate's file, with its key's.
    pairs: Vec<(PathBuf, PathBuf)>,
    ca: Option<PathBuf>,
    kubeconfig: Option<PathBuf>,
}

impl Files {
    pub(super) fn new(settings: &Rotation, store: &Store) -> Self {
        let mut pairs = vec![(store.current_path(), store.current_path())];
        if settings.kind() == Kind::Other {
            pairs.push((store.folder.join(pair::CERTIFICATE), store.folder.join(pair::KEY)));
        }
        let ca = settings.ca_source().map(|_| store.folder.join(pair::CA));
        let kubeconfig = settings.connection.kubeconfig.clone().filter(|_| settings.kind() == Kind::KubeletClient);
        Self { pairs, ca, kubeconfig }
    }

    fn is_usable(&self, now: Timestamp) -> bool {
        let Some(credentials) = self.credentials() else { return false };
        credentials.iter().all(|credential| credential.check_dates(now).is_ok())
            && self.ca.as_ref().is_none_or(|path| ca_file::read(path).is_ok())
            && self.kubeconfig.as_ref().is_none_or(|path| path.is_file())
    }

    /// None if any is missing, damaged, or not for its key.
    fn credentials(&self) -> Option<Vec<Credential>> {
        self.pairs.iter().map(|(certificate, key)| read_credential(certificate, key).ok()?).collect()
    }
}

impl Kept for Files {
    /// It is the earliest, if the files differ.
    fn expiry(&self) -> Option<Timestamp> {
        self.credentials()?.iter().map(|credential| credential.inspect().not_after).min()
    }

    fn problem(&self, now: Timestamp) -> Option<String> {
        (!self.is_usable(now)).then(|| "a file is missing, damaged or out of date".into())
    }
}
