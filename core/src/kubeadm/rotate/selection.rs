//! Which of a folder's CAs a step is taken for.

use alloc::vec::Vec;

use super::record::Record;
use super::status::is_under_way;
use crate::error::InputError;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::{RotateOptions, RotationStep};
use crate::kubeadm::profile::{CAS, Ca, ETCD_CA};

impl PkiFolder {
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
