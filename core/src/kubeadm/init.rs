//! Making whatever a folder lacks.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::folder::PkiFolder;
use super::generation::Generation;
use super::options::{PkiCheckOptions, PkiInitOptions};
use super::plan::Leaf;
use super::plan::{PkiPlan, Planner, check_key_type};
use super::profile::{CAS, CLUSTER_CA, Ca, ETCD_CA, Profile};
use super::settings::KubeadmConfig;
use crate::crypto::{Crypto, KeyType, SigningKey};
use crate::enroll::Server;
use crate::error::InputError;
use crate::issue::{CaKey, Grant, NewCa, prepare_certificate};
use crate::read::{Kubeconfig, inspect_certificate};
use crate::report::{Code, errors_first};
use crate::rules::{DIGITAL_SIGNATURE, KEY_ENCIPHERMENT};
use crate::time::Timestamp;
use crate::x509::{AltNames, Usages};

impl PkiFolder {
    /// The CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing, and
    /// its findings have the errors in what is there.
    pub fn init<R: TryCryptoRng + ?Sized>(
        &self,
        options: &PkiInitOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        let settings = &options.settings();
        settings.check()?;
        let mut planner = Planner::new(self, settings.duration, now, rng, crypto)?;
        let is_wanted = |ca: &Ca| *ca != ETCD_CA || settings.local_etcd.is_some();
        for ca in CAS.into_iter().filter(|ca| is_wanted(ca)) {
            planner.init_ca(ca, settings)?;
            if self.has(&CLUSTER_CA.certificate_path()) && !self.has(&ca.certificate_path()) {
                let message = format!("{} is new, and all control planes of a cluster must have the same", ca.name);
                let help = "unless the cluster is new too, start again with that CA from another control plane";
                planner.plan.findings.push(Code::KeyCreated.warning(ca.certificate_path(), message, help));
            }
        }
        let has_super_admin = Generation::of(settings.kubernetes_version) != Generation::Masters;
        for profile in Profile::ALL.into_iter().filter(|profile| is_wanted(profile.ca())) {
            if self.has(&profile.path()) {
                planner.plan.kept.push(profile.path());
            } else if profile != Profile::SuperAdmin || has_super_admin {
                planner.init_leaf(profile, settings)?;
            }
        }
        planner.add_service_account_pair(settings.key_type, self.has(&CLUSTER_CA.certificate_path()))?;

        let mut plan = planner.plan;
        let errors_only = PkiCheckOptions { config: Some(settings.clone()), warn: Some(Duration::ZERO), strict: false };
        let faults = planner.folder.check(&errors_only, now, crypto)?.findings;
        for fault in faults.into_iter().filter(|finding| finding.is_error()) {
            if plan.findings.iter().all(|told| (told.code, &told.field) != (fault.code, &fault.field)) {
                plan.findings.push(fault);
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
        if let Some(orphan) =
            Profile::ALL.iter().find(|profile| profile.ca() == ca && self.folder.chain_of(**profile).is_ok())
        {
            let message = format!(
                "{} is there, but its CA {path} is not: put that back, or start with an empty folder",
                orphan.path()
            );
            return Err(InputError::authority(message));
        }
        let key = match self.folder.given_key(ca) {
            Some(given) => given.newest(self.folder.password(), self.crypto)?,
            None => CaKey::Loaded(self.ca_key(ca, settings.key_type)?),
        };
        if self.folder.given_key(ca).is_some() {
            check_key_type(KeyType::like(key.public_key())).map_err(|error| error.with_option("caKey"))?;
            let beside = ca.key_path();
            let is_the_same =
                self.folder.key(&beside, self.crypto).is_ok_and(|own| own.public_key() == key.public_key());
            if self.folder.has(&beside) && !is_the_same {
                let message = format!("{beside} would not belong to the new {path}: move it away");
                return Err(InputError::invalid("caKey", message));
            }
        }
        let grant = Grant {
            usages: Usages::from_names(&[DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, "cert sign"]),
            alt_names: AltNames { dns: [String::from(ca.common_name)].into(), ..AltNames::default() },
            ..NewCa::new(ca.common_name, settings.ca_duration).grant(key.public_key())?
        };
        let unsigned = prepare_certificate(&grant, None, Vec::new(), self.now, self.rng)?;
        let pem = key.sign(unsigned, self.rng, self.crypto)?.pem;
        let info = inspect_certificate(pem.as_bytes())?;
        self.add(path, pem.into(), false, Some(info));
        Ok(())
    }

    /// A new one is encrypted if the folder has a password.
    fn ca_key(&mut self, ca: &Ca, key_type: KeyType) -> Result<SigningKey, InputError> {
        let path = ca.key_path();
        if self.folder.has(&path) || self.folder.password().is_none() {
            return self.key_at(&path, key_type);
        }
        let key = self.new_key(key_type)?;
        let encrypted = key.to_encrypted_pem(self.folder.password().unwrap_or_default(), self.rng)?;
        self.add(path.clone(), encrypted, true, None);
        if *ca == CLUSTER_CA {
            let message = "the new key is encrypted, and neither kubeadm nor kube-controller-manager can read that";
            let help = "keep the CA keys off the nodes, which makes the CA an external one";
            self.plan.findings.push(Code::CaExternal.warning(path, message, help));
        }
        Ok(key)
    }

    fn init_leaf(&mut self, profile: Profile, settings: &KubeadmConfig) -> Result<(), InputError> {
        let key = match profile.is_kubeconfig() {
            true => self.new_key(settings.key_type)?,
            false => self.key_at(&profile.key_path(), settings.key_type)?,
        };
        let leaf = Leaf {
            subject: &profile.subject(&settings.node, Generation::of(settings.kubernetes_version)).encode_issued(),
            key: key.public_key(),
            usages: profile.usages(&[]),
            alt_names: &settings.alt_names(profile)?,
        };
        let pem = self.issue(profile, &leaf, None)?;
        if !profile.is_kubeconfig() {
            return self.add_certificate(profile, pem);
        }
        let mut server = Server::new(&settings.server_url(profile))?;
        server.certificate_authority = Some(self.ca_pem(&CLUSTER_CA)?.into());
        let kubeconfig =
            Kubeconfig::of_user(server.to_value()?, &settings.cluster_name, &self.credential(&pem, &key)?)?;
        self.add_kubeconfig(profile, &kubeconfig)
    }
}
