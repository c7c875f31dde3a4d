//! The renewal loop, which is modelled on client-go's certificate manager. The core makes its decisions.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use csrkit::enroll::renewal::{Attempt, Outcome, ReasonKind, RenewalDecision, Rules, Stored};
use csrkit::{AwsLc, Credential, SigningKey, Template, Timestamp, Zeroizing, printable};
use getrandom::SysRng;
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, timeout};
use tracing::{info, warn};

use super::ca_file::{self, CaFile};
use super::environment::Environment;
use super::failure::{Failure, FailureKind};
use super::hook::Hook;
use super::metrics::Metrics;
use super::settings::{Kind, Place, Rotation};
use super::store::{CA, Snapshot, Store};
use crate::runtime::Error;

const STORE_REPORT_INTERVAL: Duration = Duration::from_secs(8);

pub(super) struct Manager<'a, S, E> {
    settings: &'a Rotation,
    store: S,
    environment: &'a E,
    /// What to ask for, or why that is not known yet.
    template: Receiver<Result<Template, String>>,
    ca_file: Option<CaFile<'a>>,
    issued_by: Option<CaFile<'a>>,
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
    next_store_report: Instant,
    is_untrusted: bool,
    /// What the loop last waited for or failed at.
    pub(super) status: Rc<RefCell<String>>,
    pub(super) metrics: Arc<Metrics>,
}

/// What a certificate is judged against. A change of any of these ends a back-off.
#[derive(Clone, PartialEq)]
struct Inputs {
    template: Result<Template, String>,
    cas: Option<String>,
    issuers: Option<Zeroizing<Vec<u8>>>,
}

/// The inputs, the store's contents and the time, as one poll has found them.
struct ObservedState {
    inputs: Inputs,
    snapshot: Snapshot,
    now: Timestamp,
}

impl<'a, S: Store, E: Environment> Manager<'a, S, E> {
    pub(super) fn new(
        settings: &'a Rotation,
        store: S,
        environment: &'a E,
        template: Receiver<Result<Template, String>>,
        jitter: u32,
    ) -> Result<Self, Error> {
        let now = environment.now()?;
        let published = match &settings.place {
            Place::Folder { path, .. } if settings.publishes_cas() => Some(path.join(CA)),
            _ => None,
        };
        let ca_file = settings.certificate_authority.as_ref().map(|path| CaFile::open(path, published.as_deref(), now));
        Ok(Self {
            issued_by: settings.issued_by.as_ref().map(|path| CaFile::open(path, None, now)).transpose()?,
            ca_file: ca_file.transpose()?,
            metrics: Metrics::new(settings.kind(), store.probe()).into(),
            status: RefCell::new("the API server does not answer".into()).into(),
            settings,
            store,
            environment,
            template,
            hook: Hook::new(settings.once),
            jitter,
            last_attempt: None,
            last_inputs: None,
            received: None,
            logged: None,
            store_error: None,
            next_store_report: Instant::now(),
            is_untrusted: false,
        })
    }

    /// Runs until a fatal error. With `once`, it ends at a fresh certificate, or at any error but an outage.
    pub(super) async fn run(&mut self) -> Result<(), Error> {
        let result = loop {
            let delay = match self.step().await {
                Ok(Continue(delay)) => delay.min(S::POLL_INTERVAL),
                Ok(Break(store_problem)) => break store_problem.map_or(Ok(()), Err),
                Err(failure) if self.ends_run(&failure) => break Err(failure.error),
                Err(failure) => {
                    self.report_store_error(&failure.error);
                    S::POLL_INTERVAL
                }
            };
            let _ = timeout(delay, self.template.changed()).await;
        };
        let hook_result =
            if self.settings.once { self.hook.finish(&mut self.store, self.environment).await } else { Ok(()) };
        result.and(hook_result)?;
        let ca_problem = self.ca_file.iter().chain(&self.issued_by).find_map(|file| file.problem.clone());
        ca_problem.map_or(Ok(()), |problem| Err(problem.into()))
    }

