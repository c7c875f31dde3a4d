//! Judges a request by Kubernetes' rules, in their order: API validation, admission, then the signer.
//!
//! The paths that end in `.go` are in kubernetes/kubernetes, unless another repository is named.

mod advice;
mod builtin;
mod conclusion;
mod coverage;
mod direct;
mod history;
mod judge;
mod kubelet;
mod metadata;
mod mount;
mod names;
mod oddities;
mod options;
mod pod;
mod policy;
mod privilege;
mod releases;
mod report;
mod signers;
mod spec;
mod validation;

pub(crate) use builtin::{
    AUTHENTICATED, BOOTSTRAP_PREFIX, CLIENT_AUTH, DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, KUBEADM_ADMINS, MASTERS,
    NODE_GROUP, NODE_PREFIX, SERVER_AUTH,
};
pub use builtin::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, is_custom_signer};
pub(crate) use conclusion::conclude;
pub use coverage::{Assessment, Coverage};
pub(crate) use direct::judge_direct;
pub(crate) use history::describe_reason;
pub(crate) use judge::judge;
pub(crate) use names::{is_host_name, is_lower_word, is_object_name};
pub(crate) use oddities::MIN_SECURE_RSA_BITS;
pub use options::Options;
pub(crate) use pod::PodNames;
pub use policy::{Claims, Policy};
pub(crate) use policy::{CustomSigner, Kind, Pattern, Requester, is_api_server_name, parse_ip_range};
pub(crate) use releases::unknown as unknown_release;
pub use report::{Alternative, Report};
pub(crate) use report::{CsrFacts, Facts, Identity, KindFacts, PodFacts};
