//! The state that all jobs of the controller share.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use csrkit::{InputError, Timestamp};
use tokio::sync::watch;

use super::clock;
use super::config::LoadedConfig;
use super::metrics::Metrics;
use super::role::Role;
use super::settings::Settings;
use super::trust::SignerTrust;
use crate::client::api::Api;

pub(super) struct Context<'a> {
    pub(super) api: &'a Api,
    pub(super) settings: &'a Settings,
    pub(super) metrics: &'a Metrics,
    pub(super) config: watch::Sender<Rc<LoadedConfig>>,
    /// The published trust of each custom signer, by name. The built-in signers have no entry.
    pub(super) published: BTreeMap<&'a str, SignerTrust>,
    pub(super) role: watch::Receiver<Role>,
}

impl Context<'_> {
    pub(super) fn config(&self) -> Rc<LoadedConfig> {
        self.config.borrow().clone()
    }

    pub(super) fn role(&self) -> Role {
        *self.role.borrow()
    }

    /// Returns the time, corrected if our clock and the API server's disagree. See [`clock::choose`].
    pub(super) fn now(&self, request_created: Option<Timestamp>) -> Result<Timestamp, InputError> {
        Ok(clock::choose(Timestamp::now()?, self.api.server_time(), request_created))
    }

    /// Wakes every waiting request and every [`rerun`](Self::rerun), as a reload does.
    pub(super) fn wake_all(&self) {
        self.config.send_modify(|_| {});
    }

    /// Runs `job`, and restarts it each time that a reload changes the result of `inputs`.
    pub(super) async fn rerun<T: PartialEq>(
        &self,
        inputs: impl Fn(&LoadedConfig) -> T,
        job: impl AsyncFn() -> Infallible,
    ) -> Infallible {
        let mut reloads = self.config.subscribe();
        loop {
            let before = inputs(&self.config());
            tokio::select! {
                never = job() => match never {},
                _ = reloads.wait_for(|config| inputs(config) != before) => {}
            }
        }
    }
}
