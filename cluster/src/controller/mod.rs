//! The controller: it signs, approves and cleans up requests while it holds the Lease.

mod ca;
mod context;
mod csr;
mod health;
mod lease;
mod loader;
mod material;
mod metrics;
mod permissions;
mod run;
mod runner;
mod settings;

pub use csr::{Ruling, approve_once};
pub use run::run_controller;
pub use settings::{CaFiles, Election, Settings};
