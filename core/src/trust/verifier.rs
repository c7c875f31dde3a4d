//! Whether the API server or etcd would let a certificate in.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use serde::Serialize;

use super::chain::{CA, LEAF, judge_leaf, judge_path, judge_unused};
use super::hosts::{describe, is_valid_for, judge_source};
use super::identity::Identity;
use super::path::find_path;
use crate::error::InputError;
use crate::input::{Slot, read_certificates_or_kubeconfig, read_crls};
use crate::report::{CertificateInfo, Code, Finding, Purpose, VerificationVerdict, errors_first};
use crate::rules::{CLIENT_AUTH, MASTERS, SERVER_AUTH};
use crate::text::{hex, quoted, quoted_list};
use crate::time::Timestamp;
use crate::x509::{Crl, ParsedCertificate, is_der_sequence};

/// Errors that only a look-up, or the server itself, can settle.
const OPEN_QUESTIONS: [Code; 2] = [Code::SourceIpNeedsDns, Code::PolicyUnchecked];

/// One end of a TLS connection, with its flags.
#[derive(Clone, Debug)]
pub struct Verifier {
    roots: Vec<ParsedCertificate>,
    purpose: Purpose,
    common_names: Vec<String>,
    hostnames: Vec<String>,
    source_ip: Option<IpAddr>,
    crl: Option<Crl>,
    every_etcd_reads_crl: bool,
}

/// What becomes of a certificate, with every reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verification {
    /// Whether it is let in.
    pub verdict: VerificationVerdict,
    /// The verdict as one plain sentence.
    pub summary: &'static str,
    /// Whom it is taken for, if it is a client's and is not refused.
    pub user: Option<String>,
    /// The groups that the API server gives that user.
    pub groups: Vec<String>,
    /// The user's ID, if the subject has one.
    pub uid: Option<String>,
    /// Every problem, errors first.
    pub findings: Vec<Finding>,
    /// What the certificate holds.
    pub certificate: CertificateInfo,
    /// The subjects of the CAs above it, the trusted one last.
    pub issuers: Vec<String>,
}

impl Verifier {
    /// Trusts every certificate of the bundle, or the CAs of a kubeconfig.
    pub fn new(bundle_file: &[u8], purpose: Purpose) -> Result<Self, InputError> {
        let roots = read_certificates_or_kubeconfig(bundle_file, Slot::ServerCa, "CA certificate")?;
        Ok(Self {
            roots,
            purpose,
            common_names: Vec::new(),
            hostnames: Vec::new(),
            source_ip: None,
            crl: None,
            every_etcd_reads_crl: true,
        })
    }

    /// The common name must be one of these, as with `--peer-cert-allowed-cn`.
    #[must_use]
    pub fn allowed_common_names<T: Into<String>>(mut self, names: impl IntoIterator<Item = T>) -> Self {
        self.common_names = names.into_iter().map(Into::into).collect();
        self
    }

    /// It must be valid for one of these, as with `--peer-cert-allowed-hostname`; a server's, for the name dialled.
    #[must_use]
    pub fn allowed_hostnames<T: Into<String>>(mut self, names: impl IntoIterator<Item = T>) -> Self {
        self.hostnames = names.into_iter().map(Into::into).collect();
        self
    }

    /// The address that the connection comes from, which only etcd's peer port looks at.
    pub fn source_ip(mut self, address: &str) -> Result<Self, InputError> {
        let malformed = |_| InputError::invalid("sourceIp", format!("the IP address {} is malformed", quoted(address)));
        self.source_ip = Some(address.parse().map_err(malformed)?);
        Ok(self)
    }

    /// The list that etcd is given. As there, its signature, issuer and dates play no part.
    pub fn crl(mut self, file: &[u8]) -> Result<Self, InputError> {
        let crl = read_crls(file)?.swap_remove(0);
        self.every_etcd_reads_crl = is_der_sequence(file) && crl.version == 2;
        self.crl = Some(crl);
        Ok(self)
    }

    /// Judges a certificate with any intermediates after it, or a kubeconfig's.
    pub fn verify(&self, certificate_file: &[u8], now: Timestamp) -> Result<Verification, InputError> {
        if !self.common_names.is_empty() && !self.hostnames.is_empty() {
            return Err(InputError::call(
                "etcd does not start with both allowed common names and allowed host names: give one kind",
            ));
        }
        let presented = read_certificates_or_kubeconfig(certificate_file, Slot::Certificate, LEAF)?;
        let leaf = &presented[0];
        let usage = if self.purpose == Purpose::Server { SERVER_AUTH } else { CLIENT_AUTH };
        let mut findings = judge_leaf(leaf, usage, now);
        let path = find_path(&presented, &self.roots, &|path| judge_path(leaf, path, usage, now).len());
        match &path {
            Ok(path) => findings.extend(judge_path(leaf, path, usage, now)),
            Err(reason) => findings.push(Code::CaWrong.error(
                CA,
                format!("the certificate is not trusted: {reason}"),
                "put its intermediates after it and its CA in the bundle, or get it from a CA of the bundle",
            )),
        }
        findings.extend(
            self.judge_names(leaf).into_iter().chain(self.judge_serials(&presented)).chain(self.warnings(leaf)),
        );
        findings.extend(judge_unused(&presented[1..], path.as_deref().unwrap_or_default()));
        let identity = match self.purpose {
            Purpose::Client => Identity::at_api_server(&leaf.subject).map_err(|finding| findings.push(*finding)).ok(),
            Purpose::Peer | Purpose::Server => None,
        };

        let verdict = findings.iter().filter(|finding| finding.is_error()).fold(
            VerificationVerdict::Admitted,
            |so_far, error| {
                let is_open =
                    so_far != VerificationVerdict::Refused && OPEN_QUESTIONS.map(Code::as_str).contains(&error.code);
                if is_open { VerificationVerdict::Undecided } else { VerificationVerdict::Refused }
            },
        );
        let Identity { user, groups, uid } =
            identity.filter(|_| verdict != VerificationVerdict::Refused).unwrap_or_default();
        let is_etcd_client = self.crl.is_some() || !self.hostnames.is_empty() || !self.common_names.is_empty();
        Ok(Verification {
            verdict,
            summary: summary(verdict, self.purpose, is_etcd_client),
            user,
            groups,
            uid,
            findings: errors_first(findings),
            certificate: CertificateInfo::new(leaf),
            issuers: path.unwrap_or_default().iter().map(|ca| ca.subject.describe()).collect(),
        })
    }

