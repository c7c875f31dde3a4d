//! Sharing the one thread. A long list, a flood of events or a backlog always has more work ready.

use std::time::{Duration, Instant};

use tokio::task::yield_now;

/// A yield polls every other job, so one after each small step would cost more than the work.
const LENGTH: Duration = Duration::from_millis(2);

pub(crate) struct TimeSlice(Instant);

impl TimeSlice {
    pub(crate) fn new() -> Self {
        Self(Instant::now())
    }

    pub(crate) async fn yield_if_spent(&mut self) {
        if self.0.elapsed() >= LENGTH {
            yield_now().await;
            *self = Self::new();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn work_gives_way_once_the_slice_is_spent() {
        let gives_way = |began| TimeSlice(began).yield_if_spent().now_or_never().is_none();
        assert!(gives_way(Instant::now() - LENGTH));
        assert!(!gives_way(Instant::now() + Duration::from_secs(60)));
    }
}
