//! A signer's faults that an operator must fix. Each is logged with what to do, and shown in `csrkit_alarm`.

use std::time::{Duration, Instant};

use csrkit::printable;
use tracing::{error, info};

use super::metrics::Metrics;

/// A start or a rotation may pass through a fault, which is no cause for alarm.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

/// One kind of fault. The chart has an alert for each.
#[derive(Clone, Copy)]
pub(super) struct Reason {
    /// The metric's label.
    pub(super) label: &'static str,
    /// The message of the log line.
    pub(super) message: &'static str,
}

/// The gauge exists from its creation, and is reset when it is dropped.
pub(super) struct Alarm<'a> {
    metrics: &'a Metrics,
    signer: &'a str,
    reason: Reason,
    faulty_since: Option<Instant>,
    /// The problem that was logged, while the alarm is raised.
    raised: Option<String>,
}

impl<'a> Alarm<'a> {
    pub(super) fn new(metrics: &'a Metrics, signer: &'a str, reason: Reason) -> Self {
        metrics.set_alarm(signer, reason.label, false);
        Self { metrics, signer, reason, faulty_since: None, raised: None }
    }

    /// `problem` says what is wrong and what to do. Call this again soon while [`is_pending`](Self::is_pending).
    pub(super) fn set(&mut self, problem: Option<String>) {
        let (signer, Reason { label, message }) = (self.signer, self.reason);
        self.faulty_since = problem.as_ref().map(|_| self.faulty_since.unwrap_or_else(Instant::now));
        let has_lasted = self.faulty_since.is_some_and(|since| since.elapsed() >= GRACE_PERIOD);
        let raised = if has_lasted { problem } else { None };
        if raised == self.raised {
            return;
        }
        self.metrics.set_alarm(signer, label, raised.is_some());
        match &raised {
            Some(problem) => error!(signer, alarm = label, error = &*printable(problem), "{message}"),
            None => info!(signer, alarm = label, "the alarm is over"),
        }
        self.raised = raised;
    }

    pub(super) fn is_raised(&self) -> bool {
        self.raised.is_some()
    }

    /// Whether there is a fault that has yet to outlast the grace period.
    pub(super) fn is_pending(&self) -> bool {
        self.faulty_since.is_some() && !self.is_raised()
    }
}

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.metrics.set_alarm(self.signer, self.reason.label, false);
    }
}
