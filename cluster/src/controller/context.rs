//! The state that all jobs of the controller share.

use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use csrkit::{InputError, Issued, Timestamp, Unsigned};
use tokio::sync::watch;

use super::ca::Ca;
use super::clock;
use super::config::LoadedConfig;
use super::metrics::Metrics;
use super::role::Role;
use super::settings::Settings;
use super::trust::Published;
use crate::client::api::Api;

/// A store that limits its rate fails between successes, and must not be rushed after each.
const MIN_OUTAGE: Duration = Duration::from_secs(5);

pub(super) struct Context<'a> {
    pub(super) api: &'a Api,
    pub(super) settings: &'a Settings,
    pub(super) metrics: &'a Metrics,
    pub(super) config: watch::Sender<Rc<LoadedConfig>>,
    pub(super) published: Published,
    pub(super) role: watch::Receiver<Role>,
}

impl Context<'_> {
    pub(super) fn config(&self) -> Rc<LoadedConfig> {
        self.config.borrow().clone()
    }

    pub(super) fn role(&self) -> Role {
        *self.role.borrow()
    }

    /// The time, as far as it can be told if our clock and the API server's disagree. See [`clock::choose`].
    pub(super) fn now(&self, request_created: Option<Timestamp>) -> Result<Timestamp, InputError> {
        Ok(clock::choose(Timestamp::now()?, self.api.server_time(), request_created))
    }

    pub(super) async fn sign(
        &self,
        signer: &str,
        ca: &Arc<Ca>,
        unsigned: Unsigned<Issued>,
    ) -> Result<Issued, InputError> {
        let signed = ca.sign(unsigned).await;
        match &signed {
            Ok(_) => self.note_key_success(signer, ca),
            Err(_) => _ = self.metrics.set_key_up(signer, false),
        }
        signed
    }

    pub(super) fn note_key_success(&self, signer: &str, ca: &Ca) {
        let ends_a_silence = ca.note_success() > MIN_OUTAGE;
        let was_up = self.metrics.set_key_up(signer, true);
        if ends_a_silence && !was_up {
            // Requests that waited through the outage should not wait for their back-off too.
            self.wake_all();
        }
    }

    /// Has every waiting request and every [`rerun`](Self::rerun) look again, as after a reload.
    pub(super) fn wake_all(&self) {
        self.config.send_modify(|_| {});
    }

    /// Calls `react` each time that a CA or the policy has been read again.
    pub(super) async fn on_reload(&self, mut react: impl FnMut()) -> Infallible {
        let mut reloads = self.config.subscribe();
        loop {
            let _ = reloads.changed().await;
            react();
        }
    }

    /// Runs `job`, and starts it anew each time that a reload changes its `basis`.
    pub(super) async fn rerun<T: PartialEq>(
        &self,
        basis: impl Fn(&LoadedConfig) -> T,
        job: impl AsyncFn() -> Infallible,
    ) -> Infallible {
        let mut reloads = self.config.subscribe();
        loop {
            let before = basis(&self.config());
            tokio::select! {
                never = job() => match never {},
                _ = reloads.wait_for(|config| basis(config) != before) => {}
            }
        }
    }
}
