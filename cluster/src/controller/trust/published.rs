//! Holding requests back until their signer's published bundle verifies its CA.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use csrkit::Timestamp;
use tokio::sync::Notify;

use super::state::{Obstacle, State};
use crate::controller::ca::Ca;
use crate::controller::settings::Settings;

/// The trust of each custom signer, by name. The built-in signers have no entry.
pub(crate) struct Published(pub(super) BTreeMap<String, SignerTrust>);

#[derive(Default)]
pub(super) struct SignerTrust {
    pub(super) state: RefCell<State>,
    pub(super) changed: Notify,
    /// Whether an alarm says why nothing is signed.
    pub(super) is_alarmed: Cell<bool>,
    /// Whether a request was held back, and has not been woken since.
    pub(super) has_waiting: Cell<bool>,
}

/// A request must wait. It is woken when that ends.
pub(crate) enum Hold {
    /// It may end in a moment, so the requester is not told.
    Briefly,
    Because(String),
}

impl Published {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self(settings.with_bundles().map(|signer| (signer.clone(), SignerTrust::default())).collect())
    }

    /// Returns None if `ca` may sign for the signer now.
    pub(crate) fn hold(&self, signer: &str, ca: &Arc<Ca>) -> Option<Hold> {
        let trust = self.0.get(signer)?;
        let obstacle = match Timestamp::now() {
            Ok(now) => trust.state.borrow_mut().obstacle(ca, now)?,
            Err(_) => Obstacle::Settling,
        };
        if !trust.has_waiting.replace(true) {
            trust.changed.notify_one();
        }
        Some(match obstacle {
            Obstacle::Unreadable(why) | Obstacle::Unpublished(why) if trust.is_alarmed.get() => Hold::Because(why),
            _ => Hold::Briefly,
        })
    }
}

impl SignerTrust {
    pub(super) fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.borrow_mut());
        self.changed.notify_one();
    }
}
