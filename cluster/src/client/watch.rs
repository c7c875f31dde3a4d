//! Following objects: one list, and then one watch after another, each from where the last one ended.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use csrkit_store::Backoff;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};

use super::answer::{Answer, MAX_OBJECT_BYTES, next_chunk};
use super::api::Api;
use super::error::ApiError;
use super::object::{Object, Selection};
use crate::time_slice::TimeSlice;

/// Each watch lasts between once and twice this long, as client-go's do.
const MIN_WATCH_SECONDS: u32 = 300;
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
    Listed,
    Put(Object),
    Deleted(Object),
    /// Changes may go unseen until the next `Resumed` or `Listed`.
    Lost(ApiError),
    /// The watch is back, and what it had missed has been told.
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

struct Follower<'a, F> {
    api: &'a Api,
    selection: &'a Selection,
    tell: F,
    /// Where the next watch starts. None if a list is needed.
    version: Option<String>,
    is_lost: bool,
}

impl Api {
    pub(crate) async fn follow(&self, selection: &Selection, tell: impl FnMut(Change)) -> Infallible {
        let mut follower = Follower { api: self, selection, tell, version: None, is_lost: false };
        let mut retries = Retries::default();
        loop {
            let began = Instant::now();
            let failure = follower.list_and_watch().await.err();
            let (pause, needs_list) = retries.after(failure.as_ref(), began.elapsed());
            if needs_list {
                follower.version = None;
            }
            match failure {
                Some(Failure::Interrupted(error)) if error.is_expired() => (follower.tell)(Change::Listing),
                Some(Failure::Interrupted(error) | Failure::Useless(error)) => follower.lose(error),
                None => {}
            }
            sleep(pause).await;
        }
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
            // Only lists tell of changes now. Long ones are spaced out, to spare the server.
            _ if self.useless_watches >= USELESS_WATCHES_BEFORE_LIST => (pause.max(lasted.min(MAX_LIST_PAUSE)), true),
            _ => (pause, false),
        }
    }
}

impl<F: FnMut(Change)> Follower<'_, F> {
    /// Lists if there is no version, and then watches until it is time for another watch.
    async fn list_and_watch(&mut self) -> Result<(), Failure> {
        let api = self.api;
        let version = match self.version.clone() {
            Some(version) => version,
            None => self.list().await?,
        };
        let mut answer = self.open(&version).await.map_err(|error| match error.code {
            Some(403 | 405) => Failure::Useless(error),
            _ => Failure::Interrupted(error),
        })?;
        let transport = answer.transport.clone();
        let _probe = (!answer.is_http2).then(|| transport.keep_probing());
        tokio::select! {
            biased;
            outcome = transport.unless_abandoned(self.read(&mut answer)) => outcome?,
            () = api.maintain_until_replaced(&transport) => Ok(()),
        }
    }

    async fn list(&mut self) -> Result<String, ApiError> {
        let Self { api, selection, tell, .. } = self;
        tell(Change::Listing);
        let version = match api.list_snapshot(selection, true, |object| tell(Change::Put(object))).await {
            // The pages took longer than the server keeps a snapshot, and would do so again.
            Err(error) if error.is_expired() => {
                tell(Change::Listing);
                api.list_snapshot(selection, false, |object| tell(Change::Put(object))).await
            }
            outcome => outcome,
        }?;
        tell(Change::Listed);
        (self.version, self.is_lost) = (Some(version.clone()), false);
        Ok(version)
    }

    async fn open(&mut self, version: &str) -> Result<Answer, ApiError> {
        let seconds = MIN_WATCH_SECONDS + getrandom::u32().unwrap_or_default() % MIN_WATCH_SECONDS;
        let watch = self.selection.clone().with("watch", "true").with("allowWatchBookmarks", "true");
        let path = watch.with("timeoutSeconds", &seconds.to_string()).with("resourceVersion", version).path();
        let mut opening = pin!(self.api.open_watch(&path));
        if let Ok(outcome) = timeout(SLOW_OPEN, &mut opening).await {
            return outcome;
        }
        self.lose(ApiError::silence());
        opening.await
    }

    async fn read(&mut self, answer: &mut Answer) -> Result<(), Failure> {
        let max_silence = if answer.is_http2 { MAX_SILENCE_HTTP2 } else { MAX_SILENCE_HTTP1 };
        let (opened, mut has_events) = (Instant::now(), false);
        let (mut line, mut slice) = (Vec::new(), TimeSlice::new());
        loop {
            let limit = if self.is_lost { CATCH_UP_PAUSE } else { max_silence };
            let chunk = match timeout(limit, next_chunk(&mut answer.body)).await {
                Ok(chunk) => chunk?,
                Err(_) if self.is_lost => {
                    self.catch_up();
                    continue;
                }
                Err(_) => return Ok(()),
            };
            let Some(chunk) = chunk else { break };
            let mut rest = &chunk[..];
            while let Some(end) = memchr::memchr(b'\n', rest) {
                line.extend_from_slice(&rest[..end]);
                rest = &rest[end + 1..];
                // Taking the line frees it, so that one large event does not hold memory for the rest of the watch.
                self.take_event(&std::mem::take(&mut line))?;
                slice.yield_if_spent().await;
                has_events = true;
            }
            line.extend_from_slice(rest);
            if line.len() > MAX_OBJECT_BYTES {
                return Err(Failure::Useless(ApiError::oversized()));
            }
            if self.is_lost && opened.elapsed() >= MAX_CATCH_UP {
                self.catch_up();
            }
        }
        if has_events || opened.elapsed() >= MIN_USEFUL_WATCH {
            return Ok(());
        }
        Err(Failure::Useless(ApiError::new(None, "the watch ended at once")))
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
            "ADDED" | "MODIFIED" => (self.tell)(Change::Put(object)),
            "DELETED" => (self.tell)(Change::Deleted(object)),
            _ => self.catch_up(),
        }
        Ok(())
    }

    fn lose(&mut self, error: ApiError) {
        self.is_lost = true;
        (self.tell)(Change::Lost(error));
    }

    fn catch_up(&mut self) {
        if std::mem::take(&mut self.is_lost) {
            (self.tell)(Change::Resumed);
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
