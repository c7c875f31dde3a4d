//! A CA that the controller signs with.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use csrkit::{Authority, AwsLc, CaKey, InputError, OutsideKey, Unsigned};
use getrandom::SysRng;

use super::key_threads::KeyThreads;

/// This applies to a key that sets no limit of its own.
const DEFAULT_MAX_THREADS: usize = 32;
/// It does not start with a DER SEQUENCE, so its signature cannot be used as a certificate, request or revocation list.
const PROBE_MESSAGE: &[u8] = b"csrkit checks that this key can sign";

pub(crate) struct Ca {
    pub(crate) authority: Authority,
    /// How many signatures its key makes at once.
    pub(super) concurrency: usize,
    key: CaKey,
    threads: KeyThreads,
    last_success: Mutex<Instant>,
}

impl Ca {
    pub(super) fn new(authority: Authority, key: CaKey) -> Arc<Self> {
        let limit = if let CaKey::Outside(store, _) = &key { store.max_concurrency() } else { None };
        let concurrency = limit.map_or(DEFAULT_MAX_THREADS, NonZeroUsize::get);
        let threads = KeyThreads::new(concurrency);
        Arc::new(Self { authority, concurrency, key, threads, last_success: Instant::now().into() })
    }

    /// Returns the time since the previous success.
    pub(super) fn note_success(&self) -> Duration {
        let mut last = self.last_success.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *last, Instant::now()).elapsed()
    }

    /// An external key signs on another thread, so that signatures overlap and block nothing else.
    pub(super) async fn sign<T: Send + 'static>(self: &Arc<Self>, unsigned: Unsigned<T>) -> Result<T, InputError> {
        let CaKey::Outside(store, _) = &self.key else { return self.key.sign(unsigned, &mut SysRng, &AwsLc) };
        let ca = self.clone();
        self.call(&**store, move || ca.key.sign(unsigned, &mut SysRng, &AwsLc)).await
    }

    /// Has an external key sign a fixed message, and verifies the signature.
    pub(super) async fn probe(self: &Arc<Self>) -> Result<(), InputError> {
        let CaKey::Outside(store, key) = &self.key else { return Ok(()) };
        let (ca, signer, key) = (self.clone(), store.clone(), key.clone());
        let probe = move || ca.authority.verify_signature(PROBE_MESSAGE, &signer.sign(&key, PROBE_MESSAGE)?, &AwsLc);
        self.call(&**store, probe).await
    }

    async fn call<T: Send + 'static>(
        &self,
        store: &dyn OutsideKey,
        call: impl FnOnce() -> Result<T, InputError> + Send + 'static,
    ) -> Result<T, InputError> {
        let answer = self.threads.call(call).await;
        answer.unwrap_or_else(|problem| Err(InputError::key_failed(format!("{store} {problem}"), true)))
    }
}
