//! Decides which object is written next. Namespaces take turns, and each has a budget of memory, writes and reports.
//!
//! It calls no API server and reads no clock.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::need::{Cause, Need};
use super::tracked::{GRACE_PERIOD, Notice, ObjectState, Outcome, Phase, Tracked};
use crate::client::object::Key;
use crate::controller::runner::FairQueue;

/// A namespace's other objects are found again by a list, once there is room for them.
const MAX_TRACKED: usize = 2000;
/// Once all namespaces together have this many objects here, the budget of each falls to `MIN_TRACKED`.
const SHARED_TRACKED: usize = 20_000;
const MIN_TRACKED: usize = 20;
const MAX_RUNNING: usize = 32;
const MAX_RUNNING_IN_NAMESPACE: usize = 4;
/// The slots beyond these are kept for namespaces that have no write running.
const SHARED_SLOTS: usize = 8;
/// The pause between the lists of a namespace whose budget is mostly taken by objects that stay stale.
const SLOW_LIST_INTERVAL: Duration = Duration::from_secs(60);
const REPORT_BURST: u32 = 20;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);
/// Objects in these namespaces belong to the platform, not to a tenant. The empty name is the cluster scope.
const PLATFORM_NAMESPACES: [&str; 3] = ["", "kube-system", "kube-public"];

#[derive(Default)]
pub(super) struct Schedule {
    namespaces: HashMap<Rc<str>, Namespace>,
    /// Each namespace that has work is here at most once.
    turns: FairQueue<Rc<str>>,
    /// An upper bound for the number of objects in all namespaces. `advance` counts them again.
    tracked: usize,
    running: usize,
    undone: u64,
}

#[derive(Default)]
struct Namespace {
    objects: HashMap<Rc<str>, Tracked>,
    due: FairQueue<Rc<str>>,
    due_count: usize,
    queued_since: Option<Instant>,
    running: usize,
    /// Whether its last turn failed.
    is_failing: bool,
    /// Whether an object that needs something was left out for lack of room.
    has_overflowed: bool,
    list: List,
    reports: RateLimit,
    successes: RateLimit,
}

#[derive(Default)]
struct List {
    last_ended: Option<Instant>,
    running_since: Option<Instant>,
    has_failed: bool,
}

/// A rate limit for log lines or Events: a burst, and then one for each interval.
#[derive(Default)]
struct RateLimit {
    refilled_at: Option<Instant>,
}

pub(super) struct Job {
    pub(super) key: Key,
    /// This is None if the object must be read again.
    pub(super) write: Option<ObjectState>,
}

pub(super) struct Report {
    pub(super) key: Key,
    pub(super) notice: Notice,
    /// This is false if the report only keeps an Event from expiring.
    pub(super) is_new: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct StaleCounts {
    pub(super) platform: usize,
    pub(super) tenants: usize,
    /// How many namespaces the tenants' objects are in.
    pub(super) tenant_namespaces: usize,
}

impl Schedule {
    /// Records what the watch has seen.
    pub(super) fn observe(&mut self, key: &Key, seen: ObjectState, now: Instant) {
        let is_idle = matches!(seen.need, Need::Nothing);
        if is_idle && !self.namespaces.contains_key(key.namespace.as_str()) {
            return;
        }
        let budget = self.budget();
        let namespace = self.namespaces.entry(key.namespace.as_str().into()).or_default();
        match namespace.objects.get_mut(key.name.as_str()) {
            Some(tracked) => self.undone += u64::from(tracked.observe(seen, now)),
            // During a list even an idle object is kept, so that the list cannot bring back an older version.
            None if is_idle && namespace.list.running_since.is_none() => return,
            None => self.tracked += usize::from(namespace.insert(&key.name, seen, budget, now)),
        }
        self.enqueue(key, now);
    }

    /// Records what the list of one namespace has seen, which may be older than what the watch has.
    pub(super) fn observe_listed(&mut self, key: &Key, seen: ObjectState, now: Instant) {
        if !matches!(seen.need, Need::Nothing) && self.find(key).is_none() {
            self.observe(key, seen, now);
        }
    }

    /// The watch starts again with a list of all namespaces. Every object keeps its history through that.
    pub(super) fn begin_relist(&mut self) {
        let all = self.namespaces.values_mut().flat_map(|namespace| namespace.objects.values_mut());
        all.for_each(|tracked| tracked.is_listed = false);
    }

    /// The objects that the watch's list has not brought again.
    pub(super) fn unlisted(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for (name, namespace) in &self.namespaces {
            let unlisted = namespace.objects.iter().filter(|(_, tracked)| !tracked.is_listed);
            keys.extend(unlisted.map(|(object, _)| Key::new(name, object)));
        }
        keys
    }

