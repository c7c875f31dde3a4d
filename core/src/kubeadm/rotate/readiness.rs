//! Whether a node is ready for the cluster to take a step.

use alloc::format;
use alloc::vec::Vec;

use super::record::{Phase, Record};
use crate::error::InputError;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::profile::Ca;
use crate::report::{CertificateInfo, Finding};
use crate::text::quoted;
use crate::time::Timestamp;

impl PkiFolder {
    /// Why entering the phase of `record` would lock someone out. With `force` these are warnings.
    pub(super) fn objections_to(
        &self,
        ca: &Ca,
        record: &Record,
        options: &RotateOptions,
        now: Timestamp,
    ) -> Vec<Finding> {
        let withdraws = !record.phase.trusts_both();
        let mut objections = if withdraws { self.objections(ca, record, options, now) } else { Vec::new() };
        // What has not been restarted lacks the new CA before a switch, and has a certificate of the other CA after it.
        if options.step == Some(RotationStep::Switch) && !options.undo || withdraws && record.switched_at.is_some() {
            objections.extend(self.pending_restarts(ca));
        }
        if options.force { objections.into_iter().map(Finding::into_warning).collect() } else { objections }
    }

    /// Why another node's step would lock this one out. It needs no key.
    pub(super) fn readiness(
        &self,
        ca: &Ca,
        phase: Phase,
        options: &RotateOptions,
        now: Timestamp,
    ) -> Result<Vec<Finding>, InputError> {
        let record = Record::read(self, ca)?;
        self.check_order(ca, record.as_ref(), phase, options.undo)?;
        let Some(record) = record.filter(|record| record.phase.trusts_both()) else { return Ok(Vec::new()) };
        // This node's own step would repair its trust, but the other node's comes first.
        let lost_trust = self.lost_trust(ca, &record);
        let objections = self.objections_to(ca, &Record { phase, ..record }, options, now);
        Ok([objections, lost_trust].concat())
    }

    /// Fails unless each of `cas` that `expect` names is being replaced by the CA with that fingerprint.
    pub(super) fn check_expected(&self, cas: &[&Ca], options: &RotateOptions) -> Result<(), InputError> {
        for expected in &options.expect {
            let Some((name, start)) = expected.split_once('=').filter(|(_, start)| !start.is_empty()) else {
                return Err(InputError::invalid("expect", format!("{} is not NAME=FINGERPRINT", quoted(expected))));
            };
            let name = Ca::named(name, "expect")?.name;
            let Some(ca) = cas.iter().find(|ca| ca.name == name) else { continue };
            let record = Record::read(self, ca)?;
            let problem = match record.map(|record| (CertificateInfo::new(&record.new[0]), record.phase)) {
                Some((new, _)) if new.fingerprint.starts_with(start) => continue,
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
