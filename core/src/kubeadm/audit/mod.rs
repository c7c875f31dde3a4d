//! Checking a folder. It needs no CA's key.

mod authorities;
mod leaves;
mod trust;
mod unknown_files;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

pub(super) use leaves::warn_if_privileged;
use serde::Serialize;

use super::config::KubeadmConfig;
use super::folder::{FileError, PkiFolder};
use super::options::PkiCheckOptions;
use super::plan::Rotation;
use super::profile::{CAS, Ca, ETCD_CA, Profile};
use super::role::NodeRole;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::read::{holds_certificates, is_container, is_plain_pem};
use crate::report::{CertificateInfo, Code, Finding, Help, Remedy, errors_first, passes};
use crate::request::contains_private_key;
use crate::text::{counted, quoted};
use crate::time::{DAY, Timestamp, describe_duration};
use crate::trust::dates;
use crate::x509::ParsedCertificate;

const DEFAULT_WARN_BEFORE: Duration = Duration::from_secs(30 * DAY);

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
    /// The rotations that are under way.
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
    /// The path of its file.
    pub path: String,
    /// The name of the CA that should have signed it. A CA has none.
    pub ca_name: Option<&'static str>,
    /// What it holds, unless it is missing or unreadable.
    pub certificate: Option<CertificateInfo>,
    /// The time until it expires, which is negative after that.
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
    /// Finds every problem. It needs no CA's key.
    pub fn check(
        &self,
        options: &PkiCheckOptions,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<PkiAudit, InputError> {
        if !self.has_kubeadm_files() {
            return Err(InputError::call("the folder holds none of kubeadm's files"));
        }
        let settings = options.config.as_ref();
        let warn_before = options.warn.unwrap_or(DEFAULT_WARN_BEFORE);
        let role = self.role();
        let has_local_etcd = match settings {
            Some(settings) if role == NodeRole::ControlPlane => settings.local_etcd.is_some(),
            _ => self.has_local_etcd(),
        };
        let audit = PkiAudit { role, ..PkiAudit::default() };
        let mut auditor = Auditor { folder: self, settings, has_local_etcd, warn_before, now, crypto, audit };
        auditor.report_unchecked_files();
        let is_checked = |profile: &Profile| self.has(&profile.path()) || auditor.needs(*profile);
        let profiles = Vec::from_iter(Profile::all().filter(is_checked));
        profiles.iter().try_for_each(|profile| auditor.check_leaf(*profile))?;
        for ca in CAS {
            // The CA of an external etcd may have any name.
            let is_needed = profiles.iter().any(|profile| profile.ca() == ca) && auditor.is_local(ca);
            if is_needed || self.has(&ca.certificate_path()) {
                auditor.check_ca(ca);
            }
        }
        if role == NodeRole::ControlPlane {
            auditor.check_service_account_pair();
        }
        auditor.check_kubelet_certificates();
        auditor.check_unknown_files();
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
            NodeRole::ControlPlane => self.is_local(profile.ca()),
        }
    }

    /// Whether kubeadm manages this CA, which it does not for an external etcd.
    fn is_local(&self, ca: &Ca) -> bool {
        self.has_local_etcd || *ca != ETCD_CA
    }

    fn report_unchecked_files(&mut self) {
        if self.audit.role != NodeRole::ControlPlane {
            return;
        }
        if !self.has_local_etcd && self.settings.is_none() {
            let message = "etcd's own certificates are not here";
            self.warn(Code::FileMissing, "pki/etcd", message, "that is as it should be only if etcd is external");
        }
        if self.folder.are_kubeconfigs_elsewhere {
            let message = "no kubeconfig lies beside this folder, so none was checked";
            let help = "check /etc/kubernetes, with a configuration whose certificatesDir is this folder";
            self.warn(Code::FileMissing, &Profile::Admin.path(), message, help);
        }
    }

    /// Lists a certificate in the audit, and checks its dates and its encoding.
    fn add_row(
        &mut self,
        name: &'static str,
        path: &str,
        ca_name: Option<&'static str>,
        cert: Option<&ParsedCertificate>,
        renew: &Help,
    ) {
        let certificate = cert.map(CertificateInfo::new);
        let seconds_left = cert.map(|cert| cert.not_after.unix() - self.now.unix());
        let row = AuditedCertificate { name, path: path.into(), ca_name, certificate, seconds_left };
        self.audit.certificates.push(row);
        let Some(cert) = cert else { return };
        self.audit.findings.extend(dates(cert, path, name, renew, self.now));
        self.warn_if_expiring(cert, path, name, renew);
        for defect in cert.why_go_refuses() {
            self.error(Code::CertificateMalformed, path, format!("Go refuses {name}: {defect}"), renew);
        }
    }

    fn warn_if_expiring(&mut self, cert: &ParsedCertificate, path: &str, name: &str, renew: &Help) {
        let end = cert.not_after;
        if let Ok(left) = u64::try_from(end.unix() - self.now.unix())
            && left < self.warn_before.as_secs()
        {
            let span =
                if left < 2 * DAY { describe_duration(Duration::from_secs(left)) } else { counted(left / DAY, "day") };
            self.warn(Code::CertificateExpiring, path, format!("{name} expires in {span}, at {end}"), renew);
        }
    }

    fn error(&mut self, code: Code, path: &str, message: impl Into<String>, help: impl Into<Help>) {
        self.add(code.error(String::from(path), message, help));
    }

    fn warn(&mut self, code: Code, path: &str, message: impl Into<String>, help: impl Into<Help>) {
        self.add(code.warning(String::from(path), message, help));
    }

    /// Returns what was read, or reports why the file cannot be used.
    fn require<T>(&mut self, read: Result<T, FileError>, help: impl Into<Help>) -> Option<T> {
        read.map_err(|error| self.add(error.into_finding(help))).ok()
    }

    /// Several checks may read the same file, so a repeated finding is dropped.
    fn add(&mut self, finding: Finding) {
        if !self.audit.findings.contains(&finding) {
            self.audit.findings.push(finding);
        }
    }

    /// Checks a file's encoding and permissions.
    fn check_storage(&mut self, path: &str, is_secret: bool) {
        let is_badly_encoded =
            |file: &[u8]| !is_plain_pem(file) && (holds_certificates(file) || contains_private_key(file));
        if !path.ends_with(".conf") && self.folder.file_passes(path, is_container) {
            let message = format!("{path} is PKCS#7 or a Kubernetes object, which Kubernetes and etcd cannot load");
            self.error(Code::FileEncoding, path, message, "put the plain PEM that it holds in its place");
        } else if !path.ends_with(".conf") && self.folder.file_passes(path, is_badly_encoded) {
            let message = format!("Kubernetes and etcd cannot load {path} as it is saved");
            self.warn(Code::FileEncoding, path, message, "save it as PEM in UTF-8, with no byte order mark");
        }
        let (forbidden_bits, safe_mode, risk) =
            if is_secret { (0o077, 0o600, "reach its key") } else { (0o022, 0o644, "replace it") };
        if let Some(mode) = self.folder.mode(path).filter(|mode| mode & forbidden_bits != 0) {
            let message = format!("{path} has the mode {:04o}, so others may {risk}", mode & 0o777);
            let proviso = if is_secret && mode & 0o007 == 0 { "unless a service reads it by its group, " } else { "" };
            let help = Help::remedy(Remedy::Chmod(safe_mode), format!("{proviso}give it the mode {safe_mode:04o}"));
            self.warn(Code::PermissionsLoose, path, message, help);
        }
    }
}

impl FileError {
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
