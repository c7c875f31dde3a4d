//! Renewing certificates and CAs, and moving certificates off `system:masters`.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::access::RequiredAccess;
use super::address::extend_unique;
use super::audit::warn_if_privileged;
use super::folder::{PkiFolder, expires_sooner, shares_a_key};
use super::instructions::{self, Instruction, InstructionKind};
use super::options::PkiRenewOptions;
use super::plan::{PkiPlan, Planner, key_type_of};
use super::profile::{CAS, CLUSTER_CA, Ca, Generation, Profile, SIGNING_CERTIFICATE, has_masters};
use super::rotate::is_under_way;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::{Authority, extension_of};
use crate::read::{Kubeconfig, Slot, read_certificates};
use crate::report::{CertificateInfo, Code, Finding, Help, Remedy};
use crate::request::contains_private_key;
use crate::rules::{KUBEADM_ADMINS, MASTERS};
use crate::text::{near_miss, quoted};
use crate::time::Timestamp;
use crate::trust::find_path;
use crate::x509::pem::encode_certificates;
use crate::x509::{AltNames, Name, ParsedCertificate};

const ADMIN_COPIES_REMINDER: &str = "Copies of admin.conf, such as ~/.kube/config, still have the old certificate.";
const NEW_ADDRESS_REMINDER: &str =
    "A new address must also go into the manifests, kubeadm-config, cluster-info and kube-proxy's ConfigMap.";

