//! What still depends on the CA that is to be withdrawn.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::record::{Phase, Record};
use crate::crypto::{Crypto, SigningKey};
use crate::issue::DEFAULT_MAX_DURATION;
use crate::kubeadm::controller_manager;
use crate::kubeadm::folder::{PkiFolder, leads_to, shares_a_key};
use crate::kubeadm::options::RotateOptions;
use crate::kubeadm::profile::{CAS, CLUSTER_CA, Ca, Profile, STANDALONE_CA};
use crate::read::{Kubeconfig, read_certificates};
use crate::report::{Code, Finding, Help};
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

/// The arguments of a call that decide whether a CA is still in use.
#[derive(Clone, Copy)]
pub(in crate::kubeadm) struct Context<'a> {
    pub(in crate::kubeadm) options: &'a RotateOptions,
    pub(in crate::kubeadm) now: Timestamp,
    pub(in crate::kubeadm) crypto: &'a dyn Crypto,
}

/// Whether the first of `cas` has issued the chain's leaf, directly or through the chain's intermediates.
pub(super) fn is_from(chain: &[ParsedCertificate], cas: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
    cas.get(..1).is_some_and(|ca| chain[0].raw_key != ca[0].raw_key && leads_to(chain, ca, crypto))
}

impl PkiFolder {
    /// The folder's unexpired certificates from the first of `cas`, by their paths.
    pub(super) fn issued_by(
        &self,
        ca: &Ca,
        cas: &[ParsedCertificate],
        Context { now, crypto, .. }: Context<'_>,
    ) -> Vec<(String, ParsedCertificate)> {
        let known = Profile::all().filter_map(|profile| Some((profile.path(), self.chain_of(profile).ok()?)));
        let others = self.kubelet_certificates().into_iter().chain(self.other_files(ca).cloned());
        let others = others.filter_map(|path| Some((path.clone(), self.chain_at(&path).ok()?)));
        let in_use = known.chain(others).filter(|(_, chain)| chain[0].not_after > now && is_from(chain, cas, crypto));
        in_use.map(|(path, mut chain)| (path, chain.swap_remove(0))).collect()
    }

    /// Until when a certificate outside the folder may be valid, if the CA that no longer signs has issued it.
    pub(super) fn in_use_until(&self, ca: &Ca, record: &Record, options: &RotateOptions) -> Option<Timestamp> {
        let longest = options.max_duration.or_else(|| match *ca {
            STANDALONE_CA => Some(DEFAULT_MAX_DURATION),
            CLUSTER_CA => Some(controller_manager::signing_duration(self).unwrap_or(DEFAULT_MAX_DURATION)),
            _ => None,
        });
        let switched = record.switched_at?;
        let end = longest.map(|longest| switched.after(longest)).max(record.replaced_until)?;
        Some(end.min(record.non_signer().first()?.not_after))
    }

    /// Why the CA that does not sign cannot be withdrawn yet.
    pub(super) fn withdrawal_blockers(&self, ca: &Ca, record: &Record, context: Context<'_>) -> Vec<Finding> {
        let Context { options, now, .. } = context;
        let mut findings = Vec::new();
        let (which, verb) = (non_signer_name(ca, record), if options.force { "is" } else { "would be" });
        for (path, cert) in self.issued_by(ca, record.non_signer(), context) {
            let (name, end) = (cert.name(), cert.not_after);
            let message = format!("{name} is from the {which} and lasts until {end}, so it {verb} locked out");
            let help = self.kubelet_renewal(&path, &cert);
            let help = help.unwrap_or_else(|| "have it issued again, or delete the file if nothing uses it".into());
            findings.push(Code::CaInUse.error(path, message, help));
        }
        if *ca == CLUSTER_CA {
            findings.extend(self.unread_kubelet_certificates());
        }
        if let Some(end) = self.in_use_until(ca, record, options)
            && end > now
            && !options.assume_renewed
        {
            let holders = match *ca {
                STANDALONE_CA => "workloads",
                CLUSTER_CA => "kubelets, users, other control planes and copies of kubeconfigs",
                _ => "other nodes, and servers that were not restarted,",
            };
            let verb = if options.force { "are" } else { "would be" };
            let message = format!(
                "{holders} may have certificates of the {which} until {end}, and any that do {verb} locked out"
            );
            let help =
                Help::option("assumeRenewed", "wait until then, or make sure that all have a new one, and say so");
            findings.push(Code::CaInUse.error(ca.certificate_path(), message, help));
        }
        if record.follows && record.phase == Phase::Abandoned && !options.assume_renewed {
            let message = format!("another node began this rotation, and any that has switched {verb} locked out");
            let help = Help::option("assumeRenewed", "undo the start on that node first, and then say so");
            findings.push(Code::CaInUse.error(ca.certificate_path(), message, help));
        }
        let accept = |found: Finding| found.kind.warning(found.field, found.message, "give each a new certificate");
        if options.force { findings.into_iter().map(accept).collect() } else { findings }
    }

