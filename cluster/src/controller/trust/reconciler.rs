//! Watches objects of one kind, writes the CAs to them, and reports failures in gauges and Events.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::pending;
use std::rc::Rc;
use std::time::{Duration, Instant};

use csrkit::printable;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper::Method;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::managers::FIELD_MANAGER;
use super::need::{Cause, Need, Problem};
use super::schedule::{Job, Report, Schedule, StaleCounts};
use super::targets::LABEL;
use super::tracked::{GRACE_PERIOD, ObjectState, Outcome};
use crate::client::error::ApiError;
use crate::client::events::{CANNOT_PUBLISH, Subject, TRUST_CONTESTED};
use crate::client::kinds::CONFIG_MAPS;
use crate::client::object::{Key, Object, Selection};
use crate::client::watch::Change;
use crate::controller::context::Context;
use crate::controller::runner::FairQueue;

const TICK: Duration = Duration::from_millis(500);
/// This is longer than the 30 s that an admission webhook may take.
const WRITE_TIMEOUT: Duration = Duration::from_secs(40);
const LIST_TIMEOUT: Duration = Duration::from_secs(300);
const EVENT_TIMEOUT: Duration = Duration::from_secs(10);
const EVENT_RETRY_DELAY: Duration = Duration::from_secs(30);
const MAX_RUNNING_EVENTS: usize = 4;
const MAX_QUEUED_EVENTS: usize = 1000;

pub(super) struct Reconciler<'a> {
    context: &'a Context<'a>,
    /// What the probes and the metrics call these objects.
    name: String,
    selection: Selection,
    needs: &'a dyn Fn(&Object) -> Need,
    /// The one object that is selected, and what to create whenever it is missing.
    required: Option<(Key, Rc<Value>)>,
    on_refused_create: &'a dyn Fn(),
    schedule: RefCell<Schedule>,
    has_work: Notify,
    /// The time since when changes have gone unseen. It is None while the watch runs.
    behind_since: Cell<Option<Instant>>,
    events: RefCell<FairQueue<Report>>,
    queued_events: Cell<usize>,
    has_events: Notify,
}