impl PkiFolder {
    /// Plans new keys and certificates with the old subjects and alternative names. Before the plan is written, the
    /// cluster must allow its [`PkiPlan::access`].
    pub fn renew<R: TryCryptoRng + ?Sized>(
        &self,
        options: &PkiRenewOptions,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<PkiPlan, InputError> {
        if options.kubernetes_version.is_some() && !options.drop_masters {
            let message = "a Kubernetes version counts only when system:masters is dropped";
            return Err(InputError::invalid("kubernetesVersion", message));
        }
        if new_generation(options) == Some(Generation::Masters) {
            let message = "before 1.29 kubeadm's subjects have system:masters: name a later version to move to";
            return Err(InputError::invalid("kubernetesVersion", message));
        }
        self.check_paths()?;
        let mut planner = Planner::new(self, options.cas.as_ref(), options.duration, now, rng, crypto)?;
        let cas = Vec::from_iter(CAS.into_iter().filter(|ca| options.names.iter().any(|name| name == ca.name)));
        let renews_all = options.names.is_empty() || options.names.iter().any(|name| name == "all");
        let leaves = options.names.iter().filter(|name| *name != "all" && CAS.iter().all(|ca| ca.name != *name));
        let mut chosen: Vec<Profile> = leaves.map(|name| renewable_named(name)).collect::<Result<_, _>>()?;
        if renews_all {
            chosen.extend(renewable().filter(|profile| self.has(&profile.path())));
            if chosen.is_empty() {
                return Err(InputError::call("the folder holds none of kubeadm's certificates"));
            }
        }
        options.check_move(&chosen, self)?;
        for ca in &cas {
            if is_under_way(self, ca) {
                return Err(InputError::call(format!("{} is being replaced: finish that, or undo it", ca.name)));
            }
            planner.extend(ca, if chosen.is_empty() { options.duration } else { None })?;
        }
        planner.plan.restart = self.readers_of(&cas);
        planner.plan.instructions = after_extension(self, &cas);
        let is_external = |profile: &Profile| !options.cas.as_ref().unwrap_or(self).has_key_of(profile.ca());
        if !chosen.iter().all(is_external) {
            let is_named = |profile: Profile| options.names.iter().any(|name| name == profile.as_str());
            for skipped in chosen.extract_if(.., |profile| is_external(profile) && !is_named(*profile)) {
                let message = format!("{skipped} is not renewed, since there is no {}", skipped.ca().key_path());
                planner.warn(Code::CaExternal, &skipped.path(), message, "renew it where that key is");
            }
        }
        let is_master = |profile| self.leaf_of(profile).is_some_and(|leaf| has_masters(&leaf.subject));
        if options.drop_masters && chosen.contains(&Profile::Admin) && is_master(Profile::Admin) {
            if !self.has(&Profile::SuperAdmin.path()) {
                planner.add_super_admin(options)?;
            } else if is_master(Profile::SuperAdmin) {
                // It is renewed too, so that it is known to work.
                chosen.push(Profile::SuperAdmin);
            } else {
                let message = "super-admin.conf is there, but has no certificate of system:masters: move it away";
                return Err(InputError::call(message));
            }
        }
        for profile in Profile::all().filter(|profile| chosen.contains(profile)) {
            planner.renew(profile, options)?;
            planner.move_kubeconfig(profile, options.server_for(profile, self))?;
            extend_unique(&mut planner.plan.restart, profile.reader());
        }
        if renews_all {
            let outcome = "so no certificate there is renewed, although it usually expires with the old ones here";
            planner.warn_of_absent_kubeconfigs(renewable(), outcome);
            // `kubelet.conf` is never renewed here, but it must follow the API server to its new address.
            planner.move_kubeconfig(Profile::Kubelet, options.server_for(Profile::Kubelet, self))?;
        }
        let unchosen = Profile::all().filter(|profile| !chosen.contains(profile));
        planner.plan.findings.extend(unchosen.filter_map(|profile| self.warn_if_expired(profile, now)));
        if planner.plan.files.iter().any(|file| file.path == Profile::Admin.path()) {
            planner.plan.reminders.push(ADMIN_COPIES_REMINDER);
        }
        if options.server.is_some() {
            planner.plan.reminders.push(NEW_ADDRESS_REMINDER);
        }
        Ok(planner.plan)
    }

    fn warn_if_expired(&self, profile: Profile, now: Timestamp) -> Option<Finding> {
        let end = self.leaf_of(profile)?.not_after;
        let name = profile.as_str();
        let (why, help) = match profile {
            Profile::Kubelet => {
                (", and a kubelet cannot renew a certificate that has expired", self.recreate_help(profile, &[]))
            }
            _ => ("", Help::remedy(Remedy::PkiRenew(name), format!("renew it too, by the name {name}"))),
        };
        let message = format!("{name} is not renewed, but expired at {end}{why}");
        (end < now).then(|| Code::CertificateExpired.warning(profile.path(), message, help))
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    fn move_kubeconfig(&mut self, profile: Profile, server: Option<String>) -> Result<(), InputError> {
        if let Some(url) = server
            && profile.is_kubeconfig()
            && self.folder.has(&profile.path())
        {
            let mut kubeconfig = self.folder.kubeconfig(profile)?;
            kubeconfig.set_server(&url)?;
            self.add_secret(&profile.path(), kubeconfig.to_yaml());
            extend_unique(&mut self.plan.restart, (profile == Profile::Kubelet).then_some("kubelet"));
        }
        Ok(())
    }

    pub(super) fn renew(&mut self, profile: Profile, options: &PkiRenewOptions) -> Result<(), InputError> {
        let old_chain = self.folder.chain_of(profile)?;
        let old = &old_chain[0];
        let issuers = self.folder.ca_certificates(profile.ca()).map_err(|error| InputError::from(error).of_ca())?;
        let (signer, _) = &*self.authority(profile.ca())?;
        // An intermediate may follow each certificate, with only its root in the CA's file.
        let path = find_path(&old_chain, &issuers, &|_| 0, self.crypto).unwrap_or_default();
        let intermediates = &path[..path.len().saturating_sub(1)];
        let is_under_intermediate = intermediates.first().is_some_and(|ca| ca.has_key(signer.public_key()));
        let known = if is_under_intermediate { core::slice::from_ref(intermediates[0]) } else { &issuers };
        self.check_signer(profile.ca(), known, signer)?;
        let is_trusted = old.signature.is_by(signer.public_key(), self.crypto)
            || self.trusted_issuers.iter().any(|ca| old.is_signed_by(ca, self.crypto));
        self.check_identity(profile, old, is_trusted)?;
        let subject = match self.move_subject(profile, old, options) {
            Some(moved) => moved.encode_issued(),
            None if is_trusted && old.defects.is_empty() => old.raw_subject.clone(),
            None => old.subject.encode_issued(),
        };
        if let Some(kind) = old.alt_names.dropped.first() {
            let message = format!("its alternative names of the kind {kind} are not carried over");
            let help = "if they matter, have the certificate made as before";
            self.warn(Code::AltNameDropped, &profile.path(), message, help);
        }

        let key = self.new_key(options.key_type.unwrap_or_else(|| key_type_of(old)))?;
        let alt_names = options.names_for(profile, &old.alt_names)?;
        let kept_usages = if is_trusted { &old.extended_usages[..] } else { &[] };
        let mut pem = self.issue(profile, subject, key.public_key(), alt_names, kept_usages)?;
        if is_under_intermediate {
            pem += &signer.valid_at(self.now).certificate_pem();
            pem += &encode_certificates(intermediates[1..].iter().copied());
        }
        if !profile.is_kubeconfig() {
            return self.add_certificate(profile, pem, Some(&key));
        }
        let mut kubeconfig = self.folder.kubeconfig(profile)?;
        kubeconfig.log_in_with(&self.credential(&pem, &key)?)?;
        if let Some(file) = kubeconfig.embedded(Slot::ServerCa)? {
            let copies = read_certificates(&file, "CA").unwrap_or_default();
            if expires_sooner(&copies, &issuers) || !is_trusted && !shares_a_key(&copies, &issuers) {
                kubeconfig.embed(Slot::ServerCa, self.cluster_ca_pem()?.as_bytes())?;
            }
        }
        self.add_kubeconfig(profile, &kubeconfig)
    }

    /// Anyone can make a certificate under another CA, so its names are kept only if `sign` would accept them.
    fn check_identity(&mut self, profile: Profile, old: &ParsedCertificate, trusted: bool) -> Result<(), InputError> {
        let path = profile.path();
        let refuse = |problem| Err(InputError::call(format!("{path} {problem}: move it away, and make it anew")));
        let mismatch = profile.subject_mismatch(&old.subject).map(|mismatch| format!("it has {mismatch}"));
        if !trusted {
            let name_problem = profile.alt_name_problem(&old.subject, &old.alt_names).map(|(_, problem)| problem);
            if let Some(problem) = mismatch.or(name_problem) {
                return refuse(format!("is from another CA, and {problem}"));
            }
            let message = format!("the old certificate is from another CA, {}", quoted(&old.issuer.describe()));
            self.warn(Code::CaWrong, &path, message, "make sure that its names are the ones that you want");
        } else if let Some(mismatch) = mismatch {
            if !profile.extended_usages().iter().all(|usage| old.has_extended_usage(usage)) {
                return refuse(format!("was issued for another job, as {mismatch}"));
            }
            let message = format!("the subject is not kubeadm's, as {mismatch}, and is kept");
            self.warn(Code::SubjectUnfit, &path, message, "make sure that this node may have that identity");
        }
        Ok(())
    }

    /// Returns the new subject if `drop_masters` changes it, and records what access it needs and keeps.
    fn move_subject(&mut self, profile: Profile, old: &ParsedCertificate, options: &PkiRenewOptions) -> Option<Name> {
        let moved = new_generation(options).and_then(|generation| subject_in(generation, profile, &old.subject));
        self.plan.access.extend(moved.as_ref().and_then(|subject| RequiredAccess::of(profile, subject)));
        self.plan.findings.extend(warn_if_privileged(profile, moved.as_ref().unwrap_or(&old.subject)));
        let end = old.not_after;
        if moved.is_some() && has_masters(&old.subject) && end > self.now {
            let message = format!("the old certificate is good for system:masters until {end}, and cannot be revoked");
            let help = "once all works, delete the backup and every copy of its key";
            self.warn(Code::SubjectPrivileged, &profile.path(), message, help);
        }
        moved
    }

    /// Creates `super-admin.conf` for the same cluster as `admin.conf`.
    fn add_super_admin(&mut self, options: &PkiRenewOptions) -> Result<(), InputError> {
        let profile = Profile::SuperAdmin;
        let admin = self.folder.kubeconfig(Profile::Admin)?;
        let key = self.new_key(options.key_type.unwrap_or(key_type_of(&self.folder.chain_of(Profile::Admin)?[0])))?;
        let subject = profile.subject("", Generation::ClusterAdmins).encode_issued();
        let pem = self.issue(profile, subject, key.public_key(), AltNames::default(), &[])?;
        let cluster = admin.entry("context")?["cluster"].as_str().unwrap_or("kubernetes");
        let kubeconfig = Kubeconfig::of_user(admin.entry("cluster")?.clone(), cluster, &self.credential(&pem, &key)?)?;
        self.add_kubeconfig(profile, &kubeconfig)
    }

    /// Extends a CA's lifetime with the same key and subject, so that everything it has signed stays valid.
    fn extend(&mut self, ca: &'static Ca, lifetime: Option<Duration>) -> Result<(), InputError> {
        let path = ca.certificate_path();
        let bundle = self.folder.certificates(&path)?;
        let (_, key) = self.cas.unwrap_or(&self.folder).authority(ca, self.crypto)?;
        let refuse = |problem: &str| Err(InputError::call(format!("{path} {problem}")));
        let old = match bundle.iter().filter(|cert| cert.has_key(key.public_key())).max_by_key(|cert| cert.not_after) {
            None => return refuse("is another CA than the one whose key is given"),
            Some(old) if !old.is_self_issued() => return refuse("is an intermediate, which only its root can extend"),
            Some(old) => old,
        };
        if self.folder.file_passes(&path, contains_private_key) {
            return refuse("holds a key too: give that a file of its own");
        }
        let new_pem = key.sign(extension_of(old, lifetime, self.now, self.rng)?, self.rng, self.crypto)?.pem;
        let new = read_certificates(new_pem.as_bytes(), "CA")?;

        // A bundle that does not have this CA is left alone.
        let replace_in = |bundle: &[ParsedCertificate]| {
            let replaced = bundle.iter().map(|cert| if cert.raw_key == old.raw_key { &new[0] } else { cert });
            let mut replaced = Vec::from_iter(replaced);
            replaced.dedup_by(|cert, other| cert.der == other.der);
            shares_a_key(bundle, &new).then(|| encode_certificates(replaced))
        };
        let info = CertificateInfo::new(&new[0]);
        self.add_public(&path, replace_in(&bundle).unwrap_or_default()).certificate = Some(info);
        if *ca == CLUSTER_CA {
            if let Some(file) = self.folder.certificates(SIGNING_CERTIFICATE).ok().and_then(|cas| replace_in(&cas)) {
                self.add_public(SIGNING_CERTIFICATE, file);
            }
            self.rewrite_kubeconfig_cas(replace_in);
        }
        self.set_authority(ca, Authority::new(new_pem.as_bytes())?, key);
        Ok(())
    }
}

/// The kubelet renews its own certificate.
fn renewable() -> impl Iterator<Item = Profile> {
    Profile::all().filter(|profile| *profile != Profile::Kubelet)
}

fn renewable_named(name: &str) -> Result<Profile, InputError> {
    renewable().find(|profile| profile.as_str() == name).ok_or_else(|| {
        let names = Vec::from_iter(renewable().map(Profile::as_str));
        let hint = match near_miss(name, names.iter().copied()) {
            _ if name == Profile::Kubelet.as_str() => "the kubelet renews that itself".into(),
            Some(intended) => format!("did you mean {intended}?"),
            None => format!("the names are all, ca, etcd-ca, front-proxy-ca, {}", names.join(", ")),
        };
        InputError::invalid("names", format!("{} is not renewed here: {hint}", quoted(name)))
    })
}

fn after_extension(folder: &PkiFolder, cas: &[&Ca]) -> Vec<Instruction> {
    if cas.is_empty() {
        return Vec::new();
    }
    let paths = Vec::from_iter(cas.iter().map(|ca| ca.certificate_path())).join(", ");
    let text = format!(
        "Before the old end, copy {paths} to each other node that has it, and into its kubeconfigs. Then restart what reads it there."
    );
    let mut all = vec![InstructionKind::OtherNodes.with(&text, [])];
    if cas.contains(&&CLUSTER_CA) {
        all.extend(instructions::cluster_wide(folder));
    }
    all
}

fn new_generation(options: &PkiRenewOptions) -> Option<Generation> {
    options.drop_masters.then(|| Generation::of(options.kubernetes_version.unwrap_or_default()))
}

/// The subject with the generation's groups, unless it has them already. Groups that are not kubeadm's are kept.
fn subject_in(generation: Generation, profile: Profile, old: &Name) -> Option<Name> {
    let wanted = profile.group(generation);
    let is_dropped = |group: &str| {
        Some(group) != wanted && (group == MASTERS || group == KUBEADM_ADMINS && profile == Profile::KubeletClient)
    };
    old.organizations().any(is_dropped).then(|| {
        let kept = old.organizations().filter(|group| !is_dropped(group) && Some(*group) != wanted);
        old.with_organizations(&kept.chain(wanted).map(String::from).collect::<Vec<_>>())
    })
}
