//! Making a folder's files say what a rotation's phase demands. What says so already is left alone.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::record::{Phase, Record};
use super::remains::is_from;
use crate::error::InputError;
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::{PkiRenewOptions, RotateOptions};
use crate::kubeadm::plan::Planner;
use crate::kubeadm::profile::{CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, OWN_CA, Profile, SIGNING_CERTIFICATE};
use crate::kubeadm::role::NodeRole;
use crate::read::{Slot, read_certificates};
use crate::report::Code;
use crate::text::quoted;
use crate::x509::pem;

impl PkiFolder {
    /// The files that a phase has no use for.
    pub(super) fn leftovers(&self, ca: &Ca, phase: Phase) -> Vec<String> {
        let mut paths = match phase {
            Phase::Started => Vec::from([ca.old_key_path()]),
            // The new key stays elsewhere.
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

    /// The certificates that the phase's signer has yet to issue.
    pub(super) fn to_reissue(&self, ca: &Ca, record: &Record, is_resumed: bool) -> Vec<Profile> {
        let [signer, other] = record.roles();
        let is_kept_by_kubelet = |profile: Profile| {
            profile == Profile::Kubelet
                && self.kubeconfig(profile).is_ok_and(|held| held.path(Slot::Certificate).is_some())
        };
        let is_due = |profile: Profile| {
            let is_by = |cas| self.chain_of(profile).is_ok_and(|chain| is_from(&chain, cas));
            match record.phase {
                Phase::Switched => is_resumed || !is_by(signer),
                Phase::Started => record.switched_at.is_some() && is_resumed || is_by(other),
                Phase::Abandoned | Phase::Finished => false,
            }
        };
        let own = Profile::ALL.into_iter().filter(|profile| profile.ca() == ca && self.has(&profile.path()));
        own.filter(|profile| !is_kept_by_kubelet(*profile) && is_due(*profile)).collect()
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    /// A run that `is_resumed` writes each pair again, which clears away what a kill has left of its swap.
    pub(super) fn converge(
        &mut self,
        ca: &'static Ca,
        record: &Record,
        is_resumed: bool,
        options: &RotateOptions,
    ) -> Result<(), InputError> {
        let mut due = self.folder.to_reissue(ca, record, is_resumed);
        let is_on_worker = due == [Profile::Kubelet] && self.folder.role() == NodeRole::Worker;
        if is_on_worker && self.find_key(ca, record.roles()[0], options)?.is_none() {
            let message = "kubelet.conf embeds its certificate, which a worker cannot issue again";
            let help = "make a new kubelet.conf for this node with csrkit kubeconfig, on a control plane";
            self.note(&Profile::Kubelet.path(), [Code::CaInUse.warning("", message, help)]);
            due.clear();
        }
        let next_key = if record.phase == Phase::Switched { ca.new_key_path() } else { ca.old_key_path() };
        let next_key = Some(next_key).filter(|path| record.phase.trusts_both() && self.folder.has(path));
        let mut next_key = next_key.map(|path| self.folder.key_text(&path)).transpose()?;
        // kube-controller-manager must have its own file before the bundle has two, and keep it until that has one.
        let is_first = record.phase == Phase::Started && next_key.is_none();
        if !due.is_empty() || next_key.is_some() {
            let key_file = self.load_signer(ca, record, options)?;
            // A node that has joined after the switch has no old key to go back to, and takes the other folder's.
            if is_first && self.folder.has(&ca.key_path()) {
                next_key = key_file;
            }
        }
        let signs_here = *ca == CLUSTER_CA && self.folder.has(&ca.key_path());
        if signs_here && is_first {
            self.keep_controller_manager(record);
        }
        self.replace_ca(ca, record, next_key, is_resumed)?;
        if signs_here && !is_first {
            self.keep_controller_manager(record);
        }
        self.vouchers = [&record.old[..], &record.new[..]].concat();
        due.into_iter().try_for_each(|profile| self.renew(profile, &PkiRenewOptions::default()))?;
        if *ca == CLUSTER_CA {
            self.retrust(record)?;
        }
        Ok(())
    }

    /// Returns the text of its key, if that was found in a file.
    fn load_signer(
        &mut self,
        ca: &'static Ca,
        record: &Record,
        options: &RotateOptions,
    ) -> Result<Option<Zeroizing<String>>, InputError> {
        let found = self.find_key(ca, record.roles()[0], options)?.ok_or_else(|| {
            let which = if record.phase == Phase::Switched { "new" } else { "old" };
            let message =
                format!("the key of the {which} {} is not here: name the folder that has it, or give it", ca.name);
            InputError::authority(message).with_option("cas").with_option(if *ca == OWN_CA { "key" } else { "caKey" })
        })?;
        found.authority.check_usable(self.now)?;
        self.set_authority(ca, found.authority, found.key);
        Ok(found.file)
    }

    fn replace_ca(
        &mut self,
        ca: &Ca,
        record: &Record,
        next_key: Option<Zeroizing<String>>,
        is_resumed: bool,
    ) -> Result<(), InputError> {
        let (path, key_path) = (ca.certificate_path(), ca.key_path());
        let held_key = self.folder.has(&key_path).then(|| self.folder.key_text(&key_path)).transpose()?;
        if let Some(old_key) = held_key.clone().filter(|_| held_key != next_key)
            && record.phase == Phase::Switched
            && !self.folder.has(&ca.old_key_path())
        {
            self.add(ca.old_key_path(), old_key, true, None);
        }
        let held = self.folder.certificates(&path)?;
        let wanted = record.arrange(&held);
        let new_key = next_key.filter(|next| is_resumed || held_key.as_ref() != Some(next));
        let changes = new_key.is_some() || wanted != pem::encode_certificates(&held);
        if let Some(key) = new_key {
            self.add(key_path, key, true, None);
        }
        if changes {
            self.add(path, wanted.into(), false, None);
        }
        Ok(())
    }

    fn keep_controller_manager(&mut self, record: &Record) {
        let signer = pem::encode_certificates(&record.roles()[0][..1]);
        let is_current = self.folder.holds(SIGNING_CERTIFICATE, |file| file == signer.as_bytes());
        if record.phase.trusts_both() && !is_current {
            self.add(SIGNING_CERTIFICATE.into(), signer.into(), false, None);
        }
        if let Some(manifest) = controller_manager::redirected(&self.folder, record.phase.trusts_both()) {
            self.add(CONTROLLER_MANAGER_POD.into(), manifest.into(), false, None);
        }
    }

    fn retrust(&mut self, record: &Record) -> Result<(), InputError> {
        self.rewrite_kubeconfig_cas(|held| record.concerns(held).then(|| record.arrange(held)));
        for profile in Profile::ALL
            .into_iter()
            .filter(|one| one.is_kubeconfig() && self.folder.has(&one.path()))
            .collect::<Vec<_>>()
        {
            let kubeconfig = self.folder.kubeconfig(profile)?;
            let is_current = |file: &[u8]| {
                read_certificates(file, "CA").is_ok_and(|held| record.arrange(&held) == pem::encode_certificates(&held))
            };
            if let Some(named) = kubeconfig.path(Slot::ServerCa).filter(|named| !named.ends_with("pki/ca.crt"))
                && !self.folder.holds(named, is_current)
            {
                let message =
                    format!("{} takes its CAs from {}, which is not the folder's", profile.name(), quoted(named));
                self.note(
                    &profile.path(),
                    [Code::CaWrong.warning("", message, "copy pki/ca.crt there after each step")],
                );
            }
        }
        Ok(())
    }
}