impl<'a> Reconciler<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        name: String,
        selection: Selection,
        needs: &'a dyn Fn(&Object) -> Need,
    ) -> Self {
        Self {
            context,
            name,
            selection,
            needs,
            required: None,
            on_refused_create: &|| {},
            schedule: RefCell::default(),
            has_work: Notify::new(),
            behind_since: Cell::new(Some(Instant::now())),
            events: RefCell::default(),
            queued_events: Cell::new(0),
            has_events: Notify::new(),
        }
    }

    /// Creates `object` whenever it is missing. Calls `on_refusal` if the API server refuses, for a permanent reason.
    pub(super) fn creating(mut self, key: Key, object: Value, on_refusal: &'a dyn Fn()) -> Self {
        (self.required, self.on_refused_create) = (Some((key, object.into())), on_refusal);
        self
    }

    pub(super) async fn run(self) -> Infallible {
        tokio::select! {
            never = self.follow() => never,
            never = self.work() => never,
            never = self.list_overflows() => never,
            never = self.report() => never,
            never = self.write_events() => never,
        }
    }

    /// Runs in place of `run` while there are no CAs to write, and shows that in the gauge.
    pub(super) async fn report_idle(self) -> Infallible {
        sleep(GRACE_PERIOD).await;
        self.set_gauges(&StaleCounts { platform: 1, ..StaleCounts::default() });
        pending().await
    }

    async fn follow(&self) -> Infallible {
        let part = self.context.metrics.health.part(&self.name);
        part.fail("they have yet to be listed");
        let observe = |key: &Key, object: Option<&Object>| {
            let seen = self.state_of(object);
            self.schedule.borrow_mut().observe(key, seen, Instant::now());
            self.has_work.notify_one();
        };
        let fall_behind = || self.behind_since.set(self.behind_since.get().or_else(|| Some(Instant::now())));
        let mut has_listed_any = false;
        let on_change = |change| match change {
            Change::Listing => {
                has_listed_any = false;
                fall_behind();
                self.schedule.borrow_mut().begin_relist();
            }
            Change::Put(object) => {
                has_listed_any = true;
                observe(&object.key, Some(&object));
            }
            Change::Deleted(object) => observe(&object.key, None),
            Change::Listed | Change::Resumed => {
                part.recover();
                self.behind_since.set(None);
                let mut missing = self.schedule.borrow().unlisted();
                if !has_listed_any {
                    missing.extend(self.required.as_ref().map(|(key, _)| key.clone()));
                }
                missing.iter().for_each(|key| observe(key, None));
            }
            Change::Lost(error) => {
                warn!(%error, "cannot watch {}", self.name);
                fall_behind();
                part.fail(error);
            }
        };
        self.context.api.follow(&self.selection, on_change).await
    }

    fn state_of(&self, object: Option<&Object>) -> ObjectState {
        match (object, &self.required) {
            (Some(object), _) => {
                let (uid, version) = (object.uid.clone(), object.resource_version.clone());
                ObjectState { uid, version, need: (self.needs)(object) }
            }
            (None, Some((_, object))) => ObjectState { need: Need::Create(object.clone()), ..ObjectState::default() },
            (None, None) => ObjectState::default(),
        }
    }

    async fn work(&self) -> Infallible {
        let mut running = FuturesUnordered::new();
        loop {
            let jobs = std::iter::from_fn(|| self.schedule.borrow_mut().start(Instant::now()));
            running.extend(jobs.map(|job| self.take_turn(job)));
            tokio::select! {
                Some(()) = running.next() => {}
                () = self.has_work.notified() => {}
            }
        }
    }

    async fn take_turn(&self, Job { key, write }: Job) {
        let resource = self.selection.resource;
        let attempt = async {
            match &write {
                Some(seen) => Ok(Outcome::Written(self.state_of(Some(&self.write(&key, seen).await?)))),
                None => Ok(Outcome::Fetched(self.state_of(self.context.api.find(resource, &key).await?.as_ref()))),
            }
        };
        let need = write.as_ref().map_or(&Need::Nothing, |seen| &seen.need);
        let outcome =
            with_timeout(WRITE_TIMEOUT, attempt).await.unwrap_or_else(|error| self.outcome_of_error(need, &error));
        let (mut schedule, now) = (self.schedule.borrow_mut(), Instant::now());
        let is_published = need.is_repair() && matches!(&outcome, Outcome::Written(stored) if !stored.need.is_stale());
        if is_published && schedule.may_log_success(&key, now) {
            info!(kind = resource.kind, name = %key, "published");
        }
        schedule.finish(&key, outcome, now);
    }

    /// Returns what was stored, which admission may have changed.
    async fn write(&self, key: &Key, ObjectState { version, need, .. }: &ObjectState) -> Result<Object, ApiError> {
        let (api, resource) = (self.context.api, self.selection.resource);
        let with_manager = |path: String| format!("{path}?fieldManager={FIELD_MANAGER}");
        let answer = match need {
            Need::Create(object) => {
                api.write(Method::POST, &with_manager(resource.path(&key.namespace)), &**object).await?
            }
            _ => api.write(Method::PATCH, &with_manager(resource.path_of(key)), need.patch(version)).await?,
        };
        Ok(Object::new(serde_json::from_slice(&answer)?)?)
    }

    fn outcome_of_error(&self, need: &Need, error: &ApiError) -> Outcome {
        let is_create = matches!(need, Need::Create(_));
        if is_create && error.is_lasting() {
            (self.on_refused_create)();
        }
        let problem = Problem::of(error);
        let is_race = if is_create { error.is_conflict() } else { need.is_write() && error.is_lost_race() };
        if is_race && problem.cause == Cause::Platform { Outcome::LostRace } else { Outcome::Failed(problem) }
    }

    /// Lists the marked objects that did not fit into their namespace's budget.
    async fn list_overflows(&self) -> Infallible {
        loop {
            sleep(TICK).await;
            let Some(namespace) = self.schedule.borrow_mut().start_list(Instant::now()) else { continue };
            let marked = self.selection.resource.within(&namespace).label(LABEL, "true");
            let observe = |object: Object| {
                let seen = self.state_of(Some(&object));
                self.schedule.borrow_mut().observe_listed(&object.key, seen, Instant::now());
                self.has_work.notify_one();
            };
            let listed = with_timeout(LIST_TIMEOUT, self.context.api.list(&marked, observe)).await;
            if let Err(error) = &listed {
                warn!(namespace = &*namespace, %error, "cannot list {}", self.name);
            }
            self.schedule.borrow_mut().finish_list(&namespace, listed.is_err(), Instant::now());
        }
    }

    /// This awaits no call, so the gauges stay correct while writes hang.
    async fn report(&self) -> Infallible {
        loop {
            self.report_once(Instant::now());
            sleep(TICK).await;
        }
    }

    fn report_once(&self, now: Instant) {
        let mut schedule = self.schedule.borrow_mut();
        schedule.advance(now);
        self.has_work.notify_one();
        let mut counts = schedule.count_stale(now);
        if self.behind_since.get().is_some_and(|since| now >= since + GRACE_PERIOD) {
            // Any object may be wrong by now.
            counts.platform = counts.platform.max(1);
        }
        self.set_gauges(&counts);
        self.context.metrics.count_undone(&self.name, schedule.take_undone());
        for report in schedule.take_reports(self.context.settings.event_period(), now) {
            if report.is_new {
                self.log(&report);
            }
            if self.queued_events.get() >= MAX_QUEUED_EVENTS {
                schedule.repeat_report_at(&report.key, now + EVENT_RETRY_DELAY);
            } else if !report.notice.uid.is_empty() {
                self.queued_events.set(self.queued_events.get() + 1);
                self.events.borrow_mut().push(&report.key.namespace.as_str().into(), report, false);
                self.has_events.notify_one();
            }
        }
    }

    fn log(&self, Report { key, notice, .. }: &Report) {
        let (kind, text) = (self.selection.resource.kind, &*printable(&notice.text));
        match notice.reason {
            CANNOT_PUBLISH => warn!(kind, name = %key, error = text, "cannot publish"),
            TRUST_CONTESTED => warn!(kind, name = %key, error = text, "another writer undoes the published CAs"),
            _ => info!(kind, name = %key, help = text, "an upgrade may disturb the published CAs"),
        }
    }

    /// Publishing never waits for an Event, and goes on without the right to write them.
    async fn write_events(&self) -> Infallible {
        let write = async |Report { key, notice, .. }: Report| {
            let subject = Subject { resource: self.selection.resource, key, uid: notice.uid };
            let message = match notice.reason {
                CANNOT_PUBLISH => format!("cannot write the CAs to this object: {}", notice.text),
                _ => notice.text,
            };
            let warning = self.context.api.warn(&subject, notice.reason, &message, &Value::Null);
            let written = with_timeout(EVENT_TIMEOUT, warning).await;
            written.map_err(|error| (subject.key, error))
        };
        let mut running = FuturesUnordered::new();
        let mut next_warning = Instant::now();
        loop {
            let room = MAX_RUNNING_EVENTS - running.len();
            running.extend(std::iter::from_fn(|| self.events.borrow_mut().pop()).take(room).map(&write));
            let written = tokio::select! {
                Some(written) = running.next() => written,
                () = self.has_events.notified() => continue,
            };
            self.queued_events.set(self.queued_events.get() - 1);
            if let Err((key, error)) = written {
                let now = Instant::now();
                self.schedule.borrow_mut().repeat_report_at(&key, now + EVENT_RETRY_DELAY);
                if now >= next_warning {
                    next_warning = now + self.context.settings.event_period();
                    warn!(kind = self.selection.resource.kind, name = %key, %error, "cannot write an Event");
                }
            }
        }
    }

    fn set_gauges(&self, counts: &StaleCounts) {
        self.context.metrics.set_stale(&self.name, counts.platform);
        // Only the marked ConfigMaps can be a tenant's.
        if self.name == CONFIG_MAPS.plural {
            self.context.metrics.set_stale_tenant_config_maps(counts.tenants, counts.tenant_namespaces);
        }
    }
}

/// Resets the gauges, since objects that are no longer reconciled do not count as stale.
impl Drop for Reconciler<'_> {
    fn drop(&mut self) {
        self.set_gauges(&StaleCounts::default());
    }
}

async fn with_timeout<T>(limit: Duration, call: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    timeout(limit, call).await.unwrap_or_else(|_| Err(ApiError::silence()))
}
