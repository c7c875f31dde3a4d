//! Kubernetes' rules, in its order: API validation, admission, then the signer.

mod advice;
mod approval;
mod check;
mod checked;
mod judge;
mod kubelet;
mod metadata;
mod names;
mod oddities;
mod options;
mod parsing;
mod policy;
mod signer;
mod spec;
mod validation;

pub use approval::{AccessReview, ApprovalAction, ApprovalDecision, Approver, Nodes, Reserved};
pub use checked::{Checked, Error, Refused};
pub(crate) use kubelet::{NODE_GROUP, NODE_PREFIX};
pub(crate) use names::{is_host_name, is_lower_word, is_object_name};
pub(crate) use oddities::{KUBEADM_ADMINS, SHORTEST_SOUND_RSA};
pub use options::Options;
pub use policy::Policy;
pub use signer::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN};
pub(crate) use signer::{CLIENT_AUTH, DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, MASTERS, SERVER_AUTH};
