//! What a cluster's RBAC grants: `k8s.io/api/rbac/v1/types.go`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;

use super::fields::or_default;
use super::workload::Meta;

/// A cluster's ClusterRoles and their bindings.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Rbac {
    pub roles: Vec<ClusterRole>,
    pub bindings: Vec<ClusterRoleBinding>,
}

/// A ClusterRole's name and rules.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ClusterRole {
    metadata: Meta,
    #[serde(deserialize_with = "or_default")]
    rules: Vec<Rule>,
}

/// Whom a ClusterRoleBinding gives which role. A RoleBinding has the same fields, and a namespace.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterRoleBinding {
    metadata: Meta,
    role_ref: Reference,
    #[serde(deserialize_with = "or_default")]
    subjects: Vec<Reference>,
}

/// Whom a binding names. A service account is the user that it logs in as.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Principal {
    User(String),
    Group(String),
}

/// A role, and where a binding gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BoundRole<'a> {
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
    /// It is empty if the binding applies to the whole cluster.
    pub(crate) namespace: &'a str,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    namespace: String,
    name: String,
}

impl Rbac {
    /// Whether anyone is given the right to sign for this signer. An admin's right to do anything does not count.
    pub(crate) fn has_signer_for(&self, signer: &str) -> bool {
        let domain = format!("{}/*", signer.split('/').next().unwrap_or_default());
        let grants = |rule: &Rule| {
            has(&rule.resources, &["signers"])
                && has(&rule.verbs, &["sign", "*"])
                && (rule.resource_names.is_empty() || has(&rule.resource_names, &[signer, &domain]))
        };
        self.bindings_of(grants).any(|binding| !binding.subjects.is_empty())
    }

    /// The bindings of a role that may do anything.
    pub(crate) fn admin_bindings(&self) -> impl Iterator<Item = &ClusterRoleBinding> {
        self.bindings_of(|rule| {
            [&rule.verbs, &rule.api_groups, &rule.resources].into_iter().all(|list| has(list, &["*"]))
                && rule.resource_names.is_empty()
        })
    }

    fn bindings_of(&self, is_wanted: impl Fn(&Rule) -> bool) -> impl Iterator<Item = &ClusterRoleBinding> {
        let roles = self.roles.iter().filter(|role| role.rules.iter().any(&is_wanted));
        let mut names = BTreeSet::new();
        names.extend(roles.map(|role| role.metadata.name.clone()));
        self.bindings.iter().filter(move |binding| names.contains(&binding.role_ref.name))
    }
}

impl ClusterRoleBinding {
    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    pub(crate) fn role(&self) -> BoundRole<'_> {
        BoundRole { kind: &self.role_ref.kind, name: &self.role_ref.name, namespace: &self.metadata.namespace }
    }

    pub(crate) fn principals(&self) -> impl Iterator<Item = Principal> {
        self.subjects.iter().map(|Reference { kind, namespace, name }| match kind.as_str() {
            "User" => Principal::User(name.clone()),
            "Group" => Principal::Group(name.clone()),
            _ => {
                // A RoleBinding may leave out the namespace of a service account in its own.
                let namespace = if namespace.is_empty() { &self.metadata.namespace } else { namespace };
                Principal::User(format!("system:serviceaccount:{namespace}:{name}"))
            }
        })
    }

    pub(crate) fn binds(&self, user: &str, groups: &[String]) -> bool {
        self.principals().any(|principal| match principal {
            Principal::User(name) => name == user,
            Principal::Group(name) => groups.contains(&name),
        })
    }
}

fn has(list: &[String], any_of: &[&str]) -> bool {
    list.iter().any(|item| any_of.contains(&item.as_str()))
}
