//! Reaching an API server: the connection, its credentials, and the calls.

pub(crate) mod api;
pub(crate) mod connection;
mod credentials;
mod exec_plugin;
mod handshake;
pub(crate) mod stored;
mod throttle;

pub use connection::Connection;
