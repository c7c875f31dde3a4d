//! Replacing a CA in three steps, so that a node that is one step behind still works.

mod advice;
mod files;
mod keys;
mod readiness;
mod record;
mod source;
mod status;
mod withdrawal;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use advice::CompletedStep;
use rand_core::TryCryptoRng;
use record::{Phase, Record, key_hash};
pub(super) use status::is_under_way;
pub(super) use withdrawal::Context;

use super::folder::PkiFolder;
use super::options::{RotateOptions, RotationStep};
use super::plan::{NewFile, PkiPlan, Planner};
use super::profile::{CLUSTER_CA, Ca, STANDALONE_CA};
use crate::crypto::{Crypto, PublicKey};
use crate::error::InputError;
use crate::report::{Finding, errors_first};
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

/// A CA is valid from a little before it was made, so its lifetime may exceed the requested one by this much.
const MAX_BACKDATING_SECONDS: u64 = 3600;

impl PkiFolder {
    /// Plans one step of replacing kubeadm's CAs. Without a step, the plan only says where that stands. If any of its
    /// findings is an error, the step is refused, and there is nothing to write.
    pub fn rotate<R: TryCryptoRng + ?Sized>(
        &self,
        options: &RotateOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        self.check_paths()?;
        let present = self.present_cas(options)?;
        self.check_expected(&present, options)?;
        self.rotate_cas(&self.choose_cas(present, options)?, options, now, rng, crypto)
    }

    /// Does the same for a CA's own folder, whose paths are [`paths_of_ca`](Self::paths_of_ca).
    pub fn rotate_ca<R: TryCryptoRng + ?Sized>(
        &self,
        options: &RotateOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        let kubeadm_files = ["apiserver.crt", "front-proxy-ca.crt", "healthcheck-client.crt", "admin.conf"];
        if kubeadm_files.iter().any(|path| self.has(path)) {
            return Err(InputError::call("this is one of kubeadm's folders, which pki rotate is for"));
        }
        self.ca_certificates(&STANDALONE_CA)?;
        self.check_expected(&[&STANDALONE_CA], options)?;
        self.rotate_cas(&[&STANDALONE_CA], options, now, rng, crypto)
    }

    /// Every path that has a meaning in a CA's own folder: `ca.crt`, `ca.key`, and those of a rotation.
    pub fn paths_of_ca() -> Vec<String> {
        STANDALONE_CA.paths().into()
    }

