//! What the controller is told.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::Approver;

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
}

/// Which cluster, and how fast.
pub struct Connection {
    /// None for `$KUBECONFIG`, the usual file or the pod's account.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Calls a second, and how many at once; None for no limit.
    pub limit: Option<(f64, u32)>,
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
