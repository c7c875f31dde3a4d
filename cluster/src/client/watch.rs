//! Following objects: one list, and then one watch after another, each from where the last one ended.

use std::cell::RefCell;
use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use csrkit_store::Backoff;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

use super::answer::{Answer, MAX_OBJECT_BYTES, next_chunk};
use super::api::Api;
use super::error::ApiError;
use super::list::Paging;
use super::object::{Key, Object, Resource, Selection};
use super::watch_plan::{BUFFERED_WATCH, WatchPlan, WatchRecord, is_older};
use crate::time_slice::TimeSlice;

const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(4));
/// A watch that the server ends sooner, with nothing in it, is of no use.
const MIN_USEFUL_WATCH: Duration = Duration::from_secs(1);
/// A server that is shutting down ends a watch or two at once, which is no reason for a list.
const USELESS_WATCHES_BEFORE_LIST: u32 = 3;
const MAX_LIST_PAUSE: Duration = Duration::from_secs(60);
/// A failure after this long starts the back-off afresh.
const STABLE_AFTER: Duration = Duration::from_secs(10);
/// A watch that takes longer to open counts as lost until it does.
const SLOW_OPEN: Duration = Duration::from_secs(20);
/// A list that takes longer misses too much to count as current before its watch has caught up.
const QUICK_LIST: Duration = Duration::from_secs(2);
/// Where watches are of no use, lists are all there is, and one that began this recently has to do.
const MAX_UNWATCHED_LIST_AGE: Duration = Duration::from_secs(30);
/// A list that takes longer counts as lost until it ends.
const SLOW_LIST: Duration = Duration::from_secs(60);
/// A resumed watch begins with what was missed, but nothing marks the end of that. It counts as caught up at its
/// first bookmark or pause, or after `MAX_CATCH_UP` if it is too busy to pause.
const CATCH_UP_PAUSE: Duration = Duration::from_secs(1);
const MAX_CATCH_UP: Duration = Duration::from_secs(5);
/// Bookmarks come about once a minute, but not always. So a watch that is silent for this long is only opened again.
/// That covers what pings and the probe miss, such as a proxy that has lost its own connection to the server.
const MAX_SILENCE_HTTP1: Duration = Duration::from_secs(90);
const MAX_SILENCE_HTTP2: Duration = Duration::from_secs(240);

pub(crate) enum Change {
    /// A new list begins. What it does not bring again is gone.
    Listing,
    /// The list is whole and current. After a slow list, the changes that it missed come first.
    Listed,
    Put(Object),
    Deleted(Object),
    /// Changes may go unseen until the next `Resumed` or `Listed`. A list that is under way goes on.
    Lost(ApiError),
    /// The watch has reconnected, and has delivered the changes that it missed.
    Resumed,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: String,
    #[serde(borrow)]
    object: &'a RawValue,
}

enum Failure {
    /// The same call may work the next time.
    Interrupted(ApiError),
    /// The watch is forbidden, ended at once or cannot be read, and may well do the same again.
    Useless(ApiError),
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self::Interrupted(error)
    }
}

/// Decides when to try again, and whether that takes a list.
#[derive(Default)]
struct Retries {
    failures: u32,
    useless_watches: u32,
}

/// Decides when to report that the follower is current, and when that is overdue.
#[derive(Default)]
struct Progress {
    is_behind: bool,
    /// The start of the list for which `Listed` has not been reported yet.
    list_began: Option<Instant>,
    /// It spans lists that expire before their watch has caught up.
    list_deadline: Option<Instant>,
}

struct Follower<'a, F> {
    api: &'a Api,
    selection: &'a Selection,
    on_change: F,
    /// Where the next watch starts. None if a list is needed.
    version: Option<String>,
    progress: Progress,
    plan: WatchPlan,
}

impl Api {
    pub(crate) async fn follow(&self, selection: &Selection, on_change: impl FnMut(Change)) -> Infallible {
        let (progress, plan) = (Progress::default(), WatchPlan::new());
        let mut follower = Follower { api: self, selection, on_change, version: None, progress, plan };
        let mut retries = Retries::default();
        loop {
            let began = Instant::now();
            let failure = follower.list_and_watch().await.err();
            let (pause, needs_list) = retries.after(failure.as_ref(), began.elapsed());
            if needs_list {
                follower.version = None;
            }
            if let Some(failure) = failure {
                follower.fail(failure);
            }
            sleep(pause).await;
        }
    }

