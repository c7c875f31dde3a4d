//! Follows a kind that the API server may not serve, or may serve in another version after an upgrade.

use std::convert::Infallible;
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

/// Runs `job` with what discovery says of the kind, and restarts it each time that the answer changes.
///
/// `impact` says what fails while the kind is not served. It is None if the controller can work without the kind.
pub(super) async fn follow_discovery(
    context: &Context<'_>,
    resource: Resource,
    impact: Option<&str>,
    job: impl AsyncFn(Discovery) -> Infallible,
) -> Infallible {
    let part = context.metrics.health.part(resource.plural);
    part.fail("their version has yet to be found");
    let mut found = context.api.discover(resource).await;
    loop {
        part.set(found.as_ref().err().filter(|error| impact.is_some() || !error.is_lasting()));
        if let Some(impact) = impact {
            report(context, resource, impact, &found);
        }
        found = tokio::select! {
            never = job(found.clone()) => match never {},
            next = next_answer(context, resource, &found) => next,
        };
    }
}

fn report(context: &Context<'_>, Resource { kind, plural, .. }: Resource, impact: &str, found: &Discovery) {
    found.iter().for_each(|served| context.metrics.set_served(kind, served.is_some()));
    match found {
        Ok(Some(served)) => info!(version = served.version, "the API server serves {plural}"),
        Ok(None) => {
            let help = format!("before 1.37 it takes the feature gate {kind}, and its version in --runtime-config");
            warn!(help, "the API server does not serve {plural}, so {impact}");
        }
        Err(error) => warn!(%error, "cannot tell whether the API server serves {plural}"),
    }
}

/// Waits for a different answer. An error does not replace an answer, so an outage of discovery interrupts no work.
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
