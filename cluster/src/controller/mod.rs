//! The controller: it signs, approves and cleans up requests, and publishes trust.

mod alarm;
mod bundles;
mod ca;
mod clock;
mod cluster_ca;
mod config;
mod context;
mod csr;
mod health;
mod key_health;
mod key_opener;
mod key_threads;
mod lease;
mod loader;
mod metrics;
mod permissions;
mod pod;
mod role;
mod run;
mod runner;
mod served;
mod settings;
mod signing;
mod trust;
mod view;
mod watched;

pub use csr::{Ruling, approve_once};
pub use run::run_controller;
pub use settings::{CaFiles, Election, Settings};
