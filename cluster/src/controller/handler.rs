//! One request's turn: sign it, approve it, or say why not.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use csrkit::{ApprovalAction, ApprovalDecision, Issued, Reserved, State, Timestamp, printable};
use kube::ResourceExt;
use tracing::{info, warn};

use super::decide::{self, PATIENCE, Recovery, Signing};
use super::material::Material;
use super::metrics::Metrics;
use super::nodes::{NodeState, NodeView};
use super::queue::{History, Next};
use super::reserved::{ReservedCache, Unreadable};
use super::settings::Settings;
use crate::client::api::{Api, ApiError, Csr};
use crate::client::stored::{change_status, depends_on_nodes, state};

const RESERVED_MAX_AGE: Duration = Duration::from_secs(10);
/// The reason of the Event about a request that stays pending.
const NOT_APPROVED: &str = "NotApproved";
/// The reason of the Event about a request that is approved, and stays unsigned.
const CANNOT_SIGN: &str = "CannotSign";

pub(crate) struct Handler<'a> {
    pub(crate) api: &'a Api,
    pub(crate) metrics: &'a Metrics,
    pub(crate) material: &'a RefCell<Material>,
    pub(crate) nodes: &'a RefCell<NodeView>,
    pub(crate) reserved: ReservedCache,
    pub(crate) settings: &'a Settings,
}

/// A request on its turn.
struct Turn<'a> {
    api: &'a Api,
    metrics: &'a Metrics,
    csr: Csr,
    history: &'a mut History,
}

/// A write that is cut off, or gets no clear answer, may still have been stored. Dropping this
/// logs its certificate, so that none is in use without a line.
struct Unconfirmed<'a> {
    csr: &'a Csr,
    issued: Option<&'a Issued>,
}

impl Drop for Unconfirmed<'_> {
    fn drop(&mut self) {
        if let Some(issued) = self.issued {
            log_issuance("may have issued", self.csr, issued);
        }
    }
}

impl Handler<'_> {
    pub(crate) async fn handle(&self, csr: Csr, history: &mut History) -> Next {
        let mut turn = Turn { api: self.api, metrics: self.metrics, csr, history };
        if state(&turn.csr) == State::Approved { self.sign(&mut turn).await } else { self.approve(&mut turn).await }
    }

    async fn sign(&self, turn: &mut Turn<'_>) -> Next {
        let start = Instant::now();
        let signing = Timestamp::now()
            .map(|now| decide::signing(&turn.csr, &self.material.borrow(), self.settings.chain, now))
            .unwrap_or_else(|error| Signing::Retry(error.to_string()));
        match signing {
            Signing::Issue(issued, status) => {
                change_status(&mut turn.csr, status);
                self.issue(turn, &issued, start).await
            }
            Signing::Fail(message, status) => {
                change_status(&mut turn.csr, status);
                self.fail(turn, &message).await
            }
            Signing::Stuck(message) => turn.stuck(CANNOT_SIGN, &message, Next::Wait).await,
            Signing::Retry(message) => turn.stuck(CANNOT_SIGN, &message, Next::Retry).await,
            Signing::NotOurs => Next::Forget,
        }
    }

    async fn issue(&self, turn: &mut Turn<'_>, issued: &Issued, start: Instant) -> Next {
        let mut unconfirmed = Unconfirmed { csr: &turn.csr, issued: Some(issued) };
        let result = self.api.replace("status", &turn.csr).await;
        let is_unclear = matches!(result, Err(ApiError { code: None | Some(500..), .. }));
        if !is_unclear {
            unconfirmed.issued = None;
        }
        drop(unconfirmed);
        if let Err(error) = result {
            return turn.after_error(CANNOT_SIGN, &error).await;
        }
        self.metrics.observe_signing(&turn.csr.spec.signer_name, start.elapsed());
        turn.count("issued");
        log_issuance("issued", &turn.csr, issued);
        for finding in issued.trust_warnings() {
            let reason = printable(&finding.message);
            warn!(
                request = &*printable(&turn.csr.name_any()),
                code = finding.code,
                reason = &*reason,
                "may not be trusted"
            );
            turn.history.is_told = false;
            turn.tell("IssuedWithWarning", &reason).await;
        }
        Next::Forget
    }

    /// The Event comes first, since a Failed request has no next turn.
    async fn fail(&self, turn: &mut Turn<'_>, message: &str) -> Next {
        if !turn.tell("SignerValidationFailure", message).await && turn.history.attempts < PATIENCE {
            return Next::Retry;
        }
        if let Err(error) = self.api.replace("status", &turn.csr).await {
            return turn.after_error(CANNOT_SIGN, &error).await;
        }
        turn.log("failed", message);
        Next::Forget
    }

    async fn approve(&self, turn: &mut Turn<'_>) -> Next {
        let is_serving = depends_on_nodes(&turn.csr) && self.material.borrow().needs_nodes();
        let decision = if is_serving { self.decide_serving(turn).await } else { self.decide(turn, None).await };
        let decision = match decision {
            Ok(decision) if decision.action == ApprovalAction::Ignore => return Next::Wait,
            Ok(decision) => decision,
            Err(next) => return next,
        };
        let result = match approval_message(self.api, &turn.csr, &decision).await {
            Ok(Some(message)) => self.api.approve(&turn.csr, message).await.map(|()| message),
            Ok(None) => {
                // No watch tells of a new role binding, or of an address that is no longer reserved.
                let is_polled = is_serving || decision.action == ApprovalAction::Review;
                let next = if is_polled { Next::Retry } else { Next::Wait };
                return turn.leave("pending", NOT_APPROVED, &decision.message, next).await;
            }
            Err(error) => Err(error),
        };
        match result {
            Ok(message) => turn.log("approved", message),
            Err(error) => return turn.after_error(NOT_APPROVED, &error).await,
        }
        Next::Forget
    }

    /// A recent reading of what is reserved is enough to wait, but only a new one is enough to approve.
    async fn decide_serving(&self, turn: &mut Turn<'_>) -> Result<ApprovalDecision, Next> {
        let start = Instant::now();
        let recent = self.reserved.get(self.api, |began| began.elapsed() < RESERVED_MAX_AGE).await;
        let decision = self.decide_with_nodes(turn, recent).await?;
        if decision.action != ApprovalAction::Approve {
            return Ok(decision);
        }
        let new = self.reserved.get(self.api, |began| began >= start).await;
        self.decide_with_nodes(turn, new).await
    }

    async fn decide_with_nodes(
        &self,
        turn: &mut Turn<'_>,
        reserved: Result<Reserved, Unreadable>,
    ) -> Result<ApprovalDecision, Next> {
        let state = self.nodes.borrow().state.clone();
        match (state, reserved) {
            (NodeState::Current, Ok(reserved)) => self.decide(turn, Some(reserved)).await,
            (NodeState::Loading, _) => Err(Next::Wait),
            (NodeState::Unavailable(error), _) => Err(turn.stuck(NOT_APPROVED, &error, Next::Wait).await),
            (NodeState::Current, Err(error)) if error.is_lasting || turn.history.attempts >= PATIENCE => {
                Err(turn.stuck(NOT_APPROVED, &error.message, Next::Retry).await)
            }
            (NodeState::Current, Err(error)) => {
                warn!(request = &*printable(&turn.csr.name_any()), error = error.message, "will retry");
                Err(Next::Retry)
            }
        }
    }

    async fn decide(&self, turn: &mut Turn<'_>, reserved: Option<Reserved>) -> Result<ApprovalDecision, Next> {
        let decision = decide::approval(
            &turn.csr,
            &self.material.borrow(),
            &self.nodes.borrow().nodes,
            reserved,
            self.settings.spelling,
        );
        match decision {
            Ok(decision) => Ok(decision),
            Err(error) => Err(turn.stuck(NOT_APPROVED, &error.to_string(), Next::Wait).await),
        }
    }
}

