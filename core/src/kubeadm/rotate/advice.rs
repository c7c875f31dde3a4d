//! What a person must do after each step, in order.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::Phase;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::instructions::{self, Instruction};
use crate::kubeadm::profile::{CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, ETCD_CA, FRONT_PROXY_CA, SIGNING_CERTIFICATE};
use crate::kubeadm::role::NodeRole;

/// `signer_changes` is set for a switch, and for the undoing of one. `follows` is for a node that repeats another's step.
pub(super) struct Deed<'a> {
    pub(super) cas: &'a [&'static Ca],
    pub(super) phase: Phase,
    pub(super) signer_changes: bool,
    pub(super) follows: bool,
}

impl Deed<'_> {
    pub(super) fn for_own_ca(&self, folder: &PkiFolder) -> Vec<Instruction> {
        let say = |code, text: &str| Instruction::new(code, text, []);
        let key = match self.signer_changes && !self.cas.iter().any(|ca| folder.has(&ca.new_key_path())) {
            true => " Unless its key is another version of the same one in Vault, restart it with that key.",
            false => "",
        };
        let files = if self.signer_changes { "ca.crt and ca.key together" } else { "ca.crt" };
        let controller = format!(
            "A controller that reads this folder follows by itself. If it reads a copy, such as a Secret, replace {files} there.{key}"
        );
        let mut all = Vec::from([say("controller", &controller)]);
        all.push(match (self.signer_changes, self.phase) {
            (true, _) => say("holders", "Have every certificate issued again. An agent that keeps a ca.crt does that at once, and a pod at its next renewal."),
            (_, Phase::Started) => say("peers", "Wait until everything trusts both CAs. Published trust follows in seconds, and pods' files in up to five minutes. Copy ca.crt to any other place, and restart whatever does not read it again."),
            _ => say("peers", "Copy ca.crt to wherever trust is not published, and restart whatever does not read it again."),
        });
        all.extend(self.backup());
        all
    }

    pub(super) fn for_node(&self, folder: &PkiFolder, restart: &[&str]) -> Vec<Instruction> {
        let mut all = Vec::from_iter(self.signing_flag(folder));
        all.extend(instructions::restart(restart));
        let has_cluster_ca = self.cas.contains(&&CLUSTER_CA);
        if self.follows {
            let text = "Go on with what this step has printed on the node that began the rotation.";
            all.push(Instruction::new("first-node", text, []));
        } else if folder.role() != NodeRole::Worker {
            all.extend(self.other_nodes(folder));
            if has_cluster_ca && !self.signer_changes {
                all.extend(instructions::cluster_wide());
            }
            all.extend(self.holders());
        }
        all.extend(self.backup());
        all
    }

    /// With its manifest in the folder, that is done already.
    fn signing_flag(&self, folder: &PkiFolder) -> Option<Instruction> {
        let is_by_hand = folder.has(SIGNING_CERTIFICATE) && !folder.has(CONTROLLER_MANAGER_POD);
        let (file, rest) = match self.phase.trusts_both() {
            true => (SIGNING_CERTIFICATE, "since it exits on a file with two certificates".into()),
            false => ("pki/ca.crt", format!("and once it has restarted, delete {SIGNING_CERTIFICATE}")),
        };
        let text = format!("Give kube-controller-manager this flag in place of its own, {rest}:");
        (is_by_hand && self.cas.contains(&&CLUSTER_CA) && !self.signer_changes).then(|| {
            Instruction::new("signing-file", &text, [format!("--cluster-signing-cert-file=/etc/kubernetes/{file}")])
        })
    }

    fn other_nodes(&self, folder: &PkiFolder) -> Vec<Instruction> {
        let is_start = self.phase == Phase::Started && !self.signer_changes;
        let hosts = if self.cas.contains(&&ETCD_CA) { "control plane and etcd host" } else { "control plane" };
        let files =
            self.cas.iter().flat_map(|ca| [ca.rotation_path(), ca.new_key_path()]).filter(|path| folder.has(path));
        let files = Vec::from_iter(files).join(", ");
        let copy = if is_start {
            format!(" copy these into a new folder CAS, under the same paths: {files}. Then")
        } else {
            String::new()
        };
        let text = format!("On each other {hosts}, one at a time,{copy} run this, and do what it says:");
        let mut all = Vec::from([Instruction::new("other-control-planes", &text, [])]);
        if self.cas.contains(&&CLUSTER_CA) {
            let copy = if is_start {
                format!(" copy {} alone into a folder CAS, and", CLUSTER_CA.rotation_path())
            } else {
                String::new()
            };
            all.push(Instruction::new("workers", &format!("On each worker,{copy} run this, and do what it says:"), []));
        }
        all
    }

    fn holders(&self) -> Vec<Instruction> {
        let mut all = Vec::new();
        let has_cluster_ca = self.cas.contains(&&CLUSTER_CA);
        if has_cluster_ca && self.signer_changes {
            let kubelets = "Have each kubelet's certificates issued again. A running agent of csrkit does that at once, and a kubelet when they are due. To hurry it, stop the kubelet, run this on its node, and start it:";
            let users = "Replace each copy of admin.conf, and issue every other user's kubeconfig again.";
            all.extend([Instruction::new("kubelets", kubelets, []), Instruction::new("users", users, [])]);
        }
        if self.cas.contains(&&ETCD_CA) {
            let need = if self.signer_changes { "a certificate of the CA that now signs" } else { "pki/etcd/ca.crt" };
            all.push(Instruction::new(
                "etcd-clients",
                &format!("Give any other client of etcd, such as a backup job, {need}."),
                [],
            ));
        }
        if !self.phase.trusts_both() && (has_cluster_ca || self.cas.contains(&&FRONT_PROXY_CA)) {
            let text = "Once every API server has restarted, delete the ConfigMap in which they collect client CAs for aggregated servers. They write it anew, without the withdrawn one:";
            let command = "kubectl -n kube-system delete configmap extension-apiserver-authentication";
            all.push(Instruction::new("aggregation", text, [command.into()]));
        }
        all
    }

    fn backup(&self) -> Option<Instruction> {
        let text = "Once all works, delete the backups and every copy of the withdrawn CA's key.";
        (!self.phase.trusts_both()).then(|| Instruction::new("backup", text, []))
    }
}
