//! A limit on calls a second, with a burst.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep};

pub(crate) struct Throttle {
    interval: Duration,
    /// How far calls may run ahead of the steady rate.
    burst_window: Duration,
    /// When the calls so far would have ended at the steady rate.
    caught_up: Cell<Instant>,
}

impl Throttle {
    pub(crate) fn new(per_second: f64, burst: u32) -> Self {
        let interval = Duration::from_secs_f64(per_second.max(0.001).recip());
        Self { interval, burst_window: interval * burst.saturating_sub(1), caught_up: Cell::new(Instant::now()) }
    }

    pub(crate) async fn wait(&self) {
        let now = Instant::now();
        let turn = self.caught_up.get().max(now);
        self.caught_up.set(turn + self.interval);
        sleep((turn - now).saturating_sub(self.burst_window)).await;
    }
}
