//! Where each CA's rotation stands, which step may follow, and which CAs that step is taken for.

use alloc::format;
use alloc::vec::Vec;

use super::record::{Phase, Record};
use super::withdrawal::Context;
use crate::error::InputError;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::instructions::StepCall;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::plan::Rotation;
use crate::kubeadm::profile::{CAS, Ca, ETCD_CA, STANDALONE_CA};
use crate::report::CertificateInfo;

impl PkiFolder {
    pub(in crate::kubeadm) fn rotation(&self, ca: &Ca, context: Context<'_>) -> Result<Rotation, InputError> {
        let mut rotation = Rotation {
            ca: ca.name,
            step: None,
            is_complete: true,
            is_undoing: false,
            next: Some(RotationStep::Start),
            old: None,
            new: None,
            on_old_ca: Vec::new(),
            in_use_until: None,
        };
        let record = Record::read(self, ca)?;
        let unfinished = record.clone().filter(|record| !self.has_completed(ca, record));
        if let Some(interrupted) = unfinished.or_else(|| self.interrupted_with(ca)) {
            let (step, is_undoing) = interrupted.last_step();
            rotation = Rotation { step: Some(step), next: Some(step), is_complete: false, is_undoing, ..rotation };
        }
        let Some(record) = record.filter(|record| record.phase != Phase::Abandoned || !rotation.is_complete) else {
            return Ok(rotation);
        };
        if rotation.is_complete {
            rotation.step = Some(record.phase.step());
            rotation.next = match record.phase {
                Phase::Started => Some(RotationStep::Switch),
                Phase::Switched => Some(RotationStep::Finish),
                Phase::Abandoned | Phase::Finished => None,
            };
        }
        rotation.old = record.old.first().map(CertificateInfo::new);
        rotation.new = record.new.first().map(CertificateInfo::new);
        rotation.on_old_ca = self.issued_by(ca, &record.old, context).into_iter().map(|(path, _)| path).collect();
        if record.phase == Phase::Switched {
            rotation.in_use_until = self.in_use_until(ca, &record, context.options);
        }
        Ok(rotation)
    }

    /// The calls to make next on this node, for the rotations that are under way. It is one call for all CAs if they
    /// are at the same step. Otherwise each CA gets its own, and interrupted steps come before any other.
    #[doc(hidden)]
    pub fn next_steps(&self, rotations: &[Rotation]) -> Vec<StepCall> {
        let is_interrupted = rotations.iter().any(|rotation| !rotation.is_complete);
        let mut calls = Vec::new();
        for rotation in rotations.iter().filter(|rotation| rotation.step.is_some()) {
            let Some(step) = rotation.next else { continue };
            let needs_cas = step == RotationStep::Switch && !self.has_ca_key_file();
            calls.push((rotation, StepCall { needs_cas, ..StepCall::new(step, rotation.is_undoing) }));
        }
        let Some(&(_, first)) = calls.first() else { return Vec::new() };
        // Without a CA's name, `start` would also begin to replace the other CAs.
        let starts_others = first.step == RotationStep::Start && !first.undo && calls.len() < rotations.len();
        if !starts_others && calls.iter().all(|(_, call)| *call == first) {
            return [first].into();
        }
        let due = calls.into_iter().filter(|(rotation, _)| !is_interrupted || !rotation.is_complete);
        due.map(|(rotation, call)| StepCall { ca: Some(rotation.ca), ..call }).collect()
    }

    /// The record of any CA whose interrupted step was also taken for this one.
    pub(super) fn interrupted_with(&self, ca: &Ca) -> Option<Record> {
        CAS.into_iter().find_map(|other| {
            let record = Record::read(self, other).ok()??;
            (record.step_cas.iter().any(|name| name == ca.name) && !self.has_completed(other, &record))
                .then_some(record)
        })
    }

    fn has_completed(&self, ca: &Ca, record: &Record) -> bool {
        record.is_complete && self.leftovers(ca, record.phase).is_empty()
    }

