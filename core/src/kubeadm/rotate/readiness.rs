//! Whether a node has put the last step into effect, and is ready for the cluster to take the next.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::{Phase, Record};
use super::withdrawal::Context;
use crate::error::InputError;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::instructions::restart_command;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::profile::{Ca, STANDALONE_CA};
use crate::report::{CertificateInfo, Code, Finding, Help};
use crate::text::{listed, quoted};

impl PkiFolder {
    /// Everything that keeps the CA's last step from being in effect on this node.
    pub(in crate::kubeadm) fn pending_work(&self, ca: &Ca) -> Vec<Finding> {
        match Record::read(self, ca) {
            Ok(Some(record)) if record.is_complete => {
                [self.lost_trust(ca, &record), self.pending_restarts(ca)].concat()
            }
            _ => Vec::new(),
        }
    }

    /// A component that started before the last step still has the old files in memory.
    pub(super) fn pending_restarts(&self, ca: &Ca) -> Vec<Finding> {
        let path = ca.rotation_path();
        let Some(age) = self.age_by_path.get(&path) else { return Vec::new() };
        let is_stale = |name: &&str| self.uptime_by_program.get(*name).is_some_and(|uptime| uptime > age);
        let report = |name| {
            let message = format!("{name} has not been restarted since the last step for {}", ca.name);
            Code::RestartPending.error(path.clone(), message, "restart it").with_command(restart_command(name))
        };
        self.readers_of(&[ca]).into_iter().filter(is_stale).map(report).collect()
    }

    /// Warns of components that are not seen running. They may be stopped, or invisible from inside a container.
    pub(super) fn unseen_readers(&self, cas: &[&Ca]) -> Option<Finding> {
        let mut unseen = self.readers_of(cas);
        unseen.retain(|name| !self.uptime_by_program.contains_key(*name));
        let names = listed(unseen.iter().copied().map(String::from));
        let message = format!("restarts were not checked for what is not seen running: {names}");
        let help = "make sure that each has been restarted since the last step";
        (!unseen.is_empty()).then(|| Code::RestartPending.warning(cas[0].rotation_path(), message, help))
    }

    /// Finds files that trust only one of the two CAs, as kubeconfigs do after `kubeadm certs renew` or an upgrade.
    pub(super) fn lost_trust(&self, ca: &Ca, record: &Record) -> Vec<Finding> {
        if !record.phase.trusts_both() {
            return Vec::new();
        }
        let kubeconfigs = ca.profiles().filter(|profile| profile.is_kubeconfig());
        let embedded = kubeconfigs.filter_map(|profile| Some((profile.path(), self.server_cas_of(profile).ok()?)));
        let own = self.ca_certificates(ca).ok().map(|trusted| (ca.certificate_path(), trusted));
        let mut findings = Vec::new();
        for (path, trusted) in own.into_iter().chain(embedded) {
            let lacking = match [&record.old, &record.new].map(|cas| shares_a_key(&trusted, &cas[..1])) {
                [true, false] => "new",
                [false, true] => "old",
                _ => continue,
            };
            let message = format!("{path} does not trust the {lacking} {}, which other nodes may use", ca.name);
            let help = format!("run the step {} again for {} alone, and do what it says", record.phase.step(), ca.name);
            let help = if *ca == STANDALONE_CA { help.into() } else { Help::option("ca", help) };
            findings.push(Code::CaWrong.error(path, message, help));
        }
        findings
    }

    /// Why entering the phase of `record` would lock someone out. With `force` these are warnings.
    pub(super) fn step_blockers(&self, ca: &Ca, record: &Record, context: Context<'_>) -> Vec<Finding> {
        let options = context.options;
        let withdraws = !record.phase.trusts_both();
        let mut blockers = if withdraws { self.withdrawal_blockers(ca, record, context) } else { Vec::new() };
        // A component that was not restarted lacks the new CA before a switch, and uses the other CA's certificate
        // after it.
        if options.step == Some(RotationStep::Switch) && !options.undo || withdraws && record.switched_at.is_some() {
            blockers.extend(self.pending_restarts(ca));
        }
        if options.force { blockers.into_iter().map(Finding::into_warning).collect() } else { blockers }
    }

    /// Why another node's step would lock this one out. It needs no key.
    pub(super) fn readiness(&self, ca: &Ca, phase: Phase, context: Context<'_>) -> Result<Vec<Finding>, InputError> {
        let record = self.record_before(ca, phase, context.options.undo)?;
        let Some(record) = record.filter(|record| record.phase.trusts_both()) else { return Ok(Vec::new()) };
        // This node's own step would repair its trust, but the other node's comes first.
        let lost_trust = self.lost_trust(ca, &record);
        let blockers = self.step_blockers(ca, &Record { phase, ..record }, context);
        Ok([blockers, lost_trust].concat())
    }

    /// Fails unless each of `cas` that `expect` names is being replaced by the CA with that fingerprint.
    pub(super) fn check_expected(&self, cas: &[&Ca], options: &RotateOptions) -> Result<(), InputError> {
        for expected in &options.expect {
            let Some((name, prefix)) = expected.split_once('=').filter(|(_, prefix)| !prefix.is_empty()) else {
                return Err(InputError::invalid("expect", format!("{} is not NAME=FINGERPRINT", quoted(expected))));
            };
            let name = Ca::named(name, "expect")?.name;
            let Some(ca) = cas.iter().find(|ca| ca.name == name) else { continue };
            let record = Record::read(self, ca)?;
            let problem = match record.map(|record| (CertificateInfo::new(&record.new[0]), record.phase)) {
                Some((new, _)) if new.fingerprint.starts_with(prefix) => continue,
                Some((_, Phase::Started | Phase::Switched)) => {
                    "has another new CA than the expected one: undo it here, and then"
                }
                _ => "has not been started with the expected new CA:",
            };
            return Err(InputError::call(format!(
                "the rotation of {name} {problem} copy the current files from the first node, and run start with those"
            )));
        }
        Ok(())
    }
}
