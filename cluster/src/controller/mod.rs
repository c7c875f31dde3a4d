//! The controller: it signs, approves and cleans up requests while it holds the Lease.

mod approve;
mod cleaner;
mod decide;
mod handler;
mod lease;
mod material;
mod metrics;
mod nodes;
mod permissions;
mod queue;
mod reserved;
mod run;
mod settings;
mod work;

pub use approve::{Ruling, approve_once};
pub use run::run_controller;
pub use settings::{CaFiles, Election, Settings};
