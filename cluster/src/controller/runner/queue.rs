//! The requests that still need something, and when each is due.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use csrkit::Timestamp;
use csrkit_store::Backoff;
use tokio::time::Instant;
use tokio_util::time::{DelayQueue, delay_queue};

use super::fair_queue::{FairQueue, Lane, Slots};
use super::quota::Quota;
use super::turn::{History, Next};
use crate::client::object::{Key, Object};
use crate::controller::metrics::Wait;

const BACKOFF: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(30));
/// An ordinary request has 2 to 5 kB. Larger ones are not cached, and are worked on one at a time.
const LARGE_REQUEST_BYTES: usize = 32 << 10;
const LARGE_SLOTS: Slots = Slots { shared: 1, spare: 0 };
/// A request that does not fit is fetched again for its turn.
const MAX_CACHED_BYTES: usize = 20 << 20;
/// An entry takes about 600 bytes. A requester's further requests are left out, and listed again later.
const MAX_ENTRIES_PER_REQUESTER: usize = 20_000;
/// Large requests take longer, so the pause after a turn grows with the size. It is 0.2 s for an ordinary request.
const DELAY_PER_BYTE: Duration = Duration::from_micros(100);

/// What the queue knows of a request.
pub(crate) struct QueueInfo {
    pub(crate) signer: Rc<str>,
    /// Requesters take turns with each other.
    pub(crate) requester: Rc<str>,
    /// The object that the request waits for, as a path that ends in a slash. A change to it wakes the request.
    pub(crate) wake_key: Option<Rc<str>>,
}

/// A request that is taken out for one turn. It is not handed out again before `finish`.
pub(super) struct Job {
    pub(super) key: Rc<Key>,
    pub(super) signer: Rc<str>,
    pub(super) requester: Rc<str>,
    /// This is None if the object was not cached, and must be fetched.
    pub(super) object: Option<Rc<Object>>,
    pub(super) history: History,
    version: Rc<str>,
    lane: LaneName,
}

#[derive(Default)]
pub(super) struct Queue {
    event_period: Duration,
    entries: HashMap<Rc<Key>, Entry>,
    wake_keys: BTreeSet<(Rc<str>, Rc<Key>)>,
    lanes: BTreeMap<LaneName, Lane>,
    running: HashMap<Rc<Key>, Running>,
    timers: DelayQueue<Rc<Key>>,
    cached_bytes: usize,
    pub(super) quota: Quota,
    /// On a standby nothing falls due.
    is_paused: bool,
}

/// Each signer has a lane, so that a slow one holds up no other. Large requests share the one without a name.
type LaneName = Option<Rc<str>>;

#[derive(Default)]
struct Running {
    woken_while_running: bool,
}

struct Entry {
    info: QueueInfo,
    version: Rc<str>,
    created: Option<Timestamp>,
    size: usize,
    cached: Option<Rc<Object>>,
    history: History,
    is_due: bool,
    /// This is false from the start of a list until the list includes the request.
    is_listed: bool,
    /// The next turn must not start earlier, even if the request is woken.
    not_before: Instant,
    timer: Option<delay_queue::Key>,
}

impl Queue {
    pub(super) fn new(event_period: Duration) -> Self {
        Self { event_period, quota: Quota::new(MAX_ENTRIES_PER_REQUESTER), ..Self::default() }
    }

    pub(super) fn put(&mut self, object: Object, info: QueueInfo) {
        if let Some(entry) = self.entries.get_mut(&object.key).filter(|old| *old.version == object.resource_version) {
            entry.is_listed = true;
            return;
        }
        self.remove(&object.key);
        if !self.quota.admit(&info.requester) {
            return;
        }
        let (key, size) = (Rc::new(object.key.clone()), object.size());
        let (version, created) = (object.resource_version.as_str().into(), object.created);
        let has_room = size < LARGE_REQUEST_BYTES && self.cached_bytes + size <= MAX_CACHED_BYTES;
        let cached = has_room.then(|| Rc::new(object.without_managed_fields()));
        self.cached_bytes += cached.as_ref().map_or(0, |object| object.size());
        self.wake_keys.extend(info.wake_key.clone().map(|wake_key| (wake_key, key.clone())));
        let (history, not_before) = (History::default(), Instant::now());
        let entry = Entry {
            info,
            version,
            created,
            size,
            cached,
            history,
            is_due: false,
            is_listed: true,
            not_before,
            timer: None,
        };
        self.entries.insert(key.clone(), entry);
        self.make_due(key);
    }

    pub(super) fn remove(&mut self, key: &Key) {
        let Some((key, entry)) = self.entries.remove_entry(key) else { return };
        self.cached_bytes -= entry.cached.map_or(0, |object| object.size());
        self.quota.release(&entry.info.requester);
        if let Some(timer) = entry.timer {
            self.timers.remove(&timer);
        }
        if let Some(wake_key) = entry.info.wake_key {
            self.wake_keys.remove(&(wake_key, key));
        }
    }

