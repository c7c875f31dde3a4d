//! The program that runs after each change of the files.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

/// One that hangs must not stand in the way of the next renewal.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) async fn run(command: &[OsString]) -> Result<(), String> {
    let [program, arguments @ ..] = command else { return Ok(()) };
    let status = Command::new(program).args(arguments).stdin(Stdio::null()).kill_on_drop(true).status();
    let problem = match tokio::time::timeout(PATIENCE, status).await {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(Ok(status)) => format!("failed with {status}"),
        Ok(Err(error)) => format!("cannot be run: {error}"),
        Err(_) => "was killed after a minute".into(),
    };
    Err(format!("the files are stored, but {} {problem}", program.display()))
}
