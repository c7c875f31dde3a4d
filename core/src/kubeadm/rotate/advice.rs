//! What a person must do after each step, in order.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::{Phase, key_hash};
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::instructions::{self, Instruction};
use crate::kubeadm::profile::{CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, ETCD_CA, FRONT_PROXY_CA, SIGNING_CERTIFICATE};
use crate::kubeadm::role::NodeRole;
use crate::x509::ParsedCertificate;

pub(super) struct CompletedStep<'a> {
    pub(super) cas: &'a [&'static Ca],
    pub(super) phase: Phase,
    /// Set for a switch, and for the undoing of one.
    pub(super) signer_changes: bool,
    /// Set on a node that repeats another node's step.
    pub(super) follows: bool,
    /// The cluster CA that is left when the rotation ends.
    pub(super) final_cluster_ca: Option<&'a ParsedCertificate>,
}

impl CompletedStep<'_> {
    pub(super) fn for_own_ca(&self, folder: &PkiFolder) -> Vec<Instruction> {
        let say = |code, text: &str| Instruction::new(code, text, []);
        let has_key = self.cas.iter().any(|ca| folder.has(&ca.key_path()));
        let key = match self.signer_changes && !has_key {
            true => "Unless its key is another version of the same one in Vault, restart it with that key. ",
            false => "",
        };
        let keys = if has_key { "tls.crt and tls.key together" } else { "tls.crt" };
        let text = format!(
            "A controller that reads this folder follows by itself. {key}If it reads a ConfigMap, replace ca.crt there. If it reads a Secret, as the chart's does, replace {keys}:"
        );
        let command = update_secret("NAMESPACE", "SECRET", "./ca.crt", has_key.then_some("./ca.key"));
        let mut all = Vec::from([Instruction::new("controller", &text, command)]);
        all.push(match (self.signer_changes, self.phase) {
            (true, _) => say("holders", "Once the controller has this step, have every certificate issued again. An agent that keeps a ca.crt does that at once, and a pod at its next renewal."),
            (_, Phase::Started) => say("peers", "Wait until everything trusts both CAs, even if the old key has leaked, since a controller publishes no CA that it has not seen beside the old one. Published trust follows in seconds, and pods' files in up to five minutes. Copy ca.crt to any other place, and restart whatever does not read it again."),
            _ => say("peers", "Copy ca.crt to wherever trust is not published, and restart whatever does not read it again."),
        });
        all.extend(self.backup());
        all
    }

    pub(super) fn for_node(&self, folder: &PkiFolder, restart: &[&str]) -> Vec<Instruction> {
        let mut all = Vec::from_iter(self.signing_flag(folder));
        all.extend(instructions::restart(restart));
        if self.follows {
            let text = "Go on with what this step has printed on the node that began the rotation.";
            all.push(Instruction::new("first-node", text, []));
        } else if folder.role() != NodeRole::Worker {
            all.extend(self.other_nodes(folder));
            if self.has_cluster_ca() && self.signer_changes {
                all.extend([signer(folder), kubelets(), users()]);
            } else if self.has_cluster_ca() {
                all.extend(instructions::cluster_wide());
                all.extend(self.discovery_hash());
            }
            all.extend(self.other_clients());
            if self.phase.trusts_both() {
                all.extend(self.joining(folder));
                all.push(self.check_nodes());
            }
        }
        all.extend(self.backup());
        all
    }

    fn has_cluster_ca(&self) -> bool {
        self.cas.contains(&&CLUSTER_CA)
    }

    fn is_start(&self) -> bool {
        self.phase == Phase::Started && !self.signer_changes
    }

    /// With its manifest in the folder, that is done already.
    fn signing_flag(&self, folder: &PkiFolder) -> Option<Instruction> {
        let is_by_hand = folder.has(SIGNING_CERTIFICATE) && !folder.has(CONTROLLER_MANAGER_POD);
        let (file, rest) = match self.phase.trusts_both() {
            true => (SIGNING_CERTIFICATE, "since it exits on a file with two certificates".into()),
            false => ("pki/ca.crt", format!("and once it has restarted, delete {SIGNING_CERTIFICATE}")),
        };
        let text = format!("Give kube-controller-manager this flag in place of its own, {rest}:");
        (is_by_hand && self.has_cluster_ca() && !self.signer_changes)
            .then(|| Instruction::new("signing-file", &text, [signing_flag(file)]))
    }

    /// What another control plane needs in order to take the same new CAs.
    fn files_to_share(&self, folder: &PkiFolder) -> String {
        let files = self.cas.iter().flat_map(|ca| [ca.rotation_path(), ca.new_key_path()]);
        Vec::from_iter(files.filter(|path| folder.has(path))).join(", ")
    }

    fn other_nodes(&self, folder: &PkiFolder) -> Vec<Instruction> {
        let copy = |files: String| match self.is_start() {
            true => format!(" copy {files} into a new folder CAS, under the same path. Then"),
            false => String::new(),
        };
        let hosts = if self.cas.contains(&&ETCD_CA) { "control plane and etcd host" } else { "control plane" };
        let files = match self.signer_changes && !self.cas.iter().any(|ca| folder.has_key_of(ca)) {
            true => " with the folder that has the CAs' keys for CAS,".into(),
            false => copy(format!("each of {}", self.files_to_share(folder))),
        };
        let text = format!("On each other {hosts}, one at a time,{files} run this, and do what it says:");
        let mut all = Vec::from([Instruction::new("other-control-planes", &text, [])]);
        if self.has_cluster_ca() {
            let file = copy(format!("only {}", CLUSTER_CA.rotation_path()));
            all.push(Instruction::new("workers", &format!("On each worker,{file} run this, and do what it says:"), []));
        }
        all
    }

    /// kubeadm takes a hash that matches any CA in cluster-info, so both work until one CA is withdrawn.
    fn discovery_hash(&self) -> Option<Instruction> {
        let hash = key_hash(self.final_cluster_ca?)?;
        let when = if self.is_start() { "stops working at finish" } else { "for the withdrawn CA no longer works" };
        let text =
            format!("Every saved kubeadm join command {when}. In your scripts and node templates, use this flag:");
        Some(Instruction::new("discovery-hash", &text, [format!("--discovery-token-ca-cert-hash sha256:{hash}")]))
    }

    /// kubeadm would have the new node's kube-controller-manager sign with `ca.crt`. The last flag wins.
    fn joining(&self, folder: &PkiFolder) -> Option<Instruction> {
        let text = format!(
            "Only if a control plane joins before finish: copy {SIGNING_CERTIFICATE} to the same path there, and add --patches patches to kubeadm join, or its kube-controller-manager exits. Make that folder with the first two commands. After the join, copy {} into a folder CAS there, and run the last:",
            self.files_to_share(folder)
        );
        let flag = signing_flag(SIGNING_CERTIFICATE);
        let patch = format!(r#"[{{"op": "add", "path": "/spec/containers/0/command/-", "value": "{flag}"}}]"#);
        let commands = ["mkdir patches".into(), format!("echo '{patch}' > patches/kube-controller-manager+json.json")];
        (self.has_cluster_ca() && folder.has(SIGNING_CERTIFICATE)).then(|| Instruction::new("joining", &text, commands))
    }

    /// Only each node can tell whether it is ready, and it must do so before this node's next step locks it out.
    fn check_nodes(&self) -> Instruction {
        let nodes = if self.has_cluster_ca() { "node, workers included" } else { "control plane and etcd host" };
        let (when, then) = match (self.phase, self.signer_changes) {
            (Phase::Switched, _) => (
                "Last",
                " When it has succeeded on all, and no user or other client has a certificate of the old CA, add --assume-renewed to the next step.",
            ),
            (_, true) => ("Before you undo the start", ""),
            _ => ("Last", ""),
        };
        let text = format!(
            "{when}, run this check on every other {nodes}. It changes nothing. If it fails on a node, make up what that node has missed, or the next step locks that node out.{then}"
        );
        Instruction::new("check-nodes", &text, [])
    }

    fn other_clients(&self) -> Vec<Instruction> {
        let mut all = Vec::new();
        if self.cas.contains(&&ETCD_CA) {
            let need = if self.signer_changes { "a certificate of the CA that now signs" } else { "pki/etcd/ca.crt" };
            let text = format!("Give any other client of etcd, such as a backup job, {need}.");
            all.push(Instruction::new("etcd-clients", &text, []));
        }
        if !self.phase.trusts_both() && (self.has_cluster_ca() || self.cas.contains(&&FRONT_PROXY_CA)) {
            let text = "Once every API server has restarted, delete the ConfigMap in which they collect client CAs for aggregated servers. They write it anew, without the withdrawn one:";
            let command = "kubectl -n kube-system delete configmap extension-apiserver-authentication";
            all.push(Instruction::new("aggregation", text, [command.into()]));
        }
        all
    }

    fn backup(&self) -> Option<Instruction> {
        let text = "Once all works, delete the backups, any folder CAS, and every copy of the withdrawn CA's key.";
        (!self.phase.trusts_both()).then(|| Instruction::new("backup", text, []))
    }
}

