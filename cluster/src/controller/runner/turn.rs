//! One attempt at a request. Its outcome is reported in the log, the metrics and an Event.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Instant;

use csrkit::doctor::Event;
use csrkit::{ApprovalDecision, Issued, printable};
use serde_json::{Value, json};
use tracing::{info, warn};

use crate::client::error::ApiError;
use crate::client::events::{CANNOT_SIGN, NOT_APPROVED, Subject};
use crate::client::object::{Object, Resource};
use crate::controller::context::Context;
use crate::controller::metrics::Wait;

/// After this many transient errors in a row, a request counts as stuck.
pub(crate) const MAX_QUIET_RETRIES: u32 = 6;

pub(crate) enum Next {
    /// Drop the request. The watch reports any later change to it.
    Forget,
    /// Drop the request, which was denied or marked Failed.
    Refused,
    /// Keep the request until a file, or an object that it depends on, changes.
    Wait,
    Retry,
}

/// What has been tried for one version of a request. A message may be long, so only its hash is kept.
#[derive(Clone, Default)]
pub(super) struct History {
    pub(super) attempts: u32,
    pub(super) wait: Wait,
    logged: Option<u64>,
    /// The hash of the last Event's message, and when it was written.
    pub(super) event: Option<(u64, Instant)>,
}

pub(crate) struct Turn<'a> {
    context: &'a Context<'a>,
    /// The object that its Events are about.
    pub(crate) subject: Subject,
    event_annotations: Value,
    /// The log names this Pod for a PodCertificateRequest.
    pub(crate) pod: Option<String>,
    name: String,
    pub(crate) signer: &'a str,
    history: &'a mut History,
    began: Instant,
}

/// A write that is cut off, or gets no clear answer, may still have been stored. Dropping this
/// logs its certificate, so that every certificate in use is in the log.
struct Unconfirmed<'a>(Option<(&'a Turn<'a>, &'a Issued, &'a str)>);

impl<'a> Turn<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        resource: Resource,
        object: &Object,
        signer: &'a str,
        history: &'a mut History,
    ) -> Self {
        let subject = Subject { resource, key: object.key.clone(), uid: object.uid.clone() };
        let name = object.key.to_string();
        Self {
            context,
            subject,
            event_annotations: Value::Null,
            pod: None,
            name,
            signer,
            history,
            began: Instant::now(),
        }
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.history.attempts
    }

    /// Leaves the request to someone else, without a log line or an Event.
    pub(crate) fn wait_silently(&mut self, wait: Wait) -> Next {
        self.history.wait = wait;
        Next::Wait
    }

    /// Awaits the write of a certificate, and reports the outcome.
    pub(crate) async fn write_certificate(
        &mut self,
        issued: &Issued,
        requester: &str,
        write: impl Future<Output = Result<(), ApiError>>,
    ) -> Next {
        let mut unconfirmed = Unconfirmed(Some((self, issued, requester)));
        let result = write.await;
        if !result.as_ref().is_err_and(ApiError::is_unclear) {
            unconfirmed.0 = None;
        }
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
            self.write_event("IssuedWithWarning", &reason).await;
        }
        Next::Forget
    }

    pub(crate) async fn after_error(&mut self, wait: Wait, error: &ApiError) -> Next {
        if error.is_too_large() {
            // The server's own message has the size, which differs from one signature to the next.
            let message = "with its answer, the request would be too large for the API server to store";
            let wait = if wait == Wait::CannotSign { Wait::TooLarge } else { Wait::NotApproved };
            self.stuck(wait, message, Next::Wait).await
        } else if error.is_lost_race() && self.attempts() < MAX_QUIET_RETRIES {
            // The watch brings the newer version first. A proxy may say 404 too, so there is a retry.
            Next::Retry
        } else {
            self.retry(wait, &error.to_string(), error.is_lasting()).await
        }
    }

    /// An error that is permanent, or that keeps recurring, is also reported in an Event.
    pub(crate) async fn retry(&mut self, wait: Wait, error: &str, is_lasting: bool) -> Next {
        if is_lasting || self.attempts() >= MAX_QUIET_RETRIES {
            return self.stuck(wait, error, Next::Retry).await;
        }
        warn!(request = self.name, error, "will retry");
        Next::Retry
    }

    /// Reports that the request cannot proceed. `wait` is the reason that the metrics show.
    pub(crate) async fn stuck(&mut self, wait: Wait, message: &str, next: Next) -> Next {
        self.report_waiting("stuck", wait, message, next).await
    }

    /// Reports that the request does not meet the rules for approval.
    pub(crate) async fn pending(&mut self, decision: &ApprovalDecision, next: Next) -> Next {
        if decision.would_fail {
            self.event_annotations = json!({ Event::WOULD_FAIL: "true" });
        }
        let message = decision.describe(&self.context.settings.spelling);
        self.report_waiting("pending", Wait::NotApproved, &message, next).await
    }

    async fn report_waiting(&mut self, outcome: &'static str, wait: Wait, message: &str, next: Next) -> Next {
        self.history.wait = wait;
        match self.history.logged.replace(hash(message)) {
            None => self.log(outcome, message),
            Some(earlier) if earlier != hash(message) => self.log_uncounted(outcome, message),
            Some(_) => {}
        }
        let reason = if matches!(wait, Wait::NotApproved | Wait::CannotApprove) { NOT_APPROVED } else { CANNOT_SIGN };
        if self.write_event(reason, message).await { next } else { Next::Retry }
    }

    /// Writes the request's Event, unless a recent one says the same. Returns false if the write should be retried.
    pub(crate) async fn write_event(&mut self, reason: &str, message: &str) -> bool {
        let period = self.context.settings.event_period();
        if self.history.event.is_some_and(|(written, time)| written == hash(message) && time.elapsed() < period) {
            return true;
        }
        if let Err(error) = self.context.api.warn(&self.subject, reason, message, &self.event_annotations).await {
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
        info!(
            request = self.name,
            pod = self.pod,
            signer = self.signer,
            serial = certificate.serial,
            subject = &*printable(&issued.subject()),
            names = &*printable(&request.alt_names().collect::<Vec<_>>().join(", ")),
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

pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
