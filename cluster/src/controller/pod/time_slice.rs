//! Long work shares the controller's one thread with the watches and the requests.

use std::time::{Duration, Instant};

use tokio::task::yield_now;

/// A yield polls every other job, so one after each small step would cost more than the work.
const LENGTH: Duration = Duration::from_millis(1);

pub(super) struct TimeSlice(Instant);

impl TimeSlice {
    pub(super) fn new() -> Self {
        Self(Instant::now())
    }

    pub(super) async fn yield_if_spent(&mut self) {
        if self.0.elapsed() >= LENGTH {
            yield_now().await;
            *self = Self::new();
        }
    }
}
