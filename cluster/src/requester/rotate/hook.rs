//! The program that runs after each change of the files.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

const PATIENCE: Duration = Duration::from_secs(60);

/// One run, in the background, so that a program that hangs holds up no renewal.
pub(super) struct Hook(JoinHandle<Result<(), String>>);

/// Dropped before it has ended, it is killed with all that it has started.
struct Running(Child);

impl Hook {
    pub(super) fn start(command: &[OsString]) -> Self {
        Self(tokio::spawn(run(command.to_vec())))
    }

    pub(super) fn has_ended(&self) -> bool {
        self.0.is_finished()
    }

    pub(super) async fn outcome(self) -> Result<(), String> {
        self.0.await.map_err(|error| error.to_string())?
    }
}

async fn run(command: Vec<OsString>) -> Result<(), String> {
    let [program, arguments @ ..] = &command[..] else { return Ok(()) };
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let status = async { Running(command.spawn()?).0.wait().await };
    let problem = match tokio::time::timeout(PATIENCE, status).await {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(Ok(status)) => format!("failed with {status}"),
        Ok(Err(error)) => format!("cannot be run: {error}"),
        Err(_) => "was killed after a minute".into(),
    };
    Err(format!("the files are stored, but {} {problem}", program.display()))
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.0.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}
