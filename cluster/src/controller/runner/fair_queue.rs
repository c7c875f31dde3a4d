//! Round-robin among requesters, with new work before retries.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use crate::client::object::Key;

/// Endless new work must not keep a retry waiting for ever.
const MAX_NEW_TURNS_PER_RETRY: u32 = 7;

pub(crate) struct FairQueue<T> {
    new: RoundRobin<T>,
    retries: RoundRobin<T>,
    new_turns: u32,
}

struct RoundRobin<T> {
    requesters: VecDeque<Rc<str>>,
    waiting: HashMap<Rc<str>, VecDeque<T>>,
}

impl<T> FairQueue<T> {
    pub(crate) fn push(&mut self, requester: &Rc<str>, item: T, is_retry: bool) {
        let round = if is_retry { &mut self.retries } else { &mut self.new };
        round.push(requester, item);
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        self.pop_where(|_| true)
    }

    /// Takes the next item. Requesters that are not eligible are skipped, and keep their places.
    fn pop_where(&mut self, is_eligible: impl Fn(&str) -> bool) -> Option<T> {
        if self.new_turns < MAX_NEW_TURNS_PER_RETRY
            && let Some(item) = self.new.pop(&is_eligible)
        {
            self.new_turns += 1;
            return Some(item);
        }
        let item = self.retries.pop(&is_eligible).or_else(|| self.new.pop(&is_eligible))?;
        self.new_turns = 0;
        Some(item)
    }
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        let round = || RoundRobin { requesters: VecDeque::new(), waiting: HashMap::new() };
        Self { new: round(), retries: round(), new_turns: 0 }
    }
}

impl<T> RoundRobin<T> {
    fn push(&mut self, requester: &Rc<str>, item: T) {
        let items = self.waiting.entry(requester.clone()).or_default();
        if items.is_empty() {
            self.requesters.push_back(requester.clone());
        }
        items.push_back(item);
    }

    fn pop(&mut self, is_eligible: impl Fn(&str) -> bool) -> Option<T> {
        let index = self.requesters.iter().position(|requester| is_eligible(requester))?;
        let requester = self.requesters.remove(index)?;
        let items = self.waiting.get_mut(&requester)?;
        let item = items.pop_front();
        if items.is_empty() {
            self.waiting.remove(&requester);
        } else {
            self.requesters.push_back(requester);
        }
        item
    }
}

/// How many turns may run at once.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    /// Any requester may fill these.
    pub(super) shared: usize,
    /// Each of these goes to a requester with nothing running, so that the slow turns of one hold up no other.
    pub(super) spare: usize,
}

/// The requests of one signer that are due, and how many of them run at once.
#[derive(Default)]
pub(super) struct Lane {
    pub(super) due: FairQueue<Rc<Key>>,
    /// The number of running turns, by requester.
    running: HashMap<Rc<str>, usize>,
}

impl Lane {
    /// Takes the next request for which a slot is free.
    pub(super) fn pop(&mut self, slots: Slots) -> Option<Rc<Key>> {
        let in_use: usize = self.running.values().sum();
        if in_use >= slots.shared + slots.spare {
            return None;
        }
        self.due.pop_where(|requester| in_use < slots.shared || !self.running.contains_key(requester))
    }

    pub(super) fn take_slot(&mut self, requester: &Rc<str>) {
        *self.running.entry(requester.clone()).or_default() += 1;
    }

    pub(super) fn free_slot(&mut self, requester: &str) {
        match self.running.get_mut(requester) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.running.remove(requester)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_holds_up_neither_another_requester_nor_every_retry() {
        let mut queue = FairQueue::default();
        queue.push(&"flood".into(), 'r', true);
        (0..10).for_each(|_| queue.push(&"flood".into(), 'f', false));
        queue.push(&"node".into(), 'n', false);
        assert_eq!(String::from_iter(std::iter::from_fn(|| queue.pop())), "fnfffffrffff");
    }
}
