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
mod state;
mod store;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agent::Agent;
use csrkit::{KUBELET_CLIENT, KUBELET_SERVING, KeyType, Options, Template, describe_duration};
use login::Login;
use metrics::Metrics;
use reconciler::Reconciler;
use requester::Requester;
use store::Store;
use tokio::sync::watch;
use tracing::info;

use crate::connection::Connection;
use crate::submit::NoCertificate;
use crate::{Error, block_on, http, stop};

const STOPPED_EARLY: &str = "stopped before the work was done";

/// What the rotation agent is told.
pub struct Rotation {
    pub connection: Connection,
    pub bootstrap_kubeconfig: Option<PathBuf>,
    /// Whether the kubeconfig of a node may replace one that holds other credentials.
    pub force: bool,
    pub names: Names,
    pub options: Options,
    /// Whether the policy's placeholders stand for whom the cluster takes us for.
    pub asks_requester: bool,
    pub key_type: KeyType,
    pub folder: PathBuf,
    pub certificate_authority: Option<PathBuf>,
    /// A program and its arguments; empty for none.
    pub exec: Vec<OsString>,
    pub metrics_address: Option<SocketAddr>,
    /// To stop with the first good certificate: how long to try.
    pub once: Option<Duration>,
}

pub enum Names {
    Fixed(Template),
    OfNode { name: String, allow_dns_only: bool },
}

/// The kubelet's two certificates have file names and metrics of their own.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    KubeletClient,
    KubeletServing,
    Other,
}

/// The template, or why there is none yet.
type Wanted = Result<Template, String>;

impl Rotation {
    /// Runs until SIGTERM or Ctrl-C, or with `once` until there is a certificate. It logs through `tracing`.
    pub fn run(&self) -> Result<(), Error> {
        let stop = if self.once.is_some() { stop::requested_of_job(STOPPED_EARLY)? } else { stop::requested()? };
        block_on(async {
            let (sender, wanted) = watch::channel(match &self.names {
                Names::Fixed(template) => Ok(template.clone()),
                Names::OfNode { .. } => Err("the node has not been read".into()),
            });
            let store = Store::open(&self.folder, self.kind())?;
            let login = match (self.kind(), &self.names) {
                (Kind::KubeletClient, Names::Fixed(template)) => {
                    Some(Login::new(self, template, store.current_path()).await?)
                }
                _ => self.connection.config().await.map(|_| None)?,
            };
            let metrics = Arc::new(Metrics::new(self, &store));
            let reconciler = Reconciler::start(self, &store, login.as_ref(), &metrics, wanted.clone())?;
            let requester = Requester::new(self, &store, login.as_ref());
            let mut agent = Agent::new(self, &store, reconciler, requester, &metrics, wanted);
            if let Some(address) = self.metrics_address {
                http::serve(address, metrics.clone()).await?;
            }
            let patience = self.once.unwrap_or_default();
            tokio::select! {
                biased;
                _ = stop => {
                    info!("stopping");
                    return self.once.map_or(Ok(()), |_| Err(NoCertificate(STOPPED_EARLY.into()).into()));
                }
                result = agent.run() => return result,
                never = addresses::follow(self, &sender) => match never {},
                () = tokio::time::sleep(patience), if self.once.is_some() => {}
            }
            let waited = describe_duration(patience);
            Err(NoCertificate(format!("no new certificate after {waited}: {}", agent.obstacle())).into())
        })
    }

    /// The file to keep as `ca.crt`, which the kubelet's certificates do not have.
    fn ca_source(&self) -> Option<&Path> {
        self.certificate_authority.as_deref().filter(|_| self.kind() == Kind::Other)
    }

    fn kind(&self) -> Kind {
        match self.options.signer_name() {
            Some(KUBELET_CLIENT) => Kind::KubeletClient,
            Some(KUBELET_SERVING) => Kind::KubeletServing,
            _ => Kind::Other,
        }
    }
}
