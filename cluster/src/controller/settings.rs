//! What the controller is told.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::Approver;

use super::material::is_own;
use crate::client::api::Api;
use crate::client::connection::Connection;
use crate::client::object::Key;
use crate::runtime::Spelling;

pub struct Settings {
    pub connection: Connection,
    /// By signer name.
    pub cas: BTreeMap<String, CaFiles>,
    /// For the keys that are encrypted.
    pub password_file: Option<PathBuf>,
    pub max_duration: Option<Duration>,
    pub chain: bool,
    pub policy: Option<PathBuf>,
    /// With the rules for nodes. The policy and kubelet clients are added to it.
    pub approver: Approver,
    pub signs: bool,
    pub approves: bool,
    pub cleans: bool,
    pub publishes: bool,
    /// How long the API server keeps an Event.
    pub event_ttl: Duration,
    pub election: Option<Election>,
    pub metrics_address: Option<SocketAddr>,
    pub spelling: Spelling,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaFiles {
    pub certificate: PathBuf,
    /// A file, or an outside key's URI.
    pub key: PathBuf,
}

/// The Lease by which replicas elect a leader.
pub struct Election {
    /// None for the pod's own, or outside a pod `kube-system`.
    pub namespace: Option<String>,
    pub name: String,
    pub duration: Duration,
}

impl Settings {
    /// The signers whose CAs are published.
    pub(super) fn published(&self) -> impl Iterator<Item = (&String, &CaFiles)> {
        self.cas.iter().filter(|(signer, _)| self.publishes && is_own(signer))
    }

    /// The signers whose published bundle matters here: it limits what is signed, and what is published next.
    pub(super) fn with_bundles(&self) -> impl Iterator<Item = &String> {
        self.cas.keys().filter(|signer| (self.signs || self.publishes) && is_own(signer))
    }

    /// How often the Event of a request that still waits is written again.
    pub(super) fn event_period(&self) -> Duration {
        self.event_ttl / 3
    }
}

impl Election {
    pub(super) fn key(&self, api: &Api) -> Key {
        Key::new(self.namespace.as_deref().or(api.own_namespace.as_deref()).unwrap_or("kube-system"), &self.name)
    }
}
