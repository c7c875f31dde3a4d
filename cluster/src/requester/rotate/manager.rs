//! The renewal loop, which is modelled on client-go's certificate manager. The core makes its decisions.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use csrkit::enroll::renewal::{Attempt, Outcome, RenewalDecision, Rules, Stored};
use csrkit::{AwsLc, Credential, SigningKey, Template, Timestamp, Zeroizing, printable};
use getrandom::SysRng;
use tokio::sync::watch::Receiver;
use tokio::time::timeout;
use tracing::{info, warn};

use super::ca_file::{self, CaFile};
use super::environment::Environment;
use super::failure::{Failure, FailureKind};
use super::hook::Hook;
use super::metrics::Metrics;
use super::settings::{Rotation, Wanted};
use super::store::{Snapshot, Store};
use crate::runtime::Error;

pub(super) struct Manager<'a, S, E> {
    settings: &'a Rotation,
    store: S,
    environment: &'a E,
    wanted: Receiver<Wanted>,
    ca_file: Option<CaFile<'a>>,
    hook: Hook,
    jitter: u32,
    last_attempt: Option<Attempt>,
    last_inputs: Option<Inputs>,
    /// The fingerprint of the last answer that was saved, and when it arrived.
    received: Option<(String, Timestamp)>,
    /// The fingerprint of the last certificate that was logged.
    logged: Option<String>,
    /// The store's last error, which is logged only once.
    store_error: Option<String>,
    /// What the loop last waited for or failed at.
    pub(super) status: Rc<RefCell<String>>,
    pub(super) metrics: Arc<Metrics>,
}

/// What a certificate is judged against. A change of any of these ends a back-off.
#[derive(Clone, PartialEq)]
struct Inputs {
    wanted: Wanted,
    cas: Option<String>,
    issuers: Option<Zeroizing<Vec<u8>>>,
}

/// What one look at the inputs, the store and the clock has found.
struct Look {
    inputs: Inputs,
    snapshot: Snapshot,
    now: Timestamp,
}

enum Step {
    Wait(Duration),
    /// The certificate needs no renewal.
    Fresh {
        due_in: Duration,
        store_problem: Option<Error>,
    },
}

impl<'a, S: Store, E: Environment> Manager<'a, S, E> {
    pub(super) fn new(
        settings: &'a Rotation,
        store: S,
        environment: &'a E,
        wanted: Receiver<Wanted>,
        jitter: u32,
    ) -> Result<Self, Error> {
        Ok(Self {
            ca_file: CaFile::open(settings, environment.now()?)?,
            metrics: Metrics::new(settings.kind(), store.probe()).into(),
            status: RefCell::new("the API server does not answer".into()).into(),
            settings,
            store,
            environment,
            wanted,
            hook: Hook::new(settings.once),
            jitter,
            last_attempt: None,
            last_inputs: None,
            received: None,
            logged: None,
            store_error: None,
        })
    }

    /// Runs until a fatal error. With `once`, it ends at a fresh certificate, or at any error but an outage.
    pub(super) async fn run(&mut self) -> Result<(), Error> {
        let once = self.settings.once;
        let result = loop {
            let delay = match self.step().await {
                Ok(Step::Fresh { store_problem, .. }) if once => break store_problem.map_or(Ok(()), Err),
                Ok(Step::Fresh { due_in: delay, .. } | Step::Wait(delay)) => delay.min(S::POLL_INTERVAL),
                Err(failure) if self.ends_run(&failure) => break Err(failure.error),
                Err(failure) => {
                    self.report_store_error(&failure.error);
                    S::POLL_INTERVAL
                }
            };
            let _ = timeout(delay, self.wanted.changed()).await;
        };
        let hook_result = if once { self.hook.finish(&mut self.store, self.environment).await } else { Ok(()) };
        result.and(hook_result)?;
        self.ca_file.as_ref().and_then(|file| file.problem.clone()).map_or(Ok(()), |problem| Err(problem.into()))
    }

    fn ends_run(&self, failure: &Failure) -> bool {
        failure.kind == FailureKind::Fatal || self.settings.once && !matches!(failure.error, Error::Outage(_))
    }

