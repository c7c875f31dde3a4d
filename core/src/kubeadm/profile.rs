//! kubeadm's three CAs and twelve certificates, and the subjects that each release gives them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::InputError;
use crate::release::{Change, KubernetesVersion};
use crate::report::Code;
use crate::rules::{
    CLIENT_AUTH, DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, KUBEADM_ADMINS, MASTERS, NODE_GROUP, NODE_PREFIX, SERVER_AUTH,
    is_host_name, is_object_name,
};
use crate::text::{quoted, quoted_list};
use crate::words::words;
use crate::x509::{AltNames, Name, Usages};

pub(super) const SERVICE_ACCOUNT_KEY: &str = "pki/sa.key";
pub(super) const SERVICE_ACCOUNT_PUBLIC: &str = "pki/sa.pub";
/// This manifest says which file kube-controller-manager signs with.
pub(super) const CONTROLLER_MANAGER_POD: &str = "manifests/kube-controller-manager.yaml";

/// kube-controller-manager signs with this file while `ca.crt` has two CAs.
pub(super) const SIGNING_CERTIFICATE: &str = "pki/ca-signing.crt";

#[derive(PartialEq)]
pub(super) struct Ca {
    pub(super) name: &'static str,
    stem: &'static str,
    pub(super) common_name: &'static str,
}

pub(super) const CLUSTER_CA: Ca = Ca { name: "ca", stem: "pki/ca", common_name: "kubernetes" };
pub(super) const FRONT_PROXY_CA: Ca =
    Ca { name: "front-proxy-ca", stem: "pki/front-proxy-ca", common_name: "front-proxy-ca" };
pub(super) const ETCD_CA: Ca = Ca { name: "etcd-ca", stem: "pki/etcd/ca", common_name: "etcd-ca" };
/// A CA that has a folder to itself, as `csrkit ca new` writes it.
pub(super) const STANDALONE_CA: Ca = Ca { name: "ca", stem: "ca", common_name: "" };
pub(super) const CAS: [&Ca; 3] = [&CLUSTER_CA, &FRONT_PROXY_CA, &ETCD_CA];

words! {
    /// One of kubeadm's leaf certificates, with the name that `kubeadm certs renew` uses.
    ///
    /// They are in the order of writing, so that `super-admin.conf` exists before `admin.conf` changes.
    Profile {
        ApiServer = "apiserver",
        KubeletClient = "apiserver-kubelet-client",
        FrontProxyClient = "front-proxy-client",
        EtcdServer = "etcd-server",
        EtcdPeer = "etcd-peer",
        EtcdHealthcheck = "etcd-healthcheck-client",
        EtcdClient = "apiserver-etcd-client",
        SuperAdmin = "super-admin.conf",
        Admin = "admin.conf",
        Kubelet = "kubelet.conf",
        ControllerManager = "controller-manager.conf",
        Scheduler = "scheduler.conf",
    }
}

use Profile::*;

/// The stages in which kubeadm's subjects have moved away from `system:masters`.
/// See its `cmd/kubeadm/app/phases/certs/certlist.go`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generation {
    Masters,
    ClusterAdmins,
    /// The API server's kubelet client has no group, and a binding of its own.
    OwnBinding,
}

impl Generation {
    pub(super) const ALL: [Self; 3] = [Self::Masters, Self::ClusterAdmins, Self::OwnBinding];

    pub(super) fn of(release: KubernetesVersion) -> Self {
        if release.has(Change::KubeletClientBinding) {
            Self::OwnBinding
        } else if release.has(Change::KubeadmClusterAdmins) {
            Self::ClusterAdmins
        } else {
            Self::Masters
        }
    }
}

impl Ca {
    /// Finds a CA by its name. An error blames `option`.
    pub(super) fn named(name: &str, option: &'static str) -> Result<&'static Self, InputError> {
        let unknown = || InputError::invalid(option, "the CAs are called ca, etcd-ca and front-proxy-ca");
        CAS.into_iter().find(|ca| ca.name == name).ok_or_else(unknown)
    }

    /// The certificates that this CA signs.
    pub(super) fn profiles(&self) -> impl Iterator<Item = Profile> {
        Profile::all().filter(move |profile| profile.ca() == self)
    }

    /// The option that supplies this CA's key.
    pub(super) fn key_option(&self) -> &'static str {
        if *self == STANDALONE_CA { "key" } else { "caKey" }
    }

