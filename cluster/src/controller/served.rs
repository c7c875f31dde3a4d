//! Working with a kind that the API server may not serve, or may serve in another version after an upgrade.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use tokio::time::sleep;
use tracing::{info, warn};

use super::context::Context;
use crate::client::error::ApiError;
use crate::client::object::Resource;

const DISCOVERY_INTERVAL: Duration = Duration::from_secs(10);
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// The newest version of a kind, or None if it is not served.
pub(super) type Discovery = Result<Option<Resource>, ApiError>;

/// Runs `job` for as long as the kind is served. `loss` says what does not happen meanwhile.
pub(super) async fn while_served(
    context: &Context<'_>,
    resource: Resource,
    loss: &str,
    job: impl AsyncFn(Resource) -> Infallible,
) -> Infallible {
    let part = context.metrics.health.part(resource.plural);
    part.fail("their version has yet to be found");
    let run = async |found: Discovery| {
        part.set(found.as_ref().err());
        report(context, resource, loss, &found);
        match found {
            Ok(Some(served)) => job(served).await,
            _ => pending().await,
        }
    };
    follow_discovery(context, resource, run).await
}

/// Runs `job` with what discovery says of the kind, and starts it anew each time that the answer changes.
pub(super) async fn follow_discovery(
    context: &Context<'_>,
    resource: Resource,
    job: impl AsyncFn(Discovery) -> Infallible,
) -> Infallible {
    let mut found = context.api.discover(resource).await;
    loop {
        found = tokio::select! {
            never = job(found.clone()) => match never {},
            next = next_answer(context, resource, &found) => next,
        };
    }
}

/// Puts an answer into the log and the metrics.
pub(super) fn report(context: &Context<'_>, Resource { kind, plural, .. }: Resource, loss: &str, found: &Discovery) {
    found.iter().for_each(|served| context.metrics.set_served(kind, served.is_some()));
    match found {
        Ok(Some(served)) => info!(version = served.version, "the API server serves {plural}"),
        Ok(None) => {
            let help = format!("before 1.37 it takes the feature gate {kind}, and its version in --runtime-config");
            warn!(help, "the API server does not serve {plural}, so {loss}");
        }
        Err(error) => warn!(%error, "cannot tell whether the API server serves {plural}"),
    }
}

/// An error does not replace an answer, so an outage of discovery interrupts no work.
async fn next_answer(context: &Context<'_>, resource: Resource, last: &Discovery) -> Discovery {
    loop {
        let is_transient = last.as_ref().is_err_and(|error| !error.is_lasting());
        sleep(if is_transient { RETRY_DELAY } else { DISCOVERY_INTERVAL }).await;
        if let Ok(Some(served)) = last
            && context.api.serves(*served).await.unwrap_or(true)
        {
            continue;
        }
        let next = context.api.discover(resource).await;
        match (last, &next) {
            (Ok(None), Ok(None) | Err(_)) => {}
            (Err(last), Err(next)) if last.code == next.code => {}
            _ => return next,
        }
    }
}
