//! Renewing certificates, and moving them off `system:masters`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;

use super::access::RequiredAccess;
use super::audit::privileged;
use super::folder::{PkiFolder, check_signer, ends_sooner, shares_a_key};
use super::generation::Generation;
use super::instructions::{self, Instruction};
use super::options::PkiRenewOptions;
use super::plan::Leaf;
use super::plan::{PkiPlan, Planner};
use super::profile::{CAS, CLUSTER_CA, Ca, Profile};
use super::rotate::is_under_way;
use crate::crypto::{Crypto, KeyType};
use crate::error::InputError;
use crate::read::{Kubeconfig, Slot, read_certificates};
use crate::report::{Code, Finding, Help, Remedy};
use crate::rules::{KUBEADM_ADMINS, MASTERS};
use crate::text::{near_miss, quoted};
use crate::time::Timestamp;
use crate::trust::find_path;
use crate::x509::pem::encode_certificates;
use crate::x509::{AltNames, Name, ParsedCertificate};

impl PkiFolder {
    /// New keys and certificates with the old subjects and alternative names. Before the plan is
    /// written, the cluster must allow its [`PkiPlan::access`].
    pub fn renew<R: TryCryptoRng + ?Sized>(
        &self,
        options: &PkiRenewOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        if options.kubernetes_version.is_some() && !options.drop_masters {
            return Err(InputError::invalid(
                "kubernetesVersion",
                "a Kubernetes version counts only when system:masters is dropped",
            ));
        }
        if new_generation(options) == Some(Generation::Masters) {
            return Err(InputError::invalid(
                "kubernetesVersion",
                "before 1.29 kubeadm's subjects have system:masters: name a later version to move to",
            ));
        }
        let mut planner = Planner::new(self, options.duration, now, rng, crypto)?;
        let cas = Vec::from_iter(CAS.into_iter().filter(|ca| options.names.iter().any(|name| name == ca.name)));
        let names = Vec::from_iter(options.names.iter().filter(|name| CAS.iter().all(|ca| ca.name != *name)).cloned());
        let mut chosen = if names.is_empty() && !cas.is_empty() { Vec::new() } else { self.choose(&names)? };
        options.check_move(&chosen, self)?;
        for ca in &cas {
            if is_under_way(self, ca) {
                return Err(InputError::call(format!("{} is being replaced: finish that, or undo it", ca.name)));
            }
            planner.extend(ca, options.duration.filter(|_| chosen.is_empty()), options.cas.as_ref())?;
        }
        planner.plan.restart = self.readers_of(&cas);
        planner.plan.instructions = after_extension(&cas);
        let is_external = |profile: &Profile| !options.cas.as_ref().unwrap_or(self).has_key_of(profile.ca());
        if !chosen.iter().all(is_external) {
            for skipped in chosen.extract_if(.., |profile| {
                is_external(profile) && options.names.iter().all(|name| name != profile.name())
            }) {
                let message =
                    format!("{} is not renewed, since there is no {}", skipped.name(), skipped.ca().key_path());
                planner.plan.findings.push(Code::CaExternal.warning(
                    skipped.path(),
                    message,
                    "renew it where that key is",
                ));
            }
        }
        let is_master = |profile| self.chain_of(profile).is_ok_and(|chain| has_masters(&chain[0].subject));
        if options.drop_masters && chosen.contains(&Profile::Admin) && is_master(Profile::Admin) {
            if !self.has(&Profile::SuperAdmin.path()) {
                planner.add_super_admin(options)?;
            } else if is_master(Profile::SuperAdmin) {
                // Renewed too, so that it is known to work.
                chosen.push(Profile::SuperAdmin);
            } else {
                return Err(InputError::call(
                    "super-admin.conf is there, but has no certificate of system:masters: move it away",
                ));
            }
        }
        for profile in Profile::ALL.into_iter().filter(|profile| chosen.contains(profile)) {
            planner.renew(profile, options)?;
            planner.move_kubeconfig(profile, options.server_for(profile, self))?;
            let reader = profile.reader().filter(|reader| !planner.plan.restart.contains(reader));
            planner.plan.restart.extend(reader);
        }
        // It is not renewed, but must not be left behind.
        if names.is_empty() && cas.is_empty() || names.iter().any(|name| name == "all") {
            planner.move_kubeconfig(Profile::Kubelet, options.server_for(Profile::Kubelet, self))?;
        }
        let left = Profile::ALL.into_iter().filter(|profile| !chosen.contains(profile));
        planner.plan.findings.extend(left.filter_map(|profile| self.left_expired(profile, now)));
        Ok(planner.plan)
    }