    pub(super) fn paths(&self) -> [String; 5] {
        [self.certificate_path(), self.key_path(), self.rotation_path(), self.new_key_path(), self.old_key_path()]
    }

    pub(super) fn rotation_path(&self) -> String {
        format!("{}-rotation.json", self.stem)
    }

    pub(super) fn new_key_path(&self) -> String {
        format!("{}-new.key", self.stem)
    }

    pub(super) fn old_key_path(&self) -> String {
        format!("{}-old.key", self.stem)
    }

    pub(super) fn certificate_path(&self) -> String {
        format!("{}.crt", self.stem)
    }

    pub(super) fn key_path(&self) -> String {
        format!("{}.key", self.stem)
    }
}

impl Profile {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub(super) fn kubeconfigs() -> impl Iterator<Item = Self> {
        Self::all().filter(|profile| profile.is_kubeconfig())
    }

    pub(super) fn is_kubeconfig(self) -> bool {
        self.as_str().ends_with(".conf")
    }

    /// The file that holds the certificate.
    pub(super) fn path(self) -> String {
        self.file(".crt")
    }

    pub(super) fn key_path(self) -> String {
        self.file(".key")
    }

    pub(super) fn request_path(self) -> String {
        self.file("") + ".csr"
    }

    pub(super) fn ca(self) -> &'static Ca {
        match self {
            FrontProxyClient => &FRONT_PROXY_CA,
            EtcdServer | EtcdPeer | EtcdHealthcheck | EtcdClient => &ETCD_CA,
            _ => &CLUSTER_CA,
        }
    }

    /// Whether only a node that runs etcd itself has it.
    pub(super) fn is_of_local_etcd(self) -> bool {
        matches!(self, EtcdServer | EtcdPeer | EtcdHealthcheck)
    }

    pub(super) fn extended_usages(self) -> &'static [&'static str] {
        match self {
            ApiServer => &[SERVER_AUTH],
            EtcdServer | EtcdPeer => &[SERVER_AUTH, CLIENT_AUTH],
            _ => &[CLIENT_AUTH],
        }
    }

    /// Whether a server authorizes it by its subject. The other profiles' subjects are only a convention.
    pub(super) fn is_identity(self) -> bool {
        self.is_kubeconfig() || matches!(self, KubeletClient | FrontProxyClient)
    }

    pub(super) fn is_server(self) -> bool {
        self.extended_usages().contains(&SERVER_AUTH)
    }

    /// The profile's usages and `extra`. kubeadm sets key encipherment for every type of key.
    pub(super) fn usages(self, extra: &[String]) -> Usages {
        let standard = [DIGITAL_SIGNATURE, KEY_ENCIPHERMENT].iter().chain(self.extended_usages()).copied();
        Usages::from_names(&standard.chain(extra.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    pub(super) fn common_name(self, node: &str) -> String {
        match self {
            ApiServer => "kube-apiserver",
            KubeletClient => "kube-apiserver-kubelet-client",
            FrontProxyClient => "front-proxy-client",
            EtcdServer | EtcdPeer => node,
            EtcdHealthcheck => "kube-etcd-healthcheck-client",
            EtcdClient => "kube-apiserver-etcd-client",
            SuperAdmin => "kubernetes-super-admin",
            Admin => "kubernetes-admin",
            Kubelet => return format!("{NODE_PREFIX}{node}"),
            ControllerManager => "system:kube-controller-manager",
            Scheduler => "system:kube-scheduler",
        }
        .into()
    }

    pub(super) fn group(self, generation: Generation) -> Option<&'static str> {
        match (self, generation) {
            (SuperAdmin, _) | (KubeletClient | EtcdHealthcheck | EtcdClient | Admin, Generation::Masters) => {
                Some(MASTERS)
            }
            (Admin, _) | (KubeletClient, Generation::ClusterAdmins) => Some(KUBEADM_ADMINS),
            (Kubelet, _) => Some(NODE_GROUP),
            _ => None,
        }
    }

    pub(super) fn subject(self, node: &str, generation: Generation) -> Name {
        Name::new(&self.common_name(node), &Vec::from_iter(self.group(generation).map(String::from)))
    }

    /// The node that a subject of this profile names.
    pub(super) fn node_of(self, subject: &Name) -> Option<&str> {
        // If etcd shares the cluster's CA, a member that is named after a user could log in as that user.
        let is_reserved = |name: &str| Self::ALL.iter().any(|other| other.common_name("") == name);
        match self {
            EtcdServer | EtcdPeer => Some(subject.common_name()).filter(|name| !is_reserved(name)),
            Kubelet => subject.common_name().strip_prefix(NODE_PREFIX),
            _ => None,
        }
        .filter(|name| is_object_name(name))
    }

    /// Describes how the subject's user or groups differ from those that every release of kubeadm gives.
    pub(super) fn subject_mismatch(self, subject: &Name) -> Option<String> {
        let node = self.node_of(subject);
        let names_node = matches!(self, EtcdServer | EtcdPeer | Kubelet);
        if names_node && node.is_none() || subject.common_name() != self.common_name(node.unwrap_or_default()) {
            let expected = self.common_name("NODE_NAME");
            return Some(format!("the common name {}, not {expected}", quoted(subject.common_name())));
        }
        let fits = Generation::ALL.iter().any(|generation| subject.organizations().eq(self.group(*generation)));
        (!fits).then(|| {
            let wanted = self.group(Generation::ClusterAdmins).unwrap_or("none");
            format!("the groups {}, where kubeadm gives {wanted}", quoted_list(subject.organizations()))
        })
    }

    /// Checks alternative names that no trusted CA has signed yet.
    pub(super) fn alt_name_problem(self, subject: &Name, names: &AltNames) -> Option<(Code, String)> {
        let has_hosts = !names.dns.is_empty() || !names.ips.is_empty();
        let malformed: Vec<&String> = names.dns.iter().filter(|name| !is_host_name(name)).collect();
        let lacks_node_name = self.node_of(subject).is_some_and(|node| names.dns.iter().all(|name| name != node));
        Some(if !names.emails.is_empty() || !names.uris.is_empty() || has_hosts && !self.is_server() {
            (Code::AltNameForbidden, format!("it has alternative names of a kind that {self} does not have"))
        } else if !malformed.is_empty() {
            (Code::AltNameMalformed, format!("it has DNS names that are none: {}", quoted_list(malformed)))
        } else if self.is_server() && !has_hosts {
            (Code::AltNameRequired, format!("it has no DNS name or IP address, which {self} needs"))
        } else if self.is_server() && lacks_node_name {
            let message = format!("the common name of {self} must be the node's name, and so one of its DNS names");
            (Code::SubjectUnfit, message)
        } else {
            return None;
        })
    }

    /// The component that must restart to load a new certificate.
    pub(super) fn reader(self) -> Option<&'static str> {
        match self {
            ApiServer | KubeletClient | FrontProxyClient | EtcdClient => Some("kube-apiserver"),
            EtcdServer | EtcdPeer => Some("etcd"),
            ControllerManager => Some("kube-controller-manager"),
            Scheduler => Some("kube-scheduler"),
            EtcdHealthcheck | SuperAdmin | Admin | Kubelet => None,
        }
    }

    fn file(self, ending: &str) -> String {
        match self.as_str().strip_prefix("etcd-") {
            _ if self.is_kubeconfig() => self.as_str().into(),
            Some(name) => format!("pki/etcd/{name}{ending}"),
            None => format!("pki/{self}{ending}"),
        }
    }
}

pub(super) fn has_masters(subject: &Name) -> bool {
    subject.organizations().any(|group| group == MASTERS)
}