    /// Follows one object. `on_change` gets its latest state, None if it does not exist, or why the watch is lost.
    pub(crate) async fn follow_one(
        &self,
        resource: Resource,
        key: &Key,
        mut on_change: impl FnMut(Result<Option<Object>, ApiError>),
    ) -> Infallible {
        let mut is_listed = false;
        let apply = |change| match change {
            Change::Listing => is_listed = false,
            Change::Put(object) => {
                is_listed = true;
                on_change(Ok(Some(object)));
            }
            Change::Listed | Change::Resumed if is_listed => {}
            Change::Listed | Change::Resumed | Change::Deleted(_) => {
                is_listed = false;
                on_change(Ok(None));
            }
            Change::Lost(error) => on_change(Err(error)),
        };
        self.follow(&resource.only(key), apply).await
    }
}

impl Progress {
    /// Returns when the list counts as lost.
    fn begin_list(&mut self, now: Instant) -> Instant {
        (self.is_behind, self.list_began) = (true, Some(now));
        *self.list_deadline.get_or_insert(now + SLOW_LIST)
    }

    fn has_list_within(&self, age: Duration, now: Instant) -> bool {
        self.list_began.is_some_and(|began| now - began <= age)
    }

    /// The deadline starts afresh, so that it does not hide the reason why lists fail.
    fn lose(&mut self) {
        (self.is_behind, self.list_deadline) = (true, None);
    }

    fn catch_up(&mut self) -> Option<Change> {
        let Self { is_behind, list_began, .. } = std::mem::take(self);
        is_behind.then_some(if list_began.is_some() { Change::Listed } else { Change::Resumed })
    }
}

impl Retries {
    /// The pause before the next attempt, and whether that must begin with a list.
    fn after(&mut self, failure: Option<&Failure>, lasted: Duration) -> (Duration, bool) {
        if failure.is_none() || lasted >= STABLE_AFTER {
            self.failures = 0;
        }
        let pause = BACKOFF.delay(self.failures).saturating_sub(lasted);
        self.failures = self.failures.saturating_add(failure.is_some().into());
        self.useless_watches = match failure {
            Some(Failure::Useless(_)) => self.useless_watches.saturating_add(1),
            _ => 0,
        };
        match failure {
            Some(Failure::Interrupted(error)) => (pause.max(error.retry_after.unwrap_or_default()), error.is_expired()),
            // Changes now come only from lists. Long lists are spaced out, to spare the server.
            _ if self.useless_watches >= USELESS_WATCHES_BEFORE_LIST => (pause.max(lasted.min(MAX_LIST_PAUSE)), true),
            _ => (pause, false),
        }
    }
}