    fn left_expired(&self, profile: Profile, now: Timestamp) -> Option<Finding> {
        let end = self.chain_of(profile).ok()?[0].not_after;
        let name = profile.name();
        let (why, help) = match profile {
            Profile::Kubelet => (", and a kubelet cannot renew a certificate that has expired", self.remake(profile)),
            _ => ("", Help::remedy(Remedy::PkiRenew(name), format!("renew it too, by the name {name}"))),
        };
        let message = format!("{name} is not renewed, but expired at {end}{why}");
        (end < now).then(|| Code::CertificateExpired.warning(profile.path(), message, help))
    }

    fn choose(&self, names: &[String]) -> Result<Vec<Profile>, InputError> {
        let renewable = || Profile::ALL.into_iter().filter(|profile| *profile != Profile::Kubelet);
        let mut chosen = Vec::new();
        for name in names.iter().filter(|name| *name != "all") {
            chosen.push(renewable().find(|profile| profile.name() == name).ok_or_else(|| {
                let hint = match near_miss(name, renewable().map(Profile::name)) {
                    _ if name == Profile::Kubelet.name() => "the kubelet renews that itself".into(),
                    Some(meant) => format!("did you mean {meant}?"),
                    None => {
                        format!(
                            "the names are all, ca, etcd-ca, front-proxy-ca, {}",
                            renewable().map(Profile::name).collect::<Vec<_>>().join(", ")
                        )
                    }
                };
                InputError::invalid("names", format!("{} is not renewed here: {hint}", quoted(name)))
            })?);
        }
        if chosen.len() < names.len().max(1) {
            chosen.extend(renewable().filter(|profile| self.has(&profile.path())));
        }
        if chosen.is_empty() {
            Err(InputError::call("the folder holds none of kubeadm's certificates"))
        } else {
            Ok(chosen)
        }
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    fn move_kubeconfig(&mut self, profile: Profile, server: Option<String>) -> Result<(), InputError> {
        let Some(url) = server.filter(|_| profile.is_kubeconfig() && self.folder.has(&profile.path())) else {
            return Ok(());
        };
        let mut kubeconfig = self.folder.kubeconfig(profile)?;
        kubeconfig.set_server(&url)?;
        self.add(profile.path(), kubeconfig.to_yaml(), true, None);
        self.plan
            .restart
            .extend((profile == Profile::Kubelet && !self.plan.restart.contains(&"kubelet")).then_some("kubelet"));
        Ok(())
    }

    pub(super) fn renew(&mut self, profile: Profile, options: &PkiRenewOptions) -> Result<(), InputError> {
        let old_chain = self.folder.chain_of(profile)?;
        let old = &old_chain[0];
        let path = profile.path();
        let issuers = self
            .folder
            .certificates(&profile.ca().certificate_path())
            .map_err(|lack| InputError::from(lack).of_ca())?;
        let (signer, _) = &*self.authority(profile.ca(), options.cas.as_ref())?;
        // An intermediate may follow each certificate, with only its root in the CA's file.
        let above = find_path(&old_chain, &issuers, &|_| 0).unwrap_or_default();
        let intermediates = &above[..above.len().saturating_sub(1)];
        let is_under_intermediate = intermediates.first().is_some_and(|ca| ca.has_key(signer.public_key()));
        let known = if is_under_intermediate { core::slice::from_ref(intermediates[0]) } else { &issuers };
        check_signer(profile.ca(), known, signer, self.now)?;
        // What another CA has signed is anybody's word, and counts only if a request for it would be signed.
        let is_vouched_for = old.signature.is_by(signer.public_key(), self.crypto)
            || self.vouchers.iter().any(|ca| old.is_signed_by(ca, self.crypto));
        let misfit = profile.misfit(&old.subject).map(|misfit| format!("it has {misfit}"));
        if !is_vouched_for {
            if let Some(misfit) = misfit.or(profile.misfit_of_names(&old.subject, &old.alt_names).map(|(_, why)| why)) {
                return Err(InputError::call(format!(
                    "{path} is from another CA, and {misfit}: move it away, and make it anew"
                )));
            }
            let message = format!("the old certificate is from another CA, {}", quoted(&old.issuer.describe()));
            self.note(
                &path,
                [Code::CaWrong.warning("", message, "make sure that its names are the ones that you want")],
            );
        } else if let Some(misfit) = misfit {
            if !profile.extended_usages().iter().all(|usage| old.has_extended_usage(usage)) {
                return Err(InputError::call(format!(
                    "{path} was issued for another job, as {misfit}: move it away, and make it anew"
                )));
            }
            let message = format!("the subject is not kubeadm's, as {misfit}, and is kept");
            self.note(
                &path,
                [Code::SubjectUnfit.warning("", message, "make sure that this node may have that identity")],
            );
        }
        let moved = new_generation(options).and_then(|generation| moved_subject(profile, &old.subject, generation));
        let subject = match &moved {
            None if is_vouched_for && old.defects.is_empty() => old.raw_subject.clone(),
            moved => moved.as_ref().unwrap_or(&old.subject).encode_issued(),
        };
        self.plan.access.extend(moved.as_ref().and_then(|subject| RequiredAccess::of(profile, subject)));
        self.plan.findings.extend(privileged(profile, moved.as_ref().unwrap_or(&old.subject)));
        if moved.is_some() && has_masters(&old.subject) && old.not_after > self.now {
            let message = format!(
                "the old certificate is good for system:masters until {}, and cannot be revoked",
                old.not_after
            );
            self.note(
                &path,
                [Code::SubjectPrivileged.warning(
                    "",
                    message,
                    "once all works, delete the backup and every copy of its key",
                )],
            );
        }
        if !old.alt_names.dropped.is_empty() {
            let message =
                format!("its alternative names of the kind {} are not carried over", old.alt_names.dropped[0]);
            self.note(
                &path,
                [Code::AltNameDropped.warning("", message, "if they matter, have the certificate made as before")],
            );
        }

        let key = self.new_key(options.key_type.unwrap_or_else(|| key_type_of(old)))?;
        let usages = profile.usages(if is_vouched_for { &old.extended_usages } else { &[] });
        let alt_names = &options.names_for(profile, &old.alt_names)?;
        let leaf = Leaf { subject: &subject, key: key.public_key(), usages, alt_names };
        let mut pem = self.issue(profile, &leaf, options.cas.as_ref())?;
        if is_under_intermediate {
            pem += &signer.valid_at(self.now).certificate_pem();
            pem += &encode_certificates(intermediates[1..].iter().copied());
        }
        if !profile.is_kubeconfig() {
            return self.replace_pair(profile, pem, &key);
        }
        let mut kubeconfig = self.folder.kubeconfig(profile)?;
        kubeconfig.log_in_with(&self.credential(&pem, &key)?)?;
        let trusted =
            kubeconfig.embedded(Slot::ServerCa)?.map(|file| read_certificates(&file, "CA").unwrap_or_default());
        if trusted.is_some_and(|trusted| {
            ends_sooner(&trusted, &issuers) || !is_vouched_for && !shares_a_key(&trusted, &issuers)
        }) {
            kubeconfig.embed(Slot::ServerCa, self.ca_pem(&CLUSTER_CA)?.as_bytes())?;
        }
        self.add_kubeconfig(profile, &kubeconfig)
    }

    /// For the same cluster as `admin.conf`.
    fn add_super_admin(&mut self, options: &PkiRenewOptions) -> Result<(), InputError> {
        let profile = Profile::SuperAdmin;
        let admin = self.folder.kubeconfig(Profile::Admin)?;
        let key = self.new_key(options.key_type.unwrap_or(key_type_of(&self.folder.chain_of(Profile::Admin)?[0])))?;
        let subject = &profile.subject("", Generation::ClusterAdmins).encode_issued();
        let leaf =
            Leaf { subject, key: key.public_key(), usages: profile.usages(&[]), alt_names: &AltNames::default() };
        let pem = self.issue(profile, &leaf, options.cas.as_ref())?;
        let cluster = admin.entry("context")?["cluster"].as_str().unwrap_or("kubernetes");
        let kubeconfig = Kubeconfig::of_user(admin.entry("cluster")?.clone(), cluster, &self.credential(&pem, &key)?)?;
        self.add_kubeconfig(profile, &kubeconfig)
    }
}

fn after_extension(cas: &[&Ca]) -> Vec<Instruction> {
    if cas.is_empty() {
        return Vec::new();
    }
    let paths = Vec::from_iter(cas.iter().map(|ca| ca.certificate_path())).join(", ");
    let text = format!(
        "Before the old end, copy {paths} to each other node that has it, and into its kubeconfigs. Then restart what reads it there."
    );
    let cluster_wide = cas.contains(&&CLUSTER_CA).then(instructions::cluster_wide);
    [Instruction::new("other-nodes", &text, [])].into_iter().chain(cluster_wide.into_iter().flatten()).collect()
}

fn new_generation(options: &PkiRenewOptions) -> Option<Generation> {
    options.drop_masters.then(|| Generation::of(options.kubernetes_version.unwrap_or_default()))
}

/// None if it has the generation's groups already. Groups that are not kubeadm's stay.
fn moved_subject(profile: Profile, old: &Name, generation: Generation) -> Option<Name> {
    let wanted = profile.group(generation);
    let is_left = |group: &str| {
        Some(group) != wanted && (group == MASTERS || group == KUBEADM_ADMINS && profile == Profile::KubeletClient)
    };
    old.organizations().any(is_left).then(|| {
        let kept = old.organizations().filter(|group| !is_left(group) && Some(*group) != wanted);
        old.with_organizations(&kept.chain(wanted).map(String::from).collect::<Vec<_>>())
    })
}

fn has_masters(subject: &Name) -> bool {
    subject.organizations().any(|group| group == MASTERS)
}

fn key_type_of(certificate: &ParsedCertificate) -> KeyType {
    certificate.key.as_ref().map(KeyType::like).unwrap_or_default()
}
