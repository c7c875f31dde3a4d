//! The rotation agent's settings.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::enroll::renewal::Issuers;
use csrkit::{KUBELET_CLIENT, KUBELET_SERVING, KeyType, Options, Template};

use crate::client::connection::Connection;
use crate::runtime::Spelling;

pub struct Rotation {
    pub connection: Connection,
    pub bootstrap_kubeconfig: Option<PathBuf>,
    /// Whether to take over a kubeconfig or a Secret that belongs to someone else.
    pub force: bool,
    pub names: Names,
    pub options: Options,
    /// Whether to ask the cluster for our user name, which the policy's placeholders then stand for.
    pub asks_requester: bool,
    pub key_type: KeyType,
    pub place: Place,
    pub certificate_authority: Option<PathBuf>,
    /// The certificate must be from this file's first CA.
    pub issued_by: Option<PathBuf>,
    /// The hook's program and its arguments. It is empty if there is no hook.
    pub exec: Vec<OsString>,
    pub metrics_address: Option<SocketAddr>,
    /// Whether to stop with the first good certificate.
    pub once: bool,
    /// How long a request may go unanswered. With `once`, it also limits the whole run.
    pub timeout: Duration,
    pub spelling: Spelling,
}

pub enum Place {
    Folder { path: PathBuf, key_group: Option<u32> },
    Secret { namespace: String, name: String },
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

impl Rotation {
    /// Whether there is a `ca.crt` to keep. The kubelet's certificates have none.
    pub(super) fn publishes_cas(&self) -> bool {
        self.certificate_authority.is_some() && self.kind() == Kind::Other
    }

    /// How to interpret the file that says which CA should be signing.
    pub(super) fn issuers<'a>(&self, file: &'a [u8]) -> Issuers<&'a [u8]> {
        match self.kind() {
            _ if self.issued_by.is_some() => Issuers::Required(file),
            Kind::Other => Issuers::Bundle(file),
            Kind::KubeletClient | Kind::KubeletServing => Issuers::Cluster(file),
        }
    }

    /// The Secret as `NAMESPACE/NAME`, if the certificate is kept in one.
    pub(super) fn secret_name(&self) -> Option<String> {
        let Place::Secret { namespace, name } = &self.place else { return None };
        Some(format!("{namespace}/{name}"))
    }

    pub(super) fn kind(&self) -> Kind {
        match self.options.signer_name() {
            Some(KUBELET_CLIENT) => Kind::KubeletClient,
            Some(KUBELET_SERVING) => Kind::KubeletServing,
            _ => Kind::Other,
        }
    }
}
