//! Creating the files that a folder lacks.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::config::KubeadmConfig;
use super::folder::PkiFolder;
use super::options::{PkiCheckOptions, PkiInitOptions};
use super::plan::{PkiPlan, Planner, check_key_type};
use super::profile::{CAS, CLUSTER_CA, Ca, ETCD_CA, Generation, Profile};
use crate::crypto::{Crypto, KeyType, SigningKey};
use crate::enroll::Server;
use crate::error::InputError;
use crate::issue::{CaKey, Grant, KeySource, NewCa, prepare_certificate};
use crate::read::{Kubeconfig, inspect_certificate};
use crate::report::{Code, errors_first};
use crate::rules::{DIGITAL_SIGNATURE, KEY_ENCIPHERMENT};
use crate::time::Timestamp;
use crate::x509::{AltNames, Usages};

impl PkiFolder {
    /// Plans the CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing, and its findings
    /// include the errors in the existing files.
    pub fn init<R: TryCryptoRng + ?Sized>(
        &self,
        options: &PkiInitOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        let settings = &options.settings();
        settings.check()?;
        self.check_paths()?;
        let mut planner = Planner::new(self, None, settings.duration, now, rng, crypto)?;
        let is_wanted = |ca: &Ca| *ca != ETCD_CA || settings.local_etcd.is_some();
        for ca in CAS.into_iter().filter(|ca| is_wanted(ca)) {
            planner.init_ca(ca, settings)?;
            if self.has(&CLUSTER_CA.certificate_path()) && !self.has(&ca.certificate_path()) {
                let message = format!("{} is new, and all control planes of a cluster must have the same", ca.name);
                let help = "unless the cluster is new too, start again with that CA from another control plane";
                planner.warn(Code::KeyCreated, &ca.certificate_path(), message, help);
            }
        }
        let has_super_admin = Generation::of(settings.kubernetes_version) != Generation::Masters;
        for profile in Profile::all().filter(|profile| is_wanted(profile.ca())) {
            if self.has(&profile.path()) {
                planner.plan.kept.push(profile.path());
            } else if profile != Profile::SuperAdmin || has_super_admin {
                planner.init_leaf(profile, settings)?;
            }
        }
        planner.add_service_account_pair(settings.key_type, self.has(&CLUSTER_CA.certificate_path()))?;

        let mut plan = planner.plan;
        let errors_only = PkiCheckOptions { config: Some(settings.clone()), warn: Some(Duration::ZERO), strict: false };
        let findings = planner.folder.check(&errors_only, now, crypto)?.findings;
        for error in findings.into_iter().filter(|finding| finding.is_error()) {
            if plan.findings.iter().all(|reported| (reported.kind, &reported.field) != (error.kind, &error.field)) {
                plan.findings.push(error);
            }
        }
        Ok(PkiPlan { findings: errors_first(plan.findings), ..plan })
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    fn init_ca(&mut self, ca: &Ca, settings: &KubeadmConfig) -> Result<(), InputError> {
        let path = ca.certificate_path();
        if self.folder.has(&path) {
            self.plan.kept.push(path);
            return Ok(());
        }
        if let Some(orphan) = ca.profiles().find(|profile| self.folder.chain_of(*profile).is_ok()).map(Profile::path) {
            let message =
                format!("{orphan} is there, but its CA {path} is not: put that back, or start with an empty folder");
            return Err(InputError::authority(message));
        }
        let key = match self.folder.given_key(ca) {
            Some(source) => self.supplied_ca_key(ca, source)?,
            None => CaKey::Loaded(self.ca_key(ca, settings.key_type)?),
        };
        let grant = Grant {
            usages: Usages::from_names(&[DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, "cert sign"]),
            alt_names: AltNames { dns: [String::from(ca.common_name)].into(), ..AltNames::default() },
            ..NewCa::new(ca.common_name, settings.ca_duration).grant(key.public_key())?
        };
        let unsigned = prepare_certificate(&grant, None, Vec::new(), self.now, self.rng)?;
        let pem = key.sign(unsigned, self.rng, self.crypto)?.pem;
        let info = inspect_certificate(pem.as_bytes())?;
        self.add_public(&path, pem).certificate = Some(info);
        Ok(())
    }

    /// Opens the key that the caller supplies, and fails if the folder has a different one for this CA.
    fn supplied_ca_key(&self, ca: &Ca, source: &KeySource) -> Result<CaKey, InputError> {
        let key = source.newest(self.folder.password(), self.crypto)?;
        check_key_type(KeyType::like(key.public_key())).map_err(|error| error.with_option("caKey"))?;
        let path = ca.key_path();
        let is_same = self.folder.key(&path, self.crypto).is_ok_and(|own| own.public_key() == key.public_key());
        if self.folder.has(&path) && !is_same {
            let message = format!("{path} would not belong to the new {}: move it away", ca.certificate_path());
            return Err(InputError::invalid("caKey", message));
        }
        Ok(key)
    }

    /// Loads the CA's key, or creates it. A new key is encrypted if the folder has a password.
    fn ca_key(&mut self, ca: &Ca, key_type: KeyType) -> Result<SigningKey, InputError> {
        let path = ca.key_path();
        if self.folder.has(&path) || self.folder.password().is_none() {
            return self.key_at(&path, key_type);
        }
        let key = self.new_key(key_type)?;
        let encrypted = key.to_encrypted_pem(self.folder.password().unwrap_or_default(), self.rng)?;
        self.add_secret(&path, encrypted);
        if *ca == CLUSTER_CA {
            let message = "the new key is encrypted, and neither kubeadm nor kube-controller-manager can read that";
            let help = "keep the CA keys off the nodes, which makes the CA an external one";
            self.warn(Code::CaExternal, &path, message, help);
        }
        Ok(key)
    }

    fn init_leaf(&mut self, profile: Profile, settings: &KubeadmConfig) -> Result<(), InputError> {
        let key = if profile.is_kubeconfig() {
            self.new_key(settings.key_type)?
        } else {
            self.key_at(&profile.key_path(), settings.key_type)?
        };
        let subject = profile.subject(&settings.node, Generation::of(settings.kubernetes_version)).encode_issued();
        let pem = self.issue(profile, subject, key.public_key(), settings.alt_names(profile)?, &[])?;
        if !profile.is_kubeconfig() {
            return self.add_certificate(profile, pem, None);
        }
        let mut server = Server::new(&settings.server_url(profile))?;
        server.certificate_authority = Some(self.cluster_ca_pem()?.into());
        let credential = self.credential(&pem, &key)?;
        self.add_kubeconfig(profile, &Kubeconfig::of_user(server.to_value()?, &settings.cluster_name, &credential)?)
    }
}
