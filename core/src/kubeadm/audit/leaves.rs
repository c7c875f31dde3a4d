//! The certificates of the components and the users.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Auditor;
use super::names::missing_names;
use crate::error::InputError;
use crate::input::{Slot, contains_private_key, read_certificates, read_certificates_or_kubeconfig};
use crate::kubeadm::folder::{ends_sooner, shares_a_key};
use crate::kubeadm::profile::Profile;
use crate::report::{Code, Finding, Help, Remedy};
use crate::rules::MASTERS;
use crate::text::{listed, quoted};
use crate::trust::{dates, find_path, judge_links};
use crate::x509::{Name, ParsedCertificate};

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
            self.add(Code::SubjectUnfit.error(path.clone(), format!("{name} has {misfit}"), remake));
        }
        self.audit.findings.extend(privileged(profile, &leaf.subject));
        self.audit.findings.extend(missing_names(self.folder, profile, leaf, self.settings)?);
        Ok(())
    }

    fn issuer(&mut self, profile: Profile, chain: &[ParsedCertificate], renew: &Help) {
        let path = profile.path();
        let name = profile.name();
        let ca_path = profile.ca().certificate_path();
        let Ok(cas) = self.folder.certificates(&ca_path) else { return };
        let faults = |path: &[&ParsedCertificate]| path.iter().filter(|ca| ca.not_after < chain[0].not_after).count();
        match find_path(chain, &cas, &faults) {
            Err(reason) => {
                self.add(Code::CaWrong.error(path.clone(), format!("{name} is not from {ca_path}: {reason}"), renew))
            }
            Ok(above) => {
                if let Some(ca) = above.iter().find(|ca| ca.not_after < chain[0].not_after) {
                    let message = format!("{name} stops working with its CA at {}, before its own end", ca.not_after);
                    self.add(Code::OutlivesCa.warning(path.clone(), message, "renew or replace the CA before then"));
                }
                let voided = judge_links(&chain[0], &above).into_iter();
                self.audit.findings.extend(voided.map(|finding| Finding { field: path.clone().into(), ..finding }));
            }
        }
        let help = "put pki/ca.crt into its certificate-authority-data";
        match profile
            .is_kubeconfig()
            .then(|| self.folder.part_of(profile, Slot::ServerCa, |file| read_certificates(file, "CA")))
        {
            Some(Ok(trusted)) if !shares_a_key(&trusted, &cas) => {
                self.add(Code::CaWrong.error(
                    path,
                    format!("{name} trusts another CA than {ca_path} for the API server"),
                    help,
                ));
            }
            Some(Ok(trusted)) if ends_sooner(&trusted, &cas) => {
                let copy = format!("the copy of the CA in {name}");
                let newest = trusted.iter().max_by_key(|ca| ca.not_after);
                self.audit.findings.extend(newest.and_then(|ca| dates(ca, &path, &copy, renew, self.now)));
            }
            Some(Err(lack)) => self.add(lack.into_finding(help)),
            _ => {}
        }
    }

    pub(super) fn stray(&mut self, path: &str) {
        let held =
            self.folder.parse(path, |file| read_certificates_or_kubeconfig(file, Slot::Certificate, "certificate"));
        let is_master = |leaf: &ParsedCertificate| {
            leaf.not_after > self.now && leaf.subject.organizations().any(|group| group == MASTERS)
        };
        if held.is_ok_and(|chain| is_master(&chain[0])) {
            let message =
                format!("{} has the group system:masters, which nothing can revoke or restrict", quoted(path));
            self.add(Code::SubjectPrivileged.warning(String::from(path), message, "delete it, or keep it offline"));
        }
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
