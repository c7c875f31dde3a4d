//! One sort for every type of item. The standard library's would be compiled again for each, at several kB apiece.

use alloc::vec::Vec;
use core::cmp::Ordering;

/// Sorts the items, and keeps the order of equal ones.
pub(crate) fn sort_by<T>(items: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) {
    let order = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    let mut unsorted = Vec::from_iter(items.drain(..).map(Some));
    items.extend(order.into_iter().filter_map(|index| unsorted[index].take()));
}

/// Returns the indexes of `count` items in the items' order. Equal items keep their order.
pub(crate) fn sorted_indexes(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..count);
    indexes.sort_unstable_by(|a, b| compare(*a, *b).then(a.cmp(b)));
    indexes
}
