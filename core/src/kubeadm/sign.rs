//! Signing the requests of `kubeadm certs generate-csr`, which name no CA and no usages.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use rand_core::TryCryptoRng;

use super::audit::warn_if_privileged;
use super::folder::PkiFolder;
use super::options::PkiSignOptions;
use super::plan::{PkiPlan, Planner};
use super::profile::{CAS, Ca, Profile};
use crate::crypto::{Crypto, Curve, KeyType, PublicKey};
use crate::error::InputError;
use crate::read::{Slot, read};
use crate::report::{Code, Help, errors_first};
use crate::rules::MIN_SECURE_RSA_BITS;
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::{Csr, Proof, pem};

const REGENERATE: &str = "remove the request and its key, and run kubeadm certs generate-csr again";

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
        let requested: Vec<Profile> = Profile::all().filter(|profile| self.has(&profile.request_path())).collect();
        if requested.is_empty() {
            return Err(InputError::no_request("the folder holds none of the requests of kubeadm certs generate-csr"));
        }
        self.check_paths()?;
        let mut planner = Planner::new(self, Some(cas), options.duration, now, rng, crypto)?;
        for ca in CAS.into_iter().filter(|ca| requested.iter().any(|profile| profile.ca() == *ca)) {
            planner.copy_ca(ca, cas)?;
        }
        let mut key_type = KeyType::default();
        for profile in requested {
            let read_der = |file: &[u8]| Ok(read(file)?.single()?.open()?.into_der()?.into_owned());
            match self.parse(&profile.request_path(), read_der) {
                Err(error) => planner.plan.findings.push(error.into_finding(REGENERATE)),
                Ok(der) => key_type = planner.sign_request(profile, &der, options.replace)?.unwrap_or(key_type),
            }
        }
        planner.add_service_account_pair(key_type, true)?;
        Ok(PkiPlan { findings: errors_first(planner.plan.findings), ..planner.plan })
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    fn copy_ca(&mut self, ca: &'static Ca, cas: &PkiFolder) -> Result<(), InputError> {
        let path = ca.certificate_path();
        let signer = self.authority(ca).map_err(|error| error.at("in the CAs' folder"))?;
        if !self.folder.has(&path) {
            let mut trusted = cas.certificates(&path)?;
            // An intermediate's root is left out, or servers would accept clients of every other CA below that root.
            trusted
                .retain(|cert| !cert.is_self_issued() || signer.0.chain().skip(1).all(|issuer| issuer.der != cert.der));
            self.add_public(&path, pem::encode_certificates(&trusted));
        } else {
            self.check_signer(ca, &self.folder.certificates(&path)?, &signer.0)?;
            self.plan.kept.push(path);
        }
        Ok(())
    }

    /// Returns the type of the request's key if the request is signed.
    fn sign_request(&mut self, profile: Profile, der: &[u8], replace: bool) -> Result<Option<KeyType>, InputError> {
        let parsed = Csr::parse(der);
        let problems = match &parsed {
            Ok(csr) => request_problems(profile, csr, self.crypto),
            Err(cause) => vec![(Code::RequestMalformed, format!("the request cannot be parsed: {cause}"))],
        };
        let (Ok(csr @ Csr { key: Ok(key), .. }), []) = (&parsed, &problems[..]) else {
            let finding = |(code, message): (Code, String)| code.error(profile.request_path(), message, REGENERATE);
            self.plan.findings.extend(problems.into_iter().map(finding));
            return Ok(None);
        };
        // A key may stay on its node, but a kubeconfig cannot be completed without its file.
        let key_error = match self.folder.key_of(profile, self.crypto) {
            Ok(existing) if existing.public_key() != key => {
                Some(Code::KeyMismatch.error(profile.key_path(), "the request is for another key", REGENERATE))
            }
            Err(error) if profile.is_kubeconfig() && self.folder.kubeconfig(profile).is_err() => {
                Some(error.into_finding(REGENERATE))
            }
            _ => None,
        };
        self.plan.findings.extend(key_error.clone());
        if !replace && self.has_certificate(profile) {
            self.keep_certificate(profile, key)?;
            return Ok(None);
        }
        if key_error.is_some() {
            return Ok(None);
        }

        let pem = self.issue(profile, csr.subject.encode_issued(), key, csr.alt_names.clone(), &[])?;
        self.plan.findings.extend(warn_if_privileged(profile, &csr.subject));
        if profile.is_kubeconfig() {
            let mut kubeconfig = self.folder.kubeconfig(profile)?;
            kubeconfig.embed(Slot::Certificate, pem.as_bytes())?;
            kubeconfig.embed(Slot::ServerCa, self.cluster_ca_pem()?.as_bytes())?;
            self.add_kubeconfig(profile, &kubeconfig)?;
        } else {
            self.add_certificate(profile, pem, None)?;
        }
        Ok(Some(KeyType::like(key)))
    }

    /// Keeps the existing certificate if this CA has issued it for `key`, and otherwise reports it.
    fn keep_certificate(&mut self, profile: Profile, key: &PublicKey) -> Result<(), InputError> {
        let issuers = self.folder.ca_certificates(profile.ca())?;
        let leaf = self.folder.leaf_of(profile);
        if leaf.is_some_and(|leaf| leaf.has_key(key) && issuers.iter().any(|ca| leaf.is_signed_by(ca, self.crypto))) {
            self.plan.kept.push(profile.path());
        } else {
            let message = "there is a certificate already, and it is not this CA's for the request's key";
            let help = Help::option("replace", "remove it, or have it replaced");
            self.plan.findings.push(Code::FileInTheWay.error(profile.path(), message, help));
        }
        Ok(())
    }

    fn has_certificate(&self, profile: Profile) -> bool {
        if !profile.is_kubeconfig() {
            return self.folder.has(&profile.path());
        }
        let Ok(kubeconfig) = self.folder.kubeconfig(profile) else { return false };
        kubeconfig.path(Slot::Certificate).is_some() || !matches!(kubeconfig.embedded(Slot::Certificate), Ok(None))
    }
}

/// Every reason not to sign the request as this profile.
fn request_problems(profile: Profile, csr: &Csr<'_>, crypto: &dyn Crypto) -> Vec<(Code, String)> {
    let subject = &csr.subject;
    let mut problems: Vec<(Code, String)> =
        csr.defects.iter().map(|defect| (Code::RequestMalformed, defect.problem.clone())).collect();
    if csr.prove(crypto) == Proof::Wrong {
        problems.push((Code::SignatureInvalid, "the request's signature is not its key's".into()));
    }
    let is_unusable = |key: &&PublicKey| match key {
        PublicKey::Rsa { .. } => key.bits() < MIN_SECURE_RSA_BITS,
        PublicKey::Ecdsa { curve, .. } => *curve == Curve::P224,
        PublicKey::Ed25519(_) => true,
    };
    if let Some(key) = csr.key.as_ref().ok().filter(is_unusable) {
        problems.push((Code::KeyUnsupported, format!("a control plane cannot use a key of type {}", key.type_name())));
    }
    if let Some(mismatch) = profile.subject_mismatch(subject) {
        problems.push((Code::SubjectUnfit, format!("the request for {profile} has {mismatch}")));
    }
    if subject.attributes.iter().any(|attribute| !attribute.issued || !["CN", "O"].contains(&&*attribute.kind)) {
        let message = format!("the subject {} has more than a CN and an O", quoted(&subject.describe()));
        problems.push((Code::SubjectUnfit, message));
    }
    problems.extend(profile.alt_name_problem(subject, &csr.alt_names));
    problems
}
