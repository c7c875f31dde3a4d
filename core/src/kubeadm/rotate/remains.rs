//! What still depends on the CA that is on its way out.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::record::{Phase, Record};
use crate::crypto::{Crypto, SigningKey};
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::options::RotateOptions;
use crate::kubeadm::profile::{CAS, CLUSTER_CA, Ca, OWN_CA, Profile};
use crate::read::{Kubeconfig, Slot, read_certificates, read_certificates_or_kubeconfig};
use crate::report::{Code, Finding, Help};
use crate::text::quoted;
use crate::time::{DAY, Timestamp};
use crate::trust::find_path;
use crate::x509::ParsedCertificate;

/// What kube-controller-manager and csrkit grant by default.
const DEFAULT_MAX_DURATION: Duration = Duration::from_secs(365 * DAY);

/// Whether the first of `cas` has issued it, itself or by way of the intermediates that it carries.
pub(super) fn is_from(chain: &[ParsedCertificate], cas: &[ParsedCertificate]) -> bool {
    cas.get(..1).is_some_and(|ca| chain[0].raw_key != ca[0].raw_key && find_path(chain, ca, &|_| 0).is_ok())
}

impl PkiFolder {
    /// The folder's unexpired certificates from `leaving`, by their paths.
    pub(super) fn issued_by(
        &self,
        ca: &Ca,
        leaving: &[ParsedCertificate],
        now: Timestamp,
    ) -> Vec<(String, ParsedCertificate)> {
        let known = Profile::ALL.into_iter().filter_map(|profile| Some((profile.path(), self.chain_of(profile).ok()?)));
        let read = |file: &[u8]| read_certificates_or_kubeconfig(file, Slot::Certificate, "certificate");
        let others = self.kubelet_certificates().into_iter().chain(self.beside(ca).cloned());
        let others = others.filter_map(|path| Some((path.clone(), self.parse(&path, read).ok()?)));
        let in_use = known.chain(others).filter(|(_, chain)| chain[0].not_after > now && is_from(chain, leaving));
        in_use.map(|(path, mut chain)| (path, chain.swap_remove(0))).collect()
    }

    /// Until when a certificate that has left the folder, or was never in it, may last.
    pub(super) fn in_use_until(&self, ca: &Ca, record: &Record, options: &RotateOptions) -> Option<Timestamp> {
        let longest = match *ca {
            OWN_CA => options.max_duration.or(Some(DEFAULT_MAX_DURATION)),
            CLUSTER_CA => {
                options.max_duration.or(controller_manager::signing_duration(self)).or(Some(DEFAULT_MAX_DURATION))
            }
            _ => options.max_duration,
        };
        let switched = record.switched_at?;
        let end = longest.map(|longest| switched.after(longest)).max(record.replaced_until)?;
        Some(end.min(record.roles()[1].first()?.not_after))
    }

