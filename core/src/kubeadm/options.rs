//! The options of the calls on a folder.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use serde::Deserialize;

use super::config::KubeadmConfig;
use super::folder::PkiFolder;
use crate::crypto::KeyType;
use crate::read::non_empty;
use crate::release::KubernetesVersion;
use crate::time::seconds;
use crate::words::words;

/// The options of [`PkiFolder::init`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
#[non_exhaustive]
pub struct PkiInitOptions {
    /// kubeadm's configuration. The other options win over it, and names are added to its own.
    pub config: Option<KubeadmConfig>,
    /// The node's name.
    pub node: Option<String>,
    /// The IP address at which its API server and etcd are reached.
    pub advertise_address: Option<String>,
    /// More DNS names of the API server.
    pub dns_names: Vec<String>,
    /// More IP addresses of the API server.
    pub ip_addresses: Vec<String>,
    /// The type of every new key.
    pub key_type: Option<KeyType>,
    /// The release whose subjects to give.
    pub kubernetes_version: Option<KubernetesVersion>,
    /// The lifetime of all but the CAs, if not 365 days.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
}

/// The options of [`PkiFolder::sign`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
#[non_exhaustive]
pub struct PkiSignOptions {
    /// The lifetime, if not 365 days.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// Sign even where there is a certificate already.
    pub replace: bool,
}

/// The options of [`PkiFolder::check`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
#[non_exhaustive]
pub struct PkiCheckOptions {
    /// kubeadm's configuration, which lists every name that should be there. Without it, only those that the folder
    /// shows are known.
    pub config: Option<KubeadmConfig>,
    /// Warn of a certificate that expires within this time. The default is 30 days.
    #[serde(rename = "warnSeconds", deserialize_with = "seconds")]
    pub warn: Option<Duration>,
    /// Warnings count as errors: the audit is then not `ok`.
    pub strict: bool,
}

/// The options of [`PkiFolder::renew`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
#[non_exhaustive]
pub struct PkiRenewOptions {
    /// kubeadm's names, such as `apiserver` and `admin.conf`. Without the option, or with `all`, it is all that are there.
    /// `ca`, `etcd-ca` and `front-proxy-ca` are extended with their old keys, and only if they are named.
    #[serde(deserialize_with = "non_empty")]
    pub names: Vec<String>,
    /// The lifetime, if not 365 days. If only CAs are named, it is theirs, if not ten years.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// The type of the new keys, if not that of the old.
    pub key_type: Option<KeyType>,
    /// Leave `system:masters` to `super-admin.conf`.
    pub drop_masters: bool,
    /// When `system:masters` is dropped, the release whose subjects to move to.
    pub kubernetes_version: Option<KubernetesVersion>,
    /// The folder with the CAs' keys, if they are not in this one.
    pub cas: Option<PkiFolder>,
    /// More DNS names, for each renewed certificate that is a server's.
    pub dns_names: Vec<String>,
    /// More IP addresses, for each renewed certificate that is a server's.
    pub ip_addresses: Vec<String>,
    /// The API server's new URL, for the renewed kubeconfigs. Its host is added to the API server's names.
    pub server: Option<String>,
    /// kubeadm's configuration, whose names are added. If its address is new, the kubeconfigs move there.
    pub config: Option<KubeadmConfig>,
}

words! {
    /// A step in replacing a CA.
    #[derive(Deserialize)]
    RotationStep {
        /// A new CA exists, and everything trusts both. The old one still signs.
        Start = "start",
        /// The new one signs, and the folder's certificates are issued again.
        Switch = "switch",
        /// The old one is trusted nowhere in the folder.
        Finish = "finish",
    }
}

/// The options of [`PkiFolder::rotate`] and [`PkiFolder::rotate_ca`].
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
#[non_exhaustive]
pub struct RotateOptions {
    /// The step to take. Without one, nothing is planned.
    pub step: Option<RotationStep>,
    /// The CA to replace: `ca`, `etcd-ca` or `front-proxy-ca`. The default is all that the folder has.
    pub ca: Option<String>,
    /// Take the step back.
    pub undo: bool,
    /// Withdraw a CA although the folder cannot show that others have stopped using it.
    pub assume_renewed: bool,
    /// Take the step whoever is locked out, as for a leaked key. For `start`, take the CA of `cas` whatever its history.
    pub force: bool,
    /// Plan nothing, and only find out whether this node is ready for the step. That needs no key.
    pub check: bool,
    /// The new CAs that this folder must have, each as its name, `=` and the start of its fingerprint.
    pub expect: Vec<String>,
    /// The folder that has the new CA, or the key that must sign.
    pub cas: Option<PkiFolder>,
    /// The type of a new CA's key, if not that of the old.
    pub key_type: Option<KeyType>,
    /// A new CA's lifetime, if not ten years.
    #[serde(rename = "caDurationSeconds", deserialize_with = "seconds")]
    pub ca_duration: Option<Duration>,
    /// The lifetime of the certificates that are issued again, if not 365 days.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// The longest lifetime that the CA has granted outside the folder, if not 365 days.
    #[serde(rename = "maxDurationSeconds", deserialize_with = "seconds")]
    pub max_duration: Option<Duration>,
}

impl PkiInitOptions {
    /// The configuration, with the other options applied to it.
    pub(super) fn settings(&self) -> KubeadmConfig {
        let given = self.clone();
        let config = self.config.clone().unwrap_or_else(KubeadmConfig::defaults);
        KubeadmConfig {
            node: given.node.unwrap_or(config.node),
            advertise_address: given.advertise_address.unwrap_or(config.advertise_address),
            dns_names: [config.dns_names, given.dns_names].concat(),
            ip_addresses: [config.ip_addresses, given.ip_addresses].concat(),
            key_type: given.key_type.unwrap_or(config.key_type),
            kubernetes_version: given.kubernetes_version.unwrap_or(config.kubernetes_version),
            duration: given.duration.or(config.duration),
            ..config
        }
    }
}
