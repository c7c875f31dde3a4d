//! An object that lacks the CAs or was written recently: when to write it next, how it counts, and what to report.

use std::time::{Duration, Instant};

use csrkit_store::Backoff;

use super::need::{Cause, Need, Problem};
use super::write_history::WriteHistory;
use crate::client::events::{CANNOT_PUBLISH, TRUST_CONTESTED, TRUST_IN_MANIFEST};
use crate::controller::runner::hash;

/// An object that has waited this long counts as stale, even if no write has failed.
pub(super) const GRACE_PERIOD: Duration = Duration::from_secs(10);
const PLATFORM_BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(15));
const REFUSAL_BACKOFF: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(120));
/// A change may have fixed an object that failed, so it is tried again this soon after the last attempt.
const RETRY_AFTER_CHANGE: Duration = Duration::from_secs(1);
/// Losing a race with another writer is normal, unless it happens this often in a row.
const MAX_LOST_RACES: u32 = 3;
const REVERTED: &str = "A mutating admission webhook or policy changes the write before it is stored";

/// One version of an object.
#[derive(Clone, Default)]
pub(super) struct ObjectState {
    /// Both are empty if the object does not exist.
    pub(super) uid: String,
    pub(super) version: String,
    pub(super) need: Need,
}

/// How a turn has ended.
pub(super) enum Outcome {
    /// The write succeeded, and the API server has stored this state.
    Written(ObjectState),
    Fetched(ObjectState),
    LostRace,
    Failed(Problem),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Idle,
    WaitingUntil(Instant),
    Queued,
    RunningSince(Instant),
}

/// What the log and an Event say of an object.
#[derive(Hash)]
pub(super) struct Notice {
    pub(super) uid: String,
    pub(super) reason: &'static str,
    pub(super) text: String,
}

#[derive(Default)]
pub(super) struct Tracked {
    pub(super) seen: ObjectState,
    pub(super) phase: Phase,
    /// This is false from the start of a list until the list includes the object.
    pub(super) is_listed: bool,
    /// Whether our version may be outdated, so that the next turn reads the object.
    pub(super) must_fetch: bool,
    /// Whether the running turn writes the CAs.
    is_repairing: bool,
    changed_during_turn: bool,
    stale_since: Option<Instant>,
    last_attempt: Option<Instant>,
    failures: u32,
    problem: Option<Problem>,
    writes: WriteHistory,
    /// A sentence that says who undid the last write.
    undone_by: String,
    /// What to change in the object's manifest. It is kept after our write, which removes the evidence from the object.
    advice: Option<String>,
    /// The hash of the last notice, and when to repeat it.
    reported: Option<(u64, Instant)>,
}

impl Tracked {
    pub(super) fn new(seen: ObjectState, now: Instant) -> Self {
        let mut tracked = Self { is_listed: true, ..Self::default() };
        tracked.set_state(seen, now);
        tracked.schedule(now);
        tracked
    }

    /// Records what the watch has seen, and returns whether that undoes a write.
    pub(super) fn observe(&mut self, seen: ObjectState, now: Instant) -> bool {
        self.is_listed = true;
        if !seen.version.is_empty() && seen.version == self.seen.version {
            return false;
        }
        self.set_state(seen, now);
        if let Phase::RunningSince(_) = self.phase {
            self.changed_during_turn = true;
            return false;
        }
        let is_undone = self.check_undone(now);
        if self.phase != Phase::Queued {
            self.schedule(self.next_attempt_after_change(now));
        }
        is_undone
    }

    /// Returns false if the object no longer needs the turn that it was queued for.
    pub(super) fn begin_turn(&mut self, now: Instant) -> bool {
        self.schedule(now);
        if !self.is_due(now) {
            return false;
        }
        (self.phase, self.last_attempt) = (Phase::RunningSince(now), Some(now));
        (self.is_repairing, self.changed_during_turn) = (self.seen.need.is_repair(), false);
        true
    }

    /// Returns whether a write has been undone. A change seen during the turn is newer than the outcome.
    pub(super) fn finish_turn(&mut self, outcome: Outcome, now: Instant) -> bool {
        let has_changed = self.changed_during_turn;
        let mut next_attempt = now;
        match outcome {
            Outcome::Written(ObjectState { need: Need::Release(_), .. }) if !self.is_repairing => {
                next_attempt += self.fail(Cause::Object, REVERTED.into());
            }
            Outcome::Written(stored) => {
                (self.failures, self.problem) = (0, None);
                let is_reverted = stored.need.is_repair();
                if self.is_repairing {
                    self.writes.note_write(now);
                }
                if !has_changed {
                    self.set_state(stored, now);
                }
                if is_reverted && self.check_undone(now) {
                    self.undone_by = REVERTED.into();
                    self.schedule(now);
                    return true;
                }
            }
            Outcome::Fetched(_) if has_changed => {}
            Outcome::Fetched(seen) => self.set_state(seen, now),
            Outcome::LostRace => {
                self.must_fetch = !has_changed;
                if self.failures + 1 < MAX_LOST_RACES {
                    self.failures += 1;
                } else {
                    next_attempt += self.fail(Cause::Object, "something else changes it before every write".into());
                }
            }
            Outcome::Failed(Problem { cause, text }) => next_attempt += self.fail(cause, text),
        }
        let is_undone = self.check_undone(now);
        self.schedule(if has_changed { self.next_attempt_after_change(now).min(next_attempt) } else { next_attempt });
        is_undone
    }

    pub(super) fn is_due(&self, now: Instant) -> bool {
        matches!(self.phase, Phase::WaitingUntil(due) if due <= now)
    }

