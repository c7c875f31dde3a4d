//! The release of Kubernetes, and what depends on it.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error as _};

use crate::error::InputError;
use crate::text::quoted;

/// A release such as `1.34`, or `v1.34.3-eks-3abbec1` as `kubectl version` prints it.
///
/// The default, 1.34, is for kubeadm's folders. Requests are judged for the [newest](Self::NEWEST).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KubernetesVersion {
    minor: u16,
    patch: u16,
    is_eks: bool,
}

/// A change of behaviour that came with some release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    /// There is no v1beta1, and so no new request for `legacy-unknown`.
    BetaRemoved,
    ExpirationSeconds,
    /// A lifetime under 8 hours no longer loses the minutes of backdating.
    ShortLifetimesSpared,
    /// The kubelet signers no longer require the usage `key encipherment`.
    KeyEnciphermentOptional,
    /// NodeRestriction lets a node ask the kubelet signers for its own name alone.
    NodeAsksForItself,
    /// No build has a Go older than 1.21, 1.24 or 1.25: the `go` line of each branch's `go.mod`.
    Go121,
    Go124,
    Go125,
    /// Go 1.26's `urlstrictcolons`, which the branch's `go.mod` turns on.
    UriPortStrict,
    PodRequestAlpha,
    PodRequestBeta,
    PodRequestStable,
    /// kubeadm leaves `system:masters` to `super-admin.conf`.
    KubeadmClusterAdmins,
    /// The API server's kubelet client has no group, and a binding of its own: kubernetes/kubernetes#138957.
    KubeletClientBinding,
    TrustBundleAlpha,
    TrustBundleBeta,
    TrustBundleStable,
    /// EKS has a serving signer of its own, and signs no client certificate: `cert-signing.adoc` in its user guide.
    EksSigners,
}

impl KubernetesVersion {
    /// The oldest release that requests are judged for.
    pub const OLDEST: Self = Self::minor(21);
    /// The newest release that csrkit knows.
    pub const NEWEST: Self = Self::minor(37);

    const fn minor(minor: u16) -> Self {
        Self { minor, patch: 0, is_eks: false }
    }

    /// Whether the release has the change. Nothing else compares release numbers.
    pub(crate) fn has(self, change: Change) -> bool {
        match change {
            Change::BetaRemoved | Change::ExpirationSeconds | Change::ShortLifetimesSpared => self.minor >= 22,
            Change::KeyEnciphermentOptional => self.minor >= 25,
            Change::TrustBundleAlpha => self.minor >= 27,
            Change::KubeadmClusterAdmins | Change::Go121 => self.minor >= 29,
            Change::NodeAsksForItself => self.minor >= 31,
            Change::TrustBundleBeta | Change::Go124 => self.minor >= 33,
            Change::PodRequestAlpha => self.minor >= 34,
            Change::PodRequestBeta | Change::Go125 => self.minor >= 35,
            Change::UriPortStrict => self.minor >= 36,
            Change::TrustBundleStable | Change::PodRequestStable => self.minor >= 37,
            Change::KubeletClientBinding => {
                matches!((self.minor, self.patch), (33, 12..) | (34, 8..) | (35, 5..) | (36, 1..) | (37.., _))
            }
            Change::EksSigners => self.is_eks,
        }
    }

    /// Fails if the release is older than those that requests are judged for.
    pub fn judged(self) -> Result<Self, InputError> {
        if self.minor < Self::OLDEST.minor {
            let message = format!("csrkit judges for Kubernetes {} and later, not {self}", Self::OLDEST);
            return Err(InputError::invalid("kubernetesVersion", message));
        }
        Ok(self)
    }

    /// The same release with Kubernetes' own signers.
    pub(crate) fn without_eks(self) -> Self {
        Self { is_eks: false, ..self }
    }

    pub(crate) fn is_too_new(self) -> bool {
        self.minor > Self::NEWEST.minor
    }
}

impl Default for KubernetesVersion {
    fn default() -> Self {
        Self::minor(34)
    }
}

/// Prints the release without its patch number, such as `1.34`.
impl fmt::Display for KubernetesVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

impl FromStr for KubernetesVersion {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let parse = || {
            let numbers = text.trim().trim_start_matches('v').strip_prefix("1.")?.split(['-', '+']).next()?;
            let (minor, patch) = numbers.split_once('.').unwrap_or((numbers, "0"));
            // `-eks-1-28-9` is a release of EKS Distro, which has Kubernetes' own signers. EKS has a commit there.
            let is_eks = text.split_once("-eks-").is_some_and(|(_, build)| !build.starts_with("1-"));
            Some(Self { minor: minor.parse().ok()?, patch: patch.parse().ok()?, is_eks })
        };
        let message = || format!("{} is no version of Kubernetes, such as 1.34", quoted(text));
        parse().ok_or_else(|| InputError::invalid("kubernetesVersion", message()))
    }
}

impl<'de> Deserialize<'de> for KubernetesVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(KubernetesVersion, "text");
