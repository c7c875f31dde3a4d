//! Staying logged in: the kubeconfig and its files are read again, and its plugin is run again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{Timestamp, printable};
use kube::Config;
use tracing::{info, warn};

use super::connection::Origin;
use super::credentials::{Credentials, PluginLease, log_in};
use super::error::ApiError;
use super::transport::{Timeout, Transport};

const REREAD_INTERVAL: Duration = Duration::from_secs(30);
/// Many calls may fail at once, and for long.
const REREAD_INTERVAL_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// A credential must not expire while a call is on its way.
const EXPIRY_MARGIN_SECONDS: i64 = 10;

#[derive(Clone)]
pub(super) struct Session {
    pub(super) origin: Option<Origin>,
    pub(super) config: Config,
    credentials: Credentials,
    /// This is set while the credentials come from an exec plugin.
    lease: Option<PluginLease>,
    pub(super) timeout: Timeout,
    transport: Arc<Transport>,
    read_at: Instant,
    /// Why the last reading failed.
    problem: Option<String>,
}

impl Session {
    pub(super) async fn open(config: Config, origin: Option<Origin>, timeout: Timeout) -> Result<Self, String> {
        let (credentials, lease) = log_in(&config, None).await?;
        let transport = connect(&config, &credentials, timeout)?;
        Ok(Self { origin, config, credentials, lease, timeout, transport, read_at: Instant::now(), problem: None })
    }

    /// Returns the transport for the next call.
    pub(super) async fn transport(&mut self) -> Result<Arc<Transport>, ApiError> {
        let unusable = |problem: String| ApiError::new(None, &problem);
        // A plugin that caches may go on giving a credential that is about to expire.
        let margin = if self.read_at.elapsed() < REREAD_INTERVAL_AFTER_FAILURE { 0 } else { EXPIRY_MARGIN_SECONDS };
        let expiry = self.lease.and_then(|lease| lease.expiry);
        if expiry.is_some_and(|end| Timestamp::now().is_ok_and(|now| now.unix() + margin >= end.unix())) {
            self.read_again(true).await.map_err(unusable)?;
        }
        self.reread_if_due().await;
        if self.transport.abandoned.is_cancelled() {
            self.reconnect().map_err(unusable)?;
        }
        Ok(self.transport.clone())
    }

    pub(super) async fn reread_if_due(&mut self) {
        if self.read_at.elapsed() >= REREAD_INTERVAL {
            self.try_reading_again(false).await;
        }
    }

    /// Reads the credentials again after a failed call. Returns whether the `used` transport has been replaced.
    pub(super) async fn recheck(&mut self, used: &Arc<Transport>, runs_plugin: bool) -> bool {
        if Arc::ptr_eq(used, &self.transport) && self.read_at.elapsed() >= REREAD_INTERVAL_AFTER_FAILURE {
            self.try_reading_again(runs_plugin).await;
        }
        !Arc::ptr_eq(used, &self.transport)
    }

    pub(super) fn reconnect(&mut self) -> Result<(), String> {
        self.transport = connect(&self.config, &self.credentials, self.timeout)?;
        Ok(())
    }

    /// A file may be half replaced, or gone on purpose, while what it held is still good.
    async fn try_reading_again(&mut self, runs_plugin: bool) {
        let problem = self.read_again(runs_plugin).await.err();
        if let Some(error) = &problem
            && problem != self.problem
        {
            warn!(error = &*printable(error), "cannot read the credentials again");
        }
        self.problem = problem;
    }

    async fn read_again(&mut self, runs_plugin: bool) -> Result<(), String> {
        self.read_at = Instant::now();
        let config = match self.origin.as_ref().and_then(Origin::read_again) {
            Some(Ok(config)) if config.cluster_url == self.config.cluster_url => Ok(config),
            Some(Ok(_)) => Err("the kubeconfig now names another server, which takes a restart".into()),
            Some(Err(problem)) => Err(problem),
            None => Ok(self.config.clone()),
        };
        // If the kubeconfig is unreadable, the files and the plugin that it last named can still be used.
        self.use_config(config.clone().unwrap_or_else(|_| self.config.clone()), runs_plugin).await?;
        if runs_plugin { Ok(()) } else { config.map(drop) }
    }

    async fn use_config(&mut self, config: Config, runs_plugin: bool) -> Result<(), String> {
        let kept = if runs_plugin { None } else { self.lease.map(|lease| (&self.credentials, lease)) };
        let (credentials, lease) = log_in(&config, kept).await?;
        if credentials != self.credentials || config.root_cert != self.config.root_cert {
            self.transport = connect(&config, &credentials, self.timeout)?;
            info!("using new credentials");
        }
        (self.config, self.credentials, self.lease, self.read_at) = (config, credentials, lease, Instant::now());
        Ok(())
    }
}

fn connect(config: &Config, credentials: &Credentials, timeout: Timeout) -> Result<Arc<Transport>, String> {
    Transport::new(config, credentials, timeout).map(Arc::new).map_err(|error| error.to_string())
}
