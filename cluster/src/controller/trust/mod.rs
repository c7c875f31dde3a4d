//! Publishes each custom signer's CAs in its bundle, and in the objects that are labelled to get them.

mod bundle;
mod location;
mod managers;
mod marked;
mod need;
mod published;
mod reconciler;
mod schedule;
mod state;
mod supervisor;
mod targets;
mod tracked;
mod write_history;

use std::convert::Infallible;
use std::future::pending;

use futures_util::future::{join, join_all};
use location::BundleLocation;
pub(super) use location::{BUNDLE_NAME, FALLBACK_NAMESPACE};
pub(super) use marked::fill_marked;
pub(super) use published::{Hold, SignerTrust};

use super::context::Context;
use super::role::while_leading;
use super::served::{Discovery, follow_discovery};
use crate::client::kinds::TRUST_BUNDLES;

/// Watches each signer's bundle. A leader that publishes also writes it.
pub(super) async fn follow_bundles(context: &Context<'_>) -> Infallible {
    let signers = &context.published;
    if signers.is_empty() {
        return pending().await;
    }
    let impact = context.settings.publishes.then_some("no bundle is published");
    let follow = async |found: Discovery| {
        join_all(signers.iter().map(|(signer, trust)| follow_bundle(context, signer, trust, &found))).await[0]
    };
    let supervise = join_all(signers.iter().map(|(signer, trust)| supervisor::supervise(context, signer, trust)));
    join(follow_discovery(context, TRUST_BUNDLES, impact, follow), supervise).await.0
}

async fn follow_bundle(context: &Context<'_>, signer: &str, trust: &SignerTrust, found: &Discovery) -> Infallible {
    let location = match found {
        Ok(served) => BundleLocation::new(signer, *served),
        Err(error) => {
            let status = bundle::status_after_error("the API server's list of kinds", error, false);
            trust.change(|state| state.set_status(status));
            return pending().await;
        }
    };
    let write = while_leading(&context.role, async || bundle::write(context, trust, &location).await);
    tokio::select! {
        never = bundle::read(context, trust, &location) => never,
        never = write, if context.settings.publishes => never,
    }
}
