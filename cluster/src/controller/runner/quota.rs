//! A limit on the requests that the queue holds for one requester.

use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Quota {
    limit: usize,
    by_requester: HashMap<Rc<str>, Usage>,
    needs_list: bool,
}

#[derive(Default)]
struct Usage {
    held: usize,
    has_overflowed: bool,
}

impl Quota {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, by_requester: HashMap::new(), needs_list: false }
    }

    /// Counts a request, or returns false if it must be left out for now.
    pub(super) fn admit(&mut self, requester: &Rc<str>) -> bool {
        let usage = self.by_requester.entry(requester.clone()).or_default();
        let has_room = usage.held < self.limit;
        usage.held += usize::from(has_room);
        usage.has_overflowed |= !has_room;
        has_room
    }

    pub(super) fn release(&mut self, requester: &str) {
        let Some(usage) = self.by_requester.get_mut(requester) else { return };
        usage.held -= 1;
        if usage.held <= self.limit / 2 {
            self.needs_list |= std::mem::take(&mut usage.has_overflowed);
        }
        if usage.held == 0 {
            self.by_requester.remove(requester);
        }
    }

    /// Returns true once there is room for requests that were left out. Only a new list brings them again.
    pub(super) fn take_needs_list(&mut self) -> bool {
        std::mem::take(&mut self.needs_list)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_cut_off_alone_and_is_listed_again_once_half_of_it_is_done() {
        let (mut quota, flood) = (Quota::new(4), "flood".into());
        assert_eq!((0..6).filter(|_| quota.admit(&flood)).count(), 4);
        assert!(quota.admit(&"other".into()));
        let lists = [(); 4].map(|()| {
            quota.release(&flood);
            quota.take_needs_list()
        });
        assert_eq!(lists, [false, true, false, false]);
        assert_eq!(quota.by_requester.len(), 1);
    }
}
