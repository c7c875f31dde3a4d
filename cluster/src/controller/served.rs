//! Working with a kind that the API server may not serve, or may serve in another version after an upgrade.

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::sleep;
use tracing::{info, warn};

use super::context::Context;
use crate::client::object::Resource;

const BETWEEN_LOOKS: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// Runs `job` for as long as the kind is served. `loss` says what does not happen meanwhile.
pub(super) async fn while_served(
    context: &Context<'_>,
    resource: Resource,
    loss: &str,
    job: impl AsyncFn(Resource) -> Infallible,
) -> Infallible {
    let Resource { kind, plural, .. } = resource;
    let part = context.metrics.health.part(plural);
    part.fail("their version has yet to be found");
    let mut has_warned = false;
    loop {
        let found = context.api.discover(resource).await;
        part.set(found.as_ref().err());
        found.iter().for_each(|served| context.metrics.set_served(kind, served.is_some()));
        match found {
            Ok(Some(served)) => {
                has_warned = false;
                info!(version = served.version, "the API server serves {plural}");
                tokio::select! {
                    never = job(served) => match never {},
                    () = until_withdrawn(context, served) => {}
                }
            }
            Ok(None) => {
                if !std::mem::replace(&mut has_warned, true) {
                    let help =
                        format!("before 1.37 it takes the feature gate {kind}, and its version in --runtime-config");
                    warn!(help, "the API server does not serve {plural}, so {loss}");
                }
                sleep(BETWEEN_LOOKS).await;
            }
            Err(error) => {
                warn!(%error, "cannot tell whether the API server serves {plural}");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}

async fn until_withdrawn(context: &Context<'_>, served: Resource) {
    sleep(BETWEEN_LOOKS).await;
    while context.api.serves(served).await.unwrap_or(true) {
        sleep(BETWEEN_LOOKS).await;
    }
}
