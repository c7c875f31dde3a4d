//! Checking the certificates of the components and the users.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Auditor;
use super::names::missing_names;
use crate::error::InputError;
use crate::kubeadm::profile::{Profile, has_masters};
use crate::read::Slot;
use crate::report::{Code, Finding, Help, Remedy};
use crate::request::contains_private_key;
use crate::rules::MASTERS;
use crate::x509::Name;

impl Auditor<'_> {
    pub(super) fn check_leaf(&mut self, profile: Profile) -> Result<(), InputError> {
        let (path, name) = (profile.path(), profile.name());
        let recreate = &self.folder.recreate_help(profile, &[]);
        let renew = &match profile {
            Profile::Kubelet => recreate.clone(),
            _ => Help::remedy(Remedy::PkiRenew(name), format!("renew it, by the name {name}")),
        };
        let kubeconfig = self.folder.kubeconfig(profile).ok();
        self.check_storage(&profile.key_path(), true);
        self.check_storage(&path, profile.is_kubeconfig() || self.folder.file_passes(&path, contains_private_key));
        if let Some(key_path) = kubeconfig.as_ref().and_then(|kubeconfig| kubeconfig.path(Slot::Key)) {
            self.check_storage(key_path, true);
        }
        let chain = self.require(self.folder.chain_of(profile), recreate).unwrap_or_default();
        self.add_row(name, &path, Some(profile.ca().name), chain.first(), renew);
        let Some(leaf) = chain.first() else { return Ok(()) };
        let key = self.require(self.folder.key_of(profile, self.crypto), renew);
        if key.is_some_and(|key| !leaf.has_key(key.public_key())) {
            let message = format!("the key of {name} is not its certificate's");
            self.error(Code::KeyMismatch, &profile.key_path(), message, renew);
        }
        self.check_issuer(profile, &chain, renew);
        if let Some(kubeconfig) = &kubeconfig {
            self.check_kubeconfig(profile, kubeconfig, renew);
        }

        let needed = profile.extended_usages();
        let missing = Vec::from_iter(needed.iter().copied().filter(|usage| !leaf.has_extended_usage(usage)));
        let has_more = leaf.extended_usages.is_empty()
            || leaf.extended_usages.iter().any(|usage| !needed.contains(&usage.as_str()));
        if !missing.is_empty() {
            let message = format!("{name} lacks {}", missing.join(" and "));
            self.error(Code::CertificateUsages, &path, message, recreate);
        } else if has_more || leaf.is_ca == Some(true) {
            let message = format!("{name} is good for more than {}", needed.join(" and "));
            self.warn(Code::CertificateUsages, &path, message, recreate);
        }
        // `system:masters` gets a finding of its own, so it alone does not make the subject wrong.
        let groups = Vec::from_iter(leaf.subject.organizations().filter(|group| *group != MASTERS).map(String::from));
        // An external etcd has users of its own.
        if (profile != Profile::EtcdClient || self.has_local_etcd)
            && let Some(mismatch) = profile.subject_mismatch(&leaf.subject)
            && profile.subject_mismatch(&leaf.subject.with_organizations(&groups)).is_some()
        {
            let finding = Code::SubjectUnfit.error(path, format!("{name} has {mismatch}"), recreate);
            self.add(if profile.is_identity() { finding } else { finding.into_warning() });
        }
        self.audit.findings.extend(warn_if_privileged(profile, &leaf.subject));
        self.audit.findings.extend(missing_names(self.folder, profile, leaf, self.settings)?);
        Ok(())
    }
}

/// Warns of `system:masters` in any certificate but that of `super-admin.conf`.
pub(in crate::kubeadm) fn warn_if_privileged(profile: Profile, subject: &Name) -> Option<Finding> {
    let help = Help::remedy(Remedy::DropMasters, "move to kubeadm's newer subjects, by renewing without that group");
    let is_unexpected = profile != Profile::SuperAdmin && has_masters(subject);
    is_unexpected.then(|| masters_warning(&profile.path(), profile.name(), help))
}

pub(super) fn masters_warning(path: &str, name: &str, help: Help) -> Finding {
    let message = format!("{name} has the group system:masters, which nothing can revoke or restrict");
    Code::SubjectPrivileged.warning(String::from(path), message, help)
}
