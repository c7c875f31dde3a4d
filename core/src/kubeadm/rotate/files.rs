//! Bringing a folder's files into the state of a rotation's phase. Files that are in that state are left alone.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;

use super::keys::KeyText;
use super::record::{Phase, Record};
use super::withdrawal::is_from;
use crate::error::InputError;
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::PkiRenewOptions;
use crate::kubeadm::plan::Planner;
use crate::kubeadm::profile::{CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, Profile, SIGNING_CERTIFICATE};
use crate::kubeadm::role::NodeRole;
use crate::read::{Slot, read_certificates};
use crate::report::Code;
use crate::text::quoted;
use crate::x509::pem;

impl PkiFolder {
    /// The files that must be deleted in a phase.
    pub(super) fn leftovers(&self, ca: &Ca, phase: Phase) -> Vec<String> {
        let mut paths = match phase {
            Phase::Started => Vec::from([ca.old_key_path()]),
            // The new CA's key is kept outside the folder, so the old one must not stay in its place.
            Phase::Switched if !self.has(&ca.new_key_path()) => Vec::from([ca.key_path()]),
            Phase::Switched => Vec::new(),
            Phase::Abandoned | Phase::Finished => Vec::from([ca.new_key_path(), ca.old_key_path()]),
        };
        // Without its manifest, only a person knows when the flag has been changed back.
        if *ca == CLUSTER_CA && !phase.trusts_both() && self.has(CONTROLLER_MANAGER_POD) {
            paths.push(SIGNING_CERTIFICATE.into());
        }
        paths.retain(|path| self.has(path));
        paths
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    /// The certificates that the phase's signer has yet to issue.
    pub(super) fn due_for_reissue(&self, ca: &Ca, record: &Record, is_resumed: bool) -> Vec<Profile> {
        // A kubelet renews its own certificate if `kubelet.conf` only refers to it.
        let is_kept_by_kubelet = |profile| profile == Profile::Kubelet && self.folder.named_kubelet_client().is_some();
        let is_due = |profile: Profile| {
            let is_by = |cas| self.folder.chain_of(profile).is_ok_and(|chain| is_from(&chain, cas, self.crypto));
            match record.phase {
                Phase::Switched => is_resumed || !is_by(record.signer()),
                Phase::Started => record.switched_at.is_some() && is_resumed || is_by(record.non_signer()),
                Phase::Abandoned | Phase::Finished => false,
            }
        };
        let own = ca.profiles().filter(|profile| self.folder.has(&profile.path()));
        own.filter(|profile| !is_kept_by_kubelet(*profile) && is_due(*profile)).collect()
    }

    /// A resumed run writes each pair of files again, which cleans up after a swap that was killed halfway.
    pub(super) fn converge(&mut self, ca: &'static Ca, record: &Record, is_resumed: bool) -> Result<(), InputError> {
        let mut due = self.due_for_reissue(ca, record, is_resumed);
        let is_on_worker = due == [Profile::Kubelet] && self.folder.role() == NodeRole::Worker;
        if is_on_worker && self.find_key(ca, record.signer())?.is_none() {
            let message = "kubelet.conf embeds its certificate, which a worker cannot issue again";
            let help = "make a new kubelet.conf for this node with csrkit kubeconfig, on a control plane";
            self.warn(Code::CaInUse, &Profile::Kubelet.path(), message, help);
            due.clear();
        }
        let key_path = if record.phase == Phase::Switched { ca.new_key_path() } else { ca.old_key_path() };
        let mut next_key = if record.phase.trusts_both() { self.folder.key_text(&key_path)? } else { None };
        // kube-controller-manager must have its own file before the bundle has two, and keep it until that has one.
        let is_fresh_start = record.phase == Phase::Started && next_key.is_none();
        if !due.is_empty() || next_key.is_some() {
            let key_file = self.load_signer(ca, record)?;
            // A node that has joined after the switch has no old key to go back to, and takes the other folder's.
            if is_fresh_start && self.folder.has(&ca.key_path()) {
                next_key = key_file;
            }
        }
        let signs_here = *ca == CLUSTER_CA && self.folder.has(&ca.key_path());
        if signs_here && is_fresh_start {
            self.update_controller_manager(record);
        }
        self.replace_ca(ca, record, next_key, is_resumed)?;
        if signs_here && !is_fresh_start {
            self.update_controller_manager(record);
        }
        self.trusted_issuers = [&record.old[..], &record.new[..]].concat();
        due.into_iter().try_for_each(|profile| self.renew(profile, &PkiRenewOptions::default()))?;
        if *ca == CLUSTER_CA {
            self.update_kubeconfig_cas(record)?;
        }
        Ok(())
    }

    /// Loads the CA that signs in this phase. Returns the text of its key, if that was found in a file.
    fn load_signer(&mut self, ca: &'static Ca, record: &Record) -> Result<Option<KeyText>, InputError> {
        let found = self.find_key(ca, record.signer())?.ok_or_else(|| {
            let which = if record.phase == Phase::Switched { "new" } else { "old" };
            let message =
                format!("the key of the {which} {} is not here: name the folder that has it, or give it", ca.name);
            InputError::authority(message).with_option("cas").with_option(ca.key_option())
        })?;
        found.authority.check_usable(self.now)?;
        self.set_authority(ca, found.authority, found.key);
        Ok(found.file)
    }

    fn replace_ca(
        &mut self,
        ca: &Ca,
        record: &Record,
        next_key: Option<KeyText>,
        is_resumed: bool,
    ) -> Result<(), InputError> {
        let (path, key_path) = (ca.certificate_path(), ca.key_path());
        let current_key = self.folder.key_text(&key_path)?;
        if let Some(old_key) = &current_key
            && current_key != next_key
            && record.phase == Phase::Switched
            && !self.folder.has(&ca.old_key_path())
        {
            self.add_secret(&ca.old_key_path(), old_key.clone());
        }
        let cas = self.folder.certificates(&path)?;
        let wanted = record.bundle_for(&cas);
        let new_key = next_key.filter(|next| is_resumed || current_key.as_ref() != Some(next));
        let changes = new_key.is_some() || wanted != pem::encode_certificates(&cas);
        if let Some(key) = new_key {
            self.add_secret(&key_path, key);
        }
        if changes {
            self.add_public(&path, wanted);
        }
        Ok(())
    }

    fn update_controller_manager(&mut self, record: &Record) {
        let signer = pem::encode_certificates(&record.signer()[..1]);
        let is_current = self.folder.file_passes(SIGNING_CERTIFICATE, |file| file == signer.as_bytes());
        if record.phase.trusts_both() && !is_current {
            self.add_public(SIGNING_CERTIFICATE, signer);
        }
        if let Some(manifest) = controller_manager::redirected(&self.folder, record.phase.trusts_both()) {
            self.add_public(CONTROLLER_MANAGER_POD, manifest);
        }
    }

    fn update_kubeconfig_cas(&mut self, record: &Record) -> Result<(), InputError> {
        self.rewrite_kubeconfig_cas(|cas| record.involves(cas).then(|| record.bundle_for(cas)));
        for profile in Vec::from_iter(Profile::kubeconfigs().filter(|profile| self.folder.has(&profile.path()))) {
            let kubeconfig = self.folder.kubeconfig(profile)?;
            let is_current = |file: &[u8]| {
                read_certificates(file, "CA").is_ok_and(|cas| record.bundle_for(&cas) == pem::encode_certificates(&cas))
            };
            if let Some(named) = kubeconfig.path(Slot::ServerCa).filter(|named| !named.ends_with("pki/ca.crt"))
                && !self.folder.file_passes(named, is_current)
            {
                let message = format!("{profile} takes its CAs from {}, which is not the folder's", quoted(named));
                self.warn(Code::CaWrong, &profile.path(), message, "copy pki/ca.crt there after each step");
            }
        }
        Ok(())
    }
}