    pub(super) fn start(&mut self, now: Instant) -> Option<Job> {
        while self.running < MAX_RUNNING {
            let name = self.turns.pop()?;
            let Some(namespace) = self.namespaces.get_mut(&name) else { continue };
            namespace.queued_since = None;
            let may_share = self.running < SHARED_SLOTS && namespace.running < MAX_RUNNING_IN_NAMESPACE;
            // A namespace that is passed over here is queued again when one of its turns ends.
            if (namespace.running == 0 || may_share)
                && let Some(job) = namespace.start(&name, now)
            {
                self.running += 1;
                namespace.request_turn(&name, &mut self.turns, now);
                return Some(job);
            }
        }
        None
    }

    pub(super) fn finish(&mut self, key: &Key, outcome: Outcome, now: Instant) {
        self.running -= 1;
        let Some(namespace) = self.namespaces.get_mut(key.namespace.as_str()) else { return };
        namespace.running -= 1;
        namespace.is_failing = matches!(outcome, Outcome::Failed(_));
        if let Some(tracked) = namespace.objects.get_mut(key.name.as_str()) {
            self.undone += u64::from(tracked.finish_turn(outcome, now));
        }
        self.enqueue(key, now);
    }

    /// Queues what has become due, and forgets what has expired.
    pub(super) fn advance(&mut self, now: Instant) {
        self.namespaces.retain(|name, namespace| {
            if namespace.list.running_since.is_none() {
                namespace.objects.retain(|_, tracked| !tracked.is_expired(now));
                namespace.objects.shrink_to(namespace.objects.len() * 4);
            }
            let due = namespace.objects.iter().filter(|(_, tracked)| tracked.is_due(now));
            for object in Vec::from_iter(due.map(|(object, _)| object.clone())) {
                namespace.enqueue(&object, now);
            }
            namespace.request_turn(name, &mut self.turns, now);
            !namespace.is_unused(now)
        });
        self.tracked = self.namespaces.values().map(|namespace| namespace.objects.len()).sum();
    }

    /// Returns a namespace that has overflowed, and now has room. Only one is listed at a time.
    pub(super) fn start_list(&mut self, now: Instant) -> Option<Rc<str>> {
        let budget = self.budget();
        let waiting = self.namespaces.iter_mut().filter(|(_, namespace)| namespace.wants_list(budget, now));
        let (name, namespace) = waiting.min_by_key(|(_, namespace)| namespace.list.last_ended)?;
        namespace.objects.retain(|_, tracked| !tracked.is_settled());
        (namespace.has_overflowed, namespace.list.running_since) = (false, Some(now));
        Some(name.clone())
    }

    pub(super) fn finish_list(&mut self, name: &str, has_failed: bool, now: Instant) {
        if let Some(namespace) = self.namespaces.get_mut(name) {
            namespace.has_overflowed |= has_failed;
            namespace.list = List { last_ended: Some(now), running_since: None, has_failed };
        }
    }

    /// All the objects that a namespace has beyond its budget count as one.
    pub(super) fn count_stale(&self, now: Instant) -> StaleCounts {
        let mut counts = StaleCounts::default();
        let is_overdue = |since: Instant| now >= since + GRACE_PERIOD;
        for (name, namespace) in &self.namespaces {
            let is_starved = namespace.running == 0 && namespace.queued_since.is_some_and(is_overdue);
            let untracked = match namespace.list {
                List { has_failed: true, .. } => Some(Cause::Platform),
                List { running_since: Some(_), .. } => Some(Cause::Object),
                _ => namespace.has_overflowed.then_some(Cause::Object),
            };
            let tracked = namespace.objects.values().filter_map(|tracked| tracked.staleness(is_starved, now));
            let before = counts.tenants;
            for cause in tracked.chain(untracked) {
                if cause == Cause::Platform || PLATFORM_NAMESPACES.contains(&&**name) {
                    counts.platform += 1;
                } else {
                    counts.tenants += 1;
                }
            }
            counts.tenant_namespaces += usize::from(counts.tenants > before);
        }
        counts
    }

    /// Returns the reports that are due, within each namespace's rate limit. Each is repeated after `period`.
    pub(super) fn take_reports(&mut self, period: Duration, now: Instant) -> Vec<Report> {
        let mut reports = Vec::new();
        for (name, Namespace { objects, reports: limit, .. }) in &mut self.namespaces {
            if !limit.has_room(now) {
                continue;
            }
            // New notices go before repeated ones.
            let mut due = VecDeque::new();
            for (object, tracked) in objects {
                match tracked.due_notice(now) {
                    Some(notice) if tracked.is_new(&notice) => due.push_front((object, tracked, notice)),
                    Some(notice) => due.push_back((object, tracked, notice)),
                    None => {}
                }
            }
            for (object, tracked, notice) in due.into_iter().take_while(|_| limit.take(now)) {
                let is_new = tracked.is_new(&notice);
                tracked.note_reported(&notice, now + period);
                reports.push(Report { key: Key::new(name, object), notice, is_new });
            }
        }
        reports
    }

