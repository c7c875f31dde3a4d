//! Checking the CAs and the service-account pair, which all control planes share.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::Auditor;
use crate::error::ErrorCode;
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::{leads_to, shares_a_key};
use crate::kubeadm::options::RotateOptions;
use crate::kubeadm::plan::Rotation;
use crate::kubeadm::profile::{
    CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, ETCD_CA, FRONT_PROXY_CA, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC,
};
use crate::kubeadm::role::NodeRole;
use crate::kubeadm::rotate::Context;
use crate::read::read_public_keys;
use crate::report::{Code, Help, Remedy};
use crate::request::contains_private_key;
use crate::text::hex;
use crate::x509::ParsedCertificate;

const RESTORE: &str = "restore it from a backup or from another control plane";

impl Auditor<'_> {
    pub(super) fn check_ca(&mut self, ca: &Ca) {
        let (path, key_path, name) = (ca.certificate_path(), ca.key_path(), ca.name);
        self.check_storage(&key_path, true);
        self.check_storage(&path, false);
        let all = self.require(self.folder.certificates(&path), RESTORE).unwrap_or_default();
        let key = self.folder.key(&key_path, self.crypto).ok();
        // A key that is encrypted, or that this user may not read, is not a problem.
        if self.folder.file_passes(&key_path, |file| !contains_private_key(file)) {
            self.error(Code::FileUnreadable, &key_path, format!("{key_path} holds no key"), RESTORE);
        }
        if self.folder.given_key(ca).is_some()
            && let Err(error) = self.folder.authority(ca, self.crypto)
        {
            if error.code() == ErrorCode::KeyMismatch {
                self.error(Code::KeyMismatch, &path, error.to_string(), format!("give the key of {name}"));
            } else {
                self.error(Code::FileUnreadable, &key_path, error.to_string(), "fix that, and check again");
            }
        }
        // While a CA is being replaced, the file has two. The one that has signed the folder's certificates counts.
        let leaves = Vec::from_iter(ca.profiles().filter_map(|profile| self.folder.chain_of(profile).ok()));
        let is_in_use = |cert: &ParsedCertificate| leaves.iter().any(|chain| chain[0].is_issued_by(cert));
        let candidates = all.iter().filter(|cert| key.as_ref().is_none_or(|key| cert.has_key(key.public_key())));
        let main = candidates.max_by_key(|cert| (is_in_use(cert), cert.not_after));
        let extend = Help::remedy(Remedy::PkiRenew(name), format!("extend it with the same key, by the name {name}"));
        self.add_row(name, &path, None, main.or(all.first()), &extend);
        self.check_rotation(ca);
        if let Some(main) = main {
            if let Some(problem) = main.why_no_ca() {
                self.error(Code::CaWrong, &path, format!("{name} {problem}"), RESTORE);
            }
            self.check_bundle(ca, &all, main, &leaves, key.is_some());
        } else if !all.is_empty() {
            self.error(Code::KeyMismatch, &key_path, format!("the key of {name} is not its certificate's"), RESTORE);
        }
        if *ca == CLUSTER_CA {
            self.check_signing_file(all.len());
        }
        let danger = match *ca {
            ETCD_CA => {
                "etcd shares its CA with the cluster, so every kubelet's and user's certificate can reach its data"
            }
            FRONT_PROXY_CA => {
                "the front proxy shares its CA with the cluster, so only its allowed names keep users from posing as anyone"
            }
            _ => return,
        };
        if shares_a_key(&all, &self.folder.ca_certificates(&CLUSTER_CA).unwrap_or_default()) {
            let help = "give it a CA of its own; until then, allow only the right common names (etcd's --peer-cert-allowed-cn)";
            self.warn(Code::CaShared, &path, danger, help);
        }
    }

    /// kubeadm takes the first certificate of the file for the CA. See `TryLoadCertChainFromDisk` in its
    /// `cmd/kubeadm/app/util/pkiutil/pki_helpers.go`.
    fn check_bundle(
        &mut self,
        ca: &Ca,
        all: &[ParsedCertificate],
        main: &ParsedCertificate,
        leaves: &[Vec<ParsedCertificate>],
        has_key: bool,
    ) {
        let path = ca.certificate_path();
        let is_from_later_ca =
            |chain: &Vec<_>| leads_to(chain, all, self.crypto) && !leads_to(chain, &all[..1], self.crypto);
        let is_order_wrong =
            has_key && main.raw_key != all[0].raw_key || !leaves.is_empty() && leaves.iter().all(is_from_later_ca);
        if all.len() > 1 && is_order_wrong && self.audit.role != NodeRole::Worker && self.is_local(ca) {
            let first = all[0].name();
            let message = format!(
                "kubeadm takes the first certificate of {path}, {first}, for the CA, and so refuses the folder"
            );
            let help = format!("change the order: put {} with the serial {} first", main.name(), hex(&main.serial));
            self.error(Code::CaOrder, &path, message, help);
        }
        let now = self.now;
        for other in all.iter().filter(|other| other.der != main.der && other.not_after < now) {
            let message = format!("{path} also holds {}, which expired at {}", other.name(), other.not_after);
            self.warn(Code::CertificateExpired, &path, message, "take it out of the file");
        }
    }

    fn check_rotation(&mut self, ca: &Ca) {
        self.check_storage(&ca.new_key_path(), true);
        self.check_storage(&ca.old_key_path(), true);
        self.audit.findings.extend(self.folder.pending_work(ca));
        let context = Context { options: &RotateOptions::default(), now: self.now, crypto: self.crypto };
        match self.folder.rotation(ca, context) {
            Ok(rotation) if rotation.step.is_none() || rotation.next.is_none() => {}
            Ok(rotation) => {
                if let Rotation { step: Some(step), is_complete: false, .. } = rotation {
                    let message = format!("the step {step} of replacing {} was interrupted", ca.name);
                    self.error(Code::RotationInterrupted, &ca.rotation_path(), message, "run that step again");
                }
                self.audit.rotations.push(rotation);
            }
            Err(error) => self.error(Code::FileUnreadable, &ca.rotation_path(), error.to_string(), RESTORE),
        }
    }

    /// This applies only with `ca.key`, because without it kubeadm turns off kube-controller-manager's signers.
    fn check_signing_file(&mut self, count: usize) {
        if count > 1 && self.folder.has(&CLUSTER_CA.key_path()) && controller_manager::signs_with_bundle(self.folder) {
            let path = CLUSTER_CA.certificate_path();
            let message =
                format!("kube-controller-manager signs with {path}, and exits since that has {count} certificates");
            let help = format!(
                "copy the signing CA's certificate into a file of its own, and name that with --cluster-signing-cert-file= in {CONTROLLER_MANAGER_POD}"
            );
            self.error(Code::CaUnsignable, &path, message, help);
        }
    }

    pub(super) fn check_service_account_pair(&mut self) {
        self.check_storage(SERVICE_ACCOUNT_KEY, true);
        self.check_storage(SERVICE_ACCOUNT_PUBLIC, false);
        let key = self.require(self.folder.key(SERVICE_ACCOUNT_KEY, self.crypto), RESTORE);
        let public = self.require(self.folder.parse(SERVICE_ACCOUNT_PUBLIC, read_public_keys), RESTORE);
        if let (Some(key), Some(public)) = (key, public)
            && public.iter().all(|der| **der != key.public_key().to_der())
        {
            let message = "sa.key does not match sa.pub, so no token would verify";
            self.error(Code::KeyMismatch, SERVICE_ACCOUNT_KEY, message, RESTORE);
        }
    }
}
