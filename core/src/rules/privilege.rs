//! The users and groups that have rights in a cluster before anyone grants them any.
//!
//! `e2e/test_privileged.py` compares these lists with the bindings of a real API server and of kubeadm.

use alloc::format;
use alloc::string::String;

use super::builtin::{
    API_SERVER_KUBELET_CLIENT, Builtin, CLIENT_AUTH, KUBEADM_ADMINS, MASTERS, NODE_GROUP, NODE_PREFIX,
    SERVICE_ACCOUNT_PREFIX,
};
use crate::report::{Code, Finding};
use crate::text::quoted;
use crate::x509::{Csr, Usages};

/// Names are paired with what they may do, and the most powerful comes first. A name that ends in a colon is a prefix.
type Rights = [(&'static str, &'static str)];

const CONTROLS_CLUSTER: &str = "controls the whole cluster";
const IS_NODE: &str = "has a node's rights, such as reading the Secrets of its pods";
const JOINS_NODES: &str = "may join the cluster as any node";
const IS_ACCOUNT: &str = "has the rights that are granted to service accounts";

const USERS: &Rights = &[
    ("system:kube-controller-manager", "can read every Secret"),
    ("system:kube-scheduler", "can bind and delete every pod"),
    ("system:kube-proxy", "can read every Node, Service and endpoint"),
    (API_SERVER_KUBELET_CLIENT, "controls every kubelet of a kubeadm cluster"),
    ("system:serviceaccount:kube-system:", "is a service account of kube-system, where Kubernetes' controllers run"),
    (SERVICE_ACCOUNT_PREFIX, "has all the rights of that service account"),
    (NODE_PREFIX, IS_NODE),
];

const GROUPS: &Rights = &[
    (MASTERS, CONTROLS_CLUSTER),
    (KUBEADM_ADMINS, CONTROLS_CLUSTER),
    ("system:bootstrappers", JOINS_NODES),
    ("system:bootstrappers:", JOINS_NODES),
    (NODE_GROUP, IS_NODE),
    ("system:monitoring", "can read the control plane's metrics"),
    ("system:serviceaccounts", IS_ACCOUNT),
    ("system:serviceaccounts:", IS_ACCOUNT),
];

/// Returns at most two warnings: one for the subject's most powerful group, and one for its user.
pub(super) fn findings(csr: &Csr<'_>, signer: Option<Builtin>, usages: &[String]) -> impl Iterator<Item = Finding> {
    let applies = |name: &str| match signer {
        // The kubelet signers refuse every subject but a node's.
        Some(Builtin::Kubelet(_)) => false,
        // Admission has refused it already.
        Some(Builtin::Client) if name == MASTERS => false,
        // A node's name in a serving certificate logs nobody in.
        _ if name == NODE_GROUP || name.starts_with(NODE_PREFIX) => allows_login(usages),
        _ => true,
    };
    let group = GROUPS.iter().find_map(|(known, rights)| {
        let group = csr.subject.organizations().find(|group| is_match(known, group) && applies(group))?;
        let help = "keep the lifetime short, or use a group with only the rights that are needed";
        Some(Code::SubjectPrivileged.warning("subject.organizations", describe("group", group, rights), help))
    });
    let name = csr.subject.common_name();
    let user = if applies(name) { describe_user(name) } else { None };
    let help = "unless the certificate is for that very component, make the request again with another name";
    group.into_iter().chain(user.map(|message| Code::SubjectPrivileged.warning("subject.commonName", message, help)))
}

/// Says what the user may do. Returns None for a name that has no rights by default.
pub(super) fn describe_user(name: &str) -> Option<String> {
    USERS.iter().find(|(known, _)| is_match(known, name)).map(|(_, rights)| describe("user", name, rights))
}

/// Whether an API server would take a certificate with these usages from a client.
pub(super) fn allows_login(usages: &[String]) -> bool {
    let usages = Usages::from_names(usages);
    usages.purposes().next().is_none() || usages.purposes().any(|purpose| [CLIENT_AUTH, "any"].contains(&purpose))
}

fn is_match(known: &str, name: &str) -> bool {
    if known.ends_with(':') { name.starts_with(known) } else { name == known }
}

fn describe(noun: &str, name: &str, rights: &str) -> String {
    format!("the {noun} {} {rights}, and a certificate cannot be revoked", quoted(name))
}
