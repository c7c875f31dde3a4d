//! The agent's loop: reconcile the files, see whether the certificate will do, and ask for the next.

use std::fmt::Display;
use std::pin::pin;
use std::time::Duration;

use csrkit::{Credential, Template, Timestamp, printable};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::backoff::{self, Failures, SHORTEST};
use super::ca_file::{self, SUPERSEDED};
use super::current::Reason;
use super::metrics::Metrics;
use super::next_key::NextKey;
use super::reconciler::Reconciler;
use super::requester::{Requester, is_outage};
use super::settings::Rotation;
use super::settings::Wanted;
use super::store::Store;
use crate::requester::submit::NoCertificate;
use crate::runtime::Error;

/// How often to look at the files, and at the wall clock, which may jump and goes on while a machine sleeps.
const TICK: Duration = Duration::from_secs(1);
/// A certificate that is due sooner than this is paced like a failure.
const SHORTEST_USE: i64 = 4;

pub(super) struct Agent<'a> {
    settings: &'a Rotation,
    store: &'a Store,
    reconciler: Reconciler<'a>,
    requester: Requester<'a>,
    metrics: &'a Metrics,
    wanted: Receiver<Wanted>,
    failures: Failures,
    /// For a signer that goes on using a CA which `ca.crt` has dropped.
    slow_failures: Failures,
    pause: Option<Pause>,
}

/// A time without requests.
struct Pause {
    start: Instant,
    length: Duration,
    /// After a failure: the pause ends early when these change.
    conditions: Option<Conditions>,
}

/// What decides whether an answer is taken.
#[derive(PartialEq)]
struct Conditions {
    wanted: Wanted,
    cas: Option<String>,
    is_due: bool,
    is_valid: bool,
}

enum Next {
    GoOn,
    Rest,
    Done,
    /// A renewal has failed, and the next must wait this long.
    Retry(Error, Duration),
}

impl<'a> Agent<'a> {
    pub(super) fn new(
        settings: &'a Rotation,
        store: &'a Store,
        reconciler: Reconciler<'a>,
        requester: Requester<'a>,
        metrics: &'a Metrics,
        wanted: Receiver<Wanted>,
    ) -> Self {
        Self {
            settings,
            store,
            reconciler,
            requester,
            metrics,
            wanted,
            failures: Failures::default(),
            slow_failures: Failures::default(),
            pause: None,
        }
    }

    pub(super) fn obstacle(&self) -> &str {
        &self.requester.obstacle
    }

    pub(super) async fn run(&mut self) -> Result<(), Error> {
        let is_once = self.settings.once;
        loop {
            self.reconciler.reconcile().await;
            if is_once && !self.reconciler.is_stored() {
                return self.reconciler.check_health();
            }
            match self.step().await.unwrap_or_else(|error| self.retry_after(error)) {
                Next::GoOn => continue,
                Next::Done if is_once => return self.reconciler.check_health(),
                Next::Done | Next::Rest => {}
                Next::Retry(error, _) if self.requester.is_fatal || is_once && !is_outage(&error) => {
                    return Err(error);
                }
                Next::Retry(error, pause) => {
                    self.metrics.count_failure();
                    self.requester.obstacle = error.to_string();
                    warn!(error = &*printable(self.obstacle()), retry_in_seconds = pause.as_secs(), "cannot renew");
                    let conditions = Some(self.conditions()?);
                    self.pause = Some(Pause { start: Instant::now(), length: pause, conditions });
                }
            }
            let _ = timeout(self.time_to_rest(), self.wanted.changed()).await;
        }
    }

