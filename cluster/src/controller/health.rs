//! Whether the controller is alive, and whether it can work.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// This is far longer than any one request takes.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Health(Mutex<State>);

struct State {
    /// When the worker thread last made progress.
    heartbeat: Instant,
    /// The current problem of each part, by the part's name.
    problems: BTreeMap<String, String>,
}

/// A component that can make the controller unready, for as long as it runs.
pub(super) struct Part<'a> {
    health: &'a Health,
    name: String,
}

impl Health {
    pub(super) fn new() -> Self {
        Self(Mutex::new(State { heartbeat: Instant::now(), problems: BTreeMap::new() }))
    }

    pub(super) fn part(&self, name: &str) -> Part<'_> {
        Part { health: self, name: name.into() }
    }

    pub(super) fn heartbeat(&self) {
        self.state().heartbeat = Instant::now();
    }

    /// Returns false while the worker thread is blocked, as by a file system that hangs.
    pub(super) fn is_alive(&self) -> bool {
        self.state().heartbeat.elapsed() < STALL_TIMEOUT
    }

    /// Returns the problem of each part that cannot work.
    pub(super) fn problems(&self) -> Vec<String> {
        self.state().problems.iter().map(|(part, problem)| format!("{part}: {problem}")).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Part<'_> {
    pub(super) fn fail(&self, problem: impl Display) {
        self.health.state().problems.insert(self.name.clone(), problem.to_string());
    }

    pub(super) fn recover(&self) {
        self.health.state().problems.remove(&self.name);
    }

    pub(super) fn set(&self, problem: Option<impl Display>) {
        match problem {
            Some(problem) => self.fail(problem),
            None => self.recover(),
        }
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        self.recover();
    }
}
