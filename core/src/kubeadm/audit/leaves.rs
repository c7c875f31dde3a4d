//! Checking the certificates of the components and the users.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use super::Auditor;
use crate::error::InputError;
use crate::kubeadm::config::SERVICE_NAMES;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::profile::{Profile, has_masters};
use crate::read::Slot;
use crate::report::{Code, Finding, Help, Remedy};
use crate::request::contains_private_key;
use crate::rules::MASTERS;
use crate::text::{listed, quoted, quoted_list};
use crate::trust::{is_valid_for, uncovered_hosts};
use crate::x509::{AltNames, Name, uri};

impl Auditor<'_> {
    pub(super) fn check_leaf(&mut self, profile: Profile) -> Result<(), InputError> {
        let (path, name) = (profile.path(), profile.as_str());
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
        self.check_names(profile, &leaf.alt_names)
    }

    /// Reports the names that a server is reached by, but is not valid for.
    fn check_names(&mut self, profile: Profile, names: &AltNames) -> Result<(), InputError> {
        let Self { folder, settings, .. } = *self;
        let dialled = dialled_hosts(folder);
        let given = settings.map(|settings| settings.alt_names(profile)).transpose()?.unwrap_or_default();
        let mut wanted: Vec<String> = given.dns.into_iter().chain(given.ips.iter().map(ToString::to_string)).collect();
        let mut missing = Vec::new();
        match profile {
            Profile::ApiServer => {
                wanted.extend(SERVICE_NAMES.map(String::from));
                wanted.extend(node_name(folder).into_iter().chain(dialled.iter().cloned()));
                if settings.is_none() && !names.dns.iter().any(|name| name.starts_with("kubernetes.default.svc.")) {
                    missing.push("the Service's name in the cluster's domain".into());
                }
                let may_be_service = |ip: &IpAddr| !ip.is_loopback() && !dialled.contains(&ip.to_string());
                if settings.is_none() && !names.ips.iter().any(may_be_service) {
                    missing.push("the Service's IP address".into());
                }
            }
            Profile::EtcdServer | Profile::EtcdPeer => {
                wanted.extend(["localhost", "127.0.0.1"].map(String::from).into_iter().chain(node_name(folder)));
                let is_on_loopback = dialled.iter().all(|host| host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()));
                if settings.is_none() && !is_on_loopback && names.ips.iter().all(IpAddr::is_loopback) {
                    missing.push("the node's IP address".into());
                }
            }
            _ => {}
        }
        wanted.sort_unstable();
        wanted.dedup();
        missing.extend(uncovered_hosts(names, &wanted).into_iter().map(|host| quoted(host)));
        if missing.is_empty() {
            return Ok(());
        }
        let mut message = format!("{profile} is not valid for {}", listed(missing));
        // The configuration may not have these, and a certificate made from it alone would lack them again.
        let mut unverifiable = dialled;
        unverifiable.retain(|host| profile == Profile::ApiServer && !is_valid_for(names, host));
        if !unverifiable.is_empty() {
            let hosts = quoted_list(&unverifiable);
            message += &format!("; a kubeconfig dials {hosts}, so if that is out of date, correct its server instead");
        }
        self.error(Code::AltNameMissing, &profile.path(), message, folder.recreate_help(profile, &unverifiable));
        Ok(())
    }
}

/// Warns of `system:masters` in any certificate but that of `super-admin.conf`.
pub(in crate::kubeadm) fn warn_if_privileged(profile: Profile, subject: &Name) -> Option<Finding> {
    let help = Help::remedy(Remedy::DropMasters, "move to kubeadm's newer subjects, by renewing without that group");
    let is_unexpected = profile != Profile::SuperAdmin && has_masters(subject);
    is_unexpected.then(|| masters_warning(&profile.path(), profile.as_str(), help))
}

pub(super) fn masters_warning(path: &str, name: &str, help: Help) -> Finding {
    let message = format!("{name} has the group system:masters, which nothing can revoke or restrict");
    Code::SubjectPrivileged.warning(String::from(path), message, help)
}

/// Reads the name from the kubelet's certificate, because all etcd members may share one common name.
fn node_name(folder: &PkiFolder) -> Option<String> {
    Some(Profile::Kubelet.node_of(&folder.leaf_of(Profile::Kubelet)?.subject)?.into())
}

/// The hosts that the kubeconfigs expect in the API server's certificate.
fn dialled_hosts(folder: &PkiFolder) -> Vec<String> {
    let host = |profile: Profile| {
        let kubeconfig = folder.kubeconfig(profile).ok()?;
        let cluster = kubeconfig.entry("cluster").ok()?;
        let named = cluster["tls-server-name"].as_str().filter(|name| !name.is_empty());
        named.or_else(|| uri::host(cluster["server"].as_str()?)).map(String::from)
    };
    Profile::kubeconfigs().filter_map(host).collect::<BTreeSet<_>>().into_iter().collect()
}