    /// Schedules the object's report again, because its Event was not written.
    pub(super) fn repeat_report_at(&mut self, key: &Key, time: Instant) {
        if let Some(tracked) = self.find(key) {
            tracked.repeat_report_at(time);
        }
    }

    pub(super) fn may_log_success(&mut self, key: &Key, now: Instant) -> bool {
        self.namespaces.get_mut(key.namespace.as_str()).is_some_and(|namespace| namespace.successes.take(now))
    }

    /// How many writes have been undone since the last call.
    pub(super) fn take_undone(&mut self) -> u64 {
        std::mem::take(&mut self.undone)
    }

    fn budget(&self) -> usize {
        if self.tracked < SHARED_TRACKED { MAX_TRACKED } else { MIN_TRACKED }
    }

    fn find(&mut self, key: &Key) -> Option<&mut Tracked> {
        self.namespaces.get_mut(key.namespace.as_str())?.objects.get_mut(key.name.as_str())
    }

    fn enqueue(&mut self, key: &Key, now: Instant) {
        if let Some(namespace) = self.namespaces.get_mut(key.namespace.as_str()) {
            namespace.enqueue(&key.name, now);
            namespace.request_turn(&key.namespace, &mut self.turns, now);
        }
    }
}

impl Namespace {
    /// Returns whether there was room.
    fn insert(&mut self, name: &str, seen: ObjectState, budget: usize, now: Instant) -> bool {
        if self.objects.len() >= budget && !self.has_overflowed && self.list.running_since.is_none() {
            self.objects.retain(|_, tracked| !tracked.is_settled());
        }
        let has_room = self.objects.len() < budget;
        if has_room {
            self.objects.insert(name.into(), Tracked::new(seen, now));
        } else if !matches!(seen.need, Need::Nothing) {
            self.has_overflowed = true;
        }
        has_room
    }

    fn enqueue(&mut self, name: &str, now: Instant) {
        let Some(tracked) = self.objects.get_mut(name).filter(|tracked| tracked.is_due(now)) else { return };
        tracked.phase = Phase::Queued;
        self.due_count += 1;
        self.due.push(&"".into(), name.into(), tracked.is_retry());
    }

    /// Asks for a turn, if the namespace has work and is not waiting for one.
    fn request_turn(&mut self, name: &str, turns: &mut FairQueue<Rc<str>>, now: Instant) {
        if self.due_count > 0 && self.queued_since.is_none() {
            self.queued_since = Some(now);
            let name = Rc::<str>::from(name);
            turns.push(&name, name.clone(), self.is_failing);
        }
    }

    fn start(&mut self, name: &str, now: Instant) -> Option<Job> {
        loop {
            let object = self.due.pop()?;
            self.due_count -= 1;
            if let Some(tracked) = self.objects.get_mut(&object)
                && tracked.begin_turn(now)
            {
                self.running += 1;
                let write = (!tracked.must_fetch).then(|| tracked.seen.clone());
                return Some(Job { key: Key::new(name, &object), write });
            }
        }
    }

    fn wants_list(&self, budget: usize, now: Instant) -> bool {
        if !self.has_overflowed {
            return false;
        }
        let taken = self.objects.values().filter(|tracked| !tracked.is_settled()).count();
        let has_waited = |pause| self.list.last_ended.is_none_or(|ended| now >= ended + pause);
        match taken {
            _ if taken >= budget => false,
            _ if taken > budget / 2 => self.due_count == 0 && has_waited(SLOW_LIST_INTERVAL),
            _ => !self.list.has_failed || has_waited(GRACE_PERIOD),
        }
    }

    /// A namespace is kept until its rate limits have recovered. Otherwise deleting every object would reset them.
    fn is_unused(&self, now: Instant) -> bool {
        let has_work = self.has_overflowed || self.list.running_since.is_some() || self.queued_since.is_some();
        self.objects.is_empty() && !has_work && self.reports.is_refilled(now) && self.successes.is_refilled(now)
    }
}

impl RateLimit {
    fn has_room(&self, now: Instant) -> bool {
        self.refilled_at.is_none_or(|time| time <= now + REPORT_INTERVAL * (REPORT_BURST - 1))
    }

    fn take(&mut self, now: Instant) -> bool {
        let has_room = self.has_room(now);
        if has_room {
            self.refilled_at = Some(self.refilled_at.unwrap_or(now).max(now) + REPORT_INTERVAL);
        }
        has_room
    }

    fn is_refilled(&self, now: Instant) -> bool {
        self.refilled_at.is_none_or(|time| time <= now)
    }
}

#[cfg(test)]
mod tests;
