//! Checking a folder, with no need of a CA's key.

mod authorities;
mod leaves;
mod names;
mod storage;
mod strays;
mod trust;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use serde::Serialize;

use super::folder::{Lack, PkiFolder};
use super::options::PkiCheckOptions;
use super::plan::Rotation;
use super::profile::{CAS, ETCD_CA, Profile};
use super::role::NodeRole;
use super::settings::KubeadmConfig;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{CertificateInfo, Code, Finding, Help, errors_first, passes};
use crate::text::{counted, quoted};
use crate::time::{DAY, Timestamp, describe_duration};
use crate::trust::dates;
use crate::x509::ParsedCertificate;
pub(super) use leaves::privileged;

const DEFAULT_WARNING: Duration = Duration::from_secs(30 * DAY);

/// The state of a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PkiAudit {
    /// The kind of machine whose files were looked for.
    pub role: NodeRole,
    /// The certificates, and then the CAs.
    pub certificates: Vec<AuditedCertificate>,
    /// Every problem, errors first. The field is the path.
    pub findings: Vec<Finding>,
    /// Whether no finding is an error. A strict call takes warnings for errors too.
    pub ok: bool,
    /// Those that are under way.
    pub rotations: Vec<Rotation>,
}

/// One certificate of a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AuditedCertificate {
    /// kubeadm's name for it.
    pub name: &'static str,
    /// Its file.
    pub path: String,
    /// The name of the CA that should have signed it. A CA has none.
    pub ca_name: Option<&'static str>,
    /// What it holds, unless it is missing or unreadable.
    pub certificate: Option<CertificateInfo>,
    /// Until its end; negative after that.
    pub seconds_left: Option<i64>,
}

struct Auditor<'a> {
    folder: &'a PkiFolder,
    settings: Option<&'a KubeadmConfig>,
    has_local_etcd: bool,
    warn_before: Duration,
    now: Timestamp,
    crypto: &'a dyn Crypto,
    audit: PkiAudit,
}

impl PkiFolder {
    /// Finds every fault. It needs no CA's key.
    pub fn check(
        &self,
        options: &PkiCheckOptions,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<PkiAudit, InputError> {
        if self.is_empty() {
            return Err(InputError::call("the folder holds none of kubeadm's files"));
        }
        let settings = options.config.as_ref();
        let warn_before = options.warn.unwrap_or(DEFAULT_WARNING);
        let role = self.role();
        let has_local_etcd = match settings {
            Some(settings) if role == NodeRole::ControlPlane => settings.local_etcd.is_some(),
            _ => self.has_local_etcd(),
        };
        let audit = PkiAudit { role, ..PkiAudit::default() };
        let mut auditor = Auditor { folder: self, settings, has_local_etcd, warn_before, now, crypto, audit };
        auditor.name_what_is_elsewhere();
        let profiles =
            Vec::from_iter(Profile::ALL.into_iter().filter(|one| self.has(&one.path()) || auditor.needs(*one)));
        profiles.iter().try_for_each(|profile| auditor.leaf(*profile))?;
        for ca in CAS {
            if self.has(&ca.certificate_path())
                || profiles.iter().any(|one| one.ca() == ca && auditor.needs_ca_of(*one))
            {
                auditor.ca(ca);
            }
        }
        if role == NodeRole::ControlPlane {
            auditor.service_account_pair();
        }
        auditor.kubelet_certificates();
        auditor.strays();
        let findings = errors_first(auditor.audit.findings);
        Ok(PkiAudit { ok: passes(&findings, options.strict), findings, ..auditor.audit })
    }
}

impl Default for PkiAudit {
    fn default() -> Self {
        Self {
            role: NodeRole::ControlPlane,
            certificates: Vec::new(),
            findings: Vec::new(),
            ok: false,
            rotations: Vec::new(),
        }
    }
}

impl Auditor<'_> {
    fn needs(&self, profile: Profile) -> bool {
        match self.audit.role {
            NodeRole::Worker => profile == Profile::Kubelet,
            NodeRole::Etcd => profile.is_of_local_etcd(),
            NodeRole::ControlPlane if profile.is_kubeconfig() => {
                profile != Profile::SuperAdmin && !self.folder.are_kubeconfigs_elsewhere
            }
            NodeRole::ControlPlane => self.has_local_etcd || *profile.ca() != ETCD_CA,
        }
    }

    /// That of an external etcd may have any name.
    fn needs_ca_of(&self, profile: Profile) -> bool {
        self.has_local_etcd || *profile.ca() != ETCD_CA
    }

    fn name_what_is_elsewhere(&mut self) {
        if self.audit.role != NodeRole::ControlPlane {
            return;
        }
        if !self.has_local_etcd && self.settings.is_none() {
            let message = "etcd's own certificates are not here";
            self.add(Code::FileMissing.warning(
                "pki/etcd",
                message,
                "that is as it should be only if etcd is external",
            ));
        }
        if self.folder.are_kubeconfigs_elsewhere {
            let message = "no kubeconfig lies beside this folder, so none was checked";
            let help = "check /etc/kubernetes, with a configuration whose certificatesDir is this folder";
            self.add(Code::FileMissing.warning(Profile::Admin.path(), message, help));
        }
    }

    fn row(
        &mut self,
        name: &'static str,
        path: &str,
        ca_name: Option<&'static str>,
        held: Option<&ParsedCertificate>,
        renew: &Help,
    ) {
        let (certificate, seconds_left) =
            held.map(|held| (CertificateInfo::new(held), held.not_after.unix() - self.now.unix())).unzip();
        self.audit.certificates.push(AuditedCertificate {
            name,
            path: path.into(),
            ca_name,
            certificate,
            seconds_left,
        });
        let Some(held) = held else { return };
        self.audit.findings.extend(dates(held, path, name, renew, self.now));
        self.audit.findings.extend(self.expiring(held, path, name, renew));
        for defect in held.why_go_refuses() {
            self.add(Code::CertificateMalformed.error(
                String::from(path),
                format!("Go refuses {name}: {defect}"),
                renew,
            ));
        }
    }

    fn expiring(&self, held: &ParsedCertificate, path: &str, name: &str, renew: &Help) -> Option<Finding> {
        let left = u64::try_from(held.not_after.unix() - self.now.unix()).ok()?;
        let span =
            if left < 2 * DAY { describe_duration(Duration::from_secs(left)) } else { counted(left / DAY, "day") };
        let message = format!("{name} expires in {span}, at {}", held.not_after);
        (left < self.warn_before.as_secs())
            .then(|| Code::CertificateExpiring.warning(String::from(path), message, renew))
    }

    fn add(&mut self, finding: Finding) {
        if !self.audit.findings.contains(&finding) {
            self.audit.findings.push(finding);
        }
    }
}

impl Lack {
    pub(super) fn into_finding(self, help: impl Into<Help>) -> Finding {
        match self {
            // The folder may be a copy from another machine.
            Self::Missing(path) if path.starts_with('/') => {
                let message = format!("a kubeconfig names {}, which is not on this machine", quoted(&path));
                Code::FileMissing.warning(path, message, "run the check on the node itself")
            }
            Self::Missing(path) => Code::FileMissing.error(path.clone(), format!("{path} is missing"), help),
            Self::Unreadable(path, why) => Code::FileUnreadable.error(path.clone(), format!("{path}: {why}"), help),
        }
    }
}
