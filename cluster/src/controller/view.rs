//! Watches the objects that decisions depend on, and tracks whether their cache is fresh enough to use.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use tracing::{info, warn};

use super::context::Context;
use crate::client::error::ApiError;
use crate::client::object::Resource;
use crate::client::watch::Change;

/// How long errors may last before the requests that wait for the objects get an Event.
const ERROR_GRACE_PERIOD: Duration = Duration::from_secs(5);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct View {
    resource: Resource,
    state: RefCell<SyncState>,
    /// This changes only together with a call of `wake_all`, so no request misses a change.
    freshness: RefCell<Freshness>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Freshness {
    Loading,
    /// There is a whole list, and it is no staler than the view allows.
    Current,
    Unavailable(String),
}

/// How far the objects may be behind the API server.
struct SyncState {
    max_staleness: Duration,
    has_listed: bool,
    /// The time since when changes have gone unseen. It is None while the watch runs.
    behind_since: Option<Instant>,
    error: Option<ApiError>,
}

impl View {
    /// The objects stay in use for `max_staleness` after their watch is lost.
    pub(super) fn new(resource: Resource, max_staleness: Duration) -> Self {
        let state = SyncState::new(max_staleness, Instant::now()).into();
        Self { resource, state, freshness: Freshness::Loading.into() }
    }

    pub(super) fn freshness(&self) -> Freshness {
        self.freshness.borrow().clone()
    }

    pub(super) fn is_current(&self) -> bool {
        *self.freshness.borrow() == Freshness::Current
    }

    pub(super) fn has_listed(&self) -> bool {
        self.state.borrow().has_listed
    }

    /// Whether the list is whole and its watch is running.
    pub(super) fn is_in_sync(&self) -> bool {
        self.state.borrow().behind_since.is_none()
    }

    pub(super) async fn follow(
        &self,
        context: &Context<'_>,
        wake_all: impl Fn(),
        mut apply: impl FnMut(Change),
    ) -> Infallible {
        let Resource { kind, plural, .. } = self.resource;
        let part = context.metrics.health.part(plural);
        let publish = || {
            let (freshness, problem) = self.state.borrow().assess(kind, Instant::now());
            part.set(problem);
            let before = self.freshness.replace(freshness.clone());
            if before == freshness {
                return;
            }
            match (before, freshness) {
                (_, Freshness::Unavailable(error)) => warn!(error, "the {plural} are out of date"),
                (Freshness::Unavailable(_), Freshness::Current) => info!("watching {plural} again"),
                _ => {}
            }
            wake_all();
        };
        let on_change = |change| {
            match change {
                Change::Put(_) | Change::Deleted(_) => return apply(change),
                Change::Listing => {
                    self.state.borrow_mut().fall_behind(Instant::now());
                    apply(change);
                }
                Change::Listed => {
                    apply(change);
                    self.state.borrow_mut().catch_up();
                }
                Change::Resumed => self.state.borrow_mut().catch_up(),
                Change::Lost(error) => {
                    warn!(%error, "cannot watch {plural}");
                    self.state.borrow_mut().lose(error, Instant::now());
                }
            }
            publish();
        };
        let check = async {
            loop {
                publish();
                sleep(CHECK_INTERVAL).await;
            }
        };
        let all = self.resource.all();
        tokio::select! {
            never = check => never,
            never = context.api.follow(&all, on_change) => never,
        }
    }
}

impl SyncState {
    fn new(max_staleness: Duration, now: Instant) -> Self {
        Self { max_staleness, has_listed: false, behind_since: Some(now), error: None }
    }

    fn fall_behind(&mut self, now: Instant) {
        self.behind_since.get_or_insert(now);
    }

    fn lose(&mut self, error: ApiError, now: Instant) {
        self.fall_behind(now);
        self.error = Some(error);
    }

    fn catch_up(&mut self) {
        (self.has_listed, self.behind_since, self.error) = (true, None, None);
    }

    /// Returns the freshness, and the reason why the controller is not ready, if there is one.
    fn assess(&self, kind: &str, now: Instant) -> (Freshness, Option<String>) {
        let Some(behind) = self.behind_since.map(|since| now - since) else { return (Freshness::Current, None) };
        let error = self.error.as_ref().map(|error| format!("cannot watch the {kind}s: {error}"));
        let is_lasting = self.error.as_ref().is_some_and(ApiError::is_lasting);
        if self.has_listed && behind < self.max_staleness {
            return (Freshness::Current, if is_lasting { error } else { None });
        }
        let problem = match error {
            Some(error) if is_lasting || behind > ERROR_GRACE_PERIOD => error,
            Some(error) => return (Freshness::Loading, Some(error)),
            None if self.has_listed => return (Freshness::Loading, None),
            None => return (Freshness::Loading, Some("they have yet to be listed".into())),
        };
        (Freshness::Unavailable(problem.clone()), Some(problem))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Clocked(SyncState, Instant);

    impl Clocked {
        fn new(max_staleness: u64) -> Self {
            let start = Instant::now();
            Self(SyncState::new(Duration::from_secs(max_staleness), start), start)
        }

        fn listed(max_staleness: u64) -> Self {
            let mut view = Self::new(max_staleness);
            view.0.catch_up();
            view
        }

        fn time(&self, seconds: u64) -> Instant {
            self.1 + Duration::from_secs(seconds)
        }

        fn lose(&mut self, code: u16, seconds: u64) {
            self.0.lose(ApiError::new(Some(code), "no"), self.time(seconds));
        }

        fn at(&self, seconds: u64) -> String {
            let (freshness, problem) = self.0.assess("Pod", self.time(seconds));
            let freshness = match freshness {
                Freshness::Loading => "loading",
                Freshness::Current => "current",
                Freshness::Unavailable(_) => "unavailable",
            };
            format!("{freshness}, {}", if problem.is_some() { "not ready" } else { "ready" })
        }
    }

    #[test]
    fn a_first_list_that_never_ends_is_never_ready() {
        let mut view = Clocked::new(60);
        assert_eq!(view.at(59), "loading, not ready");
        view.lose(504, 60);
        assert_eq!(view.at(60), "unavailable, not ready");
        view.0.catch_up();
        assert_eq!(view.at(1000), "current, ready");
    }

    #[test]
    fn objects_stay_in_use_through_a_relist_until_they_are_too_stale() {
        let mut view = Clocked::listed(60);
        view.0.fall_behind(view.time(100));
        view.0.fall_behind(view.time(150));
        assert_eq!([view.at(159), view.at(160)], ["current, ready", "loading, ready"]);
        view.lose(504, 160);
        assert_eq!(view.at(160), "unavailable, not ready");
    }

    #[test]
    fn repeated_errors_do_not_reset_the_staleness() {
        let mut view = Clocked::listed(60);
        (0..=60).for_each(|second| view.lose(429, second));
        assert_eq!(view.at(60), "unavailable, not ready");
        view.0.catch_up();
        assert_eq!(view.at(61), "current, ready");
    }

    #[test]
    fn a_lost_right_is_reported_at_once() {
        let mut view = Clocked::listed(60);
        view.lose(403, 0);
        assert_eq!(view.at(0), "current, not ready");
    }

    #[test]
    fn a_strict_view_is_never_used_while_it_is_behind() {
        let mut view = Clocked::listed(0);
        view.0.fall_behind(view.time(0));
        assert_eq!(view.at(0), "loading, ready");
        view.0.catch_up();
        view.lose(500, 40);
        assert_eq!([view.at(40), view.at(46)], ["loading, not ready", "unavailable, not ready"]);
    }
}
