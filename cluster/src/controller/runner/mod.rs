//! Watches one kind of request, and gives a turn to each request that needs work. A turn is one attempt to handle it.

mod fair_queue;
mod queue;
mod quota;
mod refusals;
mod turn;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::convert::Infallible;
use std::future::poll_fn;
use std::rc::Rc;
use std::time::Duration;

use csrkit::Timestamp;
pub(super) use fair_queue::FairQueue;
use fair_queue::Slots;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub(super) use queue::QueueInfo;
use queue::{Job, Queue};
use refusals::Refusals;
use tokio::sync::Notify;
use tracing::{info, warn};
pub(super) use turn::{MAX_QUIET_RETRIES, Next, Turn, hash};

use super::context::Context;
use super::metrics::{Backlog, Wait};
use crate::client::object::{Object, Selection};
use crate::client::watch::Change;
use crate::time_slice::TimeSlice;

/// This keeps the API server busy, even with a key that takes a tenth of a second.
const MAX_CONCURRENT_TURNS: usize = 32;
/// Under a rate limit, new work waits behind the calls in flight. So only this many seconds of calls are started.
const MAX_SECONDS_IN_FLIGHT: f64 = 0.2;
const COUNT_INTERVAL: Duration = Duration::from_secs(1);

/// A kind of request.
pub(super) trait Kind {
    /// Returns None if the object needs nothing from us.
    fn queue_info(&self, object: &Object) -> Option<QueueInfo>;

    /// The object may be newer than the one that was queued.
    async fn handle(&self, object: Object, turn: &mut Turn<'_>) -> Next;
}

pub(super) struct Runner<'a> {
    context: &'a Context<'a>,
    selection: Selection,
    signers: BTreeSet<String>,
    queue: RefCell<Queue>,
    refusals: RefCell<Refusals>,
    changed: Notify,
    is_listed: Cell<bool>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(context: &'a Context<'a>, selection: Selection, signers: BTreeSet<String>) -> Self {
        let mut queue = Queue::new(context.settings.event_period());
        queue.set_paused(true);
        let (queue, refusals) = (queue.into(), RefCell::default());
        Self { context, selection, signers, queue, refusals, changed: Notify::new(), is_listed: Cell::new(false) }
    }

    pub(super) async fn run(&self, kind: &impl Kind) -> Infallible {
        let follow = async {
            loop {
                tokio::select! {
                    never = self.follow(kind) => match never {},
                    () = self.until_list_needed() => {}
                }
            }
        };
        tokio::select! {
            never = follow => never,
            never = self.follow_role() => never,
            never = self.work(kind) => never,
            never = self.report_backlogs() => never,
            never = self.wake_on_reload() => never,
        }
    }

    /// Whether the [`Kind`] has seen every request of the latest list.
    pub(super) fn is_listed(&self) -> bool {
        self.is_listed.get()
    }

    /// Wakes the requests whose [`QueueInfo::wake_key`] starts with this prefix.
    pub(super) fn wake(&self, prefix: &str) {
        self.update_queue(|queue| queue.wake_by_prefix(prefix));
    }

