//! Whether the controller is alive, and whether it can work.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Far longer than any one request takes.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Health(Mutex<State>);

struct State {
    /// When the thread that works last came round.
    heartbeat: Instant,
    /// By the part that has it.
    problems: BTreeMap<String, String>,
}

/// One part's say in the readiness, for as long as that part runs.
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

    pub(super) fn beat(&self) {
        self.state().heartbeat = Instant::now();
    }

    /// False while the thread that works is blocked, as by a file system that hangs.
    pub(super) fn is_alive(&self) -> bool {
        self.state().heartbeat.elapsed() < STALL_TIMEOUT
    }

    /// One for each part that cannot work.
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
