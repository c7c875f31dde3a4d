//! Notices that another writer keeps undoing our writes to an object, and backs off.

use std::time::{Duration, Instant};

use csrkit_store::Backoff;

/// A few overwrites in a row are still an upgrade and its rollback, so each is repaired at once.
const MAX_IMMEDIATE_REPAIRS: u32 = 3;
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));
/// The back-off ends when the object has been left alone for this long.
pub(super) const QUIET_PERIOD: Duration = Duration::from_secs(60);

/// The recent history of one object's name. It outlives the object, which may be deleted and created again.
#[derive(Default)]
pub(super) struct WriteHistory {
    /// Our last write, until it is seen to be undone.
    last_write: Option<Instant>,
    last_activity: Option<Instant>,
    next_write: Option<Instant>,
    undone: u32,
}

impl WriteHistory {
    pub(super) fn note_write(&mut self, now: Instant) {
        (self.last_write, self.last_activity, self.next_write) = (Some(now), Some(now), None);
    }

    /// Records that the object lacks the CAs, and returns whether that undoes our write.
    pub(super) fn note_stale(&mut self, now: Instant) -> bool {
        if self.last_activity.is_some() {
            self.last_activity = Some(now);
        }
        let Some(written) = self.last_write.take() else { return false };
        self.undone = if now >= written + QUIET_PERIOD { 1 } else { self.undone.saturating_add(1) };
        self.next_write =
            self.undone.checked_sub(MAX_IMMEDIATE_REPAIRS + 1).map(|delays| written + BACKOFF.delay(delays));
        true
    }

    /// Returns None if a write need not wait.
    pub(super) fn next_write(&self) -> Option<Instant> {
        self.next_write
    }

    /// This stays true while our latest write is briefly in place, so that an alert's `for` does not restart.
    pub(super) fn is_contested(&self) -> bool {
        self.undone > MAX_IMMEDIATE_REPAIRS
    }

    pub(super) fn was_undone(&self) -> bool {
        self.undone > 0
    }

    /// Whether the history of an object that needs nothing can be forgotten.
    pub(super) fn is_expired(&self, now: Instant) -> bool {
        self.last_activity.is_none_or(|last| now >= last + QUIET_PERIOD)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The whole seconds that each repair waits, if every write is undone after `held`.
    fn waits(held: Duration, rounds: usize) -> (Vec<u64>, WriteHistory) {
        let (mut history, mut now) = (WriteHistory::default(), Instant::now());
        let mut waits = Vec::new();
        for _ in 0..rounds {
            history.note_write(now);
            now += held;
            assert!(history.note_stale(now));
            assert!(!history.note_stale(now), "a write is undone only once");
            let wait = history.next_write().map_or(Duration::ZERO, |next| next.saturating_duration_since(now));
            waits.push(wait.as_secs());
            now += wait;
        }
        (waits, history)
    }

    #[test]
    fn a_few_overwrites_are_repaired_at_once_and_more_with_growing_delays() {
        assert!(!waits(Duration::ZERO, 3).1.is_contested());
        let (waits, history) = waits(Duration::ZERO, 40);
        assert_eq!(waits[..7], [0, 0, 0, 1, 2, 4, 8]);
        assert!((60..66).contains(&waits[39]) && history.is_contested());
    }

    #[test]
    fn overwrites_that_are_minutes_apart_never_become_a_contest() {
        let (waits, history) = waits(Duration::from_secs(180), 40);
        assert!(waits.iter().all(|wait| *wait == 0) && !history.is_contested());
    }

    #[test]
    fn an_object_that_was_never_written_is_not_undone() {
        let (mut history, now) = (WriteHistory::default(), Instant::now());
        assert!(!history.note_stale(now) && history.is_expired(now));
    }
}