    /// Looks once, and makes one attempt to renew if it is time for that.
    async fn step(&mut self) -> Result<Step, Failure> {
        let look = self.look().await?;
        let template = match &look.inputs.wanted {
            Ok(template) => template,
            Err(reason) => {
                if self.status.replace(reason.clone()) != *reason {
                    info!(reason = &*printable(reason), "waiting");
                }
                return Ok(Step::Wait(S::POLL_INTERVAL));
            }
        };
        let decision = self.decide(&look, template);
        let Some(reason) = self.reason_to_renew(&look, &decision)? else {
            self.last_attempt.take_if(|attempt| attempt.has_failed());
            let due_in = time_between(look.now, decision.renew_at);
            return Ok(Step::Fresh { due_in, store_problem: look.snapshot.problem });
        };
        if look.now < decision.retry_at {
            return Ok(Step::Wait(time_between(look.now, decision.retry_at)));
        }

        info!(reason = &*printable(&reason), "renewing");
        if let Err(failure) = self.renew(template, look.snapshot.credential.as_deref()).await {
            self.back_off(failure, &look, template)?;
        }
        Ok(Step::Wait(Duration::ZERO))
    }

    /// Makes one attempt. It goes on looking while it waits, since an approval may take days.
    async fn renew(&mut self, template: &Template, current: Option<&Credential>) -> Result<(), Failure> {
        let saved_key = self.store.next_key()?;
        let is_resumed = saved_key.is_some();
        let key = saved_key.map_or_else(|| SigningKey::generate(self.settings.key_type, &mut SysRng, &AwsLc), Ok)?;
        if !is_resumed {
            self.store.set_next_key(Some(&key))?;
        }
        let (environment, status) = (self.environment, self.status.clone());
        let mut issuing = pin!(environment.issue(template, &key, current, &status));
        loop {
            let answer = match timeout(S::POLL_INTERVAL, &mut issuing).await {
                // An earlier run asked for other names with this key. That is no failure, so it starts again at once.
                Ok(Err(failure)) if failure.kind == FailureKind::KeyInUse && is_resumed => break,
                Ok(answer) => Some(answer?),
                Err(_) => None,
            };
            // Meanwhile the names or the CAs may have changed, or another agent may have renewed.
            let look = self.look().await?;
            let decision = self.decide(&look, template);
            if look.inputs.wanted.as_ref() != Ok(template) || self.reason_to_renew(&look, &decision)?.is_none() {
                break;
            }
            if let Some(answer) = answer {
                return self.accept(answer, &look, &decision).await;
            }
        }
        Ok(self.store.set_next_key(None)?)
    }

    async fn accept(&mut self, answer: Credential, look: &Look, decision: &RenewalDecision) -> Result<(), Failure> {
        let rules = self.rules(&look.inputs, look.now);
        rules.check_answer(&answer, self.stored(look), &decision.reasons).map_err(|rejection| {
            let kind = if rejection.is_signer_stale { FailureKind::StaleSigner } else { FailureKind::Refused };
            kind.with(Error::NoCertificate(rejection.message))
        })?;
        self.received = Some((answer.inspect().fingerprint, look.now));
        self.store.save(answer.into(), &rules).await?;
        self.last_attempt = Some(Attempt::new(Outcome::Stored, self.last_attempt, look.now));
        Ok(())
    }

    /// Records a failed attempt. It returns the failure if that ends the run.
    fn back_off(&mut self, failure: Failure, look: &Look, template: &Template) -> Result<(), Failure> {
        let now = self.environment.now()?;
        let outcome = match (failure.kind, &failure.error) {
            (FailureKind::StaleSigner, _) => Outcome::StaleSigner,
            (_, Error::Outage(_)) => Outcome::Outage,
            _ => Outcome::Refused,
        };
        self.last_attempt = Some(Attempt::new(outcome, self.last_attempt, now));
        if failure.kind != FailureKind::Temporary {
            self.store.set_next_key(None)?;
        }
        if self.ends_run(&failure) {
            return Err(failure);
        }
        let decision = self.rules(&look.inputs, now).decide(template, self.stored(look), self.last_attempt);
        let error = failure.error.to_string();
        self.metrics.count_failure();
        warn!(error = &*printable(&error), retry_in_seconds = decision.retry_at.unix() - now.unix(), "cannot renew");
        self.status.replace(error);
        Ok(())
    }

