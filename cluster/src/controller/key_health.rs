//! Notices that a key works again after a failure, even if no request arrives to show it.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::ca::Ca;
use super::context::Context;

const PROBE_INTERVAL: Duration = Duration::from_secs(10);
/// A store that limits its rate fails between successes, so a shorter gap does not count as an outage.
const MIN_OUTAGE: Duration = Duration::from_secs(5);

pub(super) fn note_success(context: &Context<'_>, signer: &str, ca: &Ca) {
    let since_last_success = ca.note_success();
    let was_up = context.metrics.set_key_up(signer, true);
    if !was_up && since_last_success > MIN_OUTAGE {
        // Requests that waited through the outage should not wait for their back-off too.
        context.wake_all();
    }
}

/// A key that is up is never probed, since a store may charge for each signature.
pub(super) async fn probe_failed_keys(context: &Context<'_>) -> Infallible {
    loop {
        sleep(PROBE_INTERVAL).await;
        let config = context.config();
        let down = config.cas.iter().filter(|(signer, _)| !context.metrics.is_key_up(signer));
        let probes = down.map(async |(signer, ca)| {
            if let Ok(ca) = ca
                && ca.probe().await.is_ok()
            {
                note_success(context, signer, ca);
            }
        });
        join_all(probes).await;
    }
}
