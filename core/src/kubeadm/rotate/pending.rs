//! What a node still lacks although a step has written its files.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::Record;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::instructions::restart_command;
use crate::kubeadm::profile::{CLUSTER_CA, Ca, OWN_CA, Profile};
use crate::read::{Slot, read_certificates};
use crate::report::{Code, Finding, Help};
use crate::text::listed;

impl PkiFolder {
    /// Everything that keeps the CA's last step from being in effect on this node.
    pub(in crate::kubeadm) fn pending(&self, ca: &Ca) -> Vec<Finding> {
        match Record::read(self, ca) {
            Ok(Some(record)) if record.is_complete => {
                [self.lost_trust(ca, &record), self.pending_restarts(ca)].concat()
            }
            _ => Vec::new(),
        }
    }

    /// A component that has run since before the last step still has the old files in memory.
    pub(super) fn pending_restarts(&self, ca: &Ca) -> Vec<Finding> {
        let path = ca.rotation_path();
        let stale = self.readers_of(&[ca]).into_iter().filter(|name| self.has_run_since_before(name, &path));
        let report = |name| {
            let message = format!("{name} has not been restarted since the last step for {}", ca.name);
            Code::RestartPending.error(path.clone(), message, Help::command("restart it", restart_command(name)))
        };
        stale.map(report).collect()
    }

    /// They may be stopped, or out of sight as from inside a container.
    pub(super) fn unseen_readers(&self, cas: &[&Ca]) -> Option<Finding> {
        let unseen = Vec::from_iter(self.readers_of(cas).into_iter().filter(|name| !self.is_seen_running(name)));
        let message = format!(
            "restarts were not checked for what is not seen running: {}",
            listed(unseen.iter().map(|name| String::from(*name)))
        );
        let help = "make sure that each has been restarted since the last step";
        (!unseen.is_empty()).then(|| Code::RestartPending.warning(cas[0].rotation_path(), message, help))
    }

    /// `kubeadm certs renew` and `kubeadm upgrade` cut each kubeconfig that they write to one CA.
    pub(super) fn lost_trust(&self, ca: &Ca, record: &Record) -> Vec<Finding> {
        if !record.phase.trusts_both() {
            return Vec::new();
        }
        let kubeconfigs = Profile::ALL.into_iter().filter(|profile| profile.is_kubeconfig() && *ca == CLUSTER_CA);
        let embedded = kubeconfigs.filter_map(|profile| {
            Some((profile.path(), self.part_of(profile, Slot::ServerCa, |file| read_certificates(file, "CA")).ok()?))
        });
        let own = self.certificates(&ca.certificate_path()).ok().map(|held| (ca.certificate_path(), held));
        let mut findings = Vec::new();
        for (path, held) in own.into_iter().chain(embedded) {
            let lacking = match [&record.old, &record.new].map(|cas| shares_a_key(&held, &cas[..1])) {
                [true, false] => "new",
                [false, true] => "old",
                _ => continue,
            };
            let message = format!("{path} does not trust the {lacking} {}, which other nodes may use", ca.name);
            let help = format!("run the step {} again for {} alone, and do what it says", record.phase.step(), ca.name);
            let help = if *ca == OWN_CA { help.into() } else { Help::option("ca", help) };
            findings.push(Code::CaWrong.error(path, message, help));
        }
        findings
    }
}