fn signer(folder: &PkiFolder) -> Instruction {
    if !folder.has(&CLUSTER_CA.key_path()) {
        let text = "Give whatever signs the kubelets' requests pki/ca.crt, and the key of the CA that now signs. For csrkit's chart, those are named in builtinSigners.ca.";
        return Instruction::new("signer", text, []);
    }
    let text = "If csrkit's controller signs for the cluster, give it the CA that now signs, or it goes on with the other. These commands are for the chart's Secret csrkit-ca in kube-system:";
    let secret =
        update_secret("kube-system", "csrkit-ca", "/etc/kubernetes/pki/ca.crt", Some("/etc/kubernetes/pki/ca.key"));
    let rollout = |verb| format!("kubectl -n kube-system rollout {verb} deployment -l app.kubernetes.io/name=csrkit");
    Instruction::new("signer", text, secret.into_iter().chain(["restart", "status"].map(rollout)))
}

fn kubelets() -> Instruction {
    let text = "On every node, control planes included, have the kubelet's client and serving certificates issued again, unless a running csrkit rotate keeps them. NODE is the node's name. The request for a serving certificate needs approval:";
    Instruction::new("kubelets", text, [])
}

fn users() -> Instruction {
    Instruction::new("users", "Replace each copy of admin.conf, and issue every other user's kubeconfig again.", [])
}

fn signing_flag(file: &str) -> String {
    format!("--cluster-signing-cert-file=/etc/kubernetes/{file}")
}

/// A patch keeps the Secret's other keys, and never creates a Secret with the CA's key where there was none.
fn update_secret(namespace: &str, name: &str, certificate: &str, key: Option<&str>) -> Vec<String> {
    let key = key.map(|key| format!(" --from-file=tls.key={key}")).unwrap_or_default();
    Vec::from([
        format!(
            "kubectl create secret generic {name} --from-file=tls.crt={certificate}{key} --dry-run=client -o json |"
        ),
        format!("  kubectl -n {namespace} patch secret {name} --patch-file /dev/stdin"),
    ])
}
