//! What a person must do after each step, in order.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::record::{Phase, key_hash};
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::instructions::{Instruction, InstructionKind as Kind, StepCall, cluster_wide, restart_command};
use crate::kubeadm::layout;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::profile::{
    CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, ETCD_CA, FRONT_PROXY_CA, SIGNING_CERTIFICATE, STANDALONE_CA,
};
use crate::kubeadm::role::NodeRole;
use crate::x509::ParsedCertificate;

const SIGNING_FLAG: &str = "--cluster-signing-cert-file";
const KUBELETS: &str = "On every node, control planes included, have the kubelet's client and serving certificates issued again, unless a running csrkit rotate keeps them. NODE is the node's name. The request for a serving certificate needs approval:";
const USERS: &str = "Replace each copy of admin.conf, and issue every other user's kubeconfig again.";
const AFTER_LAST_CHECK: &str = " When it has succeeded on all, and no user or other client has a certificate of the old CA, say so when you take the next step.";

pub(super) struct CompletedStep<'a> {
    /// The folder as it is after the step.
    pub(super) folder: &'a PkiFolder,
    pub(super) cas: &'a [&'static Ca],
    pub(super) phase: Phase,
    pub(super) step: RotationStep,
    pub(super) options: &'a RotateOptions,
    /// Whether any CA's key was in the folder before the step.
    pub(super) had_ca_keys: bool,
    /// Whether this node repeats another node's step.
    pub(super) is_follower: bool,
    /// The cluster CA that is left when the rotation ends.
    pub(super) final_cluster_ca: Option<&'a ParsedCertificate>,
}

