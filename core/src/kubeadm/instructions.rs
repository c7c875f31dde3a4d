//! What a person must do once a plan is written.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::folder::PkiFolder;
use super::options::RotationStep;
use super::profile::{CLUSTER_CA, Ca, ETCD_CA, FRONT_PROXY_CA, Profile};
use crate::words::words;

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
    /// The option of the next call that the text speaks of.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::OptionName>"))]
    pub option: Option<&'static str>,
    /// A step of the rotation to run on another node, for a host that can spell it as a command.
    #[doc(hidden)]
    #[serde(skip)]
    pub call: Option<StepCall>,
    #[serde(skip)]
    kind: InstructionKind,
}

words! {
    /// What an instruction is about.
    #[allow(missing_docs)]
    InstructionKind {
        Aggregation = "aggregation",
        Backup = "backup",
        CheckNodes = "check-nodes",
        ClusterInfo = "cluster-info",
        Controller = "controller",
        DiscoveryHash = "discovery-hash",
        EtcdClients = "etcd-clients",
        FirstNode = "first-node",
        Holders = "holders",
        Joining = "joining",
        Kubeconfigs = "kubeconfigs",
        Kubelets = "kubelets",
        OtherControlPlanes = "other-control-planes",
        OtherNodes = "other-nodes",
        Peers = "peers",
        Restart = "restart",
        RootCa = "root-ca",
        Signer = "signer",
        SigningFile = "signing-file",
        Users = "users",
        Workers = "workers",
    }
}

/// A step of a rotation, with the options that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct StepCall {
    pub step: RotationStep,
    pub undo: bool,
    /// The name of the only CA to take the step for.
    pub ca: Option<&'static str>,
    /// Whether it needs another folder, with the new CAs or with their keys.
    pub needs_cas: bool,
    pub assume_renewed: bool,
    pub force: bool,
}

impl StepCall {
    pub(super) fn new(step: RotationStep, undo: bool) -> Self {
        Self { step, undo, ca: None, needs_cas: false, assume_renewed: false, force: false }
    }
}

impl Instruction {
    /// The [`code`](Self::code) as an enum, so that the compiler checks a comparison.
    #[doc(hidden)]
    pub fn kind(&self) -> InstructionKind {
        self.kind
    }

    pub(super) fn calling(self, call: StepCall) -> Self {
        Self { call: Some(call), ..self }
    }
}

impl InstructionKind {
    pub(super) fn with(self, text: &str, commands: impl IntoIterator<Item = String>) -> Instruction {
        let commands = commands.into_iter().collect();
        Instruction { code: self.as_str(), text: text.into(), commands, option: None, call: None, kind: self }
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
        let present = readers.into_iter().filter(|(_, profile, _)| self.has(&profile.path()));
        present.filter(|(.., read)| read.iter().any(|ca| cas.contains(ca))).map(|(name, ..)| name).collect()
    }
}

/// Without a timeout, crictl kills the container at once.
pub(super) fn restart_command(component: &str) -> String {
    match component {
        "kubelet" => "systemctl restart kubelet".into(),
        _ => format!("crictl stop --timeout 60 $(crictl ps --quiet --name '^{component}$')"),
    }
}

/// The instructions after a change to the cluster CA's file, which is also published outside the nodes.
pub(super) fn cluster_wide(folder: &PkiFolder) -> [Instruction; 3] {
    let file = folder.shell_word(&CLUSTER_CA.certificate_path());
    let update_cluster_info = [
        "kubectl -n kube-public get configmap cluster-info -o yaml |".into(),
        format!("  sed \"s|certificate-authority-data: .*|certificate-authority-data: $(base64 -w0 {file})|\" |"),
        "  kubectl replace -f -".into(),
    ];
    let restart_pods = [
        format!(
            "kubectl -n kube-system get configmap kube-root-ca.crt -o 'jsonpath={{.data.ca\\.crt}}' | diff - {file}"
        ),
        "kubectl -n NAMESPACE rollout restart deployments,daemonsets,statefulsets".into(),
    ];
    let cluster_info = "Put the new pki/ca.crt into cluster-info, from which new nodes join:";
    let pods = "See that kube-controller-manager has published it as kube-root-ca.crt. Then restart the pods that call the API server, since most read that file only once:";
    let kubeconfigs = "Put pki/ca.crt into the certificate-authority-data of every kubeconfig outside the nodes' folders, such as ~/.kube/config.";
    [
        InstructionKind::ClusterInfo.with(cluster_info, update_cluster_info),
        InstructionKind::RootCa.with(pods, restart_pods),
        InstructionKind::Kubeconfigs.with(kubeconfigs, []),
    ]
}
