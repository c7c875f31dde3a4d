//! The built-in signers, and the names that Kubernetes gives a meaning.

use crate::release::{Change, KubernetesVersion};
use crate::text::near_miss;
use crate::x509::Csr;

/// The signer of kubelets' serving certificates.
pub const KUBELET_SERVING: &str = "kubernetes.io/kubelet-serving";
/// The signer of kubelets' client certificates.
pub const KUBELET_CLIENT: &str = "kubernetes.io/kube-apiserver-client-kubelet";
/// The signer of other client certificates.
pub const CLIENT: &str = "kubernetes.io/kube-apiserver-client";
/// The signer that checks nothing. It signs only when the caller names it.
pub const LEGACY_UNKNOWN: &str = "kubernetes.io/legacy-unknown";
pub(super) const EKS_SERVING: &str = "beta.eks.amazonaws.com/app-serving";

pub(crate) const DIGITAL_SIGNATURE: &str = "digital signature";
pub(crate) const KEY_ENCIPHERMENT: &str = "key encipherment";
pub(crate) const CLIENT_AUTH: &str = "client auth";
pub(crate) const SERVER_AUTH: &str = "server auth";
pub(crate) const MASTERS: &str = "system:masters";
pub(crate) const NODE_GROUP: &str = "system:nodes";
pub(crate) const NODE_PREFIX: &str = "system:node:";
pub(crate) const BOOTSTRAP_PREFIX: &str = "system:bootstrap:";
pub(super) const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// The API server adds this group to every user, and so to the holder of every client certificate.
pub(crate) const AUTHENTICATED: &str = "system:authenticated";
pub(crate) const KUBEADM_ADMINS: &str = "kubeadm:cluster-admins";
/// Since 1.37, and in late patches of 1.33 to 1.36, kubeadm binds this user to `system:kubelet-api-admin`.
pub(super) const API_SERVER_KUBELET_CLIENT: &str = "kube-apiserver-kubelet-client";

const SHORT_NAMES: [(&str, &str); 3] =
    [("kubelet-serving", KUBELET_SERVING), ("kubelet-client", KUBELET_CLIENT), ("client", CLIENT)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Kubelet(Kubelet),
    Client,
    Legacy,
    EksServing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kubelet {
    Serving,
    Client,
}

impl Builtin {
    pub(super) const CURRENT: [Self; 3] =
        [Self::Kubelet(Kubelet::Serving), Self::Kubelet(Kubelet::Client), Self::Client];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::CURRENT.into_iter().chain([Self::Legacy]).find(|signer| signer.name() == name)
    }

    pub(super) fn best_fit(csr: &Csr<'_>) -> Self {
        match (claims_to_be_a_node(csr), csr.alt_names.is_empty()) {
            (true, false) => Self::Kubelet(Kubelet::Serving),
            (true, true) => Self::Kubelet(Kubelet::Client),
            (false, _) => Self::Client,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kubelet(Kubelet::Serving) => KUBELET_SERVING,
            Self::Kubelet(Kubelet::Client) => KUBELET_CLIENT,
            Self::Client => CLIENT,
            Self::Legacy => LEGACY_UNKNOWN,
            Self::EksServing => EKS_SERVING,
        }
    }

    pub(super) fn default_usages(self, release: KubernetesVersion) -> &'static [&'static str] {
        let needs_encipherment = !release.has(Change::KeyEnciphermentOptional);
        match self {
            Self::Kubelet(Kubelet::Serving) if needs_encipherment => {
                &[DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, SERVER_AUTH]
            }
            Self::Kubelet(Kubelet::Client) if needs_encipherment => &[DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, CLIENT_AUTH],
            Self::Kubelet(Kubelet::Serving) | Self::EksServing => &[DIGITAL_SIGNATURE, SERVER_AUTH],
            Self::Kubelet(Kubelet::Client) | Self::Client => &[DIGITAL_SIGNATURE, CLIENT_AUTH],
            Self::Legacy => &[DIGITAL_SIGNATURE, KEY_ENCIPHERMENT],
        }
    }
}

pub(super) fn claims_to_be_a_node(csr: &Csr<'_>) -> bool {
    csr.subject.common_name().starts_with(NODE_PREFIX) || csr.subject.organizations().any(|group| group == NODE_GROUP)
}

pub(super) fn full_name(name: &str) -> &str {
    SHORT_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, full)| full)
}

/// Finds the built-in signer that a misspelt name probably means.
pub(super) fn suggest_signer(name: &str) -> Option<&'static str> {
    let path = |name: &'static str| name.trim_start_matches("kubernetes.io/");
    let typed = name.rsplit('/').next().unwrap_or(name);
    let mut signers = SHORT_NAMES.into_iter().chain([("legacy", LEGACY_UNKNOWN)]);
    signers.find_map(|(short, full)| near_miss(typed, [short, path(full)]).and(Some(full)))
}

/// Returns whether the name is outside `kubernetes.io/`, which is reserved for the built-in signers.
pub fn is_custom_signer(name: &str) -> bool {
    !name.starts_with("kubernetes.io/")
}
