//! Each own signer's trust: its bundle in the cluster, and the objects that are marked to get its CAs.

mod bundle;
mod keeper;
mod place;
mod published;
mod state;
mod supervisor;
mod targets;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::future::pending;
use std::rc::Rc;

use csrkit::printable;
use futures_util::future::{join, join_all, select_all};
use keeper::{Keeper, Write};
use place::Place;
pub(super) use place::{BUNDLE_NAME, FALLBACK_NAMESPACE};
use published::SignerTrust;
pub(super) use published::{Hold, Published};
use state::State;
use targets::{LABEL, Target};
use tracing::info;

use super::context::Context;
use super::material::Trust;
use super::served::{self, Discovery, follow_discovery};
use crate::client::kinds::{CA_HOLDERS, TRUST_BUNDLES};
use crate::client::object::{Object, Resource};

const LONGEST_SIGNER_NAME: usize = 571;

/// Follows each signer's bundle, and in a publisher writes it too.
pub(super) async fn follow_bundles(context: &Context<'_>) -> Infallible {
    let signers = &context.published.0;
    if signers.is_empty() {
        return pending().await;
    }
    // Another replica may have led since this one last did.
    signers.values().for_each(|trust| trust.change(|state| *state = State::new(context.settings.publishes)));
    let part = context.metrics.health.part(TRUST_BUNDLES.plural);
    part.fail("their version has yet to be found");
    let follow = async |found: Discovery| {
        part.set(found.as_ref().err().filter(|error| context.settings.publishes || !error.is_lasting()));
        if context.settings.publishes {
            served::report(context, TRUST_BUNDLES, "no bundle is published", &found);
        }
        join_all(signers.iter().map(|(signer, trust)| follow_bundle(context, signer, trust, &found))).await[0]
    };
    let supervise = join_all(signers.iter().map(|(signer, trust)| supervisor::supervise(context, signer, trust)));
    join(follow_discovery(context, TRUST_BUNDLES, follow), supervise).await.0
}

async fn follow_bundle(context: &Context<'_>, signer: &str, trust: &SignerTrust, found: &Discovery) -> Infallible {
    let place = match found {
        Ok(served) => Place::new(signer, *served),
        Err(error) => {
            let reading = bundle::failed_reading("the API server's list of kinds", error, false);
            trust.change(|state| state.set_reading(reading));
            return pending().await;
        }
    };
    tokio::select! {
        never = bundle::read(context, trust, &place) => never,
        never = bundle::write(context, trust, &place), if context.settings.publishes => never,
    }
}

/// Every marked object is looked at again when any CA file is accepted.
pub(super) async fn fill_marked(context: &Context<'_>) -> Infallible {
    context.rerun(|_| accepted_files(context), async || keep_marked(context).await).await
}

fn accepted_files<'a>(context: &'a Context<'_>) -> BTreeMap<&'a str, Option<Rc<Trust>>> {
    context.published.0.iter().map(|(signer, trust)| (signer.as_str(), trust.state.borrow().accepted())).collect()
}

async fn keep_marked(context: &Context<'_>) -> Infallible {
    let accepted = accepted_files(context);
    let keep = async |resource: Resource| {
        let needs = |object: &Object| {
            let target: Target = object.decode_or_pass_over(resource)?;
            match target.signer() {
                None => Some(Write::Nothing("it lacks the annotation csrkit/signer".into())),
                // One of ours has no bundle until its file has been accepted.
                Some(signer) if accepted.contains_key(signer) => {
                    target.patch(resource, object, accepted[signer].as_ref()?).map(Write::Patch)
                }
                Some(other) => {
                    let other: String = printable(other).chars().take(LONGEST_SIGNER_NAME).collect();
                    info!(kind = resource.kind, name = %object.key, signer = other, "leaving an object to another signer");
                    None
                }
            }
        };
        Keeper::new(context, resource.plural.into(), resource.all().label(LABEL, "true")).run(needs, None).await
    };
    select_all(CA_HOLDERS.map(|resource| Box::pin(keep(resource)))).await.0
}