impl<F: FnMut(Change)> Follower<'_, F> {
    /// Lists if there is no version, and then watches until it is time for another watch.
    async fn list_and_watch(&mut self) -> Result<(), Failure> {
        let api = self.api;
        if self.plan.needs_version_check() {
            self.check_version().await?;
        }
        let version = match self.version.clone() {
            Some(version) => version,
            None => self.list().await?,
        };
        let timeout = self.plan.timeout(getrandom::u32().unwrap_or_default());
        let (asked, mut record) = (Instant::now(), WatchRecord { timeout, ..WatchRecord::default() });
        let mut answer = self.open(&version, timeout).await.map_err(|error| match error.code {
            Some(403 | 405) => Failure::Useless(error),
            _ => Failure::Interrupted(error),
        })?;
        let transport = answer.transport.clone();
        let _probe = (!answer.is_http2).then(|| transport.keep_probing());
        tokio::select! {
            biased;
            outcome = transport.unless_abandoned(self.read(&mut answer, asked, &mut record)) => outcome??,
            () = api.maintain_until_replaced(&transport) => return Ok(()),
        }
        record.lasted = asked.elapsed();
        self.end_watch(&record)
    }

    /// Forgets our version if the server has gone back to before it.
    async fn check_version(&mut self) -> Result<(), ApiError> {
        let Some(ours) = self.version.clone() else { return Ok(()) };
        let (api, selection) = (self.api, self.selection);
        let current = self.lost_if_slow(api.current_version(selection)).await?;
        if is_older(&current, &ours) {
            let plural = selection.resource.plural;
            warn!(from = ours, to = current, "the API server has gone back in time, so the {plural} are listed again");
            self.version = None;
        }
        self.plan.confirm_version();
        Ok(())
    }

    async fn list(&mut self) -> Result<String, ApiError> {
        let Self { api, selection, on_change, progress, .. } = self;
        let deadline = progress.begin_list(Instant::now());
        let version = {
            let on_change = RefCell::new(on_change);
            let on_change = |change| on_change.borrow_mut()(change);
            let snapshot = |paging| {
                on_change(Change::Listing);
                api.list_in_pages(selection, paging, |object| on_change(Change::Put(object)), |_| {})
            };
            let mut listing = pin!(async {
                match snapshot(Paging::Snapshot).await {
                    // The pages took longer than the server keeps a snapshot, and would do so again.
                    Err(error) if error.is_expired() => snapshot(Paging::Off).await,
                    outcome => outcome,
                }
            });
            match timeout_at(deadline, &mut listing).await {
                Ok(outcome) => outcome,
                Err(_) => {
                    progress.lose();
                    let message = format!("the list takes over {} s", SLOW_LIST.as_secs());
                    on_change(Change::Lost(ApiError::new(None, &message)));
                    listing.await
                }
            }
        }?;
        self.version = Some(version.clone());
        self.plan.confirm_version();
        if self.progress.has_list_within(QUICK_LIST, Instant::now()) {
            self.catch_up();
        }
        Ok(version)
    }

    async fn open(&mut self, version: &str, timeout: Duration) -> Result<Answer, ApiError> {
        let watch = self.selection.clone().with("watch", "true").with("allowWatchBookmarks", "true");
        let path = watch.with("timeoutSeconds", &timeout.as_secs().to_string()).with("resourceVersion", version).path();
        let api = self.api;
        self.lost_if_slow(api.open_watch(&path)).await
    }

    async fn lost_if_slow<T>(&mut self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        if let Ok(outcome) = timeout(SLOW_OPEN, &mut call).await {
            return outcome;
        }
        self.lose(ApiError::silence());
        call.await
    }

    async fn read(&mut self, answer: &mut Answer, asked: Instant, record: &mut WatchRecord) -> Result<(), Failure> {
        let max_silence = if answer.is_http2 { MAX_SILENCE_HTTP2 } else { MAX_SILENCE_HTTP1 };
        let (opened, trusts_pauses) = (Instant::now(), !self.plan.may_hold_events());
        let (mut line, mut slice) = (Vec::new(), TimeSlice::new());
        loop {
            let awaits_pause = self.progress.is_behind && trusts_pauses;
            let limit = if awaits_pause { CATCH_UP_PAUSE } else { max_silence };
            let chunk = match timeout(limit, next_chunk(&mut answer.body)).await {
                Ok(chunk) => chunk?,
                Err(_) if awaits_pause => {
                    self.catch_up();
                    continue;
                }
                Err(_) => {
                    record.was_dropped = true;
                    return Ok(());
                }
            };
            let Some(chunk) = chunk else { return Ok(()) };
            let arrived = asked.elapsed();
            let mut rest = &chunk[..];
            while let Some(end) = memchr::memchr(b'\n', rest) {
                line.extend_from_slice(&rest[..end]);
                rest = &rest[end + 1..];
                // Taking the line frees it, so that one large event does not hold memory for the rest of the watch.
                self.take_event(&std::mem::take(&mut line))?;
                slice.yield_if_spent().await;
                record.data = Some((record.data.map_or(arrived, |(first, _)| first), asked.elapsed()));
            }
            line.extend_from_slice(rest);
            if line.len() > MAX_OBJECT_BYTES {
                return Err(Failure::Useless(ApiError::oversized()));
            }
            if awaits_pause && opened.elapsed() >= MAX_CATCH_UP {
                self.catch_up();
            }
        }
    }

    fn end_watch(&mut self, record: &WatchRecord) -> Result<(), Failure> {
        if record.data.is_none() && record.lasted < MIN_USEFUL_WATCH {
            return Err(Failure::Useless(ApiError::new(None, "the watch ended at once")));
        }
        let (plural, was_buffered) = (self.selection.resource.plural, self.plan.is_buffered());
        self.plan.after_watch(record);
        match (was_buffered, self.plan.is_buffered()) {
            (false, true) => warn!(
                "a proxy buffers the watch of {plural}, so changes are seen up to {} s late; turn its buffering off",
                BUFFERED_WATCH.as_secs()
            ),
            (true, false) => info!("the watch of {plural} is no longer buffered"),
            _ => {}
        }
        // A watch that has brought data and come to its end has nothing more held back.
        if record.ran_to_timeout() || record.data.is_some() && self.plan.may_hold_events() {
            self.catch_up();
        }
        Ok(())
    }

    fn take_event(&mut self, line: &[u8]) -> Result<(), Failure> {
        let unreadable = |error: serde_json::Error| Failure::Useless(error.into());
        let WatchEvent { r#type, object } = serde_json::from_slice(line).map_err(unreadable)?;
        if r#type == "ERROR" {
            return Err(ApiError::of_event(object.get()).map_err(unreadable)?.into());
        }
        let object = Object::new(object.to_owned()).map_err(unreadable)?;
        self.version.get_or_insert_default().clone_from(&object.resource_version);
        match r#type.as_str() {
            "ADDED" | "MODIFIED" => (self.on_change)(Change::Put(object)),
            "DELETED" => (self.on_change)(Change::Deleted(object)),
            _ => self.catch_up(),
        }
        Ok(())
    }

    fn fail(&mut self, failure: Failure) {
        match failure {
            Failure::Interrupted(error) if error.is_expired() => (self.on_change)(Change::Listing),
            Failure::Interrupted(error) => {
                if error.code != Some(429) {
                    self.plan.after_lost_connection();
                }
                self.lose(error);
            }
            Failure::Useless(error) => {
                if self.progress.has_list_within(MAX_UNWATCHED_LIST_AGE, Instant::now()) {
                    self.catch_up();
                }
                self.lose(error);
            }
        }
    }

    fn lose(&mut self, error: ApiError) {
        self.progress.lose();
        (self.on_change)(Change::Lost(error));
    }

    fn catch_up(&mut self) {
        if let Some(change) = self.progress.catch_up() {
            (self.on_change)(change);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(json: &str) -> Failure {
        ApiError::of_event(json).unwrap().into()
    }

    /// The whole seconds of the pause, and whether a list follows.
    fn after(retries: &mut Retries, failure: Option<&Failure>, lasted: u64) -> (u64, bool) {
        let (pause, needs_list) = retries.after(failure, Duration::from_secs(lasted));
        (pause.as_secs(), needs_list)
    }

    #[test]
    fn a_slow_list_is_reported_as_listed_once_its_watch_has_caught_up() {
        let (mut progress, start) = (Progress::default(), Instant::now());
        progress.begin_list(start);
        assert!(progress.has_list_within(QUICK_LIST, start + Duration::from_secs(1)));
        assert!(!progress.has_list_within(QUICK_LIST, start + Duration::from_secs(3)));
        progress.lose();
        assert!(matches!(progress.catch_up(), Some(Change::Listed)));
        assert!(progress.catch_up().is_none());
        progress.lose();
        assert!(matches!(progress.catch_up(), Some(Change::Resumed)));
    }

    #[test]
    fn lists_share_a_deadline_until_one_is_current_or_fails() {
        let (mut progress, start) = (Progress::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert_eq!([progress.begin_list(at(0)), progress.begin_list(at(40))], [at(60); 2]);
        progress.lose();
        assert_eq!(progress.begin_list(at(50)), at(110));
        progress.catch_up();
        assert_eq!(progress.begin_list(at(70)), at(130));
    }

    #[test]
    fn failures_back_off_without_a_list_and_a_stable_watch_is_resumed_at_once() {
        let (mut retries, broken) = (Retries::default(), status(r#"{"code":500}"#));
        for seconds in [1, 2, 4, 4, 4] {
            assert_eq!(after(&mut retries, Some(&broken), 0), (seconds, false));
        }
        assert_eq!(after(&mut retries, Some(&broken), 60), (0, false));
        assert_eq!(after(&mut retries, None, 0), (1, false));
    }

    #[test]
    fn the_pause_that_the_server_asks_for_is_kept() {
        let busy = status(r#"{"code":429,"details":{"retryAfterSeconds":17}}"#);
        assert_eq!(after(&mut Retries::default(), Some(&busy), 60), (17, false));
    }

    #[test]
    fn only_an_expired_version_or_a_run_of_useless_watches_takes_a_list() {
        let (mut retries, useless) = (Retries::default(), Failure::Useless(ApiError::oversized()));
        assert!(after(&mut retries, Some(&status(r#"{"code":410}"#)), 0).1);
        assert_eq!([(); 4].map(|()| after(&mut retries, Some(&useless), 0).1), [false, false, true, true]);
        assert_eq!(after(&mut retries, Some(&useless), 20), (20, true));
        assert!(!after(&mut retries, None, 300).1);
        assert!(!after(&mut retries, Some(&useless), 0).1);
    }
}
