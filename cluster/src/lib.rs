//! What talks to an API server: the controller that signs and approves. The core makes every decision.

#![forbid(unsafe_code)]

mod api;
mod approve;
mod cleaner;
mod controller;
mod handler;
mod http;
mod lease;
mod material;
mod metrics;
mod nodes;
mod permissions;
mod queue;
mod settings;
mod stop;
mod stored;
mod throttle;
mod work;

pub use approve::{Ruling, approve_once};
pub use controller::run_controller;
pub use settings::{CaFiles, Connection, Election, Settings};

/// A fault that ends a command, with a message for the user.
pub type Error = Box<dyn std::error::Error>;

/// One thread is plenty: the API server is the bottleneck.
fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