    /// Reloads the CAs, brings the store up to date, and starts the hook if anything has changed.
    async fn look(&mut self) -> Result<Look, Failure> {
        let now = self.environment.now()?;
        let inputs = Inputs {
            wanted: self.wanted.borrow_and_update().clone(),
            cas: self.ca_file.as_mut().map(|file| file.reload(now, &self.metrics).to_owned()),
            issuers: ca_file::read_issuers(self.settings),
        };
        if self.last_inputs.replace(inputs.clone()).as_ref() != Some(&inputs) {
            self.last_attempt = self.last_attempt.map(Attempt::reset);
        }
        let rules = self.rules(&inputs, now);
        let mut snapshot = self.store.sync(&rules, inputs.wanted.as_ref().ok()).await?;
        let hook_result = self.hook.poll(&mut self.store, self.environment).await;
        snapshot.problem = snapshot.problem.or(hook_result.err());
        match &snapshot.problem {
            Some(error) => self.report_store_error(error),
            None => self.store_error = None,
        }
        // The store may have been slow to answer.
        let look = Look { inputs, snapshot, now: self.environment.now()? };
        self.log_new_certificate(&look);
        Ok(look)
    }

    fn decide(&self, look: &Look, template: &Template) -> RenewalDecision {
        self.rules(&look.inputs, look.now).decide(template, self.stored(look), self.last_attempt)
    }

    fn reason_to_renew(&self, look: &Look, decision: &RenewalDecision) -> Result<Option<String>, Error> {
        Ok(match decision.reasons.first() {
            Some(reason) => Some(reason.to_string()),
            None if look.snapshot.is_foreign => Some("another agent has kept the certificate until now".into()),
            None => self.store.next_key()?.map(|_| "a renewal is under way".into()),
        })
    }

    fn rules<'r>(&self, inputs: &'r Inputs, now: Timestamp) -> Rules<'r>
    where
        'a: 'r,
    {
        Rules {
            options: &self.settings.options,
            published_cas: inputs.cas.as_deref(),
            issuers: inputs.issuers.as_ref().map(|file| self.settings.issuers(file)),
            now,
            jitter: self.jitter,
            crypto: &AwsLc,
        }
    }

    fn stored<'l>(&self, look: &'l Look) -> Option<Stored<'l>> {
        let credential = look.snapshot.credential.as_deref()?;
        let received = self.received.as_ref().filter(|(saved, _)| *saved == credential.inspect().fingerprint);
        let trusted_by = look.snapshot.trusted_by.as_deref();
        Some(Stored { credential, received: received.map(|(_, time)| *time), trusted_by })
    }

    fn log_new_certificate(&mut self, look: &Look) {
        let Some(stored) = self.stored(look) else { return };
        let certificate = stored.credential.inspect();
        if self.logged.replace(certificate.fingerprint.clone()) == Some(certificate.fingerprint) {
            return;
        }
        let rules = self.rules(&look.inputs, look.now);
        let event = if stored.received.is_some() { "stored" } else { "found" };
        info!(
            serial = certificate.serial,
            subject = &*printable(&certificate.subject),
            not_after = %certificate.not_after,
            renew_at = %rules.renew_at(stored),
            trusted = rules.published_cas.map(|cas| rules.is_trusted(stored.credential, cas)),
            "{event}"
        );
    }

    fn report_store_error(&mut self, error: &Error) {
        let error = error.to_string();
        self.metrics.count_failure();
        if self.store_error.as_ref() != Some(&error) {
            warn!(error = &*printable(&error), "cannot renew");
        }
        self.status.replace(error.clone());
        self.store_error = Some(error);
    }
}

fn time_between(start: Timestamp, end: Timestamp) -> Duration {
    Duration::from_secs(u64::try_from(end.unix() - start.unix()).unwrap_or(0))
}
