//! Reads single Pods from the API server. One may take megabytes, so only a few are read at a time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell, Semaphore};
use tokio::time::timeout;

use crate::client::object::Key;

const MAX_CONCURRENT_FETCHES: usize = 4;
/// A fetch that takes longer gives its slot to another namespace, and goes on holding up only its own.
const SLOT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Fetches<T> {
    /// The fetches that have yet to start. One that has started may be older than a new request, which cannot join it.
    waiting: RefCell<HashMap<Key, Weak<OnceCell<T>>>>,
    namespaces: RefCell<HashMap<String, Weak<Mutex<()>>>>,
    /// Slots are given out in order, and each namespace waits for at most one, so namespaces take turns.
    slots: Semaphore,
}

impl<T: Clone> Fetches<T> {
    pub(super) fn new() -> Self {
        let slots = Semaphore::new(MAX_CONCURRENT_FETCHES);
        Self { waiting: RefCell::default(), namespaces: RefCell::default(), slots }
    }

    /// Returns the result of `fetch`, or that of another caller's fetch of this Pod that starts after this call.
    pub(super) async fn share(&self, pod: &Key, fetch: impl Future<Output = T>) -> T {
        let result = get_or_insert_shared(&self.waiting, pod.clone());
        let in_turn = async || {
            let namespace = get_or_insert_shared(&self.namespaces, pod.namespace.clone());
            let _turn = namespace.lock().await;
            let slot = self.slots.acquire().await;
            self.waiting.borrow_mut().remove(pod);
            let mut fetch = pin!(fetch);
            if let Ok(fetched) = timeout(SLOT_TIMEOUT, &mut fetch).await {
                return fetched;
            }
            drop(slot);
            fetch.await
        };
        result.get_or_init(in_turn).await.clone()
    }
}

/// Returns the value that others hold for this key, or a new one. Each running turn adds at most one entry.
fn get_or_insert_shared<K: Eq + Hash, V: Default>(map: &RefCell<HashMap<K, Weak<V>>>, key: K) -> Rc<V> {
    let mut map = map.borrow_mut();
    map.retain(|_, value| value.strong_count() > 0);
    let value = map.get(&key).and_then(Weak::upgrade).unwrap_or_default();
    map.insert(key, Rc::downgrade(&value));
    value
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::{Instant, sleep};

    use super::*;

    /// Each call has a namespace, a Pod and the seconds that its fetch takes. Returns when its result's fetch began.
    async fn starts(calls: &[(&str, &str, u64)]) -> Vec<u64> {
        let (fetches, began) = (&Fetches::new(), Instant::now());
        let call = async |&(namespace, name, seconds): &(&str, &str, u64)| {
            let fetch = async {
                let start = began.elapsed().as_secs();
                sleep(Duration::from_secs(seconds)).await;
                start
            };
            fetches.share(&Key::new(namespace, name), fetch).await
        };
        join_all(calls.iter().map(call)).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_namespace_reads_one_pod_at_a_time_and_shares_only_what_has_yet_to_start() {
        let calls = [("a", "x", 1), ("a", "x", 1), ("a", "y", 1), ("a", "x", 1), ("b", "x", 1)];
        assert_eq!(starts(&calls).await, [0, 1, 2, 1, 0]);
    }

    #[tokio::test(start_paused = true)]
    async fn few_run_at_once_and_those_that_hang_hold_up_only_their_namespaces() {
        let calls = [("a", "x", 60), ("a", "y", 1), ("b", "x", 60), ("c", "x", 60), ("d", "x", 60), ("e", "x", 1)];
        assert_eq!(starts(&calls).await, [0, 60, 0, 0, 0, 2]);
    }
}
