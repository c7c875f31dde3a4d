//! What a replica may do, given what it has seen of the Lease.
//!
//! Only publishing needs a single writer. A request takes one answer, from whoever writes first, so a standby may
//! answer requests long before it may take the Lease.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// A leader renews the Lease at least this often.
pub(super) const RENEW_INTERVAL: Duration = Duration::from_secs(1);
/// After two missed renewals, the leader is probably gone.
const MAX_SILENCE: Duration = Duration::from_millis(2500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The replica has yet to read the Lease.
    Undecided,
    /// The replica only keeps its caches current.
    Standby,
    /// The replica answers requests, because no leader is known to be ready.
    StandIn,
    /// The replica does everything. `until` is None if there is no election.
    Leader { until: Option<Instant> },
}

/// When the Lease was last seen to change. Only our own clock is used, since the holder's may be wrong.
pub(super) struct Observation<T> {
    pub(super) lease: T,
    since: Instant,
}

impl Role {
    pub(super) fn answers_requests(self) -> bool {
        matches!(self, Self::StandIn | Self::Leader { .. })
    }

    pub(super) fn leads(self) -> bool {
        matches!(self, Self::Leader { until } if until.is_none_or(|end| Instant::now() < end))
    }
}

impl<T: PartialEq> Observation<T> {
    pub(super) fn new(lease: T) -> Self {
        Self { lease, since: Instant::now() }
    }

    pub(super) fn update(&mut self, lease: T) {
        if lease != self.lease {
            *self = Self::new(lease);
        }
    }

    pub(super) fn is_older_than(&self, duration: Duration) -> bool {
        self.since.elapsed() >= duration
    }

    /// When a standby begins to answer requests, unless the Lease changes first.
    pub(super) fn stand_in_time(&self) -> Instant {
        self.since + MAX_SILENCE
    }
}

/// Runs `job` during each term as the leader.
pub(super) async fn while_leading(role: &watch::Receiver<Role>, job: impl AsyncFn() -> Infallible) -> Infallible {
    let mut changes = role.clone();
    loop {
        let _ = changes.wait_for(|role| role.leads()).await;
        let mut running = pin!(job());
        // A process that was frozen must not write once more before its Lease's thread has noticed.
        let term = poll_fn(|task| {
            let leads = role.borrow().leads();
            if leads { running.as_mut().poll(task).map(drop) } else { Poll::Ready(()) }
        });
        tokio::select! {
            () = term => {}
            _ = changes.wait_for(|role| !role.leads()) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tokio::time::{advance, sleep, timeout};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_change_of_the_lease_counts_as_a_sign_of_life() {
        let start = Instant::now();
        let mut seen = Observation::new("first");
        advance(Duration::from_secs(2)).await;
        seen.update("first");
        assert_eq!(seen.stand_in_time(), start + MAX_SILENCE);
        assert!(seen.is_older_than(Duration::from_secs(2)));

        seen.update("second");
        assert_eq!(seen.stand_in_time(), start + Duration::from_secs(2) + MAX_SILENCE);
        assert!(!seen.is_older_than(Duration::from_secs(1)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_leader_stops_writing_at_the_end_of_its_term_without_being_told() {
        let until = Some(Instant::now() + Duration::from_millis(10_500));
        let (_sender, role) = watch::channel(Role::Leader { until });
        let writes = Cell::new(0);
        let write_each_second = async || loop {
            sleep(Duration::from_secs(1)).await;
            writes.set(writes.get() + 1);
        };
        assert!(timeout(Duration::from_secs(60), while_leading(&role, write_each_second)).await.is_err());
        assert_eq!(writes.get(), 10);
    }
}
