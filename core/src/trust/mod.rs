//! Whom a server lets in: verification, and the bundles of CAs that it starts from.

mod allow_list;
mod bundle;
mod chain;
mod cluster_cas;
mod hosts;
mod identity;
mod login;
mod path;
mod published;
mod verifier;

pub use bundle::{Bundle, Bundler};
pub(crate) use chain::{dates, judge_links};
pub use cluster_cas::ClusterCas;
pub(crate) use hosts::is_valid_for;
pub(crate) use identity::Identity;
pub(crate) use login::cannot_load;
pub(crate) use path::find_path;
pub use verifier::{Verification, Verifier};
