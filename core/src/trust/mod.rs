//! Decides which certificates a server accepts: verification, CA bundles and revocation lists.

mod bundle;
mod chain;
mod cluster_cas;
mod hosts;
mod identity;
mod login;
mod path;
mod published;
mod revocation;
mod verifier;

pub use bundle::{Bundle, BundleInput, BundleOptions, Bundler, ClusterTrustBundleOptions, bundle};
pub(crate) use chain::{dates, judge_links};
pub use cluster_cas::ClusterCas;
pub(crate) use hosts::{is_valid_for, uncovered_hosts};
pub(crate) use identity::Identity;
pub(crate) use login::cannot_load;
pub(crate) use path::find_path;
pub(crate) use published::is_same_ca;
pub use revocation::{PreparedRevocation, RevocationList, Revocations, RevokeOptions, revoke};
pub use verifier::{Verification, Verifier, VerifyOptions, verify};
