//! Deleting old requests, as Kubernetes 1.34's cleaner does.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use csrkit::printable;
use futures_util::TryStreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use tracing::{info, warn};

use crate::api::{Api, ApiError, Csr};
use crate::metrics::Metrics;

const HOUR: i64 = 3600;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(30);

pub(crate) async fn run(api: &Api, metrics: &Metrics) -> Infallible {
    loop {
        let result = sweep(api, metrics).await.inspect_err(|error| warn!(%error, "cannot delete old requests"));
        tokio::time::sleep(if result.is_ok() { BETWEEN_SWEEPS } else { PAUSE_AFTER_ERROR }).await;
    }
}

async fn sweep(api: &Api, metrics: &Metrics) -> Result<(), ApiError> {
    let mut requests = pin!(api.list::<Csr>());
    while let Some(csr) = requests.try_next().await? {
        if !is_old(&csr, Timestamp::now().as_second()) {
            continue;
        }
        match api.delete(&csr).await {
            Ok(()) => {
                metrics.count(&csr.spec.signer_name, "deleted");
                info!(request = &*printable(&csr.name_any()), signer = csr.spec.signer_name, "deleted");
            }
            Err(error) if error.is_lost_race() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn is_old(csr: &Csr, now: i64) -> bool {
    let is_older = |time: &Option<Time>, seconds| time.as_ref().is_some_and(|time| time.0.as_second() < now - seconds);
    let status = csr.status.as_ref();
    let conditions = status.and_then(|status| status.conditions.as_deref()).unwrap_or_default();
    if conditions.is_empty() {
        return is_older(&csr.metadata.creation_timestamp, 24 * HOUR);
    }
    let certificate = status.and_then(|status| status.certificate.as_ref()).filter(|pem| !pem.0.is_empty());
    let has_expired =
        |pem: &[u8]| csrkit::inspect_certificate(pem).is_ok_and(|certificate| certificate.not_after.unix() < now);
    conditions.iter().any(|condition| match condition.type_.as_str() {
        "Approved" => certificate.is_some_and(|pem| is_older(&condition.last_update_time, HOUR) || has_expired(&pem.0)),
        "Denied" | "Failed" => is_older(&condition.last_update_time, HOUR),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An API server sets this time itself, so no test against one can make it old.
    #[test]
    fn a_request_with_no_condition_is_old_after_a_day() {
        let mut csr = Csr::default();
        csr.metadata.creation_timestamp = Some(Time(Timestamp::UNIX_EPOCH));
        assert!(!is_old(&csr, 24 * HOUR));
        assert!(is_old(&csr, 24 * HOUR + 1));
    }
}