    fn rotate_cas<R: TryCryptoRng + ?Sized>(
        &self,
        cas: &[&'static Ca],
        options: &RotateOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        let context = Context { options, now, crypto };
        let status = |folder: &Self| Result::from_iter(cas.iter().map(|ca| folder.rotation(ca, context)));
        let report_only = |findings| Ok(PkiPlan { findings, rotations: status(self)?, ..PkiPlan::default() });
        let Some((step, phase)) = options.step.zip(options.phase()?) else {
            return report_only(cas.iter().flat_map(|ca| self.pending_work(ca)).map(Finding::into_warning).collect());
        };
        if options.check {
            let mut findings = Vec::from_iter(self.unseen_readers(cas));
            for ca in cas {
                findings.extend(self.readiness(ca, phase, context)?);
            }
            return report_only(errors_first(findings));
        }
        let mut planner = Planner::new(self, options.cas.as_ref(), options.duration, now, rng, crypto)?;
        let mut records = Vec::new();
        for ca in cas {
            records.push((*ca, planner.take_step(ca, cas, phase, options)?));
        }
        // No CA's step is marked complete before all are done, or a kill between two CAs would go unnoticed.
        for (ca, record) in &records {
            planner.complete(ca, record);
        }
        // A withdrawal cannot be repeated for other files, so its instructions say how to edit a kubeconfig instead.
        if cas.contains(&&CLUSTER_CA) && phase.trusts_both() {
            planner.warn_of_absent_kubeconfigs(CLUSTER_CA.profiles(), "so no CA or certificate there is changed");
        }
        let Planner { mut plan, mut folder, .. } = planner;
        let findings = errors_first(core::mem::take(&mut plan.findings));
        if findings.iter().any(Finding::is_error) {
            return report_only(findings);
        }
        plan.remove.iter().for_each(|path| folder.remove(path));
        let of_cluster = records.iter().find(|(ca, _)| **ca == CLUSTER_CA).map(|(_, record)| record);
        let completed = CompletedStep {
            folder: &folder,
            cas,
            phase,
            step,
            options,
            had_ca_keys: self.has_ca_key_file(),
            is_follower: records.iter().all(|(_, record)| record.follows),
            final_cluster_ca: of_cluster
                .and_then(|record| if phase == Phase::Abandoned { record.old.first() } else { record.new.first() }),
        };
        let restart = folder.readers_of(cas);
        let instructions =
            if cas == [&STANDALONE_CA] { completed.for_standalone_ca() } else { completed.for_node(&restart) };
        Ok(PkiPlan { findings, restart, instructions, rotations: status(&folder)?, ..plan })
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    /// Plans everything but the record's final write. The record is written first, so that a later run can resume.
    fn take_step(
        &mut self,
        ca: &'static Ca,
        all: &[&Ca],
        phase: Phase,
        options: &RotateOptions,
    ) -> Result<Record, InputError> {
        let earlier = self.folder.record_before(ca, phase, options.undo)?;
        let is_repeated = earlier.as_ref().is_some_and(|earlier| earlier.phase == phase);
        let is_resumed = earlier.as_ref().is_some_and(|earlier| !earlier.is_complete);
        let mut record = match earlier.filter(|earlier| is_repeated || earlier.phase.trusts_both()) {
            Some(earlier) => Record { phase, is_complete: false, ..earlier },
            None if options.cas.is_none() && self.folder.interrupted_with(ca).is_some_and(|other| other.follows) => {
                let message = "the start that was interrupted took the new CAs from another folder: name that again";
                return Err(InputError::missing("cas", message));
            }
            None => self.begin(ca, options)?,
        };
        options.check_same_new_ca(ca, &record)?;
        if !is_repeated {
            self.enter_phase(ca, &mut record, options);
        }
        record.step_cas = all.iter().map(|ca| ca.name.into()).collect();

        let first = self.plan.files.len();
        let before = self.folder.clone();
        self.add_record(ca, &record);
        self.converge(ca, &record, is_resumed)?;
        self.plan.remove.extend(self.folder.leftovers(ca, record.phase));
        if !phase.trusts_both() {
            self.plan.findings.extend(self.folder.withdrawn_ca_copies(ca, &record, self.crypto));
        }
        // Repeating a completed step writes nothing if only the record would be written.
        if is_repeated && !is_resumed && self.plan.files.len() == first + 1 {
            self.plan.files.truncate(first);
            self.folder = before;
            record.is_complete = true;
        }
        Ok(record)
    }

    /// Reports what the step would lock out, and records what later steps need to know.
    fn enter_phase(&mut self, ca: &Ca, record: &mut Record, options: &RotateOptions) {
        let context = Context { options, now: self.now, crypto: self.crypto };
        self.plan.findings.extend(self.folder.step_blockers(ca, record, context));
        if !record.phase.trusts_both() {
            record.withdrawn.extend(key_hash(&record.non_signer()[0]));
        } else if options.step == Some(RotationStep::Switch) {
            let replaced = self.due_for_reissue(ca, record, false).into_iter();
            record.replaced_until = replaced.filter_map(|profile| Some(self.folder.leaf_of(profile)?.not_after)).max();
            record.switched_at = Some(self.now);
        }
        record.withdrawn.sort_unstable();
        record.withdrawn.dedup();
    }

    fn complete(&mut self, ca: &Ca, record: &Record) {
        if !record.is_complete {
            let old = if record.phase == Phase::Finished { Vec::new() } else { record.old.clone() };
            self.add_record(ca, &Record { is_complete: true, old, ..record.clone() });
        }
    }

    /// Unlike other files, the record may be in a plan twice: before a step's other files, and after them.
    fn add_record(&mut self, ca: &Ca, record: &Record) {
        let (path, content) = (ca.rotation_path(), record.to_json());
        self.folder.insert(&path, Ok(content.as_bytes()), None);
        self.plan.files.push(NewFile { path, content: content.into(), is_secret: false, certificate: None });
    }
}

impl RotateOptions {
    /// Validates the options, and returns the phase that the step leads to, if there is a step.
    fn phase(&self) -> Result<Option<Phase>, InputError> {
        let withdraws =
            matches!((self.step, self.undo), (Some(RotationStep::Finish), _) | (Some(RotationStep::Start), true));
        if self.assume_renewed && !withdraws {
            return Err(InputError::invalid("assumeRenewed", "only a step that withdraws a CA depends on renewals"));
        }
        if self.force && self.step.is_none() {
            return Err(InputError::invalid("force", "name the step to insist on"));
        }
        let makes_ca = self.step == Some(RotationStep::Start) && !self.undo;
        if self.check && (self.step.is_none() || makes_ca) {
            return Err(InputError::invalid("check", "name the step that follows start"));
        }
        if (self.key_type.is_some() || self.ca_duration.is_some()) && !makes_ca {
            let option = if self.key_type.is_some() { "keyType" } else { "caDurationSeconds" };
            return Err(InputError::invalid(option, "only start makes a CA"));
        }
        Ok(Some(match (self.step, self.undo) {
            (None, false) => return Ok(None),
            (None | Some(RotationStep::Finish), true) => {
                return Err(InputError::invalid("undo", "only start and switch can be undone: name the step"));
            }
            (Some(RotationStep::Start), true) => Phase::Abandoned,
            (Some(RotationStep::Start), false) | (Some(RotationStep::Switch), true) => Phase::Started,
            (Some(RotationStep::Switch), false) => Phase::Switched,
            (Some(RotationStep::Finish), false) => Phase::Finished,
        }))
    }

    /// Two control planes that each made a CA of their own would refuse each other after the switch.
    fn check_same_new_ca(&self, ca: &Ca, record: &Record) -> Result<(), InputError> {
        let theirs = self.cas.as_ref().map(|other| Record::read(other, ca)).transpose()?.flatten();
        if let Some(theirs) = theirs
            && ![record.phase, theirs.phase].contains(&Phase::Abandoned)
            && theirs.new[0].raw_key != record.new[0].raw_key
        {
            let name = ca.name;
            let message =
                format!("the other folder has another new {name} than this one: undo the start here, and start again");
            return Err(InputError::invalid("cas", message));
        }
        self.check_matches_options(ca, &record.new[0])
    }

    /// A repeated start keeps the new CA, so options that ask for a different one are an error.
    fn check_matches_options(&self, ca: &Ca, new: &ParsedCertificate) -> Result<(), InputError> {
        let differs = |option, what: &str| {
            let message = format!("the new {} has {what} already: undo the start first, or leave this out", ca.name);
            Err(InputError::invalid(option, message))
        };
        let key_type = new.key.as_ref().map(PublicKey::type_name).unwrap_or_default();
        if self.key_type.is_some_and(|wanted| wanted.as_str() != key_type) {
            return differs("keyType", &format!("a key of type {key_type}"));
        }
        let end = |lifetime| new.not_before.after(lifetime).unix();
        if self.ca_duration.is_some_and(|wanted| end(wanted).abs_diff(new.not_after.unix()) > MAX_BACKDATING_SECONDS) {
            return differs("caDurationSeconds", &format!("its end at {}", new.not_after));
        }
        Ok(())
    }
}