impl CompletedStep<'_> {
    pub(super) fn for_standalone_ca(&self) -> Vec<Instruction> {
        let has_key = self.folder.has(&STANDALONE_CA.key_path());
        let key = if self.changes_signer() && !has_key {
            "Unless its key is another version of the same one in Vault, restart it with that key. "
        } else {
            ""
        };
        let keys = if has_key { "tls.crt and tls.key together" } else { "tls.crt" };
        let text = format!(
            "A controller that reads this folder follows by itself. {key}If it reads a ConfigMap, replace ca.crt there. If it reads a Secret, as the chart's does, replace {keys}:"
        );
        let controller = Kind::Controller.with(&text, self.update_secret("NAMESPACE", "SECRET", &STANDALONE_CA));
        let consumers = match self.phase {
            _ if self.changes_signer() => Kind::Holders.with("Once the controller has this step, have every certificate issued again. An agent that keeps a ca.crt does that at once, and a pod at its next renewal.", []),
            Phase::Started => Kind::Peers.with("Wait until everything trusts both CAs, even if the old key has leaked, since a controller publishes no CA that it has not seen beside the old one. Published trust follows in seconds, and pods' files in up to five minutes. Copy ca.crt to any other place, and restart whatever does not read it again.", []),
            _ => Kind::Peers.with("Copy ca.crt to wherever trust is not published, and restart whatever does not read it again.", []),
        };
        [controller, consumers].into_iter().chain(self.backup()).collect()
    }

    pub(super) fn for_node(&self, restart: &[&str]) -> Vec<Instruction> {
        let mut all = Vec::from_iter(self.change_signing_flag());
        if !restart.is_empty() {
            let text = "On this node, restart these in this order, and wait until each is healthy:";
            all.push(Kind::Restart.with(text, restart.iter().copied().map(restart_command)));
        }
        if self.is_follower {
            let text = "Go on with what this step has printed on the node that began the rotation.";
            all.push(Kind::FirstNode.with(text, []));
        } else if self.folder.role() != NodeRole::Worker {
            all.extend(self.other_nodes());
            if self.has_cluster_ca() && self.changes_signer() {
                all.extend([self.signer(), Kind::Kubelets.with(KUBELETS, []), Kind::Users.with(USERS, [])]);
            } else if self.has_cluster_ca() {
                all.extend(cluster_wide(self.folder));
                all.extend(self.discovery_hash());
            }
            all.extend(self.other_clients());
            if self.phase.trusts_both() {
                all.extend(self.joining());
                all.push(self.check_nodes());
            }
        }
        all.extend(self.backup());
        all
    }

    fn has_cluster_ca(&self) -> bool {
        self.cas.contains(&&CLUSTER_CA)
    }

    /// Both a switch and the undoing of one change the CA that signs.
    fn changes_signer(&self) -> bool {
        self.step == RotationStep::Switch
    }

    /// The call for a step on another node. That node cannot see the renewals elsewhere, so it must assume them.
    fn remote_call(&self, step: RotationStep, undo: bool) -> StepCall {
        let ca = if let [only] = self.cas { Some(only.name) } else { None };
        let needs_cas = step == RotationStep::Start && !undo;
        let assume_renewed = !needs_cas && step != RotationStep::Switch;
        StepCall { ca, needs_cas, assume_renewed, ..StepCall::new(step, undo) }
    }

    fn is_start(&self) -> bool {
        self.phase == Phase::Started && !self.changes_signer()
    }

    /// If kube-controller-manager's manifest is in the folder, the step has changed the flag already.
    fn change_signing_flag(&self) -> Option<Instruction> {
        let is_by_hand = self.folder.has(SIGNING_CERTIFICATE) && !self.folder.has(CONTROLLER_MANAGER_POD);
        let (file, rest) = if self.phase.trusts_both() {
            (SIGNING_CERTIFICATE, "since it exits on a file with two certificates".into())
        } else {
            ("pki/ca.crt", format!("and once it has restarted, delete {SIGNING_CERTIFICATE}"))
        };
        let text = format!("Give kube-controller-manager this flag in place of its own, {rest}:");
        (is_by_hand && self.has_cluster_ca() && !self.changes_signer())
            .then(|| Kind::SigningFile.with(&text, [format!("{SIGNING_FLAG}={}", self.folder.shell_word(file))]))
    }

    /// The files that another control plane needs in order to take the same new CAs.
    fn files_to_share(&self) -> String {
        let files = self.cas.iter().flat_map(|ca| [ca.rotation_path(), ca.new_key_path()]);
        Vec::from_iter(files.filter(|path| self.folder.has(path))).join(", ")
    }

    fn other_nodes(&self) -> Vec<Instruction> {
        let mut call = self.remote_call(self.step, self.options.undo);
        if call.assume_renewed && self.options.force {
            call = StepCall { assume_renewed: false, force: true, ..call };
        }
        let copy = |files| format!(" copy {files} into a new folder CAS, under the same path. Then");
        let (on_control_plane, on_worker) = if self.is_start() {
            (copy(format!("each of {}", self.files_to_share())), copy(format!("only {}", CLUSTER_CA.rotation_path())))
        } else if self.changes_signer() && !self.cas.iter().any(|ca| self.folder.has_key_of(ca)) {
            (" with the folder that has the CAs' keys for CAS,".into(), String::new())
        } else {
            (String::new(), String::new())
        };
        let hosts = if self.cas.contains(&&ETCD_CA) { "control plane and etcd host" } else { "control plane" };
        let text = format!("On each other {hosts}, one at a time,{on_control_plane} run this, and do what it says:");
        let needs_cas = call.needs_cas || self.changes_signer() && !self.had_ca_keys;
        let mut all = vec![Kind::OtherControlPlanes.with(&text, []).calling(StepCall { needs_cas, ..call })];
        if self.has_cluster_ca() {
            let text = format!("On each worker,{on_worker} run this, and do what it says:");
            all.push(Kind::Workers.with(&text, []).calling(StepCall { ca: None, ..call }));
        }
        all
    }

    /// kubeadm takes a hash that matches any CA in cluster-info, so both work until one CA is withdrawn.
    fn discovery_hash(&self) -> Option<Instruction> {
        let hash = key_hash(self.final_cluster_ca?)?;
        let when = if self.is_start() { "stops working at finish" } else { "for the withdrawn CA no longer works" };
        let text =
            format!("Every saved kubeadm join command {when}. In your scripts and node templates, use this flag:");
        Some(Kind::DiscoveryHash.with(&text, [format!("--discovery-token-ca-cert-hash sha256:{hash}")]))
    }

    /// kubeadm would make a new node's kube-controller-manager sign with `ca.crt`, so a patch appends a later flag.
    fn joining(&self) -> Option<Instruction> {
        let text = format!(
            "Only if a control plane joins before finish: copy {SIGNING_CERTIFICATE} to the same path there, and add --patches patches to kubeadm join, or its kube-controller-manager exits. Make that folder with the first two commands. After the join, copy {} into a folder CAS there, and run the last:",
            self.files_to_share()
        );
        let flag = format!("{SIGNING_FLAG}={}/{SIGNING_CERTIFICATE}", layout::ROOT);
        let patch = format!(r#"[{{"op": "add", "path": "/spec/containers/0/command/-", "value": "{flag}"}}]"#);
        let commands = ["mkdir patches".into(), format!("echo '{patch}' > patches/kube-controller-manager+json.json")];
        (self.has_cluster_ca() && self.folder.has(SIGNING_CERTIFICATE))
            .then(|| Kind::Joining.with(&text, commands).calling(self.remote_call(RotationStep::Start, false)))
    }

    /// Only each node can tell whether it is ready, and it must do so before this node's next step locks it out.
    fn check_nodes(&self) -> Instruction {
        let nodes = if self.has_cluster_ca() { "node, workers included" } else { "control plane and etcd host" };
        let (next, when, then, option) = match self.step {
            _ if self.options.undo => (RotationStep::Start, "Before you undo the start", "", None),
            RotationStep::Start => (RotationStep::Switch, "Last", "", None),
            _ => (RotationStep::Finish, "Last", AFTER_LAST_CHECK, Some("assumeRenewed")),
        };
        let text = format!(
            "{when}, run this check on every other {nodes}. It changes nothing. If it fails on a node, make up what that node has missed, or the next step locks that node out.{then}"
        );
        let mut check = Kind::CheckNodes.with(&text, []).calling(self.remote_call(next, self.options.undo));
        check.option = option;
        check
    }

    fn other_clients(&self) -> Vec<Instruction> {
        let mut all = Vec::new();
        if self.cas.contains(&&ETCD_CA) {
            let need = if self.changes_signer() { "a certificate of the CA that now signs" } else { "pki/etcd/ca.crt" };
            let text = format!("Give any other client of etcd, such as a backup job, {need}.");
            all.push(Kind::EtcdClients.with(&text, []));
        }
        if !self.phase.trusts_both() && (self.has_cluster_ca() || self.cas.contains(&&FRONT_PROXY_CA)) {
            let text = "Once every API server has restarted, delete the ConfigMap in which they collect client CAs for aggregated servers. They write it anew, without the withdrawn one:";
            let command = "kubectl -n kube-system delete configmap extension-apiserver-authentication";
            all.push(Kind::Aggregation.with(text, [command.into()]));
        }
        all
    }

    fn backup(&self) -> Option<Instruction> {
        let text = "Once all works, delete the backups, any folder CAS, and every copy of the withdrawn CA's key.";
        (!self.phase.trusts_both()).then(|| Kind::Backup.with(text, []))
    }

    fn signer(&self) -> Instruction {
        if !self.folder.has(&CLUSTER_CA.key_path()) {
            let text = "Give whatever signs the kubelets' requests pki/ca.crt, and the key of the CA that now signs. For csrkit's chart, those are named in builtinSigners.ca.";
            return Kind::Signer.with(text, []);
        }
        let text = "If csrkit's controller signs for the cluster, give it the CA that now signs, or it goes on with the other. These commands are for the chart's Secret csrkit-ca in kube-system:";
        let secret = self.update_secret("kube-system", "csrkit-ca", &CLUSTER_CA);
        let rollout =
            |verb| format!("kubectl -n kube-system rollout {verb} deployment -l app.kubernetes.io/name=csrkit");
        Kind::Signer.with(text, secret.into_iter().chain(["restart", "status"].map(rollout)))
    }

    /// A patch keeps the Secret's other keys, and never creates a Secret with the CA's key where there was none.
    fn update_secret(&self, namespace: &str, name: &str, ca: &Ca) -> [String; 2] {
        let mut files = format!("--from-file=tls.crt={}", self.folder.shell_word(&ca.certificate_path()));
        if self.folder.has(&ca.key_path()) {
            files += &format!(" --from-file=tls.key={}", self.folder.shell_word(&ca.key_path()));
        }
        [
            format!("kubectl create secret generic {name} {files} --dry-run=client -o json |"),
            format!("  kubectl -n {namespace} patch secret {name} --patch-file /dev/stdin"),
        ]
    }
}
