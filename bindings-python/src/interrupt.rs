//! Lets Ctrl-C end a long call.
//!
//! Python runs its signal handlers only when the caller's thread asks it to, and the core never pauses for that. So
//! long work runs on a thread of its own while the caller waits, and is abandoned if a handler raises.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use csrkit::rand_core::{TryCryptoRng, TryRng};
use getrandom::SysRng;
use pyo3::prelude::*;

/// How long a signal may have to wait for its handler.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static IS_ABANDONED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL, and runs Python's signal handlers meanwhile.
pub(crate) fn interruptibly<T, F>(py: Python<'_>, work: F) -> PyResult<T>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let (work_sender, work_receiver) = mpsc::channel::<F>();
    let (result_sender, mut result_receiver) = mpsc::channel();
    let flag = Arc::clone(&is_abandoned);
    let _detached = thread::Builder::new().spawn(move || {
        IS_ABANDONED.set(Some(flag));
        for work in work_receiver {
            // Nobody receives the result of abandoned work.
            let _ = result_sender.send(panic::catch_unwind(panic::AssertUnwindSafe(work)));
        }
    });
    // If the system grants no thread, this one does the work.
    if let Err(mpsc::SendError(work)) = work_sender.send(work) {
        return Ok(py.detach(work));
    }
    drop(work_sender);

    loop {
        let receiver = &mut result_receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(result) => return Ok(result.unwrap_or_else(|payload| panic::resume_unwind(payload))),
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| is_abandoned.store(true, Ordering::Relaxed))?;
            }
            Err(RecvTimeoutError::Disconnected) => unreachable!("the thread sends a result even if the work panics"),
        }
    }
}

/// The system's randomness. It fails in abandoned work, which therefore stops at its next serial number.
#[derive(Clone, Copy)]
pub(crate) struct Rng;

impl Rng {
    fn source() -> Result<SysRng, getrandom::Error> {
        let is_set = |flag: &Arc<AtomicBool>| flag.load(Ordering::Relaxed);
        if IS_ABANDONED.with_borrow(|flag| flag.as_ref().is_some_and(is_set)) {
            return Err(getrandom::Error::UNEXPECTED);
        }
        Ok(SysRng)
    }
}

impl TryRng for Rng {
    type Error = getrandom::Error;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Self::source()?.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Self::source()?.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        Self::source()?.try_fill_bytes(bytes)
    }
}

impl TryCryptoRng for Rng {}
