//! The requests of one signer that are due, and how many of them run at once.

use std::collections::HashMap;
use std::rc::Rc;

use super::lanes::Lanes;

pub(super) struct Line<T> {
    pub(super) due: Lanes<T>,
    /// The slots that any requester may fill.
    shared_slots: usize,
    /// Each of these goes to a requester with nothing running, so that slow writes for one hold up no other.
    spare_slots: usize,
    /// By requester.
    running: HashMap<Rc<str>, usize>,
}

impl<T> Line<T> {
    pub(super) fn new(shared_slots: usize, spare_slots: usize) -> Self {
        Self { due: Lanes::default(), shared_slots, spare_slots, running: HashMap::new() }
    }

    /// The next one that has a slot.
    pub(super) fn pop(&mut self) -> Option<T> {
        let in_use: usize = self.running.values().sum();
        if in_use >= self.shared_slots + self.spare_slots {
            return None;
        }
        self.due.pop_where(|requester| in_use < self.shared_slots || !self.running.contains_key(requester))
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
