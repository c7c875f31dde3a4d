//! The control plane's certificates as kubeadm lays them out: making, signing, auditing, renewing and replacing them.

mod access;
mod address;
mod audit;
mod config;
mod controller_manager;
mod folder;
mod init;
mod instructions;
mod kubelet;
pub mod layout;
mod options;
mod plan;
#[allow(unreachable_pub, reason = "`words!` declares a public enum")]
mod profile;
mod renew;
mod role;
mod rotate;
mod sign;

pub use access::RequiredAccess;
pub use audit::{AuditedCertificate, PkiAudit};
pub use config::KubeadmConfig;
pub use folder::PkiFolder;
pub use instructions::{Instruction, InstructionKind, StepCall};
pub use options::{PkiCheckOptions, PkiInitOptions, PkiRenewOptions, PkiSignOptions, RotateOptions, RotationStep};
pub use plan::{NewFile, PkiPlan, Rotation};
pub use role::NodeRole;
