//! The controller's settings.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::{Approver, KUBELET_CLIENT, NodeRules, Policy, is_custom_signer};

use crate::client::api::Api;
use crate::client::connection::Connection;
use crate::client::object::Key;
use crate::runtime::Spelling;

pub struct Settings {
    pub connection: Connection,
    /// Each signer's CA, by the signer's name.
    pub cas: BTreeMap<String, CaFiles>,
    /// The file with the password of the encrypted keys.
    pub password_file: Option<PathBuf>,
    pub max_duration: Option<Duration>,
    pub chain: bool,
    pub policy: Option<PathBuf>,
    pub node_rules: NodeRules,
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
    /// A file, or an external key's URI.
    pub key: PathBuf,
}

/// The Lease by which replicas elect a leader.
pub struct Election {
    /// The default is the pod's namespace, or `kube-system` outside a pod.
    pub namespace: Option<String>,
    pub name: String,
    pub duration: Duration,
}

impl Settings {
    /// Kubelet client requests are approved only if their CA is given.
    pub(super) fn approver(&self, policy: Option<Policy>) -> Approver {
        if !self.approves {
            return Approver::new();
        }
        let approves_clients = self.cas.contains_key(KUBELET_CLIENT);
        let approver = Approver::new().kubelet_clients(approves_clients).node_rules(self.node_rules.clone());
        if let Some(policy) = policy { approver.policy(policy) } else { approver }
    }

    /// The signers whose CAs are published.
    pub(super) fn published(&self) -> impl Iterator<Item = (&String, &CaFiles)> {
        self.cas.iter().filter(|(signer, _)| self.publishes && is_custom_signer(signer))
    }

    /// The signers whose published bundle matters here: it limits what is signed, and what is published next.
    pub(super) fn signers_with_bundles(&self) -> impl Iterator<Item = &str> {
        self.cas.keys().map(String::as_str).filter(|signer| (self.signs || self.publishes) && is_custom_signer(signer))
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
