//! The one runner: it follows a kind of request, and gives each that needs something a turn.
//!
//! `kube::runtime::Controller` is not used. It keeps every object whole, stops at one that it cannot decode, and
//! knows no fair turns.

mod lanes;
mod queue;
mod turn;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::future::poll_fn;
use std::rc::Rc;
use std::time::Duration;

use csrkit::Timestamp;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub(super) use queue::Ticket;
use queue::{Job, Queue};
use tokio::sync::Notify;
use tracing::{info, warn};
pub(super) use turn::{Next, PATIENCE, Turn, hash};

use super::context::Context;
use super::metrics::{Backlog, Metrics};
use crate::client::object::{Object, Selection};
use crate::client::watch::{AfterLoss, Change};

/// Enough to keep the API server busy, even with a key that takes a tenth of a second.
const MOST_AT_ONCE: usize = 32;
/// Under a rate limit, new work waits behind the calls that are on their way. This many seconds of them will do.
const SECONDS_OF_CALLS: f64 = 0.2;
const BETWEEN_COUNTS: Duration = Duration::from_secs(1);

/// A kind of request.
pub(super) trait Kind {
    /// None if the object needs nothing from us.
    fn ticket(&self, object: &Object) -> Option<Ticket>;

    /// The object may be newer than its ticket.
    async fn handle(&self, object: Object, turn: &mut Turn<'_>) -> Next;
}

pub(super) struct Runner<'a> {
    context: &'a Context<'a>,
    selection: Selection,
    signers: BTreeSet<String>,
    queue: RefCell<Queue>,
    has_news: Notify,
    is_listed: Cell<bool>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(context: &'a Context<'a>, selection: Selection, signers: BTreeSet<String>) -> Self {
        let within_limit = |(rate, _): (f64, u32)| ((rate * SECONDS_OF_CALLS) as usize).clamp(1, MOST_AT_ONCE);
        let at_once = context.settings.connection.limit.map_or(MOST_AT_ONCE, within_limit);
        let queue = Queue::new(at_once, context.settings.event_period()).into();
        Self { context, selection, signers, queue, has_news: Notify::new(), is_listed: Cell::new(false) }
    }

    pub(super) async fn run(&self, kind: &impl Kind) -> Infallible {
        tokio::select! {
            never = self.follow(kind) => never,
            never = self.work(kind) => never,
            never = self.count() => never,
            never = self.context.on_reload(|| self.wake_all()) => never,
        }
    }

    /// Whether its kind has seen every request of the latest list.
    pub(super) fn is_listed(&self) -> bool {
        self.is_listed.get()
    }

    pub(super) fn wake_all(&self) {
        self.change(Queue::wake_all);
    }

    /// Wakes the requests whose [`Ticket::concern`] starts so.
    pub(super) fn wake(&self, concern: &str) {
        self.change(|queue| queue.wake_concerning(concern));
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue.borrow_mut());
        self.has_news.notify_one();
    }

    async fn follow(&self, kind: &impl Kind) -> Infallible {
        let plural = self.selection.resource.plural;
        let part = self.context.metrics.health.part(&self.name());
        part.fail("they have yet to be listed");
        let mut is_lost = false;
        let tell = |change| match change {
            Change::Put(object) => match kind.ticket(&object) {
                Some(ticket) => self.change(|queue| queue.put(object, ticket)),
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
        self.context.api.follow(&self.selection, AfterLoss::Resume, tell).await
    }

    async fn work(&self, kind: &impl Kind) -> Infallible {
        let mut running = FuturesUnordered::new();
        loop {
            running.extend(std::iter::from_fn(|| self.queue.borrow_mut().start()).map(|job| self.take_turn(kind, job)));
            tokio::select! {
                Some((job, next)) = running.next() => self.queue.borrow_mut().finish(job, next),
                () = poll_fn(|task| self.queue.borrow_mut().poll_timers(task)) => {}
                () = self.has_news.notified() => {}
            }
        }
    }

    async fn take_turn(&self, kind: &impl Kind, mut job: Job) -> (Job, Next) {
        let resource = self.selection.resource;
        let found = match job.object.take() {
            Some(kept) => Ok(Some(Rc::unwrap_or_clone(kept))),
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
        (job, next)
    }

    async fn count(&self) -> Infallible {
        loop {
            tokio::time::sleep(BETWEEN_COUNTS).await;
            let now = Timestamp::now().map_or(0, Timestamp::unix);
            let queue = self.queue.borrow();
            let mut backlogs = BTreeMap::<&str, Backlog>::new();
            for (ticket, wait, created) in queue.waiting() {
                backlogs.entry(&ticket.signer).or_default().add(wait, created.map_or(0, |time| now - time.unix()));
            }
            self.publish(self.context.metrics, &backlogs);
        }
    }

    fn publish(&self, metrics: &Metrics, backlogs: &BTreeMap<&str, Backlog>) {
        for signer in &self.signers {
            let backlog = backlogs.get(signer.as_str()).copied().unwrap_or_default();
            metrics.set_backlog(self.selection.resource.kind, signer, backlog);
        }
    }

    fn name(&self) -> String {
        match (self.selection.resource.plural, Vec::from_iter(&self.signers).as_slice()) {
            (plural, [only]) => format!("{plural} of {only}"),
            (plural, _) => plural.into(),
        }
    }
}

/// Nothing waits for a replica that does not lead.
impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.publish(self.context.metrics, &BTreeMap::new());
    }
}
