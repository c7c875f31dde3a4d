//! Reaching an API server: the connection, its credentials, and the calls.

mod answer;
pub(crate) mod api;
pub(crate) mod connection;
mod credentials;
pub(crate) mod csr;
mod discovery;
pub(crate) mod error;
pub(crate) mod events;
mod exec_plugin;
pub(crate) mod kinds;
mod kubeconfig;
pub(crate) mod list;
pub(crate) mod node;
pub(crate) mod object;
mod outage;
mod page;
pub(crate) mod reserved;
pub(crate) mod reviews;
mod server_clock;
mod session;
mod throttle;
mod transport;
pub(crate) mod watch;
mod watch_plan;

pub use connection::Connection;
