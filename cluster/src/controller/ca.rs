//! A CA that the controller signs with.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use csrkit::{Authority, AwsLc, CaKey, InputError, Unsigned};
use getrandom::SysRng;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

/// A PKCS#11 call cannot be ended, so a token that hangs must not take ever more threads.
const MOST_THREADS: usize = 32;
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Ca {
    pub(crate) authority: Authority,
    key: CaKey,
    threads: Arc<Semaphore>,
    last_success: Mutex<Instant>,
}

impl Ca {
    pub(super) fn new(authority: Authority, key: CaKey) -> Arc<Self> {
        Arc::new(Self {
            authority,
            key,
            threads: Semaphore::new(MOST_THREADS).into(),
            last_success: Instant::now().into(),
        })
    }

    /// Returns the time since the last.
    pub(super) fn note_success(&self) -> Duration {
        let mut last = self.last_success.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *last, Instant::now()).elapsed()
    }

    /// An outside key signs on another thread, so that signatures overlap and hold up nothing else.
    pub(super) async fn sign<T: Send + 'static>(self: &Arc<Self>, unsigned: Unsigned<T>) -> Result<T, InputError> {
        let CaKey::Outside(store, _) = &self.key else { return self.key.sign(unsigned, &mut SysRng, &AwsLc) };
        let ca = self.clone();
        let signing = async {
            let thread = self.threads.clone().acquire_owned().await;
            let sign = move || {
                let _thread = thread;
                ca.key.sign(unsigned, &mut SysRng, &AwsLc)
            };
            spawn_blocking(sign).await
        };
        let answer = timeout(PATIENCE, signing).await.ok().and_then(Result::ok);
        answer.unwrap_or_else(|| Err(InputError::key_failed(format!("{store} does not answer"), true)))
    }
}
