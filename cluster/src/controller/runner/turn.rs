//! One request's turn, and how its outcome is told: in the log, the metrics and an Event.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Instant;

use csrkit::{Issued, printable};
use tracing::{info, warn};

use crate::client::error::ApiError;
use crate::client::events::{CANNOT_SIGN, NOT_APPROVED, Subject};
use crate::client::object::{Object, Resource};
use crate::controller::context::Context;
use crate::controller::metrics::Wait;

/// After this many transient errors in a row, a request counts as stuck.
pub(crate) const MAX_QUIET_RETRIES: u32 = 6;

pub(crate) enum Next {
    /// Whatever happens to the request now, the watch will say.
    Forget,
    /// It was denied or marked Failed, and is forgotten too.
    Refused,
    /// Until what it concerns, or a file, changes.
    Wait,
    Retry,
}

/// What has been tried for one version of a request. A message may be long, so only its hash is kept.
#[derive(Clone, Default)]
pub(super) struct History {
    pub(super) attempts: u32,
    pub(super) wait: Wait,
    logged: Option<u64>,
    event: Option<(u64, Instant)>,
}

pub(crate) struct Turn<'a> {
    context: &'a Context<'a>,
    /// What its Events are about.
    pub(crate) subject: Subject,
    /// That of a pod's request, for the log.
    pub(crate) pod: Option<String>,
    name: String,
    pub(crate) signer: &'a str,
    history: &'a mut History,
    began: Instant,
}

/// A write that is cut off, or gets no clear answer, may still have been stored. Dropping this
/// logs its certificate, so that none is in use without a line.
struct Unconfirmed<'a>(Option<(&'a Turn<'a>, &'a Issued, &'a str)>);

impl History {
    pub(super) fn has_event(&self) -> bool {
        self.event.is_some()
    }
}

impl<'a> Turn<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        resource: Resource,
        object: &Object,
        signer: &'a str,
        history: &'a mut History,
    ) -> Self {
        let subject = Subject { resource, key: object.key.clone(), uid: object.uid.clone() };
        Self { context, subject, pod: None, name: object.key.to_string(), signer, history, began: Instant::now() }
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.history.attempts
    }

    /// Leaves the request to someone else, with no word.
    pub(crate) fn pass(&mut self, wait: Wait) -> Next {
        self.history.wait = wait;
        Next::Wait
    }

    /// Awaits the write of a certificate, and tells how that went.
    pub(crate) async fn store(
        &mut self,
        issued: &Issued,
        requester: &str,
        write: impl Future<Output = Result<(), ApiError>>,
    ) -> Next {
        let mut unconfirmed = Unconfirmed(Some((self, issued, requester)));
        let result = write.await;
        unconfirmed.0.take_if(|_| !result.as_ref().is_err_and(ApiError::is_unclear));
        drop(unconfirmed);
        if let Err(error) = result {
            return self.after_error(Wait::CannotSign, &error).await;
        }
        self.context.metrics.observe_signing(self.signer, self.began.elapsed());
        self.context.metrics.count(self.signer, "issued");
        self.log_issuance("issued", issued, requester);
        for finding in issued.trust_warnings() {
            let reason = printable(&finding.message);
            warn!(request = self.name, code = finding.code, reason = &*reason, "may not be trusted");
            self.tell("IssuedWithWarning", &reason).await;
        }
        Next::Forget
    }

    pub(crate) async fn after_error(&mut self, wait: Wait, error: &ApiError) -> Next {
        if error.is_too_large() {
            // The server's own message has the size, which differs from one signature to the next.
            let message = "with its answer, the request would be too large for the API server to store";
            self.stuck(if wait == Wait::CannotSign { Wait::TooLarge } else { Wait::NotApproved }, message, Next::Wait)
                .await
        } else if error.is_lost_race() && self.attempts() < MAX_QUIET_RETRIES {
            // The watch brings the newer version first. A proxy may say 404 too, so there is a retry.
            Next::Retry
        } else {
            self.retry(wait, &error.to_string(), error.is_lasting()).await
        }
    }

    /// The requester is told of a fault that lasts, or that keeps coming.
    pub(crate) async fn retry(&mut self, wait: Wait, error: &str, is_lasting: bool) -> Next {
        if is_lasting || self.attempts() >= MAX_QUIET_RETRIES {
            return self.stuck(wait, error, Next::Retry).await;
        }
        warn!(request = self.name, error, "will retry");
        Next::Retry
    }

    /// `wait` says whose fault it is.
    pub(crate) async fn stuck(&mut self, wait: Wait, message: &str, next: Next) -> Next {
        self.leave("stuck", wait, message, next).await
    }

    /// The request does not meet the rules for approval.
    pub(crate) async fn pending(&mut self, message: &str, next: Next) -> Next {
        self.leave("pending", Wait::NotApproved, message, next).await
    }

    async fn leave(&mut self, outcome: &'static str, wait: Wait, message: &str, next: Next) -> Next {
        self.history.wait = wait;
        match self.history.logged.replace(hash(message)) {
            None => self.log(outcome, message),
            Some(earlier) if earlier != hash(message) => self.log_uncounted(outcome, message),
            Some(_) => {}
        }
        let reason = if matches!(wait, Wait::NotApproved | Wait::CannotApprove) { NOT_APPROVED } else { CANNOT_SIGN };
        if self.tell(reason, message).await { next } else { Next::Retry }
    }

    /// Writes the request's Event, unless that is recent and says the same. False if it is worth trying again.
    pub(crate) async fn tell(&mut self, reason: &str, message: &str) -> bool {
        let period = self.context.settings.event_period();
        if self.history.event.is_some_and(|(told, time)| told == hash(message) && time.elapsed() < period) {
            return true;
        }
        if let Err(error) = self.context.api.warn(&self.subject, reason, message).await {
            warn!(request = self.name, %error, "cannot write an Event");
            if !error.is_lasting() {
                return false;
            }
        }
        self.history.event = Some((hash(message), Instant::now()));
        true
    }

    pub(crate) fn log(&self, outcome: &'static str, reason: &str) {
        self.context.metrics.count(self.signer, outcome);
        self.log_uncounted(outcome, reason);
    }

    pub(crate) fn log_uncounted(&self, outcome: &str, reason: &str) {
        info!(request = self.name, pod = self.pod, signer = self.signer, reason = &*printable(reason), "{outcome}");
    }

    fn log_issuance(&self, message: &str, issued: &Issued, requester: &str) {
        let certificate = &issued.certificate;
        let Some(request) = &issued.report.request else { return };
        let names =
            [&request.dns_names, &request.ip_addresses, &request.email_addresses, &request.uris].into_iter().flatten();
        info!(
            request = self.name,
            pod = self.pod,
            signer = self.signer,
            serial = certificate.serial,
            subject = &*printable(&issued.subject()),
            names = &*printable(&names.map(String::as_str).collect::<Vec<_>>().join(", ")),
            requester = &*printable(requester),
            not_after = %certificate.not_after,
            warnings = certificate.findings.iter().map(|finding| finding.code).collect::<Vec<_>>().join(", "),
            "{message}"
        );
    }
}

impl Drop for Unconfirmed<'_> {
    fn drop(&mut self) {
        if let Some((turn, issued, requester)) = self.0 {
            turn.log_issuance("may have issued", issued, requester);
        }
    }
}

pub(crate) fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}