    /// Reads the CA's record, and fails unless `phase` is the record's own or may follow it.
    pub(super) fn record_before(&self, ca: &Ca, phase: Phase, undo: bool) -> Result<Option<Record>, InputError> {
        use Phase::{Abandoned, Finished, Started, Switched};
        let record = Record::read(self, ca)?;
        let is_complete = record.as_ref().is_none_or(|record| self.has_completed(ca, record));
        let has_switched = record.as_ref().is_some_and(|record| record.switched_at.is_some());
        let problem = match (record.as_ref().map(|record| record.phase), phase) {
            (Some(Started), Started) if undo && !has_switched => "has not been switched",
            (Some(present), _) if present == phase => return Ok(record),
            (Some(Started), Abandoned) => return Ok(record),
            (Some(Switched), Started) if undo => return Ok(record),
            (Some(present), _) if !is_complete => {
                let (step, is_undoing) = record.as_ref().map_or((present.step(), false), Record::last_step);
                let step = format!("{}{step}", if is_undoing { "the undoing of " } else { "" });
                return Err(InputError::call(format!("{step} was interrupted for {}: run it again first", ca.name)));
            }
            (None | Some(Finished | Abandoned), Started) if !undo => return Ok(record),
            (Some(Started), Switched) | (Some(Switched), Finished) => return Ok(record),
            (None | Some(Finished | Abandoned), _) => "has no rotation under way, so the next step is start",
            (Some(Started), _) => "has not been switched, so the next step is switch",
            (Some(Switched), _) => "has been switched, so the next step is finish, or to undo the switch",
        };
        Err(InputError::call(format!("{} {problem}", if *ca == STANDALONE_CA { "the CA" } else { ca.name })))
    }

    /// The CA that the options name, or else all that this node has, except that of an external etcd.
    pub(super) fn present_cas(&self, options: &RotateOptions) -> Result<Vec<&'static Ca>, InputError> {
        if let Some(name) = &options.ca {
            let ca = Ca::named(name, "ca")?;
            return Ok(self.ca_certificates(ca).map(|_| [ca].into())?);
        }
        let is_external = |ca: &Ca| *ca == ETCD_CA && !self.has_local_etcd() && !self.has_key_of(ca);
        Ok(CAS.into_iter().filter(|ca| self.has(&ca.certificate_path()) && !is_external(ca)).collect())
    }

    /// `start` applies to all of `cas`, and a later step only to those whose rotation is under way.
    pub(super) fn choose_cas(
        &self,
        mut cas: Vec<&'static Ca>,
        options: &RotateOptions,
    ) -> Result<Vec<&'static Ca>, InputError> {
        let is_offered = |ca: &&Ca| {
            options.cas.as_ref().is_none_or(|other| other.has(&ca.rotation_path()) || other.has(&ca.certificate_path()))
        };
        let is_recorded = |ca: &&Ca| options.cas.as_ref().is_some_and(|other| is_under_way(other, ca));
        let has_switched = |ca: &&Ca| {
            let record = Record::read(self, ca).ok().flatten();
            record.is_some_and(|record| record.phase.trusts_both() && record.switched_at.is_some())
        };
        // An interrupted step is repeated for all of its CAs, since its instructions were never printed.
        let is_due = |ca: &&Ca| {
            let records = Record::read(self, ca).ok().flatten().zip(self.interrupted_with(ca));
            is_under_way(self, ca) || records.is_some_and(|(own, interrupted)| own.phase == interrupted.phase)
        };
        let select = |is_wanted: &dyn Fn(&&Ca) -> bool| Vec::from_iter(cas.iter().copied().filter(is_wanted));
        let wanted = match options.step {
            None => Vec::new(),
            // A switch that was killed has not reached every CA.
            Some(RotationStep::Switch) if options.undo && cas.iter().any(has_switched) => select(&has_switched),
            Some(RotationStep::Start) if !options.undo && cas.iter().any(is_recorded) => {
                options.cas.iter().try_for_each(|other| self.check_all_records_copied(other, &cas))?;
                select(&is_recorded)
            }
            Some(RotationStep::Start) if !options.undo => select(&is_offered),
            Some(_) if cas.iter().any(is_due) => select(&is_due),
            Some(_) => select(&|ca| self.has(&ca.rotation_path())),
        };
        cas.retain(|ca| wanted.is_empty() || wanted.contains(ca));
        if cas.is_empty() { Err(InputError::call("the folder holds none of kubeadm's CAs")) } else { Ok(cas) }
    }
}

/// A record that cannot be read counts as a rotation that is under way.
pub(in crate::kubeadm) fn is_under_way(folder: &PkiFolder, ca: &Ca) -> bool {
    let is_over = |record: Record| !record.phase.trusts_both() && folder.has_completed(ca, &record);
    Record::read(folder, ca).map_or(true, |record| record.is_some_and(|record| !is_over(record)))
}
