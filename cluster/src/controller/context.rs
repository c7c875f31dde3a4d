//! What every job of the leader works with.

use std::convert::Infallible;
use std::rc::Rc;

use tokio::sync::watch;

use super::material::Material;
use super::metrics::Metrics;
use super::settings::Settings;
use crate::client::api::Api;

pub(super) struct Context<'a> {
    pub(super) api: &'a Api,
    pub(super) settings: &'a Settings,
    pub(super) metrics: &'a Metrics,
    pub(super) material: watch::Sender<Rc<Material>>,
}

impl Context<'_> {
    pub(super) fn material(&self) -> Rc<Material> {
        self.material.borrow().clone()
    }

    /// Calls `react` each time that a CA or the policy has been read again.
    pub(super) async fn on_reload(&self, mut react: impl FnMut()) -> Infallible {
        let mut reloads = self.material.subscribe();
        loop {
            let _ = reloads.changed().await;
            react();
        }
    }

    /// Returns once there are other signers than now.
    pub(super) async fn signers_changed(&self) {
        let before = self.material().signers();
        let _ = self.material.subscribe().wait_for(|material| material.signers() != before).await;
    }
}
