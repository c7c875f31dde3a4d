//! Running another program with a timeout: a signing program, a kubeconfig's exec plugin, or a hook.
//!
//! A run ends when the program exits, even if a child of it still holds its output open. A program is killed when it
//! runs out of time, when its future is dropped, and when this process ends for any reason.

#[cfg(unix)]
mod reaper;
mod running;
#[cfg(unix)]
mod watchdog;

use std::future::pending;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{fmt, io};

use csrkit::Zeroizing;
pub use running::Children;
use running::Running;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

/// This is far more than any key, signature or credential.
const MAX_STDOUT_BYTES: usize = 1 << 20;
/// This much fits in one field of a log line.
const STDERR_TAIL_BYTES: usize = 1500;
/// How long to read on after the exit, if a child of the program holds a pipe open.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// A program that is ready to run.
pub struct Process {
    /// Its stdout and stderr are captured if they are piped.
    pub command: Command,
    /// What to write to its stdin, if that is piped.
    pub input: Vec<u8>,
    pub timeout: Duration,
    pub children: Children,
}

pub struct Output {
    pub result: Result<(), Failure>,
    pub stdout: Zeroizing<Vec<u8>>,
    /// Only the end is kept, where the cause of a failure usually is.
    pub stderr: Zeroizing<Vec<u8>>,
}

/// Its text follows the program's name, and repeats nothing that the program printed.
#[derive(Debug)]
pub enum Failure {
    Start(io::Error),
    Io(io::Error),
    Status(ExitStatus),
    Timeout(Duration),
    TooMuchOutput,
}

impl Process {
    pub async fn run(self) -> Output {
        let Self { command, input, timeout, children } = self;
        // Starting a program blocks for as long as its file system does.
        let started = tokio::task::spawn_blocking(move || Running::start(command, children)).await;
        complete(started.unwrap_or_else(|error| Err(error.into())), &input, timeout).await
    }

    /// Runs the program from a thread that has no asynchronous runtime.
    pub fn run_blocking(self) -> Output {
        let Self { command, input, timeout, children } = self;
        let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime,
            Err(error) => return Output::not_started(error),
        };
        let output = runtime.block_on(async { complete(Running::start(command, children), &input, timeout).await });
        // On Windows a thread reads each pipe, which a child of the program may still hold open.
        runtime.shutdown_background();
        output
    }
}

impl Output {
    fn not_started(error: io::Error) -> Self {
        Self { result: Err(Failure::Start(error)), stdout: Zeroizing::default(), stderr: Zeroizing::default() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start(error) => write!(f, "cannot be run: {error}"),
            Self::Io(error) => write!(f, "failed: {error}"),
            Self::Status(status) => write!(f, "failed with {status}"),
            Self::Timeout(limit) => write!(f, "did not finish in {} seconds, and was killed", limit.as_secs()),
            Self::TooMuchOutput => write!(f, "failed: it printed more than {} MiB", MAX_STDOUT_BYTES >> 20),
        }
    }
}

async fn complete(started: io::Result<Running>, input: &[u8], limit: Duration) -> Output {
    let mut running = match started {
        Ok(running) => running,
        Err(error) => return Output::not_started(error),
    };
    let (mut stdout, mut stderr) = (Zeroizing::default(), Zeroizing::default());
    let result = timeout(limit, communicate(&mut running, input, &mut stdout, &mut stderr)).await;
    running.finish().await;
    Output { result: result.unwrap_or(Err(Failure::Timeout(limit))), stdout, stderr }
}

async fn communicate(
    running: &mut Running,
    input: &[u8],
    stdout: &mut Vec<u8>,
    stderr: &mut Vec<u8>,
) -> Result<(), Failure> {
    let (stdin_pipe, stdout_pipe, stderr_pipe) = running.take_pipes();
    let write = async {
        if let Some(mut pipe) = stdin_pipe {
            // A program may exit without reading. Its status then tells whether it failed.
            let _ = pipe.write_all(input).await;
        }
        pending().await
    };
    let read = async { tokio::try_join!(read_all(stdout_pipe, stdout), read_tail(stderr_pipe, stderr)).map(drop) };
    tokio::pin!(read);
    let mut is_read = false;
    let exit = async {
        tokio::select! {
            status = running.wait() => status.map_err(Failure::Io),
            Err(failure) = async { (&mut read).await.inspect(|()| is_read = true) } => Err(failure),
            never = write => never,
        }
    };
    let status = exit.await?;
    if !is_read {
        timeout(DRAIN_TIMEOUT, read).await.unwrap_or(Ok(()))?;
    }
    if status.success() { Ok(()) } else { Err(Failure::Status(status)) }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) -> Result<(), Failure> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while pipe.read_buf(bytes).await.map_err(Failure::Io)? > 0 {
        if bytes.len() > MAX_STDOUT_BYTES {
            return Err(Failure::TooMuchOutput);
        }
    }
    Ok(())
}

async fn read_tail(pipe: Option<impl AsyncRead + Unpin>, tail: &mut Vec<u8>) -> Result<(), Failure> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    tail.reserve(1 << 16);
    while pipe.read_buf(tail).await.map_err(Failure::Io)? > 0 {
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;

    use super::*;

    fn run(script: &str, input: &[u8], timeout: Duration) -> Output {
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Process { command, input: input.into(), timeout, children: Children::Kill }.run_blocking()
    }

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn input_and_output_larger_than_a_pipe_pass_while_a_child_holds_it_open() {
        let input = vec![b'a'; 300_000];
        let output = run("sleep 1000 & cat", &input, MINUTE);
        output.result.unwrap();
        assert!(*output.stdout == input);
    }

    #[test]
    fn a_program_that_never_reads_its_input_still_times_out() {
        let output = run("sleep 1000", &vec![0; 300_000], Duration::from_millis(50));
        assert!(matches!(output.result, Err(Failure::Timeout(_))));
    }

    #[test]
    fn output_is_bounded() {
        assert!(matches!(run("yes", b"", MINUTE).result, Err(Failure::TooMuchOutput)));
        let output = run("yes | head -n 100000 >&2; echo cause >&2; exit 3", b"", MINUTE);
        assert_eq!(output.result.unwrap_err().to_string(), "failed with exit status: 3");
        assert!(output.stderr.len() == STDERR_TAIL_BYTES && output.stderr.ends_with(b"y\ncause\n"));
    }
}
