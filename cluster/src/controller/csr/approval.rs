//! Approves a pending request, or reports why it must wait.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use csrkit::{AccessReview, ApprovalAction, ApprovalDecision, Approver, AwsLc, KUBELET_SERVING, Reserved};

use super::nodes::NodeView;
use crate::client::csr::{Csr, requester_of};
use crate::client::error::ApiError;
use crate::client::reserved::{ReservedCache, Unreadable};
use crate::client::reviews::User;
use crate::controller::context::Context;
use crate::controller::metrics::Wait;
use crate::controller::runner::{Next, Turn};
use crate::controller::view::Freshness;

const RESERVED_MAX_AGE: Duration = Duration::from_secs(10);
const REFUSAL_MAX_AGE: Duration = Duration::from_secs(3);

pub(super) struct Approval<'a> {
    context: &'a Context<'a>,
    pub(super) nodes: NodeView,
    reserved: ReservedCache,
    refusals: RefCell<RefusedReviews>,
}

/// Caches refused access reviews, so that many retries by one requester cost one review. Success is never cached.
struct RefusedReviews {
    since: Instant,
    refused: HashSet<(User, Vec<&'static str>)>,
}

impl<'a> Approval<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        let refusals = RefusedReviews { since: Instant::now(), refused: HashSet::new() }.into();
        Self { context, nodes: NodeView::new(), reserved: ReservedCache::default(), refusals }
    }

    pub(super) async fn approve(&self, csr: &Csr, turn: &mut Turn<'_>) -> Next {
        let config = self.context.config();
        let is_serving = csr.signer == KUBELET_SERVING && config.needs_nodes();
        let decision = if is_serving {
            self.decide_serving(csr, turn).await
        } else {
            self.decide(&config.approver, csr, turn).await
        };
        let decision = match decision {
            Ok(decision) => decision,
            Err(next) => return next,
        };
        let message = match decision.action {
            ApprovalAction::Ignore => return turn.wait_silently(Wait::NeedsApproval),
            ApprovalAction::Approve => Ok(Some(decision.message.as_str())),
            ApprovalAction::Review => self.review(csr, &decision.reviews, turn.attempts() > 0).await,
            _ => Ok(None),
        };
        let result = match message {
            Ok(Some(message)) => self.context.api.approve(csr, message).await.map(|()| message),
            Ok(None) => {
                // Role bindings and reserved addresses are not watched, so these requests are polled.
                let is_polled = is_serving || decision.action == ApprovalAction::Review;
                return turn.pending(&decision, if is_polled { Next::Retry } else { Next::Wait }).await;
            }
            Err(error) => Err(error),
        };
        match result {
            Ok(message) => turn.log("approved", message),
            Err(error) => return turn.after_error(Wait::CannotApprove, &error).await,
        }
        Next::Forget
    }

    /// Returns the condition's message if a review allows the requester. A retry skips reviews that were just refused.
    async fn review(&self, csr: &Csr, reviews: &[AccessReview], is_retry: bool) -> Result<Option<&str>, ApiError> {
        let cache_key = (requester_of(&csr.object)?, reviews.iter().map(|review| review.subresource).collect());
        if is_retry && self.refusals.borrow_mut().recent().contains(&cache_key) {
            return Ok(None);
        }
        let message = self.context.api.first_allowed(&cache_key.0, reviews).await?;
        if message.is_none() {
            self.refusals.borrow_mut().recent().insert(cache_key);
        }
        Ok(message)
    }

    /// Cached reserved names are enough to leave a request pending, but they are read again before an approval.
    async fn decide_serving(&self, csr: &Csr, turn: &mut Turn<'_>) -> Result<ApprovalDecision, Next> {
        let start = Instant::now();
        let recent = self.reserved.get(self.context.api, |began| began.elapsed() < RESERVED_MAX_AGE).await;
        let decision = self.decide_with_nodes(csr, turn, recent).await?;
        if decision.action != ApprovalAction::Approve {
            return Ok(decision);
        }
        let new = self.reserved.get(self.context.api, |began| began >= start).await;
        self.decide_with_nodes(csr, turn, new).await
    }

    async fn decide_with_nodes(
        &self,
        csr: &Csr,
        turn: &mut Turn<'_>,
        reserved: Result<Reserved, Unreadable>,
    ) -> Result<ApprovalDecision, Next> {
        match (self.nodes.view.freshness(), reserved) {
            (Freshness::Current, Ok(reserved)) => {
                self.decide(&self.context.config().approver.clone().reserved(reserved), csr, turn).await
            }
            (Freshness::Loading, _) => Err(Next::Wait),
            (Freshness::Unavailable(error), _) => Err(turn.stuck(Wait::CannotApprove, &error, Next::Wait).await),
            (Freshness::Current, Err(error)) => {
                Err(turn.retry(Wait::CannotApprove, &error.message, error.is_lasting).await)
            }
        }
    }

    async fn decide(&self, approver: &Approver, csr: &Csr, turn: &mut Turn<'_>) -> Result<ApprovalDecision, Next> {
        let decision = approver.decide(&csr.request, &self.nodes.nodes(), &AwsLc);
        match decision {
            Ok(decision) => Ok(decision),
            Err(error) => Err(turn.stuck(Wait::CannotApprove, &error.to_string(), Next::Wait).await),
        }
    }
}

impl RefusedReviews {
    fn recent(&mut self) -> &mut HashSet<(User, Vec<&'static str>)> {
        if self.since.elapsed() >= REFUSAL_MAX_AGE {
            *self = Self { since: Instant::now(), refused: HashSet::new() };
        }
        &mut self.refused
    }
}
