//! Which of a folder's CAs a step is taken for.

use alloc::vec::Vec;

use super::record::Record;
use super::status::is_under_way;
use crate::error::InputError;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::profile::{CAS, Ca, ETCD_CA};

impl PkiFolder {
    /// The one that is named, or else all that this node has but that of an external etcd.
    pub(super) fn present_cas(&self, options: &RotateOptions) -> Result<Vec<&'static Ca>, InputError> {
        if let Some(name) = &options.ca {
            let ca = Ca::named(name, "ca")?;
            return Ok(self.certificates(&ca.certificate_path()).map(|_| [ca].into())?);
        }
        let is_external = |ca: &Ca| *ca == ETCD_CA && !self.has_local_etcd() && !self.has_key_of(ca);
        Ok(CAS.into_iter().filter(|ca| self.has(&ca.certificate_path()) && !is_external(ca)).collect())
    }

    /// It is all that are there to start, and after that those that are under way.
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
        let wanted: Vec<&Ca> = match options.step {
            None => Vec::new(),
            // A switch that was killed has not reached every CA.
            Some(RotationStep::Switch) if options.undo && cas.iter().any(has_switched) => {
                cas.iter().copied().filter(has_switched).collect()
            }
            Some(RotationStep::Start) if !options.undo && cas.iter().any(is_recorded) => {
                options.cas.iter().try_for_each(|other| self.check_all_records_copied(other, &cas))?;
                cas.iter().copied().filter(is_recorded).collect()
            }
            Some(RotationStep::Start) if !options.undo => cas.iter().copied().filter(is_offered).collect(),
            Some(_) if cas.iter().any(is_due) => cas.iter().copied().filter(is_due).collect(),
            Some(_) => cas.iter().copied().filter(|ca| self.has(&ca.rotation_path())).collect(),
        };
        cas.retain(|ca| wanted.is_empty() || wanted.contains(ca));
        if cas.is_empty() { Err(InputError::call("the folder holds none of kubeadm's CAs")) } else { Ok(cas) }
    }
}
