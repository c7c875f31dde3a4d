//! What the controller is told.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::Approver;

use crate::client::connection::Connection;
use crate::runtime::Spelling;

pub struct Settings {
    pub connection: Connection,
    /// By signer name.
    pub cas: BTreeMap<String, CaFiles>,
    pub max_duration: Option<Duration>,
    pub chain: bool,
    pub policy: Option<PathBuf>,
    /// With the rules for nodes. The policy and kubelet clients are added to it.
    pub approver: Approver,
    pub signs: bool,
    pub approves: bool,
    pub cleans: bool,
    pub election: Option<Election>,
    pub metrics_address: Option<SocketAddr>,
    pub spelling: Spelling,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// The Lease by which replicas elect a leader.
pub struct Election {
    pub namespace: String,
    pub name: String,
    pub duration: Duration,
}
