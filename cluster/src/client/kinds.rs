//! The kinds of object that several jobs read, and that have no calls of their own.

use super::csr::GROUP;
use super::object::Resource;

const WEBHOOKS: &str = "admissionregistration.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) const SECRETS: Resource = Resource::core("Secret", "secrets");
pub(crate) const CONFIG_MAPS: Resource = Resource::core("ConfigMap", "configmaps");
pub(crate) const PODS: Resource = Resource::core("Pod", "pods");
pub(crate) const SERVICES: Resource = Resource::core("Service", "services");
pub(crate) const POD_REQUESTS: Resource = Resource::v1(GROUP, "PodCertificateRequest", "podcertificaterequests");
pub(crate) const TRUST_BUNDLES: Resource = Resource::v1(GROUP, "ClusterTrustBundle", "clustertrustbundles");
pub(crate) const LEASES: Resource = Resource::v1("coordination.k8s.io", "Lease", "leases");
pub(crate) const CLUSTER_ROLES: Resource = Resource::v1(RBAC, "ClusterRole", "clusterroles");
pub(crate) const CLUSTER_ROLE_BINDINGS: Resource = Resource::v1(RBAC, "ClusterRoleBinding", "clusterrolebindings");
pub(crate) const ROLE_BINDINGS: Resource = Resource::v1(RBAC, "RoleBinding", "rolebindings");
/// The kinds that have a `ca.crt` or a `caBundle`.
pub(crate) const CA_HOLDERS: [Resource; 5] = [
    CONFIG_MAPS,
    Resource::v1(WEBHOOKS, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    Resource::v1(WEBHOOKS, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    Resource::v1("apiregistration.k8s.io", "APIService", "apiservices"),
    Resource::v1("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions"),
];
