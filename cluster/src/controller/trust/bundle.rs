//! Reads a signer's bundle from the cluster, and writes it.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use csrkit::{AwsLc, Bundler, Timestamp};

use super::location::BundleLocation;
use super::need::{Cause, Need, Problem};
use super::published::SignerTrust;
use super::reconciler::Reconciler;
use super::state::{BundleStatus, Bundles, State};
use super::targets::Target;
use crate::client::error::ApiError;
use crate::client::object::{Key, Object, Resource};
use crate::client::watch::Change;
use crate::controller::config::TrustBundle;
use crate::controller::context::Context;

/// Watches the signer's bundles, and keeps their [`BundleStatus`] current.
pub(super) async fn read(context: &Context<'_>, trust: &SignerTrust, location: &BundleLocation) -> Infallible {
    let part = context.metrics.health.part(&location.to_string());
    part.fail("it has yet to be read");
    let set = |status| trust.change(|state| state.set_status(status));
    set(BundleStatus::Loading);
    let mut found = BTreeMap::<Key, Target>::new();
    let (mut is_current, mut has_read) = (false, false);
    let on_change = |change| {
        match change {
            Change::Listing => {
                found.clear();
                if std::mem::take(&mut is_current) {
                    set(BundleStatus::Loading);
                }
            }
            Change::Put(object) => {
                found.extend(object.decode_or_pass_over(location.resource).map(|target| (object.key.clone(), target)))
            }
            Change::Deleted(object) => drop(found.remove(&object.key)),
            Change::Listed | Change::Resumed => (is_current, has_read) = (true, true),
            Change::Lost(error) => {
                is_current = false;
                // An API server that is starting forbids everything for a moment, which must not lift the check.
                let status = status_after_error(&format!("the {location}"), &error, has_read);
                part.set(matches!(status, BundleStatus::Unavailable(_)).then_some(error));
                set(status);
            }
        }
        if is_current {
            part.recover();
            set(BundleStatus::Current(bundles(location, &found).into()));
        }
    };
    context.api.follow(&location.selection_with_others(), on_change).await
}

/// A deployment that lacks the right from the start goes on signing.
pub(super) fn status_after_error(what: &str, error: &ApiError, has_read: bool) -> BundleStatus {
    if error.is_lasting() && !has_read {
        let help = "Grant that right: until then, nothing is checked against the bundle";
        return BundleStatus::Forbidden(format!("cannot read {what}: {error}. {help}"));
    }
    BundleStatus::Unavailable(format!("cannot read {what}: {error}"))
}

fn bundles(location: &BundleLocation, found: &BTreeMap<Key, Target>) -> Bundles {
    let mut others = None;
    for (_, target) in found.iter().filter(|(key, _)| **key != location.key) {
        // A bundle that cannot be read verifies nothing.
        let _ = others.get_or_insert_with(Bundler::new).add(target.pem().as_bytes());
    }
    Bundles { location: location.clone(), own: found.get(&location.key).map(Target::cas), others }
}

/// Keeps the accepted CA file in the bundle.
pub(super) async fn write(context: &Context<'_>, trust: &SignerTrust, location: &BundleLocation) -> Infallible {
    let wanted = || trust.state.borrow().for_bundle();
    let BundleLocation { resource, key, .. } = location;
    let keep = async || {
        let file = wanted();
        let needs = |found: &Object| match (Target::of(found), &file) {
            (Ok(target), Some(file)) => need(&target, *resource, found, file),
            (Ok(_), None) => Need::Nothing,
            (Err(need), _) => need,
        };
        // No peer reads the ConfigMap, so trust is published without it.
        let on_refusal = || {
            if location.is_fallback() {
                trust.change(State::note_cannot_create);
            }
        };
        let reconciler =
            Reconciler::new(context, format!("{}/{}", resource.plural, key.name), resource.only(key), &needs);
        match &file {
            Some(file) => reconciler.creating(key.clone(), location.new_object(file), &on_refusal).run().await,
            None => reconciler.report_idle().await,
        }
    };
    context.rerun(|_| wanted(), keep).await
}

/// The bundle may have changed since the file was accepted, so each version of it is checked again.
fn need(bundle: &Target, resource: Resource, object: &Object, file: &Rc<TrustBundle>) -> Need {
    match Timestamp::now().and_then(|now| file.cas.check_replaces(&bundle.cas(), now, &AwsLc)) {
        Ok(()) => bundle.need(resource, object, file),
        Err(error) => Need::Wait(Problem { cause: Cause::Platform, text: error.to_string() }),
    }
}