    fn judge_names(&self, leaf: &ParsedCertificate) -> Vec<Finding> {
        let common_name = leaf.subject.common_name();
        let names = &leaf.alt_names;
        let mut findings = Vec::new();
        if !self.common_names.is_empty() && self.common_names.iter().all(|allowed| allowed != common_name) {
            let message = format!(
                "the common name is {}, and only exactly {} is let in",
                quoted(common_name),
                quoted_list(&self.common_names)
            );
            findings.push(Code::CommonNameNotAllowed.error(
                "subject.commonName",
                message,
                "get a certificate with an allowed name",
            ));
        }
        let help = "get a certificate with that name among its alternative names; the common name does not count";
        if !self.hostnames.is_empty() && !self.hostnames.iter().any(|host| is_valid_for(names, host)) {
            let message =
                format!("the certificate is valid for {}, not for {}", describe(names), quoted_list(&self.hostnames));
            findings.push(Code::HostnameNotAllowed.error("subjectAltName", message, help));
        } else if self.purpose == Purpose::Server && names.dns.is_empty() && names.ips.is_empty() {
            let message =
                "the certificate has no DNS name or IP address, so it is valid for no host that a client dials";
            findings.push(Code::AltNameMissing.error("subjectAltName", message, help));
        }
        findings.extend((self.purpose == Purpose::Peer).then(|| judge_source(names, self.source_ip)).flatten());
        findings
    }

    fn judge_serials(&self, presented: &[ParsedCertificate]) -> Vec<Finding> {
        let Some(crl) = &self.crl else { return Vec::new() };
        let who = match self.purpose {
            Purpose::Peer => "",
            Purpose::Client => ", so etcd refuses it; the API server reads no CRL, and does not",
            Purpose::Server => ", though only a client that reads the CRL will notice",
        };
        let revoked = |certificate: &ParsedCertificate| {
            let name = certificate.name();
            let serial = hex(&certificate.serial);
            let since = crl.entry(&certificate.serial)?.revoked_at;
            let message = format!("{name}, with the serial {serial}, was revoked at {since}{who}");
            Some(Code::CertificateRevoked.error(LEAF, message, "get a new certificate, for a new key"))
        };
        let message = "etcd 3.6 and later read only a version 2 list in DER, and with any other refuse everyone";
        let format = (!self.every_etcd_reads_crl)
            .then(|| Code::CrlFormat.warning("crl", message, "have csrkit write the list again, by revoking with it"));
        presented.iter().filter_map(revoked).chain(format).collect()
    }

    fn warnings(&self, leaf: &ParsedCertificate) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.purpose == Purpose::Peer && !leaf.has_extended_usage(SERVER_AUTH) {
            let message = "the certificate lacks server auth: it can call a member, but no member can call it";
            let help = "a member needs both usages; keep other certificates out with etcd's --peer-cert-allowed-cn";
            findings.push(Code::CertificateUsages.warning(LEAF, message, help));
        }
        if self.purpose != Purpose::Peer && self.source_ip.is_some() {
            let message = "only etcd's peer port looks at the address that a connection comes from";
            findings.push(Code::SourceIpUnchecked.warning("sourceIp", message, "leave it out"));
        }
        if self.purpose == Purpose::Client && leaf.subject.organizations().any(|group| group == MASTERS) {
            let message = "the group system:masters bypasses authorization, and nothing can revoke or restrict it";
            findings.push(Code::SubjectPrivileged.warning("subject.organizations", message, "keep this key offline"));
        }
        findings
    }
}

fn summary(verdict: VerificationVerdict, purpose: Purpose, is_etcd_client: bool) -> &'static str {
    match (purpose, verdict == VerificationVerdict::Admitted) {
        _ if verdict == VerificationVerdict::Undecided => {
            "Whether this certificate gets in depends on what csrkit cannot see."
        }
        (Purpose::Client, true) => "The API server would let this certificate in.",
        (Purpose::Client, false) if is_etcd_client => "A server with these settings would not let this certificate in.",
        (Purpose::Client, false) => "The API server would not let this certificate in.",
        (Purpose::Peer, true) => "etcd's peer port would let this certificate in.",
        (Purpose::Peer, false) => "etcd's peer port would not let this certificate in.",
        (Purpose::Server, true) => "A client would accept this certificate from a server.",
        (Purpose::Server, false) => "A client would not accept this certificate from a server.",
    }
}
