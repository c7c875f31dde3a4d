//! Deleting old requests.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use csrkit::{Timestamp, is_due_for_deletion, printable};
use futures_util::TryStreamExt;
use kube::ResourceExt;
use tracing::{info, warn};

use super::metrics::Metrics;
use crate::client::api::{Api, Csr};
use crate::client::stored::to_object;
use crate::runtime::Error;

const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(30);

pub(crate) async fn run(api: &Api, metrics: &Metrics) -> Infallible {
    loop {
        let result = sweep(api, metrics).await.inspect_err(|error| warn!(%error, "cannot delete old requests"));
        tokio::time::sleep(if result.is_ok() { BETWEEN_SWEEPS } else { PAUSE_AFTER_ERROR }).await;
    }
}

async fn sweep(api: &Api, metrics: &Metrics) -> Result<(), Error> {
    let mut requests = pin!(api.list::<Csr>());
    while let Some(csr) = requests.try_next().await? {
        if !is_due_for_deletion(&to_object(&csr), Timestamp::now()?) {
            continue;
        }
        match api.delete(&csr).await {
            Ok(()) => {
                metrics.count(&csr.spec.signer_name, "deleted");
                info!(request = &*printable(&csr.name_any()), signer = csr.spec.signer_name, "deleted");
            }
            Err(error) if error.is_lost_race() => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
