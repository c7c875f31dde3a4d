//! The threads on which one external key signs.
//!
//! A PKCS#11 call cannot be cancelled, so a token that hangs keeps its threads. They are limited for each key, and are
//! not taken from tokio's blocking pool, which name look-ups and exec plugins need.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};
use tokio::time::timeout;

const SIGN_TIMEOUT: Duration = Duration::from_secs(30);
const NO_ANSWER: &str = "does not answer";

pub(super) struct KeyThreads {
    slots: Arc<Semaphore>,
    successes: watch::Sender<()>,
}

impl KeyThreads {
    pub(super) fn new(limit: usize) -> Self {
        Self { slots: Semaphore::new(limit.min(Semaphore::MAX_PERMITS)).into(), successes: watch::Sender::new(()) }
    }

    /// The call's timeout starts once it has a thread. The outer error is a problem to print after the key's name.
    pub(super) async fn call<T: Send + 'static, E: Send + 'static>(
        &self,
        call: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Result<Result<T, E>, String> {
        let slot = self.free_slot().await.ok_or(NO_ANSWER)?;
        let (sender, answer) = oneshot::channel();
        let successes = self.successes.clone();
        let work = move || {
            let result = call();
            if result.is_ok() {
                successes.send_replace(());
            }
            drop(slot);
            let _ = sender.send(result);
        };
        let no_thread = |error| format!("cannot be called, because no thread can be started: {error}");
        thread::Builder::new().spawn(work).map_err(no_thread)?;
        timeout(SIGN_TIMEOUT, answer).await.ok().and_then(Result::ok).ok_or_else(|| NO_ANSWER.into())
    }

    /// A key that is busy is not down, so this waits for as long as other calls keep succeeding.
    async fn free_slot(&self) -> Option<OwnedSemaphorePermit> {
        let mut successes = self.successes.subscribe();
        let stalled = async { while let Ok(Ok(())) = timeout(SIGN_TIMEOUT, successes.changed()).await {} };
        tokio::select! {
            biased;
            slot = self.slots.clone().acquire_owned() => slot.ok(),
            () = stalled => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::time::{Instant, sleep};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_call_waits_for_a_slot_as_long_as_the_key_keeps_signing() {
        let threads = KeyThreads::new(1);
        let taken = threads.free_slot().await;
        let keep_signing = async {
            for _ in 0..20 {
                sleep(SIGN_TIMEOUT / 2).await;
                threads.successes.send_replace(());
            }
            drop(taken);
        };
        assert!(tokio::join!(threads.free_slot(), keep_signing).0.is_some());
    }

    #[tokio::test(start_paused = true)]
    async fn a_key_that_hangs_fails_every_call_and_takes_no_more_threads() {
        let threads = KeyThreads::new(1);
        let (_release, blocked) = mpsc::channel::<()>();
        let start = Instant::now();
        assert_eq!(threads.call(move || blocked.recv()).await, Err(NO_ANSWER.into()));
        assert!(threads.free_slot().await.is_none());
        assert_eq!(start.elapsed(), 2 * SIGN_TIMEOUT);
    }
}