    pub(super) fn is_retry(&self) -> bool {
        self.failures > 0 || self.writes.is_contested()
    }

    /// Whether forgetting the object would lose only the time of our write.
    pub(super) fn is_settled(&self) -> bool {
        self.needs_nothing() && !self.writes.was_undone()
    }

    pub(super) fn is_expired(&self, now: Instant) -> bool {
        self.needs_nothing() && self.writes.is_expired(now)
    }

    /// Returns why the object counts as stale, if it does. `is_starved` says that its namespace waits behind others.
    pub(super) fn staleness(&self, is_starved: bool, now: Instant) -> Option<Cause> {
        let is_overdue = |since: Instant| now >= since + GRACE_PERIOD;
        let has_waited = self.stale_since.is_some_and(is_overdue);
        let hangs = matches!(self.phase, Phase::RunningSince(since) if is_overdue(since));
        match (&self.seen.need, &self.problem) {
            (Need::ManualFix(_), _) => Some(Cause::Object),
            (Need::Wait(problem), _) if has_waited => Some(problem.cause),
            (need, Some(problem)) if need.is_repair() => Some(problem.cause),
            (need, _) if need.is_repair() && (hangs || has_waited && is_starved) => Some(Cause::Platform),
            _ if has_waited || self.writes.is_contested() => Some(Cause::Object),
            _ => None,
        }
    }

    /// Returns the notice if it is new, or due to be repeated.
    pub(super) fn due_notice(&self, now: Instant) -> Option<Notice> {
        let is_repeat_due = self.reported.is_some_and(|(_, repeat_at)| now >= repeat_at);
        self.notice(now).filter(|notice| is_repeat_due || self.is_new(notice))
    }

    pub(super) fn is_new(&self, notice: &Notice) -> bool {
        self.reported.is_none_or(|(last, _)| last != hash(notice))
    }

    pub(super) fn note_reported(&mut self, notice: &Notice, repeat_at: Instant) {
        self.reported = Some((hash(notice), repeat_at));
    }

    pub(super) fn repeat_report_at(&mut self, time: Instant) {
        if let Some((_, repeat_at)) = &mut self.reported {
            *repeat_at = time;
        }
    }

    fn notice(&self, now: Instant) -> Option<Notice> {
        let has_waited = self.stale_since.is_some_and(|since| now >= since + GRACE_PERIOD);
        let (reason, text) = match (&self.seen.need, &self.problem) {
            (Need::ManualFix(text), _) => (CANNOT_PUBLISH, text.clone()),
            (Need::Wait(problem), _) if has_waited => (CANNOT_PUBLISH, problem.text.clone()),
            (need, Some(problem)) if need.is_repair() => (CANNOT_PUBLISH, problem.text.clone()),
            _ if self.writes.is_contested() => {
                let help = "Stop that writer, or remove this object's label. csrkit now writes less and less often";
                (TRUST_CONTESTED, format!("each write of the CAs is undone. {}. {help}", self.undone_by))
            }
            (Need::Release(_), Some(problem)) => {
                let help = "Leave the field that takes the CAs out of the manifest, or a server-side apply will fail";
                (TRUST_IN_MANIFEST, format!("{help}. csrkit cannot give up its ownership: {}", problem.text))
            }
            _ => (TRUST_IN_MANIFEST, self.advice.clone()?),
        };
        Some(Notice { uid: self.seen.uid.clone(), reason, text })
    }

    fn needs_nothing(&self) -> bool {
        self.phase == Phase::Idle && matches!(self.seen.need, Need::Nothing)
    }

    fn set_state(&mut self, mut seen: ObjectState, now: Instant) {
        if let Need::Fill(fill) = &mut seen.need {
            self.advice = fill.advice.take();
        }
        if seen.need.is_stale() {
            self.stale_since.get_or_insert(now);
        } else {
            self.stale_since = None;
        }
        // A failure to write the CAs says nothing about a release, and the other way round.
        if !seen.need.is_write() || seen.need.is_repair() != self.seen.need.is_repair() {
            (self.failures, self.problem) = (0, None);
        }
        if seen.uid.is_empty() {
            // An Event about a contest goes to the last object that had this name.
            (seen.uid, self.advice) = (std::mem::take(&mut self.seen.uid), None);
        }
        (self.seen, self.must_fetch) = (seen, false);
    }

    fn check_undone(&mut self, now: Instant) -> bool {
        if !self.seen.need.is_repair() || !self.writes.note_stale(now) {
            return false;
        }
        self.undone_by = match &self.seen.need {
            Need::Fill(fill) => fill.suspects.clone(),
            _ => "Something deletes the object, and the API server's audit log names it".into(),
        };
        true
    }

    /// Records a failure, and returns how long to wait.
    fn fail(&mut self, cause: Cause, text: String) -> Duration {
        let backoff = if cause == Cause::Platform { PLATFORM_BACKOFF } else { REFUSAL_BACKOFF };
        let delay = backoff.delay(self.failures);
        (self.failures, self.problem) = (self.failures.saturating_add(1), Some(Problem { cause, text }));
        delay
    }

    fn next_attempt_after_change(&self, now: Instant) -> Instant {
        match self.last_attempt {
            Some(last) if self.problem.is_some() => last + RETRY_AFTER_CHANGE,
            _ => now,
        }
    }

    fn schedule(&mut self, earliest: Instant) {
        self.phase = match self.writes.next_write() {
            _ if !self.seen.need.is_write() => Phase::Idle,
            Some(after_backoff) => Phase::WaitingUntil(after_backoff.max(earliest)),
            None => Phase::WaitingUntil(earliest),
        };
    }
}
