//! Exponential back-off, for everything that is tried again.

use std::time::Duration;

/// Delays that double from `first` up to `longest`.
#[derive(Clone, Copy)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest }
    }

    /// Each delay is up to a tenth longer, so that what failed together is not retried together.
    pub fn delay(self, earlier_failures: u32) -> Duration {
        let delay = self.first.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(self.longest);
        delay + delay * (getrandom::u32().unwrap_or_default() % 100) / 1000
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_longest() {
        let backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(30));
        for (failures, seconds) in [(0, 2), (1, 4), (3, 16), (4, 30), (u32::MAX, 30)] {
            assert!((seconds * 1000..seconds * 1100).contains(&backoff.delay(failures).as_millis()));
        }
    }
}
