//! Whether a certificate would give its requester rights that the requester does not have.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;

use super::facts::Cluster;
use crate::objects::{BoundRole, ClusterRoleBinding, Principal};
use crate::report::RequestInfo;
use crate::request::ParsedManifest;
use crate::rules::{AUTHENTICATED, MASTERS, is_api_server_name};
use crate::sort::sort_by;
use crate::text::quoted;

/// Authorizers other than RBAC give rights to such names: the Node authorizer, and EKS's.
const RESERVED_PREFIXES: [&str; 2] = ["system:", "eks:"];
/// The usual names of the front proxy, which may act as any user, and of the clients of etcd and the kubelets.
const CONTROL_PLANE_PREFIXES: [&str; 4] = ["front-proxy-client", "aggregator", "kube-apiserver", "kube-etcd"];

/// A cluster's bindings, indexed by the users and groups that they name.
pub(super) struct Rights<'a> {
    /// These are sorted by principal and role. Each such pair has one binding that gives it.
    assignments: Vec<Assignment<'a>>,
    /// These are sorted.
    admins: Vec<Principal>,
    requesters: &'a BTreeSet<String>,
    /// This caches the answers of `covers`. A group may have thousands of roles, and many requests may name it.
    covers_cache: RefCell<BTreeMap<(Principal, Principal), bool>>,
}

struct Assignment<'a> {
    principal: Principal,
    role: BoundRole<'a>,
    binding: &'a str,
}

impl<'a> Rights<'a> {
    /// Returns None unless both kinds of binding were read.
    pub(super) fn new(cluster: &'a Cluster) -> Option<Self> {
        let (rbac, role_bindings) = (cluster.rbac.as_ref()?, cluster.role_bindings.as_ref()?);
        let mut assignments = Vec::new();
        // Of the bindings that give the same role, the last is named.
        for binding in rbac.bindings.iter().chain(role_bindings).rev() {
            let assign = |principal| Assignment { principal, role: binding.role(), binding: binding.name() };
            assignments.extend(binding.principals().map(assign));
        }
        sort_by(&mut assignments, |a, b| (&a.principal, a.role).cmp(&(&b.principal, b.role)));
        assignments.dedup_by(|a, b| (&a.principal, a.role) == (&b.principal, b.role));
        let mut admins = Vec::from_iter(rbac.admin_bindings().flat_map(ClusterRoleBinding::principals));
        admins.push(Principal::Group(MASTERS.into()));
        sort_by(&mut admins, Principal::cmp);
        Some(Self { assignments, admins, requesters: &cluster.requesters, covers_cache: RefCell::default() })
    }

    /// Says what the subject has and the requester lacks, if anything.
    ///
    /// Roles are compared by name and not by their rules, which can change while the certificate lasts.
    pub(super) fn gained(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Option<String> {
        let requester = principals(manifest.username.as_deref().unwrap_or_default(), &manifest.groups);
        if requester.iter().any(|principal| self.admins.binary_search(principal).is_ok()) {
            return None;
        }
        let is_held = |role: &BoundRole<'_>| requester.iter().any(|holder| self.has_role(holder, role));
        let mut subject = principals(&request.common_name, &request.organizations);
        subject.push(Principal::Group(AUTHENTICATED.into()));
        subject.retain(|principal| !requester.contains(principal));

        let by_binding = subject.iter().find_map(|principal| {
            let assigned = self.assigned_to(principal);
            if assigned.is_empty() || requester.iter().any(|holder| self.covers(holder, principal)) {
                return None;
            }
            let Assignment { role, binding, .. } = assigned.iter().find(|one| !is_held(&one.role))?;
            Some(describe_binding(binding, role, principal))
        });
        by_binding.or_else(|| {
            subject.iter().find_map(|principal| match principal {
                Principal::User(name) if !self.assigned_to(principal).is_empty() || self.requesters.contains(name) => {
                    Some(format!("{} is another user of this cluster", quoted(name)))
                }
                _ => None,
            })
        })
    }

    /// Whether `holder` alone has every role of `other`.
    fn covers(&self, holder: &Principal, other: &Principal) -> bool {
        let compare = || self.assigned_to(other).iter().all(|one| self.has_role(holder, &one.role));
        *self.covers_cache.borrow_mut().entry((holder.clone(), other.clone())).or_insert_with(compare)
    }

    fn has_role(&self, holder: &Principal, role: &BoundRole<'_>) -> bool {
        let everywhere = BoundRole { namespace: "", ..*role };
        let assigned = self.assigned_to(holder);
        [role, &everywhere].iter().any(|role| assigned.binary_search_by(|one| one.role.cmp(role)).is_ok())
    }

    fn assigned_to(&self, principal: &Principal) -> &[Assignment<'a>] {
        let rest = &self.assignments[self.assignments.partition_point(|one| one.principal < *principal)..];
        &rest[..rest.partition_point(|one| one.principal == *principal)]
    }
}

/// Says why the certificate would have power that no binding shows, if it would.
pub(super) fn unbound_privilege(request: &RequestInfo, manifest: &ParsedManifest) -> Option<String> {
    let starts_with_any = |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let mut names = request.organizations.iter().chain([&request.common_name]);
    if let Some(name) = names.find(|name| starts_with_any(name, &RESERVED_PREFIXES)) {
        let name = quoted(name);
        return Some(format!("{name} is one of the cluster's own names, which can have rights without a binding"));
    }
    if starts_with_any(&request.common_name, &CONTROL_PLANE_PREFIXES) {
        return Some(format!("the control plane may trust {} without a binding", quoted(&request.common_name)));
    }
    if let Some(name) = request.dns_names.iter().find(|name| is_api_server_name(name)) {
        return Some(format!("{} is a name of the API server", quoted(name)));
    }
    let is_for_ca = manifest.usages.iter().flatten().any(|usage| usage == "cert sign");
    is_for_ca.then(|| "with the usage cert sign it may become a CA, which can issue any name".into())
}

/// Says that the request has names whose owner RBAC does not show, if it has any.
pub(super) fn unchecked_names(request: &RequestInfo, manifest: &ParsedManifest) -> Option<String> {
    // Some clients take a server's common name for its host name.
    let is_for_server = manifest.usages.iter().flatten().any(|usage| matches!(usage.as_str(), "server auth" | "any"));
    (is_for_server || request.alt_names().next().is_some())
        .then(|| "these names may be another service's or person's, and no policy was given that allows them".into())
}

fn principals(user: &str, groups: &[String]) -> Vec<Principal> {
    let groups = groups.iter().cloned().map(Principal::Group);
    [Principal::User(user.into())].into_iter().chain(groups).collect()
}

fn describe_binding(binding: &str, role: &BoundRole<'_>, principal: &Principal) -> String {
    let binding = match role.namespace {
        "" => format!("the ClusterRoleBinding {}", quoted(binding)),
        namespace => format!("the RoleBinding {} in {}", quoted(binding), quoted(namespace)),
    };
    let holder = match principal {
        Principal::User(name) => format!("the user {}", quoted(name)),
        Principal::Group(name) => format!("the group {}", quoted(name)),
    };
    format!("{binding} gives {holder} the role {}, which the requester does not have", quoted(role.name))
}