    /// Why the CA that does not sign cannot be withdrawn yet.
    pub(super) fn objections(&self, ca: &Ca, record: &Record, options: &RotateOptions, now: Timestamp) -> Vec<Finding> {
        let mut findings = Vec::new();
        let (which, fate) = (leaving_name(ca, record), if options.force { "is" } else { "would be" });
        for (path, held) in self.issued_by(ca, record.roles()[1], now) {
            let message = format!(
                "{} is from the {which} and lasts until {}, so it {fate} locked out",
                held.name(),
                held.not_after
            );
            let help = self.kubelet_renewal(&path, &held);
            let help = help.unwrap_or_else(|| "have it issued again, or delete the file if nothing uses it".into());
            findings.push(Code::CaInUse.error(path, message, help));
        }
        if *ca == CLUSTER_CA {
            findings.extend(self.unread_kubelet_certificates());
        }
        if let Some(end) = self.in_use_until(ca, record, options).filter(|end| *end > now && !options.assume_renewed) {
            let holders = match *ca {
                OWN_CA => "workloads",
                CLUSTER_CA => "kubelets, users, other control planes and copies of kubeconfigs",
                _ => "other nodes, and servers that were not restarted,",
            };
            let message = format!(
                "{holders} may have certificates of the {which} until {end}, and any that do {} locked out",
                fate.replace("is", "are")
            );
            let help =
                Help::option("assumeRenewed", "wait until then, or make sure that all have a new one, and say so");
            findings.push(Code::CaInUse.error(ca.certificate_path(), message, help));
        }
        if record.follows && record.phase == Phase::Abandoned && !options.assume_renewed {
            let message = format!("another node began this rotation, and any that has switched {fate} locked out");
            let help = Help::option("assumeRenewed", "undo the start on that node first, and then say so");
            findings.push(Code::CaInUse.error(ca.certificate_path(), message, help));
        }
        let accept =
            |finding| Finding { help: "give each a new certificate".into(), option: None, remedy: None, ..finding };
        if options.force { findings.into_iter().map(accept).collect() } else { findings }
    }

    /// One that cannot be read may be from either CA.
    fn unread_kubelet_certificates(&self) -> Vec<Finding> {
        // Otherwise the kubelet's folder is only a guess, and may belong to another cluster on this machine.
        let Some(client) = self.named_kubelet_client().map(|_| self.chain_of(Profile::Kubelet)) else {
            return Vec::new();
        };
        let others = self.kubelet_certificates().into_iter().filter(|path| self.has(path));
        let lacks = others.map(|path| self.certificates(&path)).chain([client]).filter_map(Result::err);
        lacks.map(|lack| lack.into_finding("run this as root, and repair or delete a damaged file")).collect()
    }

    /// Where the withdrawn CA is still found, in files that a rotation does not write.
    pub(super) fn traces(&self, ca: &Ca, record: &Record, crypto: &dyn Crypto) -> Vec<Finding> {
        let [signer, [gone, ..]] = record.roles() else { return Vec::new() };
        let which = leaving_name(ca, record);
        let has_trace = |file: &[u8]| {
            let has_certificate = || {
                let held = read_certificates(file, "CA").unwrap_or_default();
                Kubeconfig::detect(file).is_none() && shares_a_key(&held, core::slice::from_ref(gone))
            };
            has_certificate() || SigningKey::read(file, None, crypto).is_ok_and(|key| gone.has_key(key.public_key()))
        };
        let shared = CAS.into_iter().filter(|other| *other != ca).map(Ca::certificate_path);
        let copies = self.beside(ca).cloned().chain(shared).filter(|path| self.holds(path, has_trace));
        let warn = |path: String| {
            let message = format!("{} still has the {which}, or its key", quoted(&path));
            Code::CaWithdrawn.warning(path, message, "delete it if it is a copy, or else rotate that CA too")
        };
        let mut findings: Vec<Finding> = copies.map(warn).collect();
        if let Some(root) = signer.iter().find(|kept| gone.is_signed_by(kept, crypto)) {
            let message = format!("certificates from the {which} still get in, by way of its issuer {}", root.name());
            let help = match *ca {
                // OpenSSL needs the root in a published bundle.
                OWN_CA => "if its key has leaked, rotate again, to a CA under another root",
                _ => "take that one out of the file",
            };
            findings.push(Code::BundleStillTrusts.warning(ca.certificate_path(), message, help));
        }
        findings
    }

    fn beside(&self, ca: &Ca) -> impl Iterator<Item = &String> {
        let own = ca.paths();
        self.strays().filter(move |path| !own.contains(path))
    }
}

fn leaving_name(ca: &Ca, record: &Record) -> String {
    let is_new = record.roles()[1].first().is_some_and(|leaving| leaving.der == record.new[0].der);
    format!("{} {}", if is_new { "new" } else { "old" }, if *ca == OWN_CA { "CA" } else { ca.name })
}
