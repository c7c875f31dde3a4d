//! Noticing that a key works again, when no request comes that would show it.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::context::Context;

const PROBE_INTERVAL: Duration = Duration::from_secs(10);

/// A key that is up is never probed, since a store may charge for each signature.
pub(super) async fn run(context: &Context<'_>) -> Infallible {
    loop {
        sleep(PROBE_INTERVAL).await;
        let config = context.config();
        let down = config.cas.iter().filter(|(signer, _)| !context.metrics.is_key_up(signer));
        let probes = down.map(async |(signer, ca)| {
            if let Ok(ca) = ca
                && ca.probe().await.is_ok()
            {
                context.note_key_success(signer, ca);
            }
        });
        join_all(probes).await;
    }
}