    fn ends_run(&self, failure: &Failure) -> bool {
        failure.kind == FailureKind::Fatal || self.settings.once && !matches!(failure.error, Error::Outage(_))
    }

    /// Polls once, makes one attempt to renew if it is time for that, and returns how long to wait. With `once` it
    /// breaks at a fresh certificate, with any repair of the store that has failed.
    async fn step(&mut self) -> Result<ControlFlow<Option<Error>, Duration>, Failure> {
        let state = self.poll().await?;
        let template = match &state.inputs.template {
            Ok(template) => template,
            Err(reason) => {
                if self.status.replace(reason.clone()) != *reason {
                    info!(reason = &*printable(reason), "waiting");
                }
                return Ok(Continue(S::POLL_INTERVAL));
            }
        };
        let decision = self.decide(&state, template);
        let Some(reason) = self.reason_to_renew(&state, &decision)? else {
            self.last_attempt.take_if(|attempt| attempt.has_failed());
            if self.settings.once {
                return Ok(Break(state.snapshot.problem));
            }
            return Ok(Continue(time_between(state.now, decision.renew_at)));
        };
        if state.now < decision.retry_at {
            return Ok(Continue(time_between(state.now, decision.retry_at)));
        }

        info!(reason = &*printable(&reason), "renewing");
        if let Err(failure) = self.renew(template, state.snapshot.credential.as_deref()).await {
            self.back_off(failure, &state, template)?;
        }
        Ok(Continue(Duration::ZERO))
    }

