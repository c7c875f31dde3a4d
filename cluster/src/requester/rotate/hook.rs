//! The program that runs after each change of the files.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Duration;

use csrkit_store::process::{Children, Failure, Process};
use tokio::task::JoinHandle;

const TIMEOUT: Duration = Duration::from_secs(60);

/// One run, in the background, so that a program that hangs holds up no renewal.
pub(super) struct Hook(JoinHandle<Result<(), String>>);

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
    command.args(arguments).stdin(Stdio::null());
    let process = Process { command, input: Vec::new(), timeout: TIMEOUT, children: Children::KeepAfterExit };
    let problem = match process.run().await.result {
        Ok(()) => return Ok(()),
        Err(Failure::Timeout(_)) => "was killed after a minute".into(),
        Err(failure) => failure.to_string(),
    };
    Err(format!("the files are stored, but {} {problem}", program.display()))
}
