//! What every command that talks to a cluster runs on.

/// A fault that ends a command, with a message for the user.
pub type Error = Box<dyn std::error::Error>;

/// Gives the command's flag for an option of the core's, if it has one.
pub type Spelling = fn(&str) -> Option<String>;

/// One thread is plenty: the API server is the bottleneck.
pub(crate) fn new_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = new_runtime()?;
    let result = runtime.block_on(work);
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
