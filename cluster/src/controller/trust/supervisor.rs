//! Acts on what is published for a signer: accepts its CA file, raises alarms, and wakes its requests.

use std::convert::Infallible;
use std::time::Duration;

use csrkit::Timestamp;
use tokio::time::sleep;

use super::published::SignerTrust;
use super::state::Obstacle;
use crate::controller::alarm::{Alarm, Reason};
use crate::controller::context::Context;
use crate::controller::loader::POLL_INTERVAL;

/// A CA can expire without any event, so it is checked this often.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(10);

const UNPUBLISHED: Reason =
    Reason { label: "ca-not-published", message: "not signing, since the published bundle does not verify the CA" };
const UNRELATED: Reason = Reason { label: "unrelated-ca", message: "not publishing a file that drops the signing CA" };
const NO_ROOT: Reason = Reason { label: "no-root", message: "the published bundle has no root" };
const UNREADABLE: Reason = Reason { label: "bundle-unreadable", message: "cannot read the published bundle" };

/// Reviews each new file and bundle, keeps the alarms current, and wakes whatever waits for the result.
pub(super) async fn supervise(context: &Context<'_>, signer: &str, trust: &SignerTrust) -> Infallible {
    let alarm = |reason| Alarm::new(context.metrics, signer, reason);
    let mut alarms = [UNPUBLISHED, UNREADABLE, UNRELATED, NO_ROOT].map(alarm);
    let mut reloads = context.config.subscribe();
    let mut roles = context.role.clone();
    let mut last_outcome = None;
    loop {
        let leads = context.role().leads();
        let obstacle = check(context, signer, trust, &mut alarms);
        let [unpublished, unreadable, ..] = &alarms;
        trust.has_raised_alarm.set(match obstacle {
            Some(Obstacle::Unpublished(_)) => unpublished.is_raised(),
            Some(Obstacle::Unreadable(_)) => unreadable.is_raised(),
            Some(Obstacle::Pending) | None => false,
        });
        let has_ended = obstacle.is_none() && trust.has_waiting.take();
        let reported = if trust.has_raised_alarm.get() { obstacle } else { None };
        let outcome = Some((reported, trust.state.borrow().accepted(), trust.state.borrow().for_bundle()));
        if has_ended || outcome != last_outcome {
            context.wake_all();
        }
        last_outcome = outcome;

        let is_busy = trust.has_waiting.get() || alarms.iter().any(Alarm::is_pending);
        tokio::select! {
            () = trust.changed.notified() => {}
            _ = reloads.changed() => {}
            Ok(_) = roles.wait_for(|role| role.leads() != leads) => {}
            () = sleep(if is_busy { POLL_INTERVAL } else { IDLE_CHECK_INTERVAL }) => {}
        }
    }
}

/// Returns why the signer's present CA must not sign.
fn check(context: &Context<'_>, signer: &str, trust: &SignerTrust, alarms: &mut [Alarm<'_>; 4]) -> Option<Obstacle> {
    let (config, mut state) = (context.config(), trust.state.borrow_mut());
    let now = match Timestamp::now() {
        Ok(now) if !state.is_loading() => now,
        _ => return Some(Obstacle::Pending),
    };
    let leads = context.role().leads();
    if !leads {
        state.forget_accepted();
    }
    if let Some(file) = config.bundles.get(signer) {
        state.review(file, now);
    }
    let ca = config.cas.get(signer).and_then(|ca| ca.as_ref().ok());
    let obstacle = ca.and_then(|ca| state.obstacle(ca, now));

    if !leads {
        // Only the leader knows how its writes went, so only it raises these alarms.
        alarms.iter_mut().for_each(|alarm| alarm.set(None));
        return obstacle;
    }
    let [unpublished, unreadable, unrelated, no_root] = alarms;
    unpublished.set(match &obstacle {
        Some(Obstacle::Unpublished(why)) => Some(why.clone()),
        _ => None,
    });
    unreadable.set(state.read_problem());
    unrelated.set(state.refusal());
    no_root.set(state.missing_root_problem(ca.map(|ca| &ca.authority), now));
    obstacle
}
