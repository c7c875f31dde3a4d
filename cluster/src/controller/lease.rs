//! Elects a leader through a Lease, by client-go's protocol.
//!
//! Every write is conditional on the version read, and a Lease expires by our own clock, counted from
//! when we last saw it change. kube-lease-manager does neither, and goes on leading while cut off.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use tracing::warn;

use super::health::{Health, Part};
use super::metrics::Metrics;
use super::role::{Observation, RENEW_INTERVAL, Role};
use super::settings::Election;
use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::client::kinds::LEASES;
use crate::client::object::{Key, Object};
use crate::runtime::{Error, new_runtime};

/// This leaves time to exit within two seconds.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);
const STANDBY_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A holder with this in its identity renews every second. Others are given the Lease's whole duration.
const IDENTITY_MARKER: &str = "_csrkit-";
/// The holder sets this annotation while it cannot work, so that the standbys answer requests.
const UNREADY_ANNOTATION: &str = "csrkit/unready";
/// Starting up and resuming a watch both take less time than this.
const UNREADY_GRACE_PERIOD: Duration = Duration::from_secs(3);

/// The thread that competes for the Lease. It has connections of its own, outside the rate limit, so that no
/// backlog can cost the Lease.
pub(super) struct Elector {
    resign: oneshot::Sender<()>,
    ended: oneshot::Receiver<()>,
}

struct Candidate {
    api: Api,
    key: Key,
    duration: Duration,
    identity: String,
    role: watch::Sender<Role>,
}

/// The outcome of an attempt to take or renew the Lease.
enum Claim {
    /// We hold the Lease, which is now stored as this object.
    Won(Object),
    HeldByAnother,
}

/// The fields that we read of a Lease. A missing Lease has the default values.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Lease {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Metadata {
    annotations: BTreeMap<String, String>,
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
    pub(super) async fn start(
        api: &Api,
        election: &Election,
        role: watch::Sender<Role>,
        metrics: Arc<Metrics>,
    ) -> Result<Self, Error> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "csrkit".into());
        let candidate = Candidate {
            // This leaves time for a second try, on a new connection, before the Lease counts as lost.
            api: api.fork(election.duration / 3).await?,
            key: election.key(api),
            duration: election.duration,
            identity: format!("{host}{IDENTITY_MARKER}{:016x}", getrandom::u64().map_err(|error| error.to_string())?),
            role,
        };
        let (resign, resigned) = oneshot::channel();
        let (end, ended) = oneshot::channel();
        let runtime = new_runtime()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    never = candidate.run(&metrics.health) => match never {},
                    _ = resigned => candidate.release().await,
                }
                drop(end);
            });
        });
        Ok(Self { resign, ended })
    }

    /// Returns once the Lease is released, or cannot be.
    pub(super) async fn resign(self) {
        drop(self.resign);
        let _ = self.ended.await;
    }
}

impl Candidate {
    async fn run(&self, health: &Health) -> Infallible {
        let part = health.part("Lease");
        loop {
            let (lease, until) = self.acquire(&part).await;
            self.renew(lease, until, &part, health).await;
            // The replica goes on answering requests until it sees another leader, so a slow Lease stalls no pod.
            self.role.send_replace(Role::StandIn);
            while !health.is_alive() {
                sleep(STANDBY_POLL_INTERVAL).await;
            }
        }
    }

    /// Returns the Lease once it is ours, and the end of the term.
    async fn acquire(&self, part: &Part<'_>) -> (Object, Instant) {
        let mut seen = Observation::new(Lease::default());
        loop {
            let until = self.end_of_term();
            let may_acquire = |found: Option<&Lease>| {
                // The holder of a deleted Lease may not know of that yet, so it keeps the rest of its time.
                if let Some(lease) = found {
                    seen.update(lease.clone());
                }
                let duration = Duration::from_secs(seen.lease.spec.lease_duration_seconds.unwrap_or_default());
                seen.lease.holder().is_none_or(|holder| holder == self.identity) || seen.is_older_than(duration)
            };
            let outcome = self.claim(None, may_acquire, false).await;
            part.set(outcome.as_ref().err().filter(|error| !error.is_conflict()));
            let renews_often = seen.lease.holder().is_some_and(|holder| holder.contains(IDENTITY_MARKER));
            let is_holder_unready = seen.lease.metadata.annotations.contains_key(UNREADY_ANNOTATION);
            let stands_in = renews_often && (is_holder_unready || Instant::now() >= seen.stand_in_time());
            match outcome {
                Ok(Claim::Won(lease)) => return (lease, until),
                Ok(Claim::HeldByAnother) if !stands_in => self.set_role(Role::Standby),
                Err(error) if !error.is_conflict() => warn!(%error, "cannot take the Lease"),
                _ => {}
            }
            let mut next_poll = Instant::now() + STANDBY_POLL_INTERVAL;
            if stands_in {
                self.set_role(Role::StandIn);
            } else if renews_often {
                next_poll = next_poll.min(seen.stand_in_time());
            }
            sleep_until(next_poll).await;
        }
    }

