//! The back-off between attempts to renew a certificate.

use crate::time::Timestamp;

/// The shortest back-off in seconds, which is also the kubelet's.
const FIRST_DELAY: i64 = 2;
/// A certificate that has to be replaced within this many seconds does not end a back-off.
const MIN_USEFUL_LIFETIME: i64 = 4;

/// How an attempt to renew ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A new certificate was stored. A back-off follows all the same, in case it needs replacing at once.
    Stored,
    /// The server could not be reached. That creates no request, so it is retried more often.
    Outage,
    /// The request was denied, failed or went unanswered, or its answer was unusable.
    Refused,
    /// The signer still uses an old CA. Only a person can fix that, so it is retried rarely.
    StaleSigner,
}

/// The last attempt to renew.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    outcome: Outcome,
    ended: Timestamp,
    /// How many attempts directly before it ended in a similar way.
    repeats: u32,
}

impl Attempt {
    /// Records an attempt that has just ended.
    pub fn new(outcome: Outcome, previous: Option<Self>, now: Timestamp) -> Self {
        let repeats = match previous {
            Some(previous) if previous.is_repeated_by(outcome, now) => previous.repeats.saturating_add(1),
            _ => 0,
        };
        Self { outcome, ended: now, repeats }
    }

    /// Whether it ended without a new certificate.
    pub fn has_failed(self) -> bool {
        self.outcome != Outcome::Stored
    }

    /// Starts the back-off again from its shortest delay. Call this when the names or the CAs have changed.
    #[must_use]
    pub fn reset(self) -> Self {
        let outcome = if self.has_failed() { Outcome::Refused } else { self.outcome };
        Self { outcome, repeats: 0, ..self }
    }

    /// Ends the long wait for a stale signer, because even a certificate from its old CA is needed now.
    pub(super) fn urgent(self) -> Self {
        if self.outcome == Outcome::StaleSigner { self.reset() } else { self }
    }

    /// The time for the next attempt. It is at most halfway to the stored certificate's `expiry`.
    pub(super) fn retry_at(self, expiry: Option<Timestamp>, now: Timestamp, jitter: u32) -> Timestamp {
        // The clock has been set back, so the length of the wait so far is unknown.
        if now < self.ended {
            return now;
        }
        // Up to a tenth is added, so that requesters that failed together do not retry together.
        let mut delay = self.delay() + self.delay() * i64::from(jitter % 100) / 1000;
        let seconds_left = expiry.map_or(0, |expiry| expiry.unix() - self.ended.unix());
        // A signer whose certificates last only a moment must not be asked every second.
        let min_seconds_left = if self.has_failed() { 1 } else { MIN_USEFUL_LIFETIME };
        if seconds_left >= min_seconds_left {
            delay = delay.min((seconds_left / 2).max(1));
        }
        self.ended.shifted(delay).max(now)
    }

    fn delay(self) -> i64 {
        let (first, longest) = match self.outcome {
            Outcome::Stored | Outcome::Refused => (FIRST_DELAY, 32),
            Outcome::Outage => (FIRST_DELAY, 8),
            Outcome::StaleSigner => (10, 640),
        };
        first.saturating_mul(2_i64.saturating_pow(self.repeats)).min(longest)
    }

    fn is_repeated_by(self, outcome: Outcome, now: Timestamp) -> bool {
        match (self.outcome, outcome) {
            (Outcome::Stored, Outcome::Stored) => now <= self.ended.shifted(self.delay() + MIN_USEFUL_LIFETIME),
            (Outcome::Outage | Outcome::Refused, Outcome::Outage | Outcome::Refused) => true,
            (previous, outcome) => previous == outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::Outcome::{Outage, Refused, StaleSigner, Stored};
    use super::*;

    fn time(seconds: i64) -> Timestamp {
        Timestamp::from_unix(seconds).unwrap()
    }

    /// The delay after each of a series of attempts, which all start as early as they may.
    fn delays(outcomes: &[Outcome], expiry: Option<i64>, jitter: u32) -> Vec<i64> {
        let (mut last, mut now) = (None, time(0));
        let next_delay = |outcome: &Outcome| {
            let attempt = Attempt::new(*outcome, last, now);
            last = Some(attempt);
            now = attempt.retry_at(expiry.map(time), now, jitter);
            now.unix() - attempt.ended.unix()
        };
        outcomes.iter().map(next_delay).collect()
    }

    #[test]
    fn each_outcome_has_its_own_back_off() {
        assert_eq!(delays(&[Refused; 6], None, 0), [2, 4, 8, 16, 32, 32]);
        assert_eq!(delays(&[Refused; 6], None, 99), [2, 4, 8, 17, 35, 35]);
        assert_eq!(delays(&[StaleSigner; 8], None, 0), [10, 20, 40, 80, 160, 320, 640, 640]);
        assert_eq!(delays(&[Refused, Refused, Outage, Outage, Stored, StaleSigner], None, 0), [2, 4, 8, 8, 2, 10]);
    }

    #[test]
    fn no_back_off_outlasts_the_certificate() {
        for outcome in [Outage, Refused, StaleSigner] {
            for expiry in 1..1500 {
                let mut now = 0;
                for delay in delays(&[outcome; 30], Some(expiry), 99) {
                    assert!(delay >= 1 && (now >= expiry || now + delay <= expiry), "{outcome:?} {expiry} {now}");
                    now += delay;
                }
            }
        }
    }

    #[test]
    fn a_clock_that_is_set_back_ends_the_wait() {
        assert_eq!(Attempt::new(Refused, None, time(5000)).retry_at(None, time(100), 0), time(100));
    }
}
