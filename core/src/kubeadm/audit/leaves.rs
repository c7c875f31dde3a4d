//! The certificates of the components and the users.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Auditor;
use super::names::missing_names;
use crate::error::InputError;
use crate::kubeadm::profile::Profile;
use crate::read::{Slot, contains_private_key};
use crate::report::{Code, Finding, Help, Remedy};
use crate::rules::MASTERS;
use crate::text::listed;
use crate::x509::Name;

impl Auditor<'_> {
    pub(super) fn leaf(&mut self, profile: Profile) -> Result<(), InputError> {
        let path = profile.path();
        let name = profile.name();
        let remake = &self.folder.remake(profile);
        let renew = match profile {
            Profile::Kubelet => remake.clone(),
            _ => Help::remedy(Remedy::PkiRenew(name), format!("renew it, by the name {name}")),
        };
        self.storage(&profile.key_path(), true);
        self.storage(&path, profile.is_kubeconfig() || self.folder.holds(&path, contains_private_key));
        if let Some(named) = self.folder.kubeconfig(profile).ok().as_ref().and_then(|held| held.path(Slot::Key)) {
            self.storage(named, true);
        }
        let chain = self.folder.chain_of(profile).map_err(|lack| self.add(lack.into_finding(remake))).ok();
        self.row(name, &path, Some(profile.ca().name), chain.as_ref().map(|chain| &chain[0]), &renew);
        let Some(chain) = chain else { return Ok(()) };
        let leaf = &chain[0];
        match self.folder.key_of(profile, self.crypto) {
            Ok(key) if leaf.has_key(key.public_key()) => {}
            Ok(_) => self.add(Code::KeyMismatch.error(
                profile.key_path(),
                format!("the key of {name} is not its certificate's"),
                &renew,
            )),
            Err(lack) => self.add(lack.into_finding(&renew)),
        }
        self.issuer(profile, &chain, &renew);
        if let Ok(kubeconfig) = self.folder.kubeconfig(profile) {
            self.kubeconfig(profile, &kubeconfig, &renew);
        }

        let lacking = profile.extended_usages().iter().filter(|usage| !leaf.has_extended_usage(usage));
        let lacking: Vec<String> = lacking.map(|usage| String::from(*usage)).collect();
        let has_more = leaf.extended_usages.is_empty()
            || leaf.extended_usages.iter().any(|usage| !profile.extended_usages().contains(&usage.as_str()));
        if !lacking.is_empty() {
            self.add(Code::CertificateUsages.error(path.clone(), format!("{name} lacks {}", listed(lacking)), remake));
        } else if has_more || leaf.is_ca == Some(true) {
            let needed = profile.extended_usages().join(" and ");
            self.add(Code::CertificateUsages.warning(
                path.clone(),
                format!("{name} is good for more than {needed}"),
                remake,
            ));
        }
        // The group has a finding of its own, whatever the file.
        let groups: Vec<String> =
            leaf.subject.organizations().filter(|group| *group != MASTERS).map(String::from).collect();
        // An external etcd has users of its own.
        let is_ours = profile != Profile::EtcdClient || self.has_local_etcd;
        if is_ours
            && let Some(misfit) = profile
                .misfit(&leaf.subject)
                .filter(|_| profile.misfit(&leaf.subject.with_organizations(&groups)).is_some())
        {
            let finding = Code::SubjectUnfit.error(path.clone(), format!("{name} has {misfit}"), remake);
            self.add(if profile.is_identity() { finding } else { finding.into_warning() });
        }
        self.audit.findings.extend(privileged(profile, &leaf.subject));
        self.audit.findings.extend(missing_names(self.folder, profile, leaf, self.settings)?);
        Ok(())
    }
}

pub(in crate::kubeadm) fn privileged(profile: Profile, subject: &Name) -> Option<Finding> {
    (profile != Profile::SuperAdmin && subject.organizations().any(|group| group == MASTERS)).then(|| {
        let message = format!("{} has the group system:masters, which nothing can revoke or restrict", profile.name());
        let help =
            Help::remedy(Remedy::DropMasters, "move to kubeadm's newer subjects, by renewing without that group");
        Code::SubjectPrivileged.warning(profile.path(), message, help)
    })
}
