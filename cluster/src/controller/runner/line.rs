//! The requests of one signer that are due, and how many of them run at once.

use std::collections::HashMap;
use std::rc::Rc;

use super::lanes::Lanes;
use crate::client::object::Key;

/// How many turns may run at once.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    /// Any requester may fill these.
    pub(super) shared: usize,
    /// Each of these goes to a requester with nothing running, so that the slow turns of one hold up no other.
    pub(super) spare: usize,
}

#[derive(Default)]
pub(super) struct Line {
    pub(super) due: Lanes<Rc<Key>>,
    /// The number of running turns, by requester.
    running: HashMap<Rc<str>, usize>,
}

impl Line {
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
