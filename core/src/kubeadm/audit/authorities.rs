//! The CAs and the service-account pair, which all control planes share.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::Auditor;
use crate::error::ErrorCode;
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::shares_a_key;
use crate::kubeadm::options::RotateOptions;
use crate::kubeadm::profile::{
    CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, ETCD_CA, FRONT_PROXY_CA, Profile, SERVICE_ACCOUNT_KEY,
    SERVICE_ACCOUNT_PUBLIC,
};
use crate::kubeadm::role::NodeRole;
use crate::read::{contains_private_key, read_public_keys};
use crate::report::{Code, Help, Remedy};
use crate::text::hex;
use crate::trust::find_path;
use crate::x509::ParsedCertificate;

const RESTORE: &str = "restore it from a backup or from another control plane";

impl Auditor<'_> {
    pub(super) fn ca(&mut self, ca: &Ca) {
        let path = ca.certificate_path();
        let key_path = ca.key_path();
        self.storage(&key_path, true);
        self.storage(&path, false);
        let all =
            self.folder.certificates(&path).map_err(|lack| self.add(lack.into_finding(RESTORE))).unwrap_or_default();
        let key = self.folder.key(&key_path, self.crypto).ok();
        // One that is locked, or not ours to read, is no fault.
        if matches!(self.folder.parse(&key_path, |file| Ok(contains_private_key(file))), Ok(false)) {
            self.add(Code::FileUnreadable.error(key_path.clone(), format!("{key_path} holds no key"), RESTORE));
        }
        if self.folder.given_key(ca).is_some()
            && let Err(error) = self.folder.authority(ca, self.crypto)
        {
            self.add(match error.code() {
                ErrorCode::KeyMismatch => {
                    Code::KeyMismatch.error(path.clone(), error.to_string(), format!("give the key of {}", ca.name))
                }
                _ => Code::FileUnreadable.error(key_path.clone(), error.to_string(), "mend that, and check again"),
            });
        }
        let owners = || all.iter().filter(|one| key.as_ref().is_none_or(|key| one.has_key(key.public_key())));
        // In a bundle for a change of CA, the one that has signed the folder's certificates matters.
        let leaves: Vec<_> = Profile::ALL
            .into_iter()
            .filter(|one| one.ca() == ca)
            .filter_map(|one| self.folder.chain_of(one).ok())
            .collect();
        let in_use = |one: &ParsedCertificate| leaves.iter().any(|chain| chain[0].is_issued_by(one));
        let main = owners().max_by_key(|one| (in_use(one), one.not_after));
        self.row(
            ca.name,
            &path,
            None,
            main.or(all.first()),
            &Help::remedy(Remedy::PkiRenew(ca.name), format!("extend it with the same key, by the name {}", ca.name)),
        );
        self.rotation(ca);
        if main.is_none() && !all.is_empty() {
            self.add(Code::KeyMismatch.error(
                key_path,
                format!("the key of {} is not its certificate's", ca.name),
                RESTORE,
            ));
        }
        if let Some(problem) = main.and_then(ParsedCertificate::why_no_ca) {
            self.add(Code::CaWrong.error(path.clone(), format!("{} {problem}", ca.name), RESTORE));
        }
        if let Some(main) = main {
            self.bundle(ca, &all, main, &leaves, key.is_some());
        }
        if *ca == CLUSTER_CA {
            self.signing_file(&all);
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
        if shares_a_key(&all, &self.folder.certificates(&CLUSTER_CA.certificate_path()).unwrap_or_default()) {
            let help = "give it a CA of its own; until then, allow only the right common names (etcd's --peer-cert-allowed-cn)";
            self.add(Code::CaShared.warning(path, danger, help));
        }
    }

    /// kubeadm takes the first certificate of the file for the CA: `TryLoadCertChainFromDisk` in its
    /// `cmd/kubeadm/app/util/pkiutil/pki_helpers.go`.
    fn bundle(
        &mut self,
        ca: &Ca,
        all: &[ParsedCertificate],
        main: &ParsedCertificate,
        leaves: &[Vec<ParsedCertificate>],
        has_key: bool,
    ) {
        let path = ca.certificate_path();
        let leads_to = |cas: &[ParsedCertificate], chain: &[ParsedCertificate]| find_path(chain, cas, &|_| 0).is_ok();
        let now = self.now;
        let is_first_unfit = has_key && main.raw_key != all[0].raw_key
            || !leaves.is_empty() && leaves.iter().all(|chain| leads_to(all, chain) && !leads_to(&all[..1], chain));
        let is_kubeadms = self.audit.role != NodeRole::Worker && (self.has_local_etcd || *ca != ETCD_CA);
        if all.len() > 1 && is_first_unfit && is_kubeadms {
            let message = format!(
                "kubeadm takes the first certificate of {path}, {}, for the CA, and so refuses the folder",
                all[0].name()
            );
            let help = format!("change the order: put {} with the serial {} first", main.name(), hex(&main.serial));
            self.add(Code::CaOrder.error(path.clone(), message, help));
        }
        for other in all.iter().filter(|other| other.der != main.der && other.not_after < now) {
            let message = format!("{path} also holds {}, which expired at {}", other.name(), other.not_after);
            self.add(Code::CertificateExpired.warning(path.clone(), message, "take it out of the file"));
        }
    }

    fn rotation(&mut self, ca: &Ca) {
        self.storage(&ca.new_key_path(), true);
        self.storage(&ca.old_key_path(), true);
        self.audit.findings.extend(self.folder.pending(ca));
        match self.folder.rotation(ca, &RotateOptions::default(), self.now) {
            Ok(rotation) if rotation.step.is_none() || rotation.next.is_none() => {}
            Ok(rotation) => {
                if let Some(step) = rotation.step.filter(|_| !rotation.is_complete) {
                    let message = format!("the step {step} of replacing {} was interrupted", ca.name);
                    self.add(Code::RotationInterrupted.error(ca.rotation_path(), message, "run that step again"));
                }
                self.audit.rotations.push(rotation);
            }
            Err(error) => self.add(Code::FileUnreadable.error(ca.rotation_path(), error.to_string(), RESTORE)),
        }
    }

    /// Without the key, kubeadm has kube-controller-manager sign nothing.
    fn signing_file(&mut self, all: &[ParsedCertificate]) {
        const FLAG: &str = "--cluster-signing-cert-file=";
        if all.len() > 1
            && self.folder.has(&CLUSTER_CA.key_path())
            && controller_manager::signs_with_bundle(self.folder)
        {
            let path = CLUSTER_CA.certificate_path();
            let message = format!(
                "kube-controller-manager signs with {path}, and exits since that has {} certificates",
                all.len()
            );
            let help = format!(
                "copy the signing CA's certificate into a file of its own, and name that with {FLAG} in {CONTROLLER_MANAGER_POD}"
            );
            self.add(Code::CaUnsignable.error(path, message, help));
        }
    }

    pub(super) fn service_account_pair(&mut self) {
        self.storage(SERVICE_ACCOUNT_KEY, true);
        self.storage(SERVICE_ACCOUNT_PUBLIC, false);
        let key =
            self.folder.key(SERVICE_ACCOUNT_KEY, self.crypto).map_err(|lack| self.add(lack.into_finding(RESTORE)));
        let public = self
            .folder
            .parse(SERVICE_ACCOUNT_PUBLIC, read_public_keys)
            .map_err(|lack| self.add(lack.into_finding(RESTORE)));
        if let (Ok(key), Ok(public)) = (key, public)
            && public.iter().all(|der| **der != key.public_key().to_der())
        {
            self.add(Code::KeyMismatch.error(
                SERVICE_ACCOUNT_KEY,
                "sa.key does not match sa.pub, so no token would verify",
                RESTORE,
            ));
        }
    }
}
