//! What the rotation agent is told.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use csrkit::{KUBELET_CLIENT, KUBELET_SERVING, KeyType, Options, Template};

use crate::client::connection::Connection;
use crate::runtime::Spelling;

pub struct Rotation {
    pub connection: Connection,
    pub bootstrap_kubeconfig: Option<PathBuf>,
    /// Whether the kubeconfig of a node may replace one that holds other credentials, or a Secret another's.
    pub force: bool,
    pub names: Names,
    pub options: Options,
    /// Whether the policy's placeholders stand for whom the cluster takes us for.
    pub asks_requester: bool,
    pub key_type: KeyType,
    pub place: Place,
    pub certificate_authority: Option<PathBuf>,
    /// The certificate must be from this file's first CA.
    pub issued_by: Option<PathBuf>,
    /// A program and its arguments; empty for none.
    pub exec: Vec<OsString>,
    pub metrics_address: Option<SocketAddr>,
    /// Whether to stop with the first good certificate.
    pub once: bool,
    /// How long a request may go unanswered; with `once`, how long to try in all.
    pub patience: Duration,
    pub spelling: Spelling,
}

pub enum Place {
    /// With the group that may read the key.
    Folder(PathBuf, Option<u32>),
    Secret {
        namespace: String,
        name: String,
    },
}

pub enum Names {
    Fixed(Template),
    OfNode { name: String, allow_dns_only: bool },
}

/// The kubelet's two certificates have file names and metrics of their own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    KubeletClient,
    KubeletServing,
    Other,
}

/// The template, or why there is none yet.
pub(super) type Wanted = Result<Template, String>;

impl Rotation {
    /// The file to keep as `ca.crt`, which the kubelet's certificates do not have.
    pub(super) fn ca_source(&self) -> Option<&Path> {
        self.certificate_authority.as_deref().filter(|_| self.kind() == Kind::Other)
    }

    pub(super) fn kind(&self) -> Kind {
        match self.options.signer_name() {
            Some(KUBELET_CLIENT) => Kind::KubeletClient,
            Some(KUBELET_SERVING) => Kind::KubeletServing,
            _ => Kind::Other,
        }
    }
}
