//! Taking the new CA from another folder, and refusing a folder that is outdated or from another cluster.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::{Phase, Record, key_hash};
use super::status::is_under_way;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::profile::{CLUSTER_CA, Ca, Profile, SERVICE_ACCOUNT_PUBLIC, STANDALONE_CA};
use crate::read::read_public_keys;
use crate::x509::ParsedCertificate;

impl PkiFolder {
    /// The record of a rotation from `signer` to the CA of a rotation in `other`, or else to that folder's own CA.
    pub(super) fn rotation_from(
        &self,
        other: &Self,
        ca: &Ca,
        signer: Vec<ParsedCertificate>,
        crypto: &dyn Crypto,
    ) -> Result<Record, InputError> {
        let current = self.ca_certificates(ca)?;
        let Some(theirs) = Record::read(other, ca)? else {
            let mut new = other.signing_ca(ca, crypto).map_err(|error| error.at("the other folder"))?;
            // An intermediate's root is left out, or servers would accept clients of every other CA below that root.
            let trusted = [&current[..], &new[..1]].concat();
            let is_trusted = |root: &ParsedCertificate| shares_a_key(&trusted, core::slice::from_ref(root));
            new.retain(|cert| *ca == STANDALONE_CA || !cert.is_self_issued() || is_trusted(cert));
            return Ok(Record::start(signer, new));
        };
        let refuse = |why: &str| Err(InputError::invalid("cas", format!("the other folder {why}")));
        let record = match theirs.phase {
            Phase::Abandoned => return refuse(&format!("has undone its rotation of {}", ca.name)),
            _ if theirs.old.is_empty() => Record::start(signer, theirs.new),
            _ if !shares_a_key(&current, &theirs.old[..1]) => {
                return refuse(&format!("replaces a {} that this one does not have", ca.name));
            }
            // A node that has joined after the switch signs with the new CA already, and must not go back.
            _ if signer[0].raw_key == theirs.new[0].raw_key => {
                Record { phase: Phase::Switched, ..Record::start(theirs.old, theirs.new) }
            }
            _ => Record::start(theirs.old, theirs.new),
        };
        Ok(Record { follows: true, withdrawn: theirs.withdrawn, ..record })
    }

    /// Fails if the first node took its step for one of `cas`, but that CA's record was not copied into `other`.
    pub(super) fn check_all_records_copied(&self, other: &Self, cas: &[&Ca]) -> Result<(), InputError> {
        let records = cas.iter().filter(|ca| is_under_way(other, ca)).filter_map(|ca| Record::read(other, ca).ok()?);
        let names = Vec::from_iter(records.flat_map(|record| record.step_cas));
        let is_missing = |ca: &&&Ca| {
            names.iter().any(|name| name == ca.name) && !other.has(&ca.rotation_path()) && !is_under_way(self, ca)
        };
        let Some(ca) = cas.iter().find(is_missing) else { return Ok(()) };
        let message =
            format!("the first node replaces {} too, but the other folder has no {}", ca.name, ca.rotation_path());
        Err(InputError::invalid("cas", message))
    }

    /// Fails if the new CA of `record` has been withdrawn here, or if `other` belongs to another cluster.
    pub(super) fn check_source(&self, other: &Self, ca: &Ca, record: &Record) -> Result<(), InputError> {
        let (old, new) = (&record.old[0], &record.new[0]);
        let earlier = Record::read(self, ca)?;
        let is_in = |hashes: &[String], cert| key_hash(cert).is_some_and(|hash| hashes.contains(&hash));
        let theirs = Record::read(other, ca)?;
        let has_replaced_ours =
            theirs.as_ref().is_some_and(|theirs| !theirs.old.is_empty() || is_in(&theirs.withdrawn, old));
        let has_replaced_another = theirs.is_some_and(|theirs| !theirs.withdrawn.is_empty());
        let is_older_with_same_name = new.raw_subject == old.raw_subject && new.not_before < old.not_before;

        let problem = match earlier {
            Some(earlier) if is_in(&earlier.withdrawn, new) => {
                format!("is out of date: its new {} has been withdrawn here. Copy the current files", ca.name)
            }
            _ if has_replaced_ours => return Ok(()),
            Some(earlier) if earlier.phase == Phase::Finished && is_older_with_same_name => {
                format!("is out of date: its {} is older than the one here. Copy the current files", ca.name)
            }
            _ if has_replaced_another => format!("has replaced another {} than the one here", ca.name),
            _ if other.is_of_another_cluster(self) => {
                "is that of a node of another cluster, whose users would all get in here. Name a folder that holds only the new CAs".into()
            }
            _ => return Ok(()),
        };
        let message = format!("the other folder {problem}, or insist if you mean this CA");
        Err(InputError::invalid("cas", message).with_option("force"))
    }

    /// All control planes of a cluster share the service-account key, and a folder of CAs has no node's files.
    fn is_of_another_cluster(&self, ours: &Self) -> bool {
        let public_keys = |folder: &Self| folder.parse(SERVICE_ACCOUNT_PUBLIC, read_public_keys).ok();
        // The kubeconfigs beside a folder of CAs may be this node's.
        let is_own = |profile: Profile| {
            let trusted = self.server_cas_of(profile);
            let cas = self.ca_certificates(&CLUSTER_CA);
            !profile.is_kubeconfig() || trusted.is_ok_and(|trusted| cas.is_ok_and(|cas| shares_a_key(&trusted, &cas)))
        };
        match public_keys(self).zip(public_keys(ours)) {
            Some((some, others)) => !some.iter().any(|key| others.contains(key)),
            None => Profile::all().any(|profile| self.has(&profile.path()) && is_own(profile)),
        }
    }
}
