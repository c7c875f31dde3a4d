//! A program that has been started, and how it is killed.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

#[cfg(unix)]
use super::{reaper, watchdog::Watchdog};

/// A process that is stuck in the kernel survives SIGKILL, and must not hold up its caller.
const REAP_TIMEOUT: Duration = Duration::from_secs(2);

/// What happens to the processes that a program starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Children {
    /// They are killed when the run ends.
    Kill,
    /// They are killed with the program, but stay if it exits by itself, so that it can start a daemon.
    KeepAfterExit,
    /// They and the program stay in our process group, because only that group may read the terminal. Ctrl-C reaches
    /// them all, but we can kill only the program itself.
    ShareTerminal,
}

/// Dropping it kills the program.
pub(super) struct Running {
    child: Child,
    id: u32,
    children: Children,
    has_exited: bool,
    is_killed: bool,
    #[cfg(unix)]
    claim: reaper::Claim,
    #[cfg(unix)]
    watchdog: Option<Watchdog>,
}

impl Running {
    #[cfg(unix)]
    pub(super) fn start(command: std::process::Command, children: Children) -> io::Result<Self> {
        let mut command = Command::from(command);
        if children != Children::ShareTerminal {
            command.process_group(0);
        }
        let watchdog = Watchdog::start()?;
        let (child, claim) = reaper::spawn(&mut command)?;
        let id = claim.id();
        let mut running = Self { child, id, children, has_exited: false, is_killed: false, claim, watchdog };
        if let Some(watchdog) = &mut running.watchdog {
            match children {
                // A program that asks for a password needs the chance to restore the terminal.
                Children::ShareTerminal => watchdog.watch("TERM", id.into())?,
                Children::Kill | Children::KeepAfterExit => watchdog.watch("KILL", -i64::from(id))?,
            }
        }
        Ok(running)
    }

    #[cfg(not(unix))]
    pub(super) fn start(command: std::process::Command, children: Children) -> io::Result<Self> {
        let child = Command::from(command).spawn()?;
        Ok(Self { id: child.id().unwrap_or_default(), child, children, has_exited: false, is_killed: false })
    }

    pub(super) fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.child.stdin.take(), self.child.stdout.take(), self.child.stderr.take())
    }

    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await;
        #[cfg(unix)]
        let status = status.or_else(|error| self.claim.status().ok_or(error));
        self.has_exited = status.is_ok();
        status
    }

    /// Kills what must not stay, and leaves no zombie.
    pub(super) async fn finish(mut self) {
        self.kill();
        let _ = timeout(REAP_TIMEOUT, self.child.wait()).await;
        #[cfg(unix)]
        if let Some(watchdog) = self.watchdog.take() {
            watchdog.stop().await;
        }
    }

    fn kill(&mut self) {
        if std::mem::replace(&mut self.is_killed, true) {
            return;
        }
        match self.children {
            Children::Kill => self.kill_children(),
            Children::KeepAfterExit if !self.has_exited => self.kill_children(),
            Children::KeepAfterExit | Children::ShareTerminal => {}
        }
        if !self.has_exited {
            let _ = self.child.start_kill();
        }
    }

    #[cfg(unix)]
    fn kill_children(&self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = Pid::from_raw(self.id.cast_signed()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    /// Windows finds the children only through a program that still runs.
    #[cfg(not(unix))]
    fn kill_children(&self) {
        if !self.has_exited {
            let _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &self.id.to_string()]).output();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}