    /// Renews the Lease, and returns once it is lost or the term has ended. A leader that cannot work lets it run out.
    async fn renew(&self, lease: Object, mut until: Instant, part: &Part<'_>, health: &Health) {
        let mut stored = Some(lease);
        let (mut last_renewal, mut last_ready) = (Instant::now(), Instant::now());
        let is_still_ours =
            |found: Option<&Lease>| found.and_then(Lease::holder).is_none_or(|name| name == self.identity);
        while health.is_alive() && Instant::now() < until {
            self.set_role(Role::Leader { until: Some(until) });
            sleep_until(until.min(last_renewal + RENEW_INTERVAL.min(self.duration / 7))).await;
            last_renewal = Instant::now();
            let renewed_until = self.end_of_term();
            if health.problems().is_empty() {
                last_ready = last_renewal;
            }
            let renewal = self.claim(stored.take(), is_still_ours, last_ready.elapsed() >= UNREADY_GRACE_PERIOD);
            let Ok(outcome) = timeout_at(until, renewal).await else { return };
            part.set(outcome.as_ref().err().filter(|error| !error.is_conflict()));
            match outcome {
                Ok(Claim::Won(lease)) => (stored, until) = (Some(lease), renewed_until),
                Ok(Claim::HeldByAnother) => return,
                Err(error) if error.is_conflict() => {}
                Err(error) => warn!(%error, "cannot renew the Lease"),
            }
        }
    }

    /// A term is counted from before the write that begins it, and ends well before others may take the Lease.
    fn end_of_term(&self) -> Instant {
        Instant::now() + self.duration * 2 / 3
    }

    fn set_role(&self, role: Role) {
        self.role.send_if_modified(|current| std::mem::replace(current, role) != role);
    }

    async fn release(&self) {
        let release = async {
            while let Some(lease) = self.api.get(LEASES, &self.key).await?
                && let Lease { spec, .. } = lease.decode()?
                && spec.holder_identity.as_ref() == Some(&self.identity)
            {
                match self.replace(&lease, Spec { holder_identity: None, ..spec }).await {
                    // Our previous renewal was still in flight.
                    Err(error) if error.is_conflict() => {}
                    result => return result.map(drop),
                }
            }
            Ok(())
        };
        if let Err(error) = timeout(RELEASE_TIMEOUT, release).await.unwrap_or_else(|_| Err(ApiError::silence())) {
            warn!(%error, "cannot release the Lease");
        }
    }

    /// Takes or renews the Lease if `may_acquire` allows that. It is read first, unless the `stored` one is known.
    async fn claim(
        &self,
        stored: Option<Object>,
        may_acquire: impl FnOnce(Option<&Lease>) -> bool,
        is_unready: bool,
    ) -> Result<Claim, ApiError> {
        let lease = match stored {
            Some(lease) => Some(lease),
            None => self.api.get(LEASES, &self.key).await?,
        };
        let found: Option<Lease> = lease.as_ref().map(Object::decode).transpose()?;
        if !may_acquire(found.as_ref()) {
            return Ok(Claim::HeldByAnother);
        }
        let Lease { metadata: Metadata { mut annotations }, mut spec } = found.unwrap_or_default();
        annotations.remove(UNREADY_ANNOTATION);
        if is_unready {
            annotations.insert(UNREADY_ANNOTATION.into(), "true".into());
        }
        let now = Some(format!("{:.6}", jiff::Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as u64);
        Ok(Claim::Won(match lease {
            Some(lease) => {
                let annotated = Object::new(lease.edited("metadata", "annotations", Some(annotations))?)?;
                self.replace(&annotated, spec).await?
            }
            None => {
                let lease = json!({ "metadata": { "name": self.key.name }, "spec": spec });
                self.api.create(LEASES, &self.key.namespace, lease).await?
            }
        }))
    }

    async fn replace(&self, lease: &Object, spec: Spec) -> Result<Object, ApiError> {
        let stored = self.api.write(Method::PUT, &LEASES.path_of(&self.key), lease.with("spec", spec)?).await?;
        Ok(Object::new(serde_json::from_slice(&stored)?)?)
    }
}

impl Lease {
    fn holder(&self) -> Option<&str> {
        self.spec.holder_identity.as_deref().filter(|holder| !holder.is_empty())
    }
}