impl Turn<'_> {
    async fn after_error(&mut self, reason: &str, error: &ApiError) -> Next {
        match decide::recovery(error, self.history.attempts) {
            Recovery::Stuck => return self.stuck(reason, &error.to_string(), Next::Retry).await,
            Recovery::Retry => warn!(request = &*printable(&self.csr.name_any()), %error, "will retry"),
            Recovery::RetryQuietly => {}
        }
        Next::Retry
    }

    async fn stuck(&mut self, reason: &str, message: &str, next: Next) -> Next {
        self.leave("stuck", reason, message, next).await
    }

    async fn leave(&mut self, outcome: &'static str, reason: &str, message: &str, next: Next) -> Next {
        match self.history.reason.replace(message.into()) {
            None => self.log(outcome, message),
            Some(earlier) if *earlier != *message => self.log_uncounted(outcome, message),
            Some(_) => {}
        }
        if self.tell(reason, message).await { next } else { Next::Retry }
    }

    /// Writes the request's one Event. False if it is worth trying again.
    async fn tell(&mut self, reason: &str, message: &str) -> bool {
        if !self.history.is_told {
            let result = self
                .api
                .warn(&self.csr, reason, message)
                .await
                .inspect_err(|error| warn!(%error, "cannot write an Event"));
            self.history.is_told = result.map_or_else(|error| error.is_lasting(), |()| true);
        }
        self.history.is_told
    }

    fn log(&self, outcome: &'static str, reason: &str) {
        self.count(outcome);
        self.log_uncounted(outcome, reason);
    }

    fn log_uncounted(&self, outcome: &str, reason: &str) {
        info!(
            request = &*printable(&self.csr.name_any()),
            signer = self.csr.spec.signer_name,
            reason = &*printable(reason),
            "{outcome}"
        );
    }

    fn count(&self, outcome: &'static str) {
        self.metrics.count(&self.csr.spec.signer_name, outcome);
    }
}

fn log_issuance(message: &str, csr: &Csr, issued: &Issued) {
    let certificate = &issued.certificate;
    let Some(request) = &issued.report.request else { return };
    let names =
        [&request.dns_names, &request.ip_addresses, &request.email_addresses, &request.uris].into_iter().flatten();
    info!(
        request = &*printable(&csr.name_any()),
        signer = csr.spec.signer_name,
        serial = certificate.serial,
        subject = &*printable(&issued.subject()),
        names = &*printable(&names.map(String::as_str).collect::<Vec<_>>().join(", ")),
        requester = &*printable(csr.spec.username.as_deref().unwrap_or_default()),
        not_after = %certificate.not_after,
        warnings = certificate.findings.iter().map(|finding| finding.code).collect::<Vec<_>>().join(", "),
        "{message}"
    );
}

/// The message to approve with, if the request is to be approved.
pub(crate) async fn approval_message<'d>(
    api: &Api,
    csr: &Csr,
    decision: &'d ApprovalDecision,
) -> Result<Option<&'d str>, ApiError> {
    if decision.action == ApprovalAction::Approve {
        return Ok(Some(&decision.message));
    }
    Ok(api.first_allowed(csr, &decision.reviews).await?.map(|review| review.message))
}
