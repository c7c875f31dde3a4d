//! Keeping one certificate fresh: the kubelet's certificate manager, for any workload.

mod addresses;
mod agent;
mod backoff;
mod ca_file;
mod current;
mod dated;
mod folder;
mod hook;
mod login;
mod metrics;
mod pair;
mod reconciler;
mod requester;
mod settings;
mod state;
mod store;

use std::sync::Arc;

use agent::Agent;
use csrkit::describe_duration;
use login::Login;
use metrics::Metrics;
use reconciler::Reconciler;
use requester::Requester;
use settings::Kind;
pub use settings::{Names, Rotation};
use store::Store;
use tokio::sync::watch;
use tracing::info;

use crate::http;
use crate::requester::submit::NoCertificate;
use crate::runtime::Error;
use crate::runtime::block_on;
use crate::stop;

const STOPPED_EARLY: &str = "stopped before the work was done";

impl Rotation {
    /// Runs until SIGTERM or Ctrl-C, or with `once` until there is a certificate. It logs through `tracing`.
    pub fn run(&self) -> Result<(), Error> {
        let stop = if self.once { stop::requested_of_job(STOPPED_EARLY)? } else { stop::requested()? };
        block_on(async {
            let (sender, wanted) = watch::channel(match &self.names {
                Names::Fixed(template) => Ok(template.clone()),
                Names::OfNode { .. } => Err("the node has not been read".into()),
            });
            let store = Store::open(&self.folder, self.kind())?;
            let login = match (self.kind(), &self.names) {
                (Kind::KubeletClient, Names::Fixed(template)) => {
                    Some(Login::new(self, template, store.current_path())?)
                }
                _ => self.connection.config().map(|_| None)?,
            };
            let metrics = Arc::new(Metrics::new(self, &store));
            let reconciler = Reconciler::start(self, &store, login.as_ref(), &metrics, wanted.clone())?;
            let requester = Requester::new(self, &store, login.as_ref());
            let mut agent = Agent::new(self, &store, reconciler, requester, &metrics, wanted);
            if let Some(address) = self.metrics_address {
                http::serve(address, metrics.clone())?;
            }
            tokio::select! {
                biased;
                _ = stop => {
                    info!("stopping");
                    return if self.once { Err(NoCertificate(STOPPED_EARLY.into()).into()) } else { Ok(()) };
                }
                () = tokio::time::sleep(self.patience), if self.once => {}
                result = agent.run() => return result,
                never = addresses::follow(self, &sender) => match never {},
            }
            let waited = describe_duration(self.patience);
            Err(NoCertificate(format!("no new certificate after {waited}: {}", agent.obstacle())).into())
        })
    }
}
