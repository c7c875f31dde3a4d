//! What talks to an API server: the controller, and the requester's side. The core makes every decision.
//!
//! It serves the command line alone, and its names may change in any release.

#![forbid(unsafe_code)]

mod api;
mod approve;
mod cleaner;
mod connection;
mod controller;
mod credentials;
mod exec_plugin;
pub mod files;
mod handler;
mod handshake;
mod http;
mod lease;
mod material;
mod metrics;
mod nodes;
mod permissions;
mod queue;
mod reserved;
mod rotate;
mod session;
mod settings;
mod stop;
mod stored;
mod submit;
mod throttle;
mod work;

pub use approve::{Ruling, approve_once};
pub use connection::Connection;
pub use controller::run_controller;
pub use rotate::{Names, Rotation};
pub use session::Cluster;
pub use settings::{CaFiles, Election, Settings};
pub use submit::{NoCertificate, Order, Waiting};

/// A fault that ends a command, with a message for the user.
pub type Error = Box<dyn std::error::Error>;

/// One thread is plenty: the API server is the bottleneck.
fn new_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = new_runtime()?;
    let result = runtime.block_on(work);
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
