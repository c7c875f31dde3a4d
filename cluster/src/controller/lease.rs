//! Electing a leader through a Lease, by client-go's protocol.
//!
//! Every write is conditional on the version read, and a Lease expires by our own clock, counted from
//! when we last saw it change. kube-lease-manager does neither, and goes on leading while cut off.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::settings::Election;
use crate::client::api::{Api, ApiError, within};
use crate::runtime::Error;

/// Leaves time to exit within two seconds.
const RELEASE_DEADLINE: Duration = Duration::from_secs(1);
const STANDBY_POLL: Duration = Duration::from_secs(1);

pub(crate) struct Candidate<'a> {
    /// Outside the rate limit, so that a backlog cannot cost the Lease.
    leases: kube::Api<Lease>,
    election: &'a Election,
    identity: String,
}

impl<'a> Candidate<'a> {
    pub(crate) fn new(api: &Api, election: &'a Election) -> Result<Self, Error> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "csrkit".into());
        let identity = format!("{host}_{:016x}", getrandom::u64().map_err(|error| error.to_string())?);
        Ok(Self { leases: kube::Api::namespaced(api.client.clone(), &election.namespace), election, identity })
    }

    /// Returns once the Lease is ours. `standing_by` is called whenever another is seen to hold it.
    pub(crate) async fn win(&self, standing_by: impl Fn()) {
        let mut seen: (Option<LeaseSpec>, Instant) = (None, Instant::now());
        loop {
            let has_expired = |spec: &LeaseSpec| {
                if seen.0.as_ref() != Some(spec) {
                    seen = (Some(spec.clone()), Instant::now());
                }
                seen.1.elapsed().as_secs() >= spec.lease_duration_seconds.unwrap_or_default().unsigned_abs().into()
            };
            match self.claim(has_expired).await {
                Ok(true) => return,
                Ok(false) => standing_by(),
                Err(error) if error.code == Some(409) => {}
                Err(error) => warn!(%error, "cannot take the Lease"),
            }
            sleep(STANDBY_POLL).await;
        }
    }

    /// Renews the Lease, and returns once it is lost or, well before others may take it, cannot be renewed.
    pub(crate) async fn hold(&self) {
        let period = self.election.duration / 7;
        let renew = || async {
            loop {
                sleep(period).await;
                match self.claim(|_| false).await {
                    Ok(is_ours) => return is_ours,
                    Err(error) => warn!(%error, "cannot renew the Lease"),
                }
            }
        };
        while timeout(self.election.duration * 2 / 3, renew()).await == Ok(true) {}
    }

    pub(crate) async fn release(&self) {
        let release = async {
            while let Some(mut lease) = self.leases.get_opt(&self.election.name).await?
                && let Some(spec) =
                    lease.spec.as_mut().filter(|spec| spec.holder_identity.as_ref() == Some(&self.identity))
            {
                spec.holder_identity = None;
                match self.leases.replace(&self.election.name, &PostParams::default(), &lease).await {
                    // Our last renewal was still on its way.
                    Err(kube::Error::Api(status)) if status.is_conflict() => {}
                    result => return result.map(drop),
                }
            }
            Ok(())
        };
        if let Err(error) = within(RELEASE_DEADLINE, release).await {
            warn!(%error, "cannot release the Lease");
        }
    }

    /// Takes or renews the Lease, unless another holds it.
    async fn claim(&self, has_expired: impl FnOnce(&LeaseSpec) -> bool) -> Result<bool, ApiError> {
        let Election { name, duration, .. } = self.election;
        let attempt = async {
            let found = self.leases.get_opt(name).await?;
            let exists = found.is_some();
            let mut lease = found.unwrap_or_else(|| Lease {
                metadata: ObjectMeta { name: Some(name.clone()), ..Default::default() },
                spec: None,
            });
            let spec = lease.spec.get_or_insert_default();
            let holder = spec.holder_identity.clone().unwrap_or_default();
            let now = MicroTime(Timestamp::now());
            if holder != self.identity {
                if !holder.is_empty() && !has_expired(spec) {
                    return Ok(false);
                }
                spec.holder_identity = Some(self.identity.clone());
                spec.acquire_time = Some(now.clone());
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
            }
            spec.renew_time = Some(now);
            spec.lease_duration_seconds = Some(duration.as_secs_f64().ceil() as i32);
            let params = PostParams::default();
            if exists {
                self.leases.replace(name, &params, &lease).await
            } else {
                self.leases.create(&params, &lease).await
            }
            .map(|_| true)
        };
        within(*duration / 2, attempt).await
    }
}
