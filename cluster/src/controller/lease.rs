//! Electing a leader through a Lease, by client-go's protocol.
//!
//! Every write is conditional on the version read, and a Lease expires by our own clock, counted from
//! when we last saw it change. kube-lease-manager does neither, and goes on leading while cut off.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::warn;

use super::health::{Health, Part};
use super::metrics::Metrics;
use super::settings::Election;
use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::client::kinds::LEASES;
use crate::client::object::{Key, Object};
use crate::runtime::{Error, new_runtime};

/// Leaves time to exit within two seconds.
const RELEASE_DEADLINE: Duration = Duration::from_secs(1);
const STANDBY_POLL: Duration = Duration::from_secs(1);

/// The thread that competes for the Lease. It has connections of its own, outside the rate limit, so that no
/// backlog can cost the Lease.
pub(super) struct Elector {
    /// None until the Lease has first been read.
    leads: watch::Receiver<Option<bool>>,
    resign: oneshot::Sender<()>,
}

struct Candidate {
    api: Api,
    key: Key,
    duration: Duration,
    identity: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    holder_identity: Option<String>,
    lease_duration_seconds: Option<u64>,
    acquire_time: Option<String>,
    renew_time: Option<String>,
    lease_transitions: Option<i32>,
}

impl Elector {
    pub(super) async fn start(api: &Api, election: &Election, metrics: Arc<Metrics>) -> Result<Self, Error> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "csrkit".into());
        let candidate = Candidate {
            // This leaves time for a second try, on a new connection, before the Lease counts as lost.
            api: api.fork(election.duration / 3).await?,
            key: election.key(api),
            duration: election.duration,
            identity: format!("{host}_{:016x}", getrandom::u64().map_err(|error| error.to_string())?),
        };
        let (tell, leads) = watch::channel(None);
        let (resign, resigned) = oneshot::channel();
        let runtime = new_runtime()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    never = candidate.compete(&tell, &metrics.health) => match never {},
                    _ = resigned => candidate.release().await,
                }
                drop(tell);
            });
        });
        Ok(Self { leads, resign })
    }

    pub(super) async fn until_decided(&mut self) {
        let _ = self.leads.wait_for(Option::is_some).await;
    }

    pub(super) async fn until_leading(&mut self, wanted: bool) {
        let _ = self.leads.wait_for(|leads| *leads == Some(wanted)).await;
    }

    /// Returns once the Lease is released, or cannot be.
    pub(super) async fn resign(mut self) {
        drop(self.resign);
        let _ = self.leads.wait_for(|_| false).await;
    }
}

impl Candidate {
    async fn compete(&self, leads: &watch::Sender<Option<bool>>, health: &Health) -> Infallible {
        let part = health.part("Lease");
        loop {
            self.win(&part, || _ = leads.send_replace(Some(false))).await;
            leads.send_replace(Some(true));
            self.hold(&part, health).await;
            leads.send_replace(Some(false));
            while !health.is_alive() {
                sleep(STANDBY_POLL).await;
            }
        }
    }

    /// Returns once the Lease is ours. `standing_by` is called whenever another is seen to hold it.
    async fn win(&self, part: &Part<'_>, standing_by: impl Fn()) {
        let mut seen: (Option<Spec>, Instant) = (None, Instant::now());
        loop {
            let has_expired = |spec: &Spec| {
                if seen.0.as_ref() != Some(spec) {
                    seen = (Some(spec.clone()), Instant::now());
                }
                seen.1.elapsed().as_secs() >= spec.lease_duration_seconds.unwrap_or_default()
            };
            let outcome = self.claim(has_expired).await;
            part.set(outcome.as_ref().err().filter(|error| !error.is_conflict()));
            match outcome {
                Ok(true) => return,
                Ok(false) => standing_by(),
                Err(error) if error.is_conflict() => {}
                Err(error) => warn!(%error, "cannot take the Lease"),
            }
            sleep(STANDBY_POLL).await;
        }
    }

    /// Renews the Lease, and returns once it is lost or, well before others may take it, cannot be renewed.
    /// A leader that cannot work lets it run out.
    async fn hold(&self, part: &Part<'_>, health: &Health) {
        let renew = || async {
            let mut next = Instant::now();
            loop {
                next += self.duration / 7;
                sleep_until(next).await;
                let outcome = self.claim(|_| false).await;
                part.set(outcome.as_ref().err());
                match outcome {
                    Ok(is_ours) => return is_ours,
                    Err(error) => warn!(%error, "cannot renew the Lease"),
                }
            }
        };
        while health.is_alive() && timeout(self.duration * 2 / 3, renew()).await == Ok(true) {}
    }

    async fn release(&self) {
        let release = async {
            while let (Some(lease), spec) = self.read().await?
                && spec.holder_identity.as_ref() == Some(&self.identity)
            {
                match self.replace(&lease, Spec { holder_identity: None, ..spec }).await {
                    // Our last renewal was still on its way.
                    Err(error) if error.is_conflict() => {}
                    result => return result,
                }
            }
            Ok(())
        };
        if let Err(error) = timeout(RELEASE_DEADLINE, release).await.unwrap_or_else(|_| Err(ApiError::silence())) {
            warn!(%error, "cannot release the Lease");
        }
    }

    /// Takes or renews the Lease, unless another holds it.
    async fn claim(&self, has_expired: impl FnOnce(&Spec) -> bool) -> Result<bool, ApiError> {
        let (lease, mut spec) = self.read().await?;
        let now = Some(format!("{:.6}", jiff::Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            if spec.holder_identity.as_ref().is_some_and(|holder| !holder.is_empty()) && !has_expired(&spec) {
                return Ok(false);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as u64);
        match lease {
            Some(lease) => self.replace(&lease, spec).await?,
            None => {
                let lease = json!({ "metadata": { "name": self.key.name }, "spec": spec });
                self.api.create(LEASES, &self.key.namespace, lease).await?;
            }
        }
        Ok(true)
    }

    async fn read(&self) -> Result<(Option<Object>, Spec), ApiError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Lease {
            spec: Spec,
        }
        let lease = self.api.get(LEASES, &self.key).await?;
        let Lease { spec } = lease.as_ref().map(Object::decode).transpose()?.unwrap_or_default();
        Ok((lease, spec))
    }

    async fn replace(&self, lease: &Object, spec: Spec) -> Result<(), ApiError> {
        self.api.write(Method::PUT, &LEASES.path_of(&self.key), lease.with("spec", spec)?).await.map(drop)
    }
}
