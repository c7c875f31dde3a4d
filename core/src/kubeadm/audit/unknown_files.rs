//! The certificates among kubeadm's that have other names: copies, leftovers, and those for an external etcd.

use alloc::format;

use super::Auditor;
use super::leaves::masters_warning;
use crate::kubeadm::profile::has_masters;
use crate::read::{Kubeconfig, holds_certificates};
use crate::report::{Code, Finding, Help};
use crate::text::quoted;
use crate::trust::dates;

impl<'a> Auditor<'a> {
    pub(super) fn check_unknown_files(&mut self) {
        let folder = self.folder;
        folder.unknown_files().for_each(|path| self.check_unknown_file(path));
        if let Some(named) = self.etcd_client()
            && !folder.has_any(|path| self.is_etcd_client(path))
        {
            let message = format!("the configuration names {} for etcd, which is not here", quoted(named));
            self.warn(Code::FileMissing, named, message, "run the check on the node itself");
        }
    }

    fn check_unknown_file(&mut self, path: &str) {
        let is_in_use = self.is_etcd_client(path);
        let renew = &Help::from(if is_in_use {
            "get a new one from the CA of the external etcd, and restart kube-apiserver"
        } else {
            "if anything uses it, as the API server may for an external etcd, get a new one; otherwise delete it"
        });
        let is_certificate_file = |file: &[u8]| holds_certificates(file) && Kubeconfig::detect(file).is_none();
        let chain = match self.folder.chain_at(path) {
            Ok(chain) => chain,
            Err(error) if is_in_use => return self.add(error.into_finding(renew)),
            Err(error) if self.folder.file_passes(path, is_certificate_file) => {
                return self.add(error.into_finding("fix it, or delete it").into_warning());
            }
            Err(_) => return,
        };
        let name = quoted(path);
        if let Some(first_to_expire) = chain.iter().min_by_key(|cert| cert.not_after) {
            let invalid = dates(first_to_expire, path, &name, renew, self.now);
            self.audit.findings.extend(if is_in_use { invalid } else { invalid.map(Finding::into_warning) });
            self.warn_if_expiring(first_to_expire, path, &name, renew);
        }
        if chain[0].not_after > self.now && has_masters(&chain[0].subject) {
            self.add(masters_warning(path, &name, "delete it, or keep it offline".into()));
        }
    }

    fn etcd_client(&self) -> Option<&'a str> {
        self.settings?.etcd_client_certificate()
    }

    /// Compares only the end of the path, because the folder may be a copy of the one that the configuration names.
    fn is_etcd_client(&self, path: &str) -> bool {
        let suffix = path.strip_prefix("pki/").unwrap_or(path);
        self.etcd_client().is_some_and(|named| named == path || named.ends_with(&format!("/{suffix}")))
    }
}
