//! The requests that still need something, and when each is due.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use tokio_util::time::DelayQueue;
use tokio_util::time::delay_queue::Key;

const FIRST_DELAY: Duration = Duration::from_millis(200);
const LONGEST_DELAY: Duration = Duration::from_secs(30);

/// What has been tried for one version of a request.
#[derive(Clone, Default)]
pub(crate) struct History {
    pub(crate) attempts: u32,
    /// Whether its Event is written.
    pub(crate) is_told: bool,
    /// Why it was last left without a certificate.
    pub(crate) reason: Option<Box<str>>,
}

pub(crate) enum Next {
    /// Whatever happens to the request now, the watch will say.
    Forget,
    /// Until a Node or a file changes.
    Wait,
    Retry,
}

#[derive(Default)]
pub(crate) struct Queue {
    entries: HashMap<Rc<str>, Entry>,
    due: VecDeque<Rc<str>>,
    retries: DelayQueue<Rc<str>>,
    /// At most one for each request.
    timers: HashMap<Rc<str>, Key>,
}

struct Entry {
    /// A fraction of the parsed object's size. None once it needs nothing more.
    json: Option<Rc<[u8]>>,
    depends_on_nodes: bool,
    history: History,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Resting,
    Due,
    Running,
    /// Running, on facts that have changed since.
    Outdated,
}

impl Queue {
    pub(crate) fn put(&mut self, name: &str, json: Vec<u8>, depends_on_nodes: bool) {
        let name: Rc<str> = name.into();
        let phase = self.entries.get(&name).map_or(Phase::Resting, |entry| entry.phase);
        self.entries.insert(
            name.clone(),
            Entry { json: Some(json.into()), depends_on_nodes, history: History::default(), phase },
        );
        self.wake(name);
    }

    pub(crate) fn remove(&mut self, name: &str) {
        if self.entries.get_mut(name).is_some_and(|entry| !entry.retire()) {
            self.entries.remove(name);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.entries.retain(|_, entry| entry.retire());
    }

    pub(crate) fn wake_all(&mut self, only_for_nodes: bool) {
        let wanted = self.entries.iter().filter(|(_, entry)| entry.depends_on_nodes || !only_for_nodes);
        for name in wanted.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.wake(name);
        }
    }

    /// Waits for a retry to fall due; None if there is none.
    pub(crate) async fn wake_next_retry(&mut self) -> Option<()> {
        let name = self.retries.next().await?.into_inner();
        self.timers.remove(&name);
        if self.entries.get(&name).is_some_and(|entry| entry.phase == Phase::Resting) {
            self.wake(name);
        }
        Some(())
    }

    /// The next request to work on. It is not handed out again before `finish`.
    pub(crate) fn start(&mut self) -> Option<(Rc<str>, Rc<[u8]>, History)> {
        while let Some(name) = self.due.pop_front() {
            if let Some(Entry { json: Some(json), history, phase: phase @ Phase::Due, .. }) =
                self.entries.get_mut(&name)
            {
                *phase = Phase::Running;
                return Some((name, json.clone(), history.clone()));
            }
        }
        None
    }

    pub(crate) fn finish(&mut self, name: Rc<str>, version: &Rc<[u8]>, history: History, next: Next) {
        let Some(entry) = self.entries.get_mut(&name) else { return };
        let is_outdated = std::mem::replace(&mut entry.phase, Phase::Resting) == Phase::Outdated;
        match (&entry.json, next) {
            (Some(latest), _) if !Rc::ptr_eq(latest, version) => self.wake(name),
            (None, _) | (_, Next::Forget) => drop(self.entries.remove(&name)),
            (_, next) => {
                let delay = (FIRST_DELAY * (1 << history.attempts.min(10))).min(LONGEST_DELAY);
                entry.history = History { attempts: history.attempts.saturating_add(1), ..history };
                if is_outdated {
                    self.wake(name);
                } else if matches!(next, Next::Retry) {
                    let timer = self.retries.insert(name.clone(), delay);
                    if let Some(earlier) = self.timers.insert(name, timer) {
                        self.retries.remove(&earlier);
                    }
                }
            }
        }
    }

    fn wake(&mut self, name: Rc<str>) {
        let Some(entry) = self.entries.get_mut(&name) else { return };
        match entry.phase {
            Phase::Resting => {
                entry.phase = Phase::Due;
                self.due.push_back(name);
            }
            Phase::Running => entry.phase = Phase::Outdated,
            Phase::Due | Phase::Outdated => {}
        }
    }
}

impl Entry {
    /// Whether the entry must stay until its work ends.
    fn retire(&mut self) -> bool {
        self.json = None;
        matches!(self.phase, Phase::Running | Phase::Outdated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_changes_while_it_runs_is_run_again_afterwards_and_not_beside() {
        let mut queue = Queue::default();
        queue.put("a", b"old".into(), false);
        let (name, old, history) = queue.start().unwrap();
        queue.remove("a");
        queue.put("a", b"new".into(), false);
        assert!(queue.start().is_none());

        queue.finish(name, &old, history, Next::Forget);
        let (name, new, history) = queue.start().unwrap();
        assert_eq!(&*new, b"new");
        queue.finish(name, &new, history, Next::Forget);
        assert!(queue.entries.is_empty());
    }

    #[test]
    fn a_node_that_changes_while_a_request_runs_is_not_missed() {
        let mut queue = Queue::default();
        queue.put("serving", b"".into(), true);
        let (name, json, history) = queue.start().unwrap();
        queue.wake_all(true);
        queue.finish(name, &json, History { is_told: true, ..history }, Next::Wait);
        assert!(queue.start().unwrap().2.is_told);
    }
}
