//! The pauses between attempts: the kubelet's 2, 4, 8, 16 and 32 seconds, each up to a tenth longer.

use std::time::Duration;

pub(super) const SHORTEST: Duration = Duration::from_secs(2);
const MOST_DOUBLINGS: u32 = 4;
const MOST_DOUBLINGS_IN_OUTAGE: u32 = 2;
const SHORTEST_SLOW: Duration = Duration::from_secs(10);
const MOST_SLOW_DOUBLINGS: u32 = 6;

#[derive(Default)]
pub(super) struct Backoff {
    failures: u32,
}

impl Backoff {
    pub(super) fn next(&mut self) -> Duration {
        self.doubling(SHORTEST, MOST_DOUBLINGS)
    }

    /// A failed connection or write creates no request, so it may be tried more often.
    pub(super) fn next_for_outage(&mut self) -> Duration {
        self.doubling(SHORTEST, MOST_DOUBLINGS_IN_OUTAGE)
    }

    /// From ten seconds to about ten minutes, for what only a change at the signer can mend.
    pub(super) fn next_slow(&mut self) -> Duration {
        self.doubling(SHORTEST_SLOW, MOST_SLOW_DOUBLINGS)
    }

    pub(super) fn reset(&mut self) {
        self.failures = 0;
    }

    fn doubling(&mut self, shortest: Duration, doublings: u32) -> Duration {
        let pause = shortest * (1 << self.failures.min(doublings));
        self.failures = self.failures.saturating_add(1);
        pause + pause * (getrandom::u32().unwrap_or_default() % 100) / 1000
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_32_seconds_and_start_again_after_a_success() {
        let mut backoff = Backoff::default();
        for seconds in [2, 4, 8, 16, 32, 32] {
            assert!((seconds * 1000..seconds * 1100).contains(&backoff.next().as_millis()));
        }
        assert_eq!(backoff.next_for_outage().as_secs(), 8);
        backoff.reset();
        assert_eq!(backoff.next().as_secs(), 2);
    }

    #[test]
    fn slow_pauses_double_up_to_about_ten_minutes() {
        let mut backoff = Backoff::default();
        for seconds in [10, 20, 40, 80, 160, 320, 640, 640] {
            assert!((seconds * 1000..seconds * 1100).contains(&backoff.next_slow().as_millis()));
        }
    }
}