    pub(super) fn begin_list(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.is_listed = false);
    }

    pub(super) fn end_list(&mut self) {
        let unlisted = self.entries.iter().filter(|(_, entry)| !entry.is_listed).map(|(key, _)| key.clone());
        Vec::from_iter(unlisted).iter().for_each(|key| self.remove(key));
    }

    /// When a pause ends, every request falls due.
    pub(super) fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.lanes.values_mut().for_each(|lane| lane.due = FairQueue::default());
        self.entries.values_mut().for_each(|entry| entry.is_due = false);
        Vec::from_iter(self.entries.keys().cloned()).into_iter().for_each(|key| self.make_due(key));
    }

    pub(super) fn wake_all(&mut self) {
        Vec::from_iter(self.entries.keys().cloned()).into_iter().for_each(|key| self.wake(key));
    }

    pub(super) fn wake_by_prefix(&mut self, prefix: &str) {
        let from_prefix = self.wake_keys.range((Rc::from(prefix), Rc::default())..);
        let matching = from_prefix.take_while(|(wake_key, _)| wake_key.starts_with(prefix)).map(|(_, key)| key.clone());
        Vec::from_iter(matching).into_iter().for_each(|key| self.wake(key));
    }

    /// Returns `Ready` once a request has fallen due.
    pub(super) fn poll_timers(&mut self, task: &mut Context<'_>) -> Poll<()> {
        let Poll::Ready(Some(expired)) = self.timers.poll_expired(task) else { return Poll::Pending };
        let key = expired.into_inner();
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.timer = None;
        }
        self.make_due(key);
        Poll::Ready(())
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = (&QueueInfo, Wait, Option<Timestamp>)> {
        self.entries.values().map(|entry| (&entry.info, entry.history.wait, entry.created))
    }

    pub(super) fn start(&mut self, slots_for: impl Fn(&str) -> Slots) -> Option<Job> {
        for (name, lane) in &mut self.lanes {
            let slots = name.as_deref().map_or(LARGE_SLOTS, &slots_for);
            while let Some(key) = lane.pop(slots) {
                // A lane may still hold a request that has gone, or that was queued twice and has had its turn.
                let Some(entry) = self.entries.get_mut(&key).filter(|entry| entry.is_due) else { continue };
                entry.is_due = false;
                lane.take_slot(&entry.info.requester);
                self.running.insert(key.clone(), Running::default());
                return Some(Job {
                    key,
                    signer: entry.info.signer.clone(),
                    requester: entry.info.requester.clone(),
                    object: entry.cached.clone(),
                    history: entry.history.clone(),
                    version: entry.version.clone(),
                    lane: name.clone(),
                });
            }
        }
        None
    }

    pub(super) fn finish(&mut self, Job { key, requester, mut history, version, lane, .. }: Job, next: Next) {
        if let Some(lane) = self.lanes.get_mut(&lane) {
            lane.free_slot(&requester);
        }
        let is_outdated = self.running.remove(&key).is_some_and(|running| running.woken_while_running);
        let Some(entry) = self.entries.get_mut(&key) else { return };
        if entry.version != version {
            return self.make_due(key);
        }
        let pause = match next {
            Next::Forget | Next::Refused => return self.remove(&key),
            Next::Wait => history.event.is_some().then_some(self.event_period),
            Next::Retry => Some(BACKOFF.delay(history.attempts).min(self.event_period)),
        };
        // A turn without a retry or an Event only found that the request cannot be judged yet, so it does not count.
        if pause.is_some() {
            history.attempts = history.attempts.saturating_add(1);
            entry.not_before = Instant::now() + (DELAY_PER_BYTE * entry.size as u32).min(self.event_period);
        }
        entry.history = history;
        if let Some(pause) = if is_outdated { Some(Duration::ZERO) } else { pause } {
            self.set_timer(key, pause);
        }
    }

    fn wake(&mut self, key: Rc<Key>) {
        match self.running.get_mut(&key) {
            Some(running) => running.woken_while_running = true,
            None => self.set_timer(key, Duration::ZERO),
        }
    }

    fn set_timer(&mut self, key: Rc<Key>, pause: Duration) {
        let Some(entry) = self.entries.get_mut(&key).filter(|entry| !entry.is_due) else { return };
        let time = entry.not_before.max(Instant::now() + pause);
        match &entry.timer {
            Some(timer) => self.timers.reset_at(timer, time),
            None => entry.timer = Some(self.timers.insert_at(key, time)),
        }
    }

    /// A request that is running becomes due when it finishes.
    fn make_due(&mut self, key: Rc<Key>) {
        if self.is_paused || self.running.contains_key(&key) {
            return;
        }
        let Some(entry) = self.entries.get_mut(&key) else { return };
        entry.is_due = true;
        let lane = self.lanes.entry((entry.size < LARGE_REQUEST_BYTES).then(|| entry.info.signer.clone())).or_default();
        lane.due.push(&entry.info.requester, key, entry.history.attempts > 0);
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    const SLOTS: Slots = Slots { shared: 4, spare: 4 };

    fn put(queue: &mut Queue, name: &str, version: &str, size: usize) {
        put_for(queue, "requester", name, version, size);
    }

    fn put_for(queue: &mut Queue, requester: &str, name: &str, version: &str, size: usize) {
        let json = json!({ "metadata": { "name": name, "resourceVersion": version }, "spec": "a".repeat(size) });
        let info =
            QueueInfo { signer: "a".into(), requester: requester.into(), wake_key: Some(format!("{name}/").into()) };
        queue.put(Object::new(to_raw_value(&json).unwrap()).unwrap(), info);
    }

    fn queue() -> Queue {
        Queue::new(Duration::from_secs(60))
    }

    #[tokio::test]
    async fn a_request_that_changes_while_it_runs_is_run_again_afterwards_and_not_beside() {
        let mut queue = queue();
        put(&mut queue, "a", "1", 0);
        let old = queue.start(|_| SLOTS).unwrap();
        queue.remove(&Key::named("a"));
        put(&mut queue, "a", "2", 0);
        assert!(queue.start(|_| SLOTS).is_none());

        queue.finish(old, Next::Forget);
        let new = queue.start(|_| SLOTS).unwrap();
        assert_eq!(&*new.version, "2");
        queue.finish(new, Next::Forget);
        assert!(queue.entries.is_empty() && queue.wake_keys.is_empty() && queue.cached_bytes == 0);
    }

    #[tokio::test]
    async fn a_change_wakes_only_what_it_affects_and_is_not_missed_during_a_turn() {
        let mut queue = queue();
        put(&mut queue, "node-1", "1", 0);
        put(&mut queue, "node-10", "1", 0);
        let jobs = Vec::from_iter(std::iter::from_fn(|| queue.start(|_| SLOTS)));
        queue.wake_by_prefix("node-1/");
        jobs.into_iter().for_each(|job| queue.finish(job, Next::Wait));

        poll_fn(|task| queue.poll_timers(task)).await;
        assert_eq!(queue.start(|_| SLOTS).unwrap().key.name, "node-1");
        assert!(queue.start(|_| SLOTS).is_none() && queue.timers.is_empty());
    }

    #[tokio::test]
    async fn a_new_list_drops_what_it_lacks_and_repeats_no_work() {
        let mut queue = queue();
        ["stays", "goes"].into_iter().for_each(|name| put(&mut queue, name, "1", 0));
        while let Some(job) = queue.start(|_| SLOTS) {
            queue.finish(job, Next::Wait);
        }
        queue.begin_list();
        put(&mut queue, "stays", "1", 0);
        queue.end_list();
        assert_eq!(queue.waiting().count(), 1);
        assert!(queue.start(|_| SLOTS).is_none());
    }

    #[tokio::test]
    async fn a_requester_whose_turns_hang_leaves_a_slot_for_another() {
        let mut queue = queue();
        (0..10).for_each(|number| put(&mut queue, &number.to_string(), "1", 0));
        assert_eq!(std::iter::from_fn(|| queue.start(|_| SLOTS)).count(), 4);
        ["other-1", "other-2"].into_iter().for_each(|name| put_for(&mut queue, "other", name, "1", 0));
        assert_eq!(queue.start(|_| SLOTS).unwrap().key.name, "other-1");
        assert!(queue.start(|_| SLOTS).is_none());
    }

    #[tokio::test]
    async fn a_paused_queue_keeps_only_what_still_waits_and_then_starts_that() {
        let mut queue = queue();
        put(&mut queue, "waits", "1", 0);
        queue.set_paused(true);
        put(&mut queue, "answered", "1", 0);
        queue.remove(&Key::named("answered"));
        assert!(queue.lanes.values_mut().all(|lane| lane.pop(SLOTS).is_none()));

        queue.set_paused(false);
        assert_eq!(queue.start(|_| SLOTS).unwrap().key.name, "waits");
        assert!(queue.start(|_| SLOTS).is_none());
    }

    #[tokio::test]
    async fn large_requests_are_not_kept_and_run_one_at_a_time_beside_the_others() {
        let mut queue = queue();
        for (name, size) in [("large-1", LARGE_REQUEST_BYTES), ("large-2", LARGE_REQUEST_BYTES), ("small", 0)] {
            put(&mut queue, name, "1", size);
        }
        let started =
            std::iter::from_fn(|| queue.start(|_| SLOTS)).map(|job| (job.key.name.clone(), job.object.is_some()));
        assert_eq!(Vec::from_iter(started), [("large-1".into(), false), ("small".into(), true)]);
    }
}
