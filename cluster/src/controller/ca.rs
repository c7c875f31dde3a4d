//! A CA that the controller signs with.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use csrkit::{Authority, AwsLc, CaKey, InputError, Unsigned};
use getrandom::SysRng;

use super::key_threads::KeyThreads;

/// For a key that sets no limit of its own.
const DEFAULT_MAX_THREADS: usize = 32;

pub(crate) struct Ca {
    pub(crate) authority: Authority,
    key: CaKey,
    threads: KeyThreads,
    last_success: Mutex<Instant>,
}

impl Ca {
    pub(super) fn new(authority: Authority, key: CaKey) -> Arc<Self> {
        let threads = KeyThreads::new(concurrency_of(&key));
        Arc::new(Self { authority, key, threads, last_success: Instant::now().into() })
    }

    /// How many signatures its key makes at once.
    pub(super) fn concurrency(&self) -> usize {
        concurrency_of(&self.key)
    }

    /// Returns the time since the previous success.
    pub(super) fn note_success(&self) -> Duration {
        let mut last = self.last_success.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *last, Instant::now()).elapsed()
    }

    /// An outside key signs on another thread, so that signatures overlap and hold up nothing else.
    pub(super) async fn sign<T: Send + 'static>(self: &Arc<Self>, unsigned: Unsigned<T>) -> Result<T, InputError> {
        let CaKey::Outside(store, _) = &self.key else { return self.key.sign(unsigned, &mut SysRng, &AwsLc) };
        let ca = self.clone();
        let answer = self.threads.call(move || ca.key.sign(unsigned, &mut SysRng, &AwsLc)).await;
        answer.unwrap_or_else(|problem| Err(InputError::key_failed(format!("{store} {problem}"), true)))
    }
}

fn concurrency_of(key: &CaKey) -> usize {
    match key {
        CaKey::Outside(store, _) => store.max_concurrency().map_or(DEFAULT_MAX_THREADS, NonZeroUsize::get),
        CaKey::Loaded(_) => DEFAULT_MAX_THREADS,
    }
}
