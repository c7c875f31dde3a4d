//! The pauses between attempts to get a certificate.

use std::time::Duration;

use csrkit_store::Backoff;

pub(super) const SHORTEST: Duration = Duration::from_secs(2);
/// The kubelet's 2, 4, 8, 16 and 32 seconds.
pub(super) const USUAL: Backoff = Backoff::new(SHORTEST, Duration::from_secs(32));
/// A failed connection or write creates no request, so it may be tried more often.
pub(super) const OUTAGE: Backoff = Backoff::new(SHORTEST, Duration::from_secs(8));
/// For what only a change at the signer can fix.
pub(super) const SLOW: Backoff = Backoff::new(Duration::from_secs(10), Duration::from_secs(640));

/// How many attempts in a row have failed.
#[derive(Default)]
pub(super) struct Failures(u32);

impl Failures {
    /// Counts one more, and returns the pause before the next attempt.
    pub(super) fn add(&mut self, backoff: Backoff) -> Duration {
        let pause = backoff.delay(self.0);
        self.0 = self.0.saturating_add(1);
        pause
    }

    pub(super) fn reset(&mut self) {
        self.0 = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_kinds_of_failure_count_together_until_a_success() {
        let mut failures = Failures::default();
        assert_eq!([USUAL, USUAL, OUTAGE, OUTAGE].map(|backoff| failures.add(backoff).as_secs()), [2, 4, 8, 8]);
        failures.reset();
        assert_eq!(failures.add(SLOW).as_secs(), 10);
    }
}
