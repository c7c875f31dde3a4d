//! Stopping within two seconds of SIGTERM or Ctrl-C, whatever the work is doing.

use std::io;
use std::time::Duration;

use tokio::sync::oneshot;
use tracing::error;

/// This is enough time to release the Lease.
const GRACE: Duration = Duration::from_millis(1500);
const TIME_TO_LOG: Duration = Duration::from_millis(100);

/// Listens for a stop signal in a service, which then exits with status 0.
pub(crate) fn requested() -> io::Result<oneshot::Receiver<()>> {
    listen(|| 0)
}

/// Listens for a stop signal in a job, which then fails with this message.
pub(crate) fn requested_of_job(message: &'static str) -> io::Result<oneshot::Receiver<()>> {
    listen(move || {
        // A full stderr may be what blocks the job, so the exit does not wait for this line.
        std::thread::spawn(move || error!("{message}"));
        std::thread::sleep(TIME_TO_LOG);
        1
    })
}

/// Signals are handled on a separate thread, since a credential plugin or a file system may block the main one. That
/// thread ends the process if it has not ended by itself.
fn listen(exit_status: impl FnOnce() -> i32 + Send + 'static) -> io::Result<oneshot::Receiver<()>> {
    let runtime = crate::runtime::new_runtime()?;
    let entered = runtime.enter();
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    drop(entered);

    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => {}
                Ok(()) = tokio::signal::ctrl_c() => {}
            }
        });
        let _ = sender.send(());
        std::thread::sleep(GRACE);
        std::process::exit(exit_status());
    });
    Ok(receiver)
}
