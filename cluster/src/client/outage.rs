//! Whether the API server is reachable and accepts our credentials, according to the latest call that shows it.

use std::time::{Duration, Instant};

use super::error::ApiError;

/// Watches are long, so without a check of its own an idle process would not notice a change for minutes.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);
const CHECK_INTERVAL_IN_OUTAGE: Duration = Duration::from_secs(4);

pub(super) struct Outage {
    pub(super) error: Option<ApiError>,
    checked: Instant,
}

impl Outage {
    pub(super) fn new(now: Instant) -> Self {
        Self { error: None, checked: now }
    }

    /// A write with no answer tells nothing, since it may only have waited for a slow webhook.
    pub(super) fn observe(&mut self, failure: Option<&ApiError>, is_read: bool, now: Instant) {
        if is_read || failure.is_none_or(|error| error.code.is_some()) {
            self.error = failure.filter(|error| error.code.is_none() || error.is_unauthorized()).cloned();
            self.checked = now;
        }
    }

    /// Returns true for one caller when a check is due. That caller should then make a call.
    pub(super) fn claim_check(&mut self, now: Instant) -> bool {
        let interval = if self.error.is_some() { CHECK_INTERVAL_IN_OUTAGE } else { CHECK_INTERVAL };
        let is_due = now.duration_since(self.checked) >= interval;
        if is_due {
            self.checked = now;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_from_a_server_that_knows_us_ends_an_outage() {
        let now = Instant::now();
        let mut outage = Outage::new(now);
        let mut after = |code, is_read| {
            outage.observe(Some(&ApiError::new(code, "")), is_read, now);
            outage.error.is_some()
        };
        assert!(!after(None, false));
        assert!(after(None, true));
        assert!(after(None, false));
        assert!(after(Some(401), false));
        assert!(!after(Some(409), false));
    }

    #[test]
    fn one_check_is_due_after_an_idle_minute_and_sooner_in_an_outage() {
        let start = Instant::now();
        let (mut outage, at) = (Outage::new(start), |seconds| start + Duration::from_secs(seconds));
        assert_eq!([59, 60, 60].map(|seconds| outage.claim_check(at(seconds))), [false, true, false]);
        outage.observe(Some(&ApiError::silence()), true, at(70));
        assert_eq!([71, 75].map(|seconds| outage.claim_check(at(seconds))), [false, true]);
    }
}
