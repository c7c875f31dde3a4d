//! Killing a program when this process ends, however it ends.
//!
//! A signal handler would miss SIGKILL, and Linux's parent-death signal would miss the program's children. So a shell
//! waits on a pipe that only this process can write to. The kernel closes that pipe when this process ends.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::process::Stdio;

use tokio::process::{Child, Command};

use super::reaper;

const SCRIPT: &str = r#"read -r signal target || exit; read -r _; kill -s "$signal" -- "$target""#;

pub(super) struct Watchdog {
    shell: Child,
    pipe: PipeWriter,
}

impl Watchdog {
    /// Returns None where there is no shell. That is in a container, whose processes all end with its first.
    pub(super) fn start() -> io::Result<Option<Self>> {
        let (reader, pipe) = io::pipe()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "csrkit-watchdog"]).env_clear();
        command.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives the Ctrl-C that ends this process.
        command.process_group(0);
        match reaper::spawn(&mut command) {
            Ok((shell, _)) => Ok(Some(Self { shell, pipe })),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// As for `kill`, a negative `target` is a process group.
    pub(super) fn watch(&mut self, signal: &str, target: i64) -> io::Result<()> {
        self.pipe.write_all(format!("{signal} {target}\n").as_bytes())
    }

    pub(super) async fn stop(mut self) {
        let _ = self.shell.kill().await;
    }
}

/// The shell is killed before its pipe is closed, so that it kills nothing.
impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.shell.start_kill();
    }
}
