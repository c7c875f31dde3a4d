//! The certificates that lie among kubeadm's under other names: copies, leftovers, and those for an external etcd.

use alloc::format;
use alloc::string::String;

use super::Auditor;
use crate::read::{Kubeconfig, Slot, holds_certificates, read_certificates_or_kubeconfig};
use crate::report::{Code, Help};
use crate::rules::MASTERS;
use crate::text::quoted;
use crate::trust::dates;

impl Auditor<'_> {
    pub(super) fn strays(&mut self) {
        let folder = self.folder;
        folder.strays().for_each(|path| self.stray(path));
        if let Some(named) = self.etcd_client()
            && !folder.paths().iter().chain(folder.strays()).any(|path| folder.has(path) && self.is_etcd_client(path))
        {
            let message = format!("the configuration names {} for etcd, which is not here", quoted(named));
            self.add(Code::FileMissing.warning(String::from(named), message, "run the check on the node itself"));
        }
    }

    fn stray(&mut self, path: &str) {
        let read = |file: &[u8]| read_certificates_or_kubeconfig(file, Slot::Certificate, "certificate");
        let is_in_use = self.is_etcd_client(path);
        let renew = &Help::from(match is_in_use {
            true => "get a new one from the CA of the external etcd, and restart kube-apiserver",
            false => {
                "if anything uses it, as the API server may for an external etcd, get a new one; otherwise delete it"
            }
        });
        let chain = match self.folder.parse(path, read) {
            Ok(chain) => chain,
            Err(lack) if is_in_use => return self.add(lack.into_finding(renew)),
            Err(lack)
                if self.folder.holds(path, |file| holds_certificates(file) && Kubeconfig::detect(file).is_none()) =>
            {
                return self.add(lack.into_finding("mend it, or delete it").into_warning());
            }
            Err(_) => return,
        };
        let name = quoted(path);
        if let Some(first_to_end) = chain.iter().min_by_key(|held| held.not_after) {
            let ended = dates(first_to_end, path, &name, renew, self.now);
            self.audit.findings.extend(ended.map(|finding| if is_in_use { finding } else { finding.into_warning() }));
            self.audit.findings.extend(self.expiring(first_to_end, path, &name, renew));
        }
        if chain[0].not_after > self.now && chain[0].subject.organizations().any(|group| group == MASTERS) {
            let message = format!("{name} has the group system:masters, which nothing can revoke or restrict");
            self.add(Code::SubjectPrivileged.warning(String::from(path), message, "delete it, or keep it offline"));
        }
    }

    fn etcd_client(&self) -> Option<&str> {
        self.settings?.etcd_client_certificate()
    }

    /// The configuration has the node's own path, and the folder may be a copy.
    fn is_etcd_client(&self, path: &str) -> bool {
        let own_part = path.strip_prefix("pki/").unwrap_or(path);
        self.etcd_client().is_some_and(|named| named == path || named.ends_with(&format!("/{own_part}")))
    }
}