    /// Makes one attempt. It goes on polling while it waits, since an approval may take days.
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
            let state = self.poll().await?;
            let decision = self.decide(&state, template);
            if state.inputs.template.as_ref() != Ok(template) || self.reason_to_renew(&state, &decision)?.is_none() {
                break;
            }
            if let Some(answer) = answer {
                return self.accept(answer, &state, &decision).await;
            }
        }
        Ok(self.store.set_next_key(None)?)
    }

    async fn accept(
        &mut self,
        answer: Credential,
        state: &ObservedState,
        decision: &RenewalDecision,
    ) -> Result<(), Failure> {
        let rules = self.rules(&state.inputs, state.now);
        rules.check_answer(&answer, self.stored(state), &decision.reasons).map_err(|rejection| {
            let kind = if rejection.is_signer_stale { FailureKind::StaleSigner } else { FailureKind::Refused };
            kind.with(Error::NoCertificate(rejection.message))
        })?;
        self.received = Some((answer.inspect().fingerprint, state.now));
        self.store.save(answer.into(), &rules).await?;
        self.last_attempt = Some(Attempt::new(Outcome::Stored, self.last_attempt, state.now));
        Ok(())
    }

    /// Records a failed attempt. It returns the failure if that ends the run.
    fn back_off(&mut self, failure: Failure, state: &ObservedState, template: &Template) -> Result<(), Failure> {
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
        let decision = self.rules(&state.inputs, now).decide(template, self.stored(state), self.last_attempt);
        let error = failure.error.to_string();
        self.metrics.count_failure();
        warn!(error = &*printable(&error), retry_in_seconds = decision.retry_at.unix() - now.unix(), "cannot renew");
        self.status.replace(error);
        Ok(())
    }

    /// Reloads the CAs, brings the store up to date, and starts the hook if anything has changed.
    async fn poll(&mut self) -> Result<ObservedState, Failure> {
        let now = self.environment.now()?;
        let inputs = self.read_inputs(now);
        if self.last_inputs.replace(inputs.clone()).as_ref() != Some(&inputs) {
            self.last_attempt = self.last_attempt.map(Attempt::reset);
        }
        let rules = self.rules(&inputs, now);
        let mut snapshot = self.store.sync(&rules, inputs.template.as_ref().ok()).await?;
        if snapshot.has_saved && self.received.is_none() {
            self.received = snapshot.credential.as_ref().map(|credential| (credential.inspect().fingerprint, now));
        }
        let hook_result = self.hook.poll(&mut self.store, self.environment).await;
        snapshot.problem = snapshot.problem.or(hook_result.err());
        match &snapshot.problem {
            Some(error) => self.report_store_error(error),
            None => self.store_error = None,
        }
        // The store may have been slow to answer.
        let state = ObservedState { inputs, snapshot, now: self.environment.now()? };
        self.log_new_certificate(&state);
        Ok(state)
    }

    fn read_inputs(&mut self, now: Timestamp) -> Inputs {
        for file in self.ca_file.iter_mut().chain(&mut self.issued_by) {
            file.reload(now, &self.metrics);
        }
        let published = if self.settings.publishes_cas() { self.ca_file.as_ref() } else { None };
        Inputs {
            template: self.template.borrow_and_update().clone(),
            cas: published.map(|file| file.pem.clone()),
            issuers: match self.issued_by.as_ref().or(self.ca_file.as_ref()) {
                Some(file) => file.content.clone(),
                None if self.settings.kind() == Kind::Other => None,
                None => ca_file::of_kubeconfig(&self.settings.connection),
            },
        }
    }

    /// Asks the core what to do, and warns when the certificate has just lost the trust of `ca.crt`.
    fn decide(&mut self, state: &ObservedState, template: &Template) -> RenewalDecision {
        let decision = self.rules(&state.inputs, state.now).decide(template, self.stored(state), self.last_attempt);
        let distrust = decision.reasons.iter().find(|reason| reason.kind == ReasonKind::Untrusted);
        if let Some(reason) = distrust
            && !self.is_untrusted
        {
            warn!(reason = &*printable(&reason.finding.message), "no longer trusted");
        }
        self.is_untrusted = distrust.is_some();
        decision
    }

    fn reason_to_renew(&self, state: &ObservedState, decision: &RenewalDecision) -> Result<Option<String>, Error> {
        Ok(match decision.reasons.first() {
            Some(reason) => Some(reason.finding.message.clone()),
            None if state.snapshot.is_foreign => Some("another agent has kept the certificate until now".into()),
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

    fn stored<'l>(&self, state: &'l ObservedState) -> Option<Stored<'l>> {
        let credential = state.snapshot.credential.as_deref()?;
        let received = self.received.as_ref().filter(|(saved, _)| *saved == credential.inspect().fingerprint);
        let trusted_by = state.snapshot.trusted_by.as_deref();
        Some(Stored { credential, received: received.map(|(_, time)| *time), trusted_by })
    }

    fn log_new_certificate(&mut self, state: &ObservedState) {
        let Some(stored) = self.stored(state) else { return };
        let certificate = stored.credential.inspect();
        if self.logged.replace(certificate.fingerprint.clone()) == Some(certificate.fingerprint) {
            return;
        }
        let rules = self.rules(&state.inputs, state.now);
        let event = if stored.received.is_some() { "stored" } else { "found" };
        info!(
            secret = self.settings.secret_name(),
            serial = certificate.serial,
            subject = &*printable(&certificate.subject),
            not_after = %certificate.not_after,
            renew_at = %rules.renew_at(stored),
            trusted = rules.published_cas.map(|cas| rules.is_trusted(stored.credential, cas)),
            "{event}"
        );
    }

    /// The store is tried at every poll, but its errors count only as often as those of an API server that is down.
    fn report_store_error(&mut self, error: &Error) {
        let error = error.to_string();
        self.status.replace(error.clone());
        if Instant::now() < self.next_store_report {
            return;
        }
        self.next_store_report = Instant::now() + STORE_REPORT_INTERVAL;
        self.metrics.count_failure();
        if self.store_error.as_ref() != Some(&error) {
            let event = if self.settings.secret_name().is_some() { "cannot renew" } else { "cannot store" };
            warn!(error = &*printable(&error), retry_in_seconds = S::POLL_INTERVAL.as_secs(), "{event}");
        }
        self.store_error = Some(error);
    }
}

fn time_between(start: Timestamp, end: Timestamp) -> Duration {
    Duration::from_secs(u64::try_from(end.unix() - start.unix()).unwrap_or(0))
}
