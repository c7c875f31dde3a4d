//! The kinds of object that several jobs read, and that have no calls of their own.

use super::csr::GROUP;
use super::object::Resource;

const WEBHOOKS: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) const SECRETS: Resource = Resource::core("Secret", "secrets");
pub(crate) const CONFIG_MAPS: Resource = Resource::core("ConfigMap", "configmaps");
const API_SERVICES: Resource = of("apiregistration.k8s.io", "APIService", "apiservices");
const CRDS: Resource = of("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions");
pub(crate) const TRUST_BUNDLES: Resource = of(GROUP, "ClusterTrustBundle", "clustertrustbundles");
pub(crate) const LEASES: Resource = of("coordination.k8s.io", "Lease", "leases");
pub(crate) const CLUSTER_ROLES: Resource = of(RBAC, "ClusterRole", "clusterroles");
pub(crate) const CLUSTER_ROLE_BINDINGS: Resource = of(RBAC, "ClusterRoleBinding", "clusterrolebindings");
pub(crate) const ROLE_BINDINGS: Resource = of(RBAC, "RoleBinding", "rolebindings");
/// The kinds that have a `ca.crt` or a `caBundle`.
pub(crate) const CA_HOLDERS: [Resource; 5] = [
    CONFIG_MAPS,
    of(WEBHOOKS, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    of(WEBHOOKS, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    API_SERVICES,
    CRDS,
];

const fn of(group: &'static str, kind: &'static str, plural: &'static str) -> Resource {
    Resource { group, version: "v1", kind, plural }
}