    async fn step(&mut self) -> Result<Next, Error> {
        if !self.reconciler.is_stored() || self.is_paused()? {
            return Ok(Next::Rest);
        }
        self.pause = None;
        let wanted = self.wanted.borrow_and_update().clone();
        let template = match wanted {
            Ok(template) => template,
            Err(reason) => {
                if self.obstacle() != reason {
                    info!(reason = &*printable(&reason), "waiting");
                }
                self.requester.obstacle = reason;
                return Ok(Next::Rest);
            }
        };
        let reason = match self.reconciler.reason_to_renew(&template, Timestamp::now()?) {
            Some(Reason::Needed(reason) | Reason::Distrusted(reason)) => reason,
            Some(Reason::Superseded) => SUPERSEDED.into(),
            None if self.store.next_key()?.is_some() => "a renewal is under way".into(),
            None => return Ok(Next::Done),
        };
        // The next key of an agent that has taken over a deleted folder is not ours to use.
        self.store.ensure_locked()?;
        info!(reason = &*printable(&reason), "renewing");
        match self.obtain(&template).await? {
            Some(credential) => self.take_answer(credential, &template).await,
            None => Ok(Next::GoOn),
        }
    }

    /// The files are reconciled meanwhile, since an approval may take days. None if it must ask again.
    async fn obtain(&mut self, template: &Template) -> Result<Option<Credential>, Error> {
        let now = Timestamp::now()?;
        let held = self.reconciler.current().map(|current| current.held.credential.inspect());
        let mut answer = pin!(self.requester.obtain(template, held.filter(|held| held.not_after > now)));
        loop {
            tokio::select! {
                answer = &mut answer => return answer,
                () = sleep(TICK) => self.reconciler.reconcile().await,
                Ok(()) = self.wanted.changed() => {
                    self.store.drop_next_key()?;
                    sleep(SHORTEST).await;
                    return Ok(None);
                }
            }
        }
    }

    async fn take_answer(&mut self, credential: Credential, template: &Template) -> Result<Next, Error> {
        // The CAs may have changed together with the signer.
        self.reconciler.reconcile().await;
        let now = Timestamp::now()?;
        if let Err(why) = self.reconciler.check_replacement(&credential, now) {
            self.store.drop_next_key()?;
            return Err(refusal(why));
        }
        // If a certificate is needed for another reason, one from the old CA is stored, and the next step asks again.
        let is_better = match (self.reconciler.reason_to_renew(template, now), self.reconciler.cas()) {
            (Some(Reason::Distrusted(_)), Some(cas)) => {
                credential.check_trust(cas.as_bytes(), &self.settings.options, now).map_err(refusal)
            }
            (Some(Reason::Superseded), _) => ca_file::check_issuer(self.settings, &credential).map_err(refusal),
            _ => Ok(()),
        };
        if let Err(why) = is_better {
            self.store.drop_next_key()?;
            return Ok(Next::Retry(why, self.slow_failures.add(backoff::SLOW)));
        }

        let due = self.reconciler.accept(credential)?.due;
        self.slow_failures.reset();
        if due.unix() - now.unix() >= SHORTEST_USE {
            self.failures.reset();
        } else if !self.settings.once {
            self.pause =
                Some(Pause { start: Instant::now(), length: self.failures.add(backoff::USUAL), conditions: None });
        }
        Ok(Next::GoOn)
    }

    fn retry_after(&mut self, error: Error) -> Next {
        let pause = self.failures.add(if is_outage(&error) { backoff::OUTAGE } else { backoff::USUAL });
        Next::Retry(error, pause)
    }

    fn is_paused(&self) -> Result<bool, Error> {
        let Some(pause) = &self.pause else { return Ok(false) };
        let passed = pause.start.elapsed();
        let present = self.conditions()?;
        let has_changed = pause.conditions.as_ref().is_some_and(|earlier| *earlier != present);
        Ok(passed < if has_changed { SHORTEST } else { pause.length })
    }

    fn conditions(&self) -> Result<Conditions, Error> {
        let now = Timestamp::now()?;
        let current = self.reconciler.current();
        Ok(Conditions {
            wanted: self.wanted.borrow().clone(),
            cas: self.reconciler.cas().map(String::from),
            is_due: current.is_none_or(|current| now >= current.due),
            is_valid: current.is_some_and(|current| current.held.credential.check_dates(now).is_ok()),
        })
    }

    fn time_to_rest(&self) -> Duration {
        let left = self.pause.as_ref().and_then(|pause| pause.length.checked_sub(pause.start.elapsed()));
        left.map_or(TICK, |left| left.min(TICK))
    }
}

fn refusal(why: impl Display) -> Error {
    NoCertificate(format!("the signer's answer is not stored: {why}")).into()
}
