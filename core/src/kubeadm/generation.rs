//! Which subjects a release of kubeadm gives: `cmd/kubeadm/app/phases/certs/certlist.go`.

use crate::release::{Change, KubernetesVersion};

/// The steps by which kubeadm has left `system:masters`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generation {
    Masters,
    ClusterAdmins,
    /// The API server's kubelet client has no group, and a binding of its own.
    OwnBinding,
}

impl Generation {
    pub(super) const ALL: [Self; 3] = [Self::Masters, Self::ClusterAdmins, Self::OwnBinding];

    pub(super) fn of(release: KubernetesVersion) -> Self {
        if release.has(Change::KubeletClientBinding) {
            Self::OwnBinding
        } else if release.has(Change::KubeadmClusterAdmins) {
            Self::ClusterAdmins
        } else {
            Self::Masters
        }
    }
}
