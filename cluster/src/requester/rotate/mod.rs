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
mod next_key;
mod pair;
mod reconciler;
mod requester;
mod secret;
mod settings;
mod state;
mod store;

use std::path::Path;
use std::sync::Arc;

use agent::Agent;
use csrkit::describe_duration;
use csrkit_store::files::Readers;
use login::Login;
use metrics::{Files, Metrics};
use next_key::KeyInMemory;
use reconciler::Reconciler;
use requester::Requester;
use secret::SecretAgent;
use settings::Kind;
pub use settings::{Names, Place, Rotation};
use store::Store;
use tokio::sync::{oneshot, watch};
use tracing::info;

use crate::client::object::Key;
use crate::http;
use crate::requester::submit::NoCertificate;
use crate::runtime::Error;
use crate::runtime::block_on;
use crate::stop;

const STOPPED_EARLY: &str = "stopped before the work was done";

type Stop = oneshot::Receiver<()>;

impl Rotation {
    /// Runs until SIGTERM or Ctrl-C, or with `once` until there is a certificate. It logs through `tracing`.
    pub fn run(&self) -> Result<(), Error> {
        self.issued_by.as_deref().map(ca_file::read).transpose()?;
        let stop = if self.once { stop::requested_of_job(STOPPED_EARLY)? } else { stop::requested()? };
        match &self.place {
            Place::Folder(path, group) => {
                block_on(self.keep_folder(path, group.map_or(Readers::Owner, Readers::Group), stop))
            }
            Place::Secret { namespace, name } => block_on(self.keep_secret(&Key::new(namespace, name), stop)),
        }
    }

    async fn keep_folder(&self, folder: &Path, key_readers: Readers, stop: Stop) -> Result<(), Error> {
        let (sender, wanted) = watch::channel(match &self.names {
            Names::Fixed(template) => Ok(template.clone()),
            Names::OfNode { .. } => Err("the node has not been read".into()),
        });
        let store = Store::open(folder, self.kind(), key_readers)?;
        let login = match (self.kind(), &self.names) {
            (Kind::KubeletClient, Names::Fixed(template)) => Some(Login::new(self, template, store.current_path())?),
            _ => self.connection.config().map(|_| None)?,
        };
        let metrics = Arc::new(Metrics::new(self.kind(), Arc::new(Files::new(self, &store))));
        let reconciler = Reconciler::start(self, &store, login.as_ref(), &metrics, wanted.clone())?;
        let requester = Requester::new(self, &store, login.as_ref());
        let mut agent = Agent::new(self, &store, reconciler, requester, &metrics, wanted);
        let work = async {
            tokio::select! {
                biased;
                result = agent.run() => result,
                never = addresses::follow(self, &sender) => match never {},
            }
        };
        let outcome = self.supervise(work, metrics.clone(), stop).await;
        outcome.unwrap_or_else(|| Err(self.out_of_time(agent.obstacle())))
    }

    async fn keep_secret(&self, key: &Key, stop: Stop) -> Result<(), Error> {
        let (Kind::Other, Names::Fixed(template)) = (self.kind(), &self.names) else {
            return Err(
                "a kubelet reads its certificates from a folder, so give --cert-dir in place of --secret".into()
            );
        };
        let next_key = KeyInMemory::default();
        let mut agent = SecretAgent::new(self, template, key, &next_key).await?;
        let metrics = agent.metrics.clone();
        let outcome = self.supervise(agent.run(), metrics, stop).await;
        outcome.unwrap_or_else(|| Err(self.out_of_time(&agent.requester.obstacle)))
    }

    /// None if `once` has run out of time.
    async fn supervise(
        &self,
        work: impl Future<Output = Result<(), Error>>,
        metrics: Arc<Metrics>,
        stop: Stop,
    ) -> Option<Result<(), Error>> {
        if let Some(Err(error)) = self.metrics_address.map(|address| http::serve(address, metrics)) {
            return Some(Err(error));
        }
        tokio::select! {
            biased;
            _ = stop => {
                info!("stopping");
                Some(if self.once { Err(NoCertificate(STOPPED_EARLY.into()).into()) } else { Ok(()) })
            }
            () = tokio::time::sleep(self.patience), if self.once => None,
            result = work => Some(result),
        }
    }

    fn out_of_time(&self, obstacle: &str) -> Error {
        NoCertificate(format!("no new certificate after {}: {obstacle}", describe_duration(self.patience))).into()
    }
}
