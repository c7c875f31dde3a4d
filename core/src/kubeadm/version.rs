//! Which subjects a release of kubeadm gives.

use alloc::format;
use core::str::FromStr;

use crate::error::InputError;
use crate::text::quoted;

/// A release such as `1.34` or `v1.34.3`. The default is 1.34.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KubernetesVersion {
    minor: u16,
    patch: u16,
}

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
}

impl KubernetesVersion {
    /// The last step, kubernetes/kubernetes#138957, was backported to four releases.
    pub(super) fn generation(self) -> Generation {
        match (self.minor, self.patch) {
            (..29, _) => Generation::Masters,
            (33, 12..) | (34, 8..) | (35, 5..) | (36, 1..) | (37.., _) => Generation::OwnBinding,
            _ => Generation::ClusterAdmins,
        }
    }
}

impl Default for KubernetesVersion {
    fn default() -> Self {
        Self { minor: 34, patch: 0 }
    }
}

impl FromStr for KubernetesVersion {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let parse = || {
            let numbers = text.trim_start_matches('v').strip_prefix("1.")?.split(['-', '+']).next()?;
            let (minor, patch) = numbers.split_once('.').unwrap_or((numbers, "0"));
            Some(Self { minor: minor.parse().ok()?, patch: patch.parse().ok()? })
        };
        parse().ok_or_else(|| InputError::call(format!("{} is no version of Kubernetes, such as 1.34", quoted(text))))
    }
}
