//! Signing the requests of `kubeadm certs generate-csr`, which say nothing of CA or usages.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;

use super::audit::privileged;
use super::folder::{Lack, PkiFolder, check_signer};
use super::options::PkiSignOptions;
use super::plan::Leaf;
use super::plan::{PkiPlan, Planner};
use super::profile::{CAS, CLUSTER_CA, Ca, Profile};
use crate::crypto::{Crypto, Curve, KeyType, PublicKey};
use crate::error::InputError;
use crate::read::{Slot, read};
use crate::report::{Code, Finding, Help, errors_first};
use crate::rules::MIN_SECURE_RSA_BITS;
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::{Csr, Proof};

const REMAKE: &str = "remove the request and its key, and run kubeadm certs generate-csr again";

impl PkiFolder {
    /// Signs this folder's requests with the CAs of `cas`, of which only certificates are copied. A
    /// request that does not fit its file gets a finding instead.
    pub fn sign<R: TryCryptoRng + ?Sized>(
        &self,
        cas: &Self,
        options: &PkiSignOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        let asked: Vec<Profile> =
            Profile::ALL.into_iter().filter(|profile| self.has(&profile.request_path())).collect();
        if asked.is_empty() {
            return Err(InputError::no_request("the folder holds none of the requests of kubeadm certs generate-csr"));
        }
        let mut planner = Planner::new(self, options.duration, now, rng, crypto)?;
        for ca in CAS.into_iter().filter(|ca| asked.iter().any(|profile| profile.ca() == *ca)) {
            planner.copy_ca(ca, cas)?;
        }
        let mut key_type = KeyType::default();
        for profile in asked {
            match self.parse(&profile.request_path(), |file| Ok(read(file)?.single()?.open()?.into_der()?.into_owned()))
            {
                Err(lack) => planner.plan.findings.push(lack.into_finding(REMAKE)),
                Ok(der) => key_type = planner.sign_request(profile, &der, cas, options.replace)?.unwrap_or(key_type),
            }
        }
        planner.add_service_account_pair(key_type, true)?;
        Ok(PkiPlan { findings: errors_first(planner.plan.findings), ..planner.plan })
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    fn copy_ca(&mut self, ca: &'static Ca, cas: &PkiFolder) -> Result<(), InputError> {
        let path = ca.certificate_path();
        let in_ca_folder = |error: InputError| error.at("in the CAs' folder");
        let signer = self.authority(ca, Some(cas)).map_err(in_ca_folder)?;
        if !self.folder.has(&path) {
            let mut trusted = cas.certificates(&path)?;
            // With an intermediate's root, a server would let in the clients of every other CA below that root.
            trusted.retain(|one| !one.is_self_issued() || signer.0.chain().skip(1).all(|above| above.der != one.der));
            self.add(path.clone(), crate::x509::pem::encode_certificates(&trusted).into(), false, None);
        } else {
            check_signer(ca, &self.folder.certificates(&path)?, &signer.0, self.now)?;
            self.plan.kept.push(path);
        }
        Ok(())
    }

    /// The type of the request's key, if it is signed.
    fn sign_request(
        &mut self,
        profile: Profile,
        der: &[u8],
        cas: &PkiFolder,
        replace: bool,
    ) -> Result<Option<KeyType>, InputError> {
        let csr = Csr::parse(der).map_err(|cause| {
            Code::RequestMalformed.error("", format!("the request cannot be parsed: {cause}"), REMAKE)
        });
        let mut faults =
            csr.as_ref().map_or_else(|finding| [finding.clone()].into(), |csr| judge(profile, csr, self.crypto));
        let Some((csr, key)) =
            csr.as_ref().ok().and_then(|csr| Some((csr, csr.key.as_ref().ok()?))).filter(|_| faults.is_empty())
        else {
            self.note(&profile.request_path(), faults);
            return Ok(None);
        };
        // A key may stay on its node, but a kubeconfig cannot be completed without its file.
        match self.folder.key_of(profile, self.crypto) {
            Ok(held) if held.public_key() != key => {
                faults.push(Code::KeyMismatch.error(profile.key_path(), "the request is for another key", REMAKE));
            }
            Err(lack) if profile.is_kubeconfig() && self.folder.kubeconfig(profile).is_err() => {
                faults.push(lack.into_finding(REMAKE))
            }
            _ => {}
        }
        if !replace && self.has_certificate(profile) {
            let issuers = self.folder.certificates(&profile.ca().certificate_path())?;
            let held = self.folder.chain_of(profile).ok().map(|mut chain| chain.swap_remove(0));
            if held.is_some_and(|held| held.has_key(key) && issuers.iter().any(|ca| held.is_signed_by(ca, self.crypto)))
            {
                self.plan.kept.push(profile.path());
                self.plan.findings.extend(faults);
                return Ok(None);
            }
            let message = "there is a certificate already, and it is not this CA's for the request's key";
            faults.push(Code::FileInTheWay.error(
                profile.path(),
                message,
                Help::option("replace", "remove it, or have it replaced"),
            ));
        }
        if !faults.is_empty() {
            self.plan.findings.extend(faults);
            return Ok(None);
        }

        let leaf =
            Leaf { subject: &csr.subject.encode_issued(), key, usages: profile.usages(&[]), alt_names: &csr.alt_names };
        let pem = self.issue(profile, &leaf, Some(cas))?;
        self.plan.findings.extend(privileged(profile, &csr.subject));
        if profile.is_kubeconfig() {
            let mut kubeconfig = self.folder.kubeconfig(profile)?;
            kubeconfig.embed(Slot::Certificate, pem.as_bytes())?;
            kubeconfig.embed(Slot::ServerCa, self.ca_pem(&CLUSTER_CA)?.as_bytes())?;
            self.add_kubeconfig(profile, &kubeconfig)?;
        } else {
            self.add_certificate(profile, pem)?;
        }
        Ok(Some(KeyType::like(key)))
    }

    fn has_certificate(&self, profile: Profile) -> bool {
        match profile.is_kubeconfig().then(|| self.folder.kubeconfig(profile)) {
            None => self.folder.has(&profile.path()),
            Some(Err(Lack::Missing(_) | Lack::Unreadable(..))) => false,
            Some(Ok(held)) => {
                held.path(Slot::Certificate).is_some() || !matches!(held.embedded(Slot::Certificate), Ok(None))
            }
        }
    }
}

/// Every reason not to sign it as this file.
fn judge(profile: Profile, csr: &Csr<'_>, crypto: &dyn Crypto) -> Vec<Finding> {
    let subject = &csr.subject;
    let mut faults: Vec<(Code, String)> =
        csr.defects.iter().map(|defect| (Code::RequestMalformed, defect.problem.clone())).collect();
    if csr.prove(crypto) == Proof::Wrong {
        faults.push((Code::SignatureInvalid, "the request's signature is not its key's".into()));
    }
    let is_unfit = |key: &&PublicKey| match key {
        PublicKey::Rsa { .. } => key.bits() < MIN_SECURE_RSA_BITS,
        PublicKey::Ecdsa { curve, .. } => *curve == Curve::P224,
        PublicKey::Ed25519(_) => true,
    };
    let unfit = csr.key.as_ref().ok().filter(is_unfit);
    faults
        .extend(unfit.map(|key| {
            (Code::KeyUnsupported, format!("a control plane cannot use a key of type {}", key.type_name()))
        }));

    let name = profile.name();
    faults.extend(
        profile.misfit(subject).map(|misfit| (Code::SubjectUnfit, format!("the request for {name} has {misfit}"))),
    );
    if subject.attributes.iter().any(|attribute| !attribute.issued || !["CN", "O"].contains(&&*attribute.kind)) {
        faults.push((
            Code::SubjectUnfit,
            format!("the subject {} has more than a CN and an O", quoted(&subject.describe())),
        ));
    }
    faults.extend(profile.misfit_of_names(subject, &csr.alt_names));
    faults.into_iter().map(|(code, message)| code.error("", message, REMAKE)).collect()
}
