//! The release of Kubernetes, and what depends on it.

use alloc::format;
use alloc::string::String;
use core::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error as _};

use crate::error::InputError;
use crate::text::quoted;

/// A release such as `1.34` or `v1.34.3`. The default is 1.34.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KubernetesVersion {
    minor: u16,
    patch: u16,
}

/// Something that a release does otherwise than those before it.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// kubeadm leaves `system:masters` to `super-admin.conf`.
    KubeadmClusterAdmins,
    /// The API server's kubelet client has no group, and a binding of its own: kubernetes/kubernetes#138957.
    KubeletClientBinding,
    TrustBundleAlpha,
    TrustBundleBeta,
    TrustBundleStable,
}

impl KubernetesVersion {
    /// The one table of what depends on the release.
    pub(crate) fn has(self, change: Change) -> bool {
        match change {
            Change::KubeadmClusterAdmins => self.minor >= 29,
            Change::TrustBundleAlpha => self.minor >= 27,
            Change::TrustBundleBeta => self.minor >= 33,
            Change::TrustBundleStable => self.minor >= 37,
            Change::KubeletClientBinding => {
                matches!((self.minor, self.patch), (33, 12..) | (34, 8..) | (35, 5..) | (36, 1..) | (37.., _))
            }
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
        parse().ok_or_else(|| {
            InputError::invalid(
                "kubernetesVersion",
                format!("{} is no version of Kubernetes, such as 1.34", quoted(text)),
            )
        })
    }
}

impl<'de> Deserialize<'de> for KubernetesVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(KubernetesVersion, "text");
