//! What talks to an API server: the controller, the requester's side, and surveys. The core makes every decision.
//!
//! It serves the command line alone, and its names may change in any release.

#![forbid(unsafe_code)]

mod client;
mod controller;
mod http;
mod requester;
mod runtime;
mod stop;
mod survey;
mod time_slice;

pub use client::Connection;
pub use controller::{CaFiles, Election, Ruling, Settings, approve_once, run_controller};
pub use requester::{Cluster, Names, Order, Place, Rotation, Waiting};
pub use runtime::Error::NoCertificate;
pub use runtime::{Error, Spelling};
pub use survey::{Progress, Survey};
