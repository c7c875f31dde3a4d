//! The Kubernetes objects that a signer reads and writes, with only the fields that it needs.
//!
//! A host that has an object from an API server fills these in or deserialises them, and makes a
//! [`Request`](crate::Request) of it.

mod change;
mod csr;
mod labels;
mod pod_request;
mod rbac;
mod workload;

pub use change::StatusChange;
pub use csr::{CertificateSigningRequest, Condition, CsrSpec, CsrStatus, ObjectMeta};
pub use labels::Labels;
pub(crate) use pod_request::PodRequestSpec;
pub use pod_request::{PodCertificateRequest, PodRequestStatus};
pub(crate) use rbac::{BoundRole, Principal};
pub use rbac::{ClusterRole, ClusterRoleBinding, Rbac};
pub use workload::{Pod, Service};
