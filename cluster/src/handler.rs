//! One request's turn: sign it, approve it, or say why not.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use csrkit::{
    ApprovalAction, ApprovalDecision, Approver, AwsLc, Certificate, Checked, InputError, Nodes, Options, Reserved,
    Timestamp, printable,
};
use getrandom::SysRng;
use k8s_openapi::ByteString;
use kube::ResourceExt;
use tracing::{info, warn};

use crate::Error;
use crate::api::{Api, ApiError, Csr};
use crate::material::Material;
use crate::metrics::Metrics;
use crate::nodes::{NodeState, NodeView};
use crate::queue::{History, Next};
use crate::reserved::{ReservedCache, Unreadable};
use crate::stored::{depends_on_nodes, has_condition, to_request};

/// After this many passing errors in a row, a request counts as stuck.
const PATIENCE: u32 = 6;
const RESERVED_MAX_AGE: Duration = Duration::from_secs(10);
/// The reason of the Event about a request that stays pending.
const NOT_APPROVED: &str = "NotApproved";

pub(crate) struct Handler<'a> {
    pub(crate) api: &'a Api,
    pub(crate) metrics: &'a Metrics,
    pub(crate) material: &'a RefCell<Material>,
    pub(crate) nodes: &'a RefCell<NodeView>,
    pub(crate) reserved: ReservedCache,
    pub(crate) chain: bool,
}

/// A request on its turn.
struct Turn<'a> {
    api: &'a Api,
    metrics: &'a Metrics,
    csr: Csr,
    history: &'a mut History,
}

enum Signed {
    Issued(Box<Checked>, Certificate),
    Failed(String),
}

/// A write that is cut off, or gets no clear answer, may still have been stored. Dropping this
/// logs its certificate, so that none is in use without a line.
struct Unconfirmed<'a>(&'a Csr, Option<&'a Signed>);

impl Drop for Unconfirmed<'_> {
    fn drop(&mut self) {
        if let Some(Signed::Issued(checked, certificate)) = self.1 {
            log_issuance("may have issued", self.0, checked, certificate);
        }
    }
}

impl Handler<'_> {
    pub(crate) async fn handle(&self, csr: Csr, history: &mut History) -> Next {
        let mut turn = Turn { api: self.api, metrics: self.metrics, csr, history };
        if has_condition(&turn.csr, "Approved") { self.sign(&mut turn).await } else { self.approve(&mut turn).await }
    }

    async fn sign(&self, turn: &mut Turn<'_>) -> Next {
        let start = Instant::now();
        if !self.material.borrow().cas.contains_key(&turn.csr.spec.signer_name) {
            return Next::Forget;
        }
        let signed = match self.set_status(&mut turn.csr) {
            Ok(signed) => signed,
            // Only a new CA or policy can help.
            Err(error) => return turn.stuck("CannotSign", &error.to_string(), Next::Wait).await,
        };
        // The Event comes first, since a Failed request has no next turn.
        if let Signed::Failed(message) = &signed
            && !turn.tell("SignerValidationFailure", message).await
            && turn.history.attempts < PATIENCE
        {
            return Next::Retry;
        }
        let mut unconfirmed = Unconfirmed(&turn.csr, Some(&signed));
        let result = self.api.replace("status", &turn.csr).await;
        unconfirmed.1.take_if(|_| !matches!(result, Err(ApiError { code: None | Some(500..), .. })));
        drop(unconfirmed);
        if let Err(error) = result {
            return turn.after_error("CannotSign", &error).await;
        }
        match signed {
            Signed::Issued(checked, certificate) => {
                self.metrics.observe_signing(&turn.csr.spec.signer_name, start.elapsed());
                turn.count("issued");
                log_issuance("issued", &turn.csr, &checked, &certificate);
            }
            Signed::Failed(message) => turn.log("failed", &message),
        }
        Next::Forget
    }

    fn set_status(&self, csr: &mut Csr) -> Result<Signed, Error> {
        let material = self.material.borrow();
        let (ca, key) = &*material.cas[&csr.spec.signer_name];
        let mut options = Options::new().signer(&csr.spec.signer_name).trust_requester(true);
        if let Some(policy) = material.policy_of(&csr.spec.signer_name) {
            options = options.policy(policy.clone());
        }
        let (request, now) = (to_request(csr)?, Timestamp::now()?);

        match request.check(&options, &AwsLc)?.into_checked() {
            Ok(checked) => {
                let certificate = ca.prepare(&checked, now, &mut SysRng)?.sign(key, &mut SysRng)?;
                let pem = if self.chain { &certificate.chain_pem } else { &certificate.pem };
                csr.status.get_or_insert_default().certificate = Some(ByteString(pem.clone().into()));
                Ok(Signed::Issued(checked.into(), certificate))
            }
            Err(csrkit::Error::Refused(refused)) => {
                let failed = request.with_failure(&refused, now)?.ok_or_else(|| refused.to_string())?;
                csr.status = serde_json::from_value(serde_json::to_value(failed)?["status"].take())?;
                Ok(Signed::Failed(refused.report().message.clone()))
            }
            Err(error) => Err(error.into()),
        }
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
        let decision = decide(&turn.csr, &self.material.borrow(), &self.nodes.borrow().nodes, reserved);
        match decision {
            Ok(decision) => Ok(decision),
            Err(error) => Err(turn.stuck(NOT_APPROVED, &error.to_string(), Next::Wait).await),
        }
    }
}

impl Turn<'_> {
    async fn after_error(&mut self, reason: &str, error: &ApiError) -> Next {
        if error.is_lasting() || self.history.attempts >= PATIENCE {
            return self.stuck(reason, &error.to_string(), Next::Retry).await;
        }
        // After a lost race the watch brings the newer version first; but a proxy may say 404 too.
        if !error.is_lost_race() {
            warn!(request = &*printable(&self.csr.name_any()), %error, "will retry");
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

fn log_issuance(message: &str, csr: &Csr, checked: &Checked, certificate: &Certificate) {
    let Some(request) = &checked.report().request else { return };
    let names =
        [&request.dns_names, &request.ip_addresses, &request.email_addresses, &request.uris].into_iter().flatten();
    info!(
        request = &*printable(&csr.name_any()),
        signer = csr.spec.signer_name,
        serial = certificate.serial,
        subject = &*printable(&checked.subject()),
        names = &*printable(&names.map(String::as_str).collect::<Vec<_>>().join(", ")),
        requester = &*printable(csr.spec.username.as_deref().unwrap_or_default()),
        not_after = %certificate.not_after,
        "{message}"
    );
}

pub(crate) fn decide(
    csr: &Csr,
    material: &Material,
    nodes: &Nodes,
    reserved: Option<Reserved>,
) -> Result<ApprovalDecision, InputError> {
    let approver = reserved.into_iter().fold(material.approver.clone(), Approver::reserved);
    approver.decide(&to_request(csr)?, nodes, &AwsLc)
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
