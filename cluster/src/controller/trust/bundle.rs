//! Reading a signer's bundle from the cluster, and writing it.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use csrkit::{AwsLc, Bundler, Timestamp};

use super::need::{Cause, Need, Problem};
use super::place::Place;
use super::published::SignerTrust;
use super::reconciler::Reconciler;
use super::state::{Bundles, Reading, State};
use super::targets::Target;
use crate::client::error::ApiError;
use crate::client::object::{Key, Object, Resource};
use crate::client::watch::Change;
use crate::controller::config::Trust;
use crate::controller::context::Context;

/// Keeps the state's reading current.
pub(super) async fn read(context: &Context<'_>, trust: &SignerTrust, place: &Place) -> Infallible {
    let part = context.metrics.health.part(&place.to_string());
    part.fail("it has yet to be read");
    let set = |reading| trust.change(|state| state.set_reading(reading));
    set(Reading::Loading);
    let mut found = BTreeMap::<Key, Target>::new();
    let (mut is_current, mut has_read) = (false, false);
    let on_change = |change| {
        match change {
            Change::Listing => {
                found.clear();
                if std::mem::take(&mut is_current) {
                    set(Reading::Loading);
                }
            }
            Change::Put(object) => {
                found.extend(object.decode_or_pass_over(place.resource).map(|target| (object.key.clone(), target)))
            }
            Change::Deleted(object) => drop(found.remove(&object.key)),
            Change::Listed | Change::Resumed => (is_current, has_read) = (true, true),
            Change::Lost(error) => {
                is_current = false;
                // An API server that is starting forbids everything for a moment, which must not lift the check.
                let reading = failed_reading(&format!("the {place}"), &error, has_read);
                part.set(matches!(reading, Reading::Unavailable(_)).then_some(error));
                set(reading);
            }
        }
        if is_current {
            part.recover();
            set(Reading::Current(bundles(place, &found).into()));
        }
    };
    context.api.follow(&place.with_others(), on_change).await
}

/// A deployment that lacks the right from the start goes on signing.
pub(super) fn failed_reading(what: &str, error: &ApiError, has_read: bool) -> Reading {
    if error.is_lasting() && !has_read {
        let help = "Grant that right: until then, nothing is checked against the bundle";
        return Reading::Forbidden(format!("cannot read {what}: {error}. {help}"));
    }
    Reading::Unavailable(format!("cannot read {what}: {error}"))
}

fn bundles(place: &Place, found: &BTreeMap<Key, Target>) -> Bundles {
    let mut others = None;
    for (_, target) in found.iter().filter(|(key, _)| **key != place.key) {
        // A bundle that cannot be read verifies nothing.
        let _ = others.get_or_insert_with(Bundler::new).add(target.pem().as_bytes());
    }
    Bundles { place: place.clone(), own: found.get(&place.key).map(Target::cas), others }
}

/// Keeps the accepted CA file in the bundle.
pub(super) async fn write(context: &Context<'_>, trust: &SignerTrust, place: &Place) -> Infallible {
    let wanted = || trust.state.borrow().for_bundle();
    let Place { resource, key, .. } = place;
    let keep = async || {
        let file = wanted();
        let needs = |found: &Object| match (Target::of(found), &file) {
            (Ok(target), Some(file)) => need(&target, *resource, found, file),
            (Ok(_), None) => Need::Nothing,
            (Err(need), _) => need,
        };
        // No peer reads the ConfigMap, so trust is published without it.
        let on_refusal = || {
            if place.is_fallback() {
                trust.change(State::note_cannot_create);
            }
        };
        let reconciler =
            Reconciler::new(context, format!("{}/{}", resource.plural, key.name), resource.only(key), &needs);
        match &file {
            Some(file) => reconciler.creating(key.clone(), place.new_object(file), &on_refusal).run().await,
            None => reconciler.report_idle().await,
        }
    };
    context.rerun(|_| wanted(), keep).await
}

/// The bundle may have changed since the file was accepted, so each version of it is checked again.
fn need(bundle: &Target, resource: Resource, object: &Object, file: &Rc<Trust>) -> Need {
    match Timestamp::now().and_then(|now| file.cas.check_replaces(&bundle.cas(), now, &AwsLc)) {
        Ok(()) => bundle.need(resource, object, file),
        Err(error) => Need::Wait(Problem { cause: Cause::Platform, text: error.to_string() }),
    }
}
