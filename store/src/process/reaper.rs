//! Reaping orphans when this is process 1, as it is in a pod.
//!
//! Process 1 inherits the children that a program leaves behind, and each stays a zombie until it is waited for. Waiting
//! for any child also takes the statuses of our own programs, so those are kept here for their callers.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Once;
use std::time::Duration;
use std::{io, thread};

use parking_lot::{Mutex, RwLock};
use rustix::process::{WaitOptions, getpid, wait};
use tokio::process::{Child, Command};

const REAP_INTERVAL: Duration = Duration::from_millis(250);

/// Held for reading from a program's start until its claim is recorded, and for writing while reaping.
static STARTING: RwLock<()> = RwLock::new(());
static CLAIMS: Mutex<BTreeMap<u32, Option<ExitStatus>>> = Mutex::new(BTreeMap::new());

/// While it exists, the reaper keeps the status of this process.
pub(super) struct Claim(u32);

pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Claim)> {
    static REAPER: Once = Once::new();
    if getpid().is_init() {
        REAPER.call_once(|| drop(thread::spawn(reap_forever)));
    }
    let _starting = STARTING.read();
    let child = command.spawn()?;
    let id = child.id().ok_or_else(|| io::Error::other("the new process has no ID"))?;
    CLAIMS.lock().insert(id, None);
    Ok((child, Claim(id)))
}

impl Claim {
    pub(super) fn id(&self) -> u32 {
        self.0
    }

    /// The status, if the reaper has taken it.
    pub(super) fn status(&self) -> Option<ExitStatus> {
        CLAIMS.lock().get(&self.0).copied().flatten()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMS.lock().remove(&self.0);
    }
}

fn reap_forever() {
    loop {
        thread::sleep(REAP_INTERVAL);
        // A waiting writer holds up other starts, so it does not wait long for a start that hangs.
        let Some(_no_starts) = STARTING.try_write_for(REAP_INTERVAL) else { continue };
        let mut claims = CLAIMS.lock();
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if let Some(claim) = claims.get_mut(&pid.as_raw_pid().cast_unsigned()) {
                *claim = Some(ExitStatus::from_raw(status.as_raw()));
            }
        }
    }
}