    fn update_queue(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue.borrow_mut());
        self.changed.notify_one();
    }

    async fn follow(&self, kind: &impl Kind) -> Infallible {
        let plural = self.selection.resource.plural;
        let part = self.context.metrics.health.part(&self.health_part_name());
        part.fail("they have yet to be listed");
        let mut is_lost = false;
        let on_change = |change| match change {
            Change::Put(object) => match kind.queue_info(&object) {
                Some(info) => self.update_queue(|queue| queue.put(object, info)),
                None => self.queue.borrow_mut().remove(&object.key),
            },
            Change::Deleted(object) => self.queue.borrow_mut().remove(&object.key),
            Change::Listing => {
                self.is_listed.set(false);
                self.queue.borrow_mut().begin_list();
            }
            Change::Listed | Change::Resumed => {
                self.is_listed.set(true);
                self.queue.borrow_mut().end_list();
                part.recover();
                if std::mem::take(&mut is_lost) {
                    info!("watching {plural} again");
                }
            }
            Change::Lost(error) => {
                is_lost = true;
                warn!(%error, "cannot watch {plural}");
                part.fail(error);
            }
        };
        self.context.api.follow(&self.selection, on_change).await
    }

    async fn until_list_needed(&self) {
        while !self.queue.borrow_mut().quota.take_needs_list() {
            tokio::time::sleep(COUNT_INTERVAL).await;
        }
    }

    async fn wake_on_reload(&self) -> Infallible {
        let mut reloads = self.context.config.subscribe();
        loop {
            let _ = reloads.changed().await;
            self.update_queue(Queue::wake_all);
        }
    }

    async fn follow_role(&self) -> Infallible {
        let mut roles = self.context.role.clone();
        loop {
            let is_active = roles.borrow().answers_requests();
            self.update_queue(|queue| queue.set_paused(!is_active));
            let _ = roles.wait_for(|role| role.answers_requests() != is_active).await;
        }
    }

    /// Each iteration starts only one turn, since a turn may block the thread to sign before its first await.
    async fn work(&self, kind: &impl Kind) -> Infallible {
        let mut running = FuturesUnordered::new();
        let mut slice = TimeSlice::new();
        loop {
            let job = self.queue.borrow_mut().start(|signer| self.slots(signer));
            let has_started = job.is_some();
            running.extend(job.map(|job| self.take_turn(kind, job)));
            tokio::select! {
                biased;
                Some(()) = running.next() => {}
                () = poll_fn(|task| self.queue.borrow_mut().poll_timers(task)) => {}
                () = async {}, if has_started => {}
                () = self.changed.notified() => {}
            }
            slice.yield_if_spent().await;
        }
    }

    /// Turns are fair only in the queue, so only a few running ones may wait for the rate limit or for the key.
    fn slots(&self, signer: &str) -> Slots {
        let mut turns = MAX_CONCURRENT_TURNS;
        if let Some((rate, _)) = self.context.settings.connection.limit {
            turns = ((rate * MAX_SECONDS_IN_FLIGHT) as usize).clamp(1, turns);
        }
        if let Some(Ok(ca)) = self.context.config().cas.get(signer) {
            return Slots { shared: turns.min(2 * ca.concurrency), spare: turns };
        }
        Slots { shared: turns, spare: turns }
    }

    async fn take_turn(&self, kind: &impl Kind, mut job: Job) {
        let resource = self.selection.resource;
        let found = match job.object.take() {
            Some(cached) => Ok(Some(Rc::unwrap_or_clone(cached))),
            None => self.context.api.find(resource, &job.key).await,
        };
        let next = match found {
            Ok(Some(object)) => {
                let mut turn = Turn::new(self.context, resource, &object, &job.signer, &mut job.history);
                kind.handle(object, &mut turn).await
            }
            Ok(None) => Next::Forget,
            Err(error) => {
                warn!(request = %job.key, %error, "will retry");
                Next::Retry
            }
        };
        if matches!(next, Next::Refused) {
            self.refusals.borrow_mut().add(job.signer.clone(), job.requester.clone());
        }
        self.queue.borrow_mut().finish(job, next);
    }

    /// Only the replica that answers requests counts them.
    async fn report_backlogs(&self) -> Infallible {
        loop {
            tokio::time::sleep(COUNT_INTERVAL).await;
            let is_active = self.context.role().answers_requests();
            self.set_gauges(&if is_active { self.backlogs() } else { BTreeMap::new() });
        }
    }

    /// Counts the waiting requests, by signer name.
    fn backlogs(&self) -> BTreeMap<Rc<str>, Backlog> {
        let now = self.context.api.server_time().or_else(|| Timestamp::now().ok()).map_or(0, Timestamp::unix);
        let (queue, mut refusals) = (self.queue.borrow(), self.refusals.borrow_mut());
        let mut refused = HashSet::<_>::from_iter(refusals.recent());
        let mut backlogs = BTreeMap::<Rc<str>, Backlog>::new();
        for (info, wait, created) in queue.waiting() {
            let age = created.map_or(0, |time| now - time.unix());
            backlogs.entry(info.signer.clone()).or_default().add(wait, &info.requester, age);
            if matches!(wait, Wait::NotAllowed | Wait::NotApproved) {
                refused.insert((&info.signer, &info.requester));
            }
        }
        for (signer, _) in refused {
            backlogs.entry(signer.into()).or_default().refused_requesters += 1;
        }
        backlogs
    }

    fn set_gauges(&self, backlogs: &BTreeMap<Rc<str>, Backlog>) {
        for signer in &self.signers {
            let backlog = backlogs.get(signer.as_str()).copied().unwrap_or_default();
            self.context.metrics.set_backlog(self.selection.resource.kind, signer, backlog);
        }
    }

    fn health_part_name(&self) -> String {
        match (self.selection.resource.plural, Vec::from_iter(&self.signers).as_slice()) {
            (plural, [only]) => format!("{plural} of {only}"),
            (plural, _) => plural.into(),
        }
    }
}

/// Resets the gauges of waiting requests.
impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.set_gauges(&BTreeMap::new());
    }
}
