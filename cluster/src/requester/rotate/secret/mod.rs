//! The agent for a Secret. All that it knows is in the Secret, so any number may run, and none needs a disk.

mod keeper;
mod object;

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{Template, printable};
use keeper::{Foreign, Keeper, Need};
use tokio::time::sleep;
use tracing::{error, info, warn};

use super::backoff::{self, Failures};
use super::ca_file::SUPERSEDED;
use super::hook::Hook;
use super::metrics::Metrics;
use super::next_key::{KeyInMemory, NextKey};
use super::requester::{Requester, is_outage};
use super::settings::Rotation;
use crate::client::object::Key;
use crate::requester::submit::NoCertificate;
use crate::runtime::Error;

/// A read needs only the right to get this one Secret, which a watch could not do with.
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// A certificate that is due, or replaced by someone else, sooner than this is paced like a failure.
const SHORTEST_USE: Duration = Duration::from_secs(4);

pub(super) struct SecretAgent<'a> {
    settings: &'a Rotation,
    template: &'a Template,
    keeper: Keeper<'a>,
    pub(super) requester: Requester<'a>,
    next_key: &'a KeyInMemory,
    pub(super) metrics: Arc<Metrics>,
    failures: Failures,
    /// No request is made before this.
    resume: Instant,
    /// Whether the Secret has yet to be read.
    is_new: bool,
}

impl<'a> SecretAgent<'a> {
    pub(super) async fn new(
        settings: &'a Rotation,
        template: &'a Template,
        key: &'a Key,
        next_key: &'a KeyInMemory,
    ) -> Result<Self, Error> {
        let keeper = Keeper::new(settings, template, key).await?;
        let metrics = Metrics::new(settings.kind(), keeper.seen.clone()).into();
        let requester = Requester::new(settings, next_key, None);
        let (failures, resume) = (Failures::default(), Instant::now());
        Ok(Self { settings, template, keeper, requester, next_key, metrics, failures, resume, is_new: true })
    }

    pub(super) async fn run(&mut self) -> Result<(), Error> {
        let is_once = self.settings.once;
        loop {
            match self.step().await {
                Ok(true) if is_once => return self.run_program().await,
                Ok(_) => {}
                Err(error) if self.requester.is_fatal || self.is_new && error.is::<Foreign>() => return Err(error),
                Err(error) if is_once && !is_outage(&error) => return self.run_program().await.and(Err(error)),
                Err(error) => self.note_failure(&error),
            }
            if !is_once && let Err(problem) = self.run_program().await {
                error!(error = &*printable(&problem.to_string()), "the program failed");
            }
            sleep(BETWEEN_LOOKS).await;
        }
    }

    /// Returns whether the Secret is as it should be.
    async fn step(&mut self) -> Result<bool, Error> {
        let need = look(&mut self.keeper, &self.metrics).await?;
        self.is_new = false;
        let Some(need) = need else {
            if self.resume.elapsed() > SHORTEST_USE {
                self.failures.reset();
            }
            self.next_key.drop_next_key()?;
            return Ok(true);
        };
        if Instant::now() < self.resume {
            return Ok(false);
        }
        let reason = match &need {
            Need::Due => "the certificate is due",
            Need::Superseded => SUPERSEDED,
            Need::Trust { why, .. } | Need::Other(why) => why,
        };
        info!(reason = &*printable(reason), "renewing");
        let outcome = self.renew().await;
        let pause = match &outcome {
            Err(error) if is_outage(error) => Duration::ZERO,
            Err(_) if matches!(need, Need::Trust { .. } | Need::Superseded) => self.failures.add(backoff::SLOW),
            _ => self.failures.add(backoff::USUAL),
        };
        self.resume = Instant::now() + pause;
        outcome
    }

    /// `ca.crt` is kept current meanwhile, since an approval may take days.
    async fn renew(&mut self) -> Result<bool, Error> {
        let mut answer = pin!(self.requester.obtain(self.template, None));
        let answer = loop {
            tokio::select! {
                answer = &mut answer => break answer?,
                () = sleep(BETWEEN_LOOKS) => if look(&mut self.keeper, &self.metrics).await?.is_none() {
                    return Ok(true);
                },
            }
        };
        let Some(credential) = answer else { return Ok(false) };
        let stored = self.keeper.store(credential).await;
        // After a failed write, the same key finds the same answer again.
        if stored.as_ref().err().is_none_or(|error| error.is::<NoCertificate>()) {
            self.next_key.drop_next_key()?;
        }
        stored?;
        // A certificate from the old CA is better than none, but is not the end of the work.
        look(&mut self.keeper, &self.metrics).await.map(|need| !matches!(need, Some(Need::Superseded)))
    }

    fn note_failure(&mut self, error: &Error) {
        let obstacle = error.to_string();
        self.metrics.count_failure();
        if std::mem::replace(&mut self.requester.obstacle, obstacle.clone()) != obstacle {
            warn!(error = &*printable(&obstacle), "cannot renew");
        }
    }

    async fn run_program(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.keeper.has_written) {
            Hook::start(&self.settings.exec).outcome().await?;
            self.keeper.settle().await?;
        }
        Ok(())
    }
}

async fn look(keeper: &mut Keeper<'_>, metrics: &Metrics) -> Result<Option<Need>, Error> {
    keeper.ca_file.iter_mut().for_each(|file| file.reload(|| metrics.count_failure()));
    Ok(keeper.look().await?.1)
}
