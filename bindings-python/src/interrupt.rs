//! Lets Ctrl-C end a long call.
//!
//! Python runs its signal handlers only when the caller's thread asks it to, and the core never pauses for that. So
//! long work runs on a thread of its own while the caller waits, and is abandoned if a handler raises.

use std::any::Any;
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, panic, thread};

use csrkit::rand_core::{TryCryptoRng, TryRng};
use getrandom::SysRng;
use pyo3::prelude::*;

/// How long a signal may have to wait for its handler.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// Input of this size takes a millisecond or more, beside which starting a thread costs little.
pub(crate) const LARGE_INPUT_BYTES: usize = 256 << 10;

type Work = Box<dyn FnOnce() -> Box<dyn Any + Send> + Send>;

thread_local! {
    static IS_ABANDONED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// A pipe or a terminal may keep its reader waiting for any time.
pub(crate) fn is_slow_to_read(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| !file.is_file() || file.len() > LARGE_INPUT_BYTES as u64)
}

/// Runs `work` without the GIL, and runs Python's signal handlers meanwhile.
pub(crate) fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let result = run_on_thread(py, Box::new(|| Box::new(work())))?;
    Ok(*result.downcast().expect("the result is that of the work"))
}

/// It is not generic, since a copy of the channels and the thread for each call would add megabytes to the module.
fn run_on_thread(py: Python<'_>, work: Work) -> PyResult<Box<dyn Any + Send>> {
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let (work_sender, work_receiver) = mpsc::channel::<Work>();
    let (result_sender, mut result_receiver) = mpsc::channel();
    let flag = Arc::clone(&is_abandoned);
    let _detached = thread::Builder::new().spawn(move || {
        IS_ABANDONED.set(Some(flag));
        if let Ok(work) = work_receiver.recv() {
            // Nobody receives the result of abandoned work.
            let _ = result_sender.send(panic::catch_unwind(panic::AssertUnwindSafe(work)));
        }
    });
    // If the system grants no thread, the work comes back and this one does it.
    if let Err(mpsc::SendError(work)) = work_sender.send(work) {
        return Ok(py.detach(work));
    }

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
