//! What a person must do once a plan is written.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::folder::PkiFolder;
use super::profile::{CLUSTER_CA, Ca, ETCD_CA, FRONT_PROXY_CA, Profile};

/// One thing to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Instruction {
    /// A stable name, such as `restart` or `cluster-info`.
    pub code: &'static str,
    /// What to do.
    pub text: String,
    /// What to type. A path in them starts with `/etc/kubernetes`.
    pub commands: Vec<String>,
}

impl Instruction {
    pub(super) fn new(code: &'static str, text: &str, commands: impl IntoIterator<Item = String>) -> Self {
        Self { code, text: text.into(), commands: commands.into_iter().collect() }
    }
}

impl PkiFolder {
    /// This node's components that read any of these CAs, in the order in which to restart them.
    pub(super) fn readers_of(&self, cas: &[&Ca]) -> Vec<&'static str> {
        let readers: [(&str, Profile, &[&Ca]); 5] = [
            ("etcd", Profile::EtcdServer, &[&ETCD_CA]),
            ("kube-apiserver", Profile::ApiServer, &[&CLUSTER_CA, &FRONT_PROXY_CA, &ETCD_CA]),
            ("kube-controller-manager", Profile::ControllerManager, &[&CLUSTER_CA, &FRONT_PROXY_CA]),
            ("kube-scheduler", Profile::Scheduler, &[&CLUSTER_CA]),
            ("kubelet", Profile::Kubelet, &[&CLUSTER_CA]),
        ];
        let is_concerned =
            |(_, sign, read): &(_, Profile, &[&Ca])| self.has(&sign.path()) && read.iter().any(|ca| cas.contains(ca));
        readers.into_iter().filter(is_concerned).map(|(name, ..)| name).collect()
    }
}

pub(super) fn restart(components: &[&str]) -> Option<Instruction> {
    let text = "On this node, restart these in this order, and wait until each is healthy:";
    (!components.is_empty()).then(|| Instruction::new("restart", text, components.iter().copied().map(restart_command)))
}

/// Without a timeout, crictl kills the container at once.
pub(super) fn restart_command(component: &str) -> String {
    match component {
        "kubelet" => "systemctl restart kubelet".into(),
        _ => format!("crictl stop --timeout 60 $(crictl ps --quiet --name '^{component}$')"),
    }
}

/// For a change to the cluster CA's file, which is published beyond the nodes.
pub(super) fn cluster_wide() -> [Instruction; 3] {
    let cluster_info = [
        "kubectl -n kube-public get configmap cluster-info -o yaml |",
        "  sed \"s|certificate-authority-data: .*|certificate-authority-data: $(base64 -w0 /etc/kubernetes/pki/ca.crt)|\" |",
        "  kubectl replace -f -",
    ];
    let root_ca = [
        "kubectl -n kube-system get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\\.crt}' | diff - /etc/kubernetes/pki/ca.crt",
        "kubectl -n NAMESPACE rollout restart deployments,daemonsets,statefulsets",
    ];
    let pods = "See that kube-controller-manager has published it as kube-root-ca.crt. Then restart the pods that call the API server, since most read that file only once:";
    [
        Instruction::new(
            "cluster-info",
            "Put the new pki/ca.crt into cluster-info, from which new nodes join:",
            cluster_info.map(String::from),
        ),
        Instruction::new("root-ca", pods, root_ca.map(String::from)),
        Instruction::new(
            "kubeconfigs",
            "Put pki/ca.crt into the certificate-authority-data of every kubeconfig outside the nodes' folders, such as ~/.kube/config.",
            [],
        ),
    ]
}
