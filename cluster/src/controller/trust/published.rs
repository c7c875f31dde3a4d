//! Holds requests back until their signer's published bundle verifies its CA.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use csrkit::Timestamp;
use tokio::sync::Notify;

use super::state::{Obstacle, State};
use crate::controller::ca::Ca;

/// What is known of one custom signer's published bundle.
#[derive(Default)]
pub(crate) struct SignerTrust {
    pub(super) state: RefCell<State>,
    pub(super) changed: Notify,
    /// Whether an alarm says why nothing is signed.
    pub(super) has_raised_alarm: Cell<bool>,
    /// Whether a request was held back, and has not been woken since.
    pub(super) has_waiting: Cell<bool>,
}

/// A request must wait for the bundle. It is woken when the wait ends.
pub(crate) enum Hold {
    /// The wait may end in a moment, so the request gets no Event.
    Silent,
    Reported(String),
}

impl SignerTrust {
    pub(crate) fn new(publishes: bool) -> Self {
        Self { state: State::new(publishes).into(), ..Self::default() }
    }

    /// Returns None if `ca` may sign for the signer now.
    pub(crate) fn hold(&self, ca: &Arc<Ca>) -> Option<Hold> {
        let obstacle = match Timestamp::now() {
            Ok(now) => self.state.borrow_mut().obstacle(ca, now)?,
            Err(_) => Obstacle::Pending,
        };
        if !self.has_waiting.replace(true) {
            self.changed.notify_one();
        }
        Some(match obstacle {
            Obstacle::Unreadable(why) | Obstacle::Unpublished(why) if self.has_raised_alarm.get() => {
                Hold::Reported(why)
            }
            _ => Hold::Silent,
        })
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.borrow_mut());
        self.changed.notify_one();
    }
}
