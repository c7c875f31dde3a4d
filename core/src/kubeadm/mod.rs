//! The control plane's certificates as kubeadm lays them out: making, signing, auditing and renewing them.

mod access;
mod audit;
mod config;
mod folder;
mod generation;
mod init;
mod options;
mod plan;
mod profile;
mod renew;
mod role;
mod settings;
mod sign;

pub use access::RequiredAccess;
pub use audit::{AuditedCertificate, PkiAudit};
pub use folder::PkiFolder;
pub use options::{PkiCheckOptions, PkiInitOptions, PkiRenewOptions, PkiSignOptions};
pub use plan::{NewFile, PkiPlan};
pub use role::NodeRole;
pub use settings::KubeadmConfig;
