//! Keeping one certificate fresh: the kubelet's certificate manager, for any workload.

mod addresses;
mod ca_file;
mod environment;
mod failure;
mod folder;
mod hook;
mod login;
mod manager;
mod metrics;
mod secret;
mod settings;
mod store;
#[cfg(test)]
mod tests;

use std::time::Duration;

use csrkit::{Timestamp, describe_duration};
use environment::RealEnvironment;
use folder::FolderStore;
use login::Login;
use manager::Manager;
use secret::SecretStore;
use settings::Kind;
pub use settings::{Names, Place, Rotation};
use store::Store;
use tokio::sync::{oneshot, watch};
use tracing::info;

use crate::client::api::Api;
use crate::client::object::Key;
use crate::runtime::{Error, block_on};
use crate::{http, stop};

const STOPPED_EARLY: &str = "stopped before the work was done";
/// The API server gives up on a write after 34 s. A ten-minute certificate may be due with only a minute left, so a
/// call that hangs must not take much longer.
const SECRET_TIMEOUT: Duration = Duration::from_secs(35);

impl Rotation {
    /// Runs until SIGTERM or Ctrl-C, or with `once` until there is a certificate. It logs through `tracing`.
    pub fn run(&self) -> Result<(), Error> {
        let stop = if self.once { stop::requested_of_job(STOPPED_EARLY)? } else { stop::requested()? };
        block_on(self.open_and_manage(stop))
    }

    async fn open_and_manage(&self, stop: oneshot::Receiver<()>) -> Result<(), Error> {
        match (&self.place, self.kind(), &self.names) {
            (Place::Folder { path, key_group }, kind, names) => {
                let mut store = FolderStore::open(self, path, *key_group, Timestamp::now()?)?;
                let login = match (kind, names) {
                    (Kind::KubeletClient, Names::Fixed(template)) => {
                        Some(Login::new(self, template, store.current_path())?)
                    }
                    _ => self.connection.config().map(|_| None)?,
                };
                store.login = login.as_ref();
                self.manage(store, login.as_ref(), stop).await
            }
            (Place::Secret { namespace, name }, Kind::Other, Names::Fixed(template)) => {
                let api = Api::connect(&self.connection).await?.fork(SECRET_TIMEOUT).await?;
                self.manage(SecretStore::new(self, template, &api, Key::new(namespace, name)), None, stop).await
            }
            _ => Err("a kubelet reads its certificates from a folder, so give --cert-dir in place of --secret".into()),
        }
    }

    async fn manage(
        &self,
        store: impl Store,
        login: Option<&Login<'_>>,
        stop: oneshot::Receiver<()>,
    ) -> Result<(), Error> {
        let (sender, template) = watch::channel(match &self.names {
            Names::Fixed(template) => Ok(template.clone()),
            Names::OfNode { .. } => Err("the node has not been read".into()),
        });
        let environment = RealEnvironment { settings: self, login };
        let mut manager = Manager::new(self, store, &environment, template, getrandom::u32()?)?;
        if let Some(address) = self.metrics_address {
            http::serve(address, manager.metrics.clone())?;
        }
        let status = manager.status.clone();
        tokio::select! {
            biased;
            _ = stop => {
                info!("stopping");
                if self.once { Err(Error::NoCertificate(STOPPED_EARLY.into())) } else { Ok(()) }
            }
            () = tokio::time::sleep(self.timeout), if self.once => {
                let waited = describe_duration(self.timeout);
                Err(Error::NoCertificate(format!("no new certificate after {waited}: {}", status.borrow())))
            }
            result = manager.run() => result,
            never = addresses::follow(self, &sender) => match never {},
        }
    }
}
