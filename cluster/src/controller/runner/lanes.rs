//! Round-robin among requesters, with new work before retries.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

/// Endless new work must not keep a retry waiting for ever.
const NEW_TURNS_FOR_A_RETRY: u32 = 7;

pub(crate) struct Lanes<T> {
    new: Round<T>,
    retries: Round<T>,
    new_turns: u32,
}

struct Round<T> {
    requesters: VecDeque<Rc<str>>,
    waiting: HashMap<Rc<str>, VecDeque<T>>,
}

impl<T> Lanes<T> {
    pub(crate) fn push_new(&mut self, requester: &Rc<str>, item: T) {
        self.new.push(requester, item);
    }

    pub(crate) fn push_retry(&mut self, requester: &Rc<str>, item: T) {
        self.retries.push(requester, item);
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        self.pop_where(|_| true)
    }

    /// Takes the next item. Requesters that are not eligible are skipped, and keep their places.
    pub(super) fn pop_where(&mut self, is_eligible: impl Fn(&str) -> bool) -> Option<T> {
        if self.new_turns < NEW_TURNS_FOR_A_RETRY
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

impl<T> Default for Lanes<T> {
    fn default() -> Self {
        let round = || Round { requesters: VecDeque::new(), waiting: HashMap::new() };
        Self { new: round(), retries: round(), new_turns: 0 }
    }
}

impl<T> Round<T> {
    fn push(&mut self, requester: &Rc<str>, item: T) {
        let items = self.waiting.entry(requester.clone()).or_default();
        if items.is_empty() {
            self.requesters.push_back(requester.clone());
        }
        items.push_back(item);
    }

    fn pop(&mut self, is_eligible: impl Fn(&str) -> bool) -> Option<T> {
        let place = self.requesters.iter().position(|requester| is_eligible(requester))?;
        let requester = self.requesters.remove(place)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_holds_up_neither_another_requester_nor_every_retry() {
        let mut lanes = Lanes::default();
        lanes.push_retry(&"flood".into(), 'r');
        (0..10).for_each(|_| lanes.push_new(&"flood".into(), 'f'));
        lanes.push_new(&"node".into(), 'n');
        assert_eq!(String::from_iter(std::iter::from_fn(|| lanes.pop())), "fnfffffrffff");
    }
}