    /// A kubelet's certificate that cannot be read may be from either CA, so it blocks the withdrawal too.
    fn unread_kubelet_certificates(&self) -> Vec<Finding> {
        // Unless `kubelet.conf` names it, the kubelet's folder is a guess, and may belong to another cluster.
        if self.named_kubelet_client().is_none() {
            return Vec::new();
        }
        let client = self.chain_of(Profile::Kubelet);
        let others = self.kubelet_certificates().into_iter().filter(|path| self.has(path));
        let errors = others.map(|path| self.certificates(&path)).chain([client]).filter_map(Result::err);
        errors.map(|error| error.into_finding("run this as root, and repair or delete a damaged file")).collect()
    }

    /// Where the withdrawn CA is still found, in files that a rotation does not write.
    pub(super) fn withdrawn_ca_copies(&self, ca: &Ca, record: &Record, crypto: &dyn Crypto) -> Vec<Finding> {
        let Some(withdrawn) = record.non_signer().first() else { return Vec::new() };
        let which = non_signer_name(ca, record);
        let is_copy = |file: &[u8]| {
            let has_certificate = || {
                let certs = read_certificates(file, "CA").unwrap_or_default();
                Kubeconfig::detect(file).is_none() && shares_a_key(&certs, core::slice::from_ref(withdrawn))
            };
            has_certificate()
                || SigningKey::read(file, None, crypto).is_ok_and(|key| withdrawn.has_key(key.public_key()))
        };
        let shared = CAS.into_iter().filter(|other| *other != ca).map(Ca::certificate_path);
        let copies = self.other_files(ca).cloned().chain(shared).filter(|path| self.file_passes(path, is_copy));
        let warn = |path: String| {
            let message = format!("{} still has the {which}, or its key", quoted(&path));
            Code::CaWithdrawn.warning(path, message, "delete it if it is a copy, or else rotate that CA too")
        };
        let mut findings: Vec<Finding> = copies.map(warn).collect();
        if let Some(root) = record.signer().iter().find(|kept| withdrawn.is_signed_by(kept, crypto)) {
            let message = format!("certificates from the {which} still get in, by way of its issuer {}", root.name());
            let help = match *ca {
                // OpenSSL needs the root in a published bundle.
                STANDALONE_CA => "if its key has leaked, rotate again, to a CA under another root",
                _ => "take that one out of the file",
            };
            findings.push(Code::BundleStillTrusts.warning(ca.certificate_path(), message, help));
        }
        findings
    }

    /// The files that belong neither to kubeadm nor to this CA's rotation.
    fn other_files(&self, ca: &Ca) -> impl Iterator<Item = &String> {
        let own = ca.paths();
        self.unknown_files().filter(move |path| !own.contains(path))
    }
}

fn non_signer_name(ca: &Ca, record: &Record) -> String {
    let is_new = !record.phase.signs_with_new();
    format!("{} {}", if is_new { "new" } else { "old" }, if *ca == STANDALONE_CA { "CA" } else { ca.name })
}
