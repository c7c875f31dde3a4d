//! The access that a new identity needs before it replaces one in `system:masters`.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;
use serde_json::json;

use super::profile::Profile;
use crate::report::Manifest;
use crate::rules::{AUTHENTICATED, KUBEADM_ADMINS};
use crate::x509::Name;

const RBAC: &str = "rbac.authorization.k8s.io";

/// Questions for a SubjectAccessReview, one for each verb, and the binding that makes the answer yes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RequiredAccess {
    /// The file whose identity it is.
    pub path: String,
    /// The user to ask about.
    pub user: String,
    /// The user's groups.
    pub groups: Vec<String>,
    /// The verbs that must be allowed.
    pub verbs: &'static [&'static str],
    /// The resource's API group.
    pub api_group: &'static str,
    /// The resource that the user needs.
    pub resource: &'static str,
    /// The subresource that the user needs.
    pub subresource: &'static str,
    /// The ClusterRoleBinding that kubeadm would have made.
    pub binding: Manifest,
}

impl RequiredAccess {
    /// Returns `None` for etcd's clients, because etcd has no groups.
    pub(super) fn of(profile: Profile, subject: &Name) -> Option<Self> {
        let (verbs, api_group, resource, subresource): (&[&str], _, _, _) = match profile {
            Profile::KubeletClient => (&["get", "create"], "", "nodes", "proxy"),
            Profile::Admin => (&["*"], "*", "*", "*"),
            _ => return None,
        };
        let user = subject.common_name();
        let groups = subject.organizations().chain([AUTHENTICATED]);
        let (name, role, kind, grantee) = if subject.organizations().any(|group| group == KUBEADM_ADMINS) {
            (KUBEADM_ADMINS, "cluster-admin", "Group", KUBEADM_ADMINS)
        } else {
            ("kubeadm:apiserver-kubelet-client", "system:kubelet-api-admin", "User", user)
        };
        let mut binding = Manifest::new("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", name);
        *binding.section("roleRef") = json!({ "apiGroup": RBAC, "kind": "ClusterRole", "name": role });
        *binding.section("subjects") = json!([{ "apiGroup": RBAC, "kind": kind, "name": grantee }]);
        let groups = groups.map(String::from).collect();
        Some(Self { path: profile.path(), user: user.into(), groups, verbs, api_group, resource, subresource, binding })
    }
}
