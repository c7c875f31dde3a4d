//! The Kubernetes objects that a signer reads and writes, with only the fields that it needs.
//!
//! Each deserialises from the API's JSON, and ignores the fields that it does not know. With kube-rs, convert an
//! object with `serde_json::from_value(serde_json::to_value(&object)?)`. Then make a [`Request`](crate::Request) with
//! [`for_csr`](crate::Request::for_csr) or [`for_pod`](crate::Request::for_pod).

mod addresses;
mod change;
mod csr;
mod fields;
mod labels;
mod node;
mod pod_request;
mod rbac;
mod workload;

#[doc(hidden)]
pub use addresses::Addresses;
pub use change::{RequestKind, StatusChange};
pub use csr::{CertificateSigningRequest, Condition, CsrSpec, CsrStatus, ObjectMeta};
pub use fields::any_time;
pub use labels::Labels;
pub use node::Node;
pub(crate) use pod_request::PodRequestSpec;
pub use pod_request::{PodCertificateRequest, PodRequestStatus};
pub(crate) use rbac::{BoundRole, Principal};
pub use rbac::{ClusterRole, ClusterRoleBinding, Rbac};
pub use workload::{Pod, Service};
