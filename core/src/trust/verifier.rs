//! Decides whether the API server or etcd would let a certificate in.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::chain::{CA, LEAF, judge_leaf, judge_path, judge_unused};
use super::hosts::{describe, judge_source, uncovered_hosts};
use super::identity::Identity;
use super::login::{self, judge_secret, presented_by};
use super::path::find_path_like_go;
use crate::crypto::{Crypto, Portable};
use crate::error::InputError;
use crate::read::{File, Kubeconfig, ReadFile, Slot, read_certificates, read_certificates_or_kubeconfig, read_crls};
use crate::report::{CertificateInfo, Code, Finding, Help, Purpose, VerificationVerdict, errors_first};
use crate::rules::{CLIENT_AUTH, MASTERS, SERVER_AUTH};
use crate::text::{hex, quoted, quoted_list};
use crate::time::Timestamp;
use crate::x509::{Crl, ParsedCertificate, is_one_der_value};

/// Only a DNS look-up or the server itself can settle these errors.
const UNDECIDABLE: [Code; 2] = [Code::SourceIpNeedsDns, Code::PolicyUnchecked];

/// What a certificate is presented as, and the flags of the server that gets it.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct VerifyOptions {
    /// A client of the API server, a server, or a caller at etcd's peer port.
    pub purpose: Purpose,
    /// As etcd's `--peer-cert-allowed-cn`. An empty list or name is an error.
    pub allowed_common_names: Option<Vec<String>>,
    /// As etcd's `--peer-cert-allowed-hostname`; for a server, the name that is dialled. An empty list or name is an
    /// error.
    pub allowed_hostnames: Option<Vec<String>>,
    /// Where the connection comes from, which only etcd's peer port looks at.
    pub source_ip: Option<String>,
    /// The revocation list that etcd is given.
    pub crl: Option<File>,
    /// The context of a kubeconfig, if not its current one.
    pub context: Option<String>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// Verifies certificates as one end of a TLS connection would, with its CAs and flags.
#[derive(Clone, Debug)]
pub struct Verifier {
    roots: Vec<ParsedCertificate>,
    purpose: Purpose,
    common_names: Option<Vec<String>>,
    hostnames: Option<Vec<String>>,
    source_ip: Option<IpAddr>,
    crl: Option<Crl>,
    /// The finding about the encoding of the list, if some release of etcd cannot read it.
    crl_format: Option<Finding>,
    context: Option<String>,
    /// The bundle is kept if it is a kubeconfig, because its CAs then depend on the context.
    kubeconfig: Option<Kubeconfig>,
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
    /// Whether the verdict is `admitted`.
    pub ok: bool,
}

/// Says whether the API server or etcd would accept a certificate, and as which user.
///
/// `read` opens the files that a kubeconfig names, if the host has files. `options.now` overrides `now`.
pub fn verify(
    certificate: &File,
    ca_bundle: &File,
    options: VerifyOptions,
    read: Option<ReadFile<'_>>,
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Result<Verification, InputError> {
    let mut verifier =
        ca_bundle.parse(|file| Verifier::in_context(file, options.purpose, options.context.as_deref()))?;
    verifier.common_names = options.allowed_common_names.map(parse_allow_list);
    verifier.hostnames = options.allowed_hostnames.map(parse_allow_list);
    if let Some(address) = &options.source_ip {
        verifier = verifier.source_ip(address)?;
    }
    if let Some(crl) = &options.crl {
        verifier = crl.parse(|file| verifier.crl(file)).map_err(|error| error.with_option("crl"))?;
    }
    certificate.parse(|file| verifier.judge(file, read, options.now.unwrap_or(now), crypto))
}

impl Verifier {
    /// Trusts every certificate of the bundle, or the CAs of a kubeconfig.
    pub fn new(bundle_file: &[u8], purpose: Purpose) -> Result<Self, InputError> {
        Self::in_context(bundle_file, purpose, None)
    }

    fn in_context(bundle_file: &[u8], purpose: Purpose, context: Option<&str>) -> Result<Self, InputError> {
        let mut verifier = Self {
            roots: Vec::new(),
            purpose,
            common_names: None,
            hostnames: None,
            source_ip: None,
            crl: None,
            crl_format: None,
            context: None,
            kubeconfig: Kubeconfig::detect(bundle_file).transpose()?,
        };
        // The named context comes first, because a kubeconfig's current one may be missing or have no CA.
        if let Some(name) = context {
            verifier = verifier.context(name)?;
        }
        if verifier.roots.is_empty() {
            verifier.roots = read_certificates_or_kubeconfig(bundle_file, Slot::ServerCa, "CA certificate")?;
        }
        Ok(verifier)
    }

    /// The common name must be one of these, as with `--peer-cert-allowed-cn`. Each may be a list with commas.
    /// An empty list or an empty name makes [`verify`](Self::verify) return an error.
    #[must_use]
    pub fn allowed_common_names<T: Into<String>>(mut self, names: impl IntoIterator<Item = T>) -> Self {
        self.common_names = Some(parse_allow_list(names));
        self
    }

    /// It must be valid for one of these, as with `--peer-cert-allowed-hostname`; a server's, for the name dialled.
    /// An empty list or an empty name makes [`verify`](Self::verify) return an error.
    #[must_use]
    pub fn allowed_hostnames<T: Into<String>>(mut self, names: impl IntoIterator<Item = T>) -> Self {
        self.hostnames = Some(parse_allow_list(names));
        self
    }

    /// Sets the address that the connection comes from, which only etcd's peer port checks.
    pub fn source_ip(mut self, address: &str) -> Result<Self, InputError> {
        let malformed = |_| InputError::invalid("sourceIp", format!("the IP address {} is malformed", quoted(address)));
        self.source_ip = Some(address.parse().map_err(malformed)?);
        Ok(self)
    }

    /// Sets the revocation list. Like etcd, this ignores the list's signature, issuer and dates.
    pub fn crl(mut self, file: &[u8]) -> Result<Self, InputError> {
        let crl = read_crls(file)?.swap_remove(0);
        self.crl_format = judge_crl_format(file, &crl, self.purpose);
        self.crl = Some(crl);
        Ok(self)
    }

    /// Judges this context of a kubeconfig, in the place of its current one.
    pub fn context(mut self, name: &str) -> Result<Self, InputError> {
        if let Some(kubeconfig) = &mut self.kubeconfig
            && kubeconfig.use_context(name).is_ok()
        {
            self.roots = read_certificates(&kubeconfig.require(Slot::ServerCa, "CA certificate")?, "CA certificate")?;
        }
        self.context = Some(name.into());
        Ok(self)
    }

    /// Judges a certificate with any intermediates after it, or a kubeconfig's.
    pub fn verify(&self, certificate_file: &[u8], now: Timestamp) -> Result<Verification, InputError> {
        self.judge(certificate_file, None, now, &Portable)
    }

    /// Works like [`verify`](Self::verify), and opens the files that a kubeconfig names with `read`.
    pub fn verify_with_files(
        &self,
        certificate_file: &[u8],
        read: ReadFile<'_>,
        now: Timestamp,
    ) -> Result<Verification, InputError> {
        self.judge(certificate_file, Some(read), now, &Portable)
    }

    /// Returns the chain that the file presents, and the findings about its key or its kubeconfig.
    fn presented(
        &self,
        file: &[u8],
        read: Option<ReadFile<'_>>,
        crypto: &dyn Crypto,
    ) -> Result<(Vec<ParsedCertificate>, Vec<Finding>), InputError> {
        match (Kubeconfig::detect(file).transpose()?, &self.context) {
            (Some(mut kubeconfig), context) => {
                if let Some(name) = context {
                    kubeconfig.use_context(name)?;
                }
                presented_by(&kubeconfig, read, crypto)
            }
            (None, Some(name)) if self.kubeconfig.as_ref().is_none_or(|held| held.current_context() != Some(name)) => {
                let message = format!("neither file is a kubeconfig with the context {}", quoted(name));
                Err(InputError::invalid("context", message))
            }
            (None, _) => {
                let chain = read_certificates_or_kubeconfig(file, Slot::Certificate, LEAF)?;
                let findings = Vec::from_iter(judge_secret(file, &chain[0], crypto));
                Ok((chain, findings))
            }
        }
    }

    fn judge(
        &self,
        certificate_file: &[u8],
        read: Option<ReadFile<'_>>,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<Verification, InputError> {
        check_allow_list("allowedCommonNames", self.common_names.as_deref())?;
        check_allow_list("allowedHostnames", self.hostnames.as_deref())?;
        if self.common_names.is_some() && self.hostnames.is_some() {
            let message = "etcd does not start with both allowed common names and allowed host names: give one kind";
            return Err(InputError::call(message));
        }
        let (presented, mut findings) = self.presented(certificate_file, read, crypto)?;
        let leaf = &presented[0];
        let usage = if self.purpose == Purpose::Server { SERVER_AUTH } else { CLIENT_AUTH };
        findings.extend(judge_leaf(leaf, usage, now));
        let findings_of = |path: &[&ParsedCertificate]| judge_path(leaf, path, usage, now);
        let path = find_path_like_go(&presented, &self.roots, &findings_of, crypto);
        match &path {
            Ok(path) => findings.extend(findings_of(path)),
            Err(reason) => {
                let help = "put its intermediates after it and its CA in the bundle, or get it from a CA of the bundle";
                findings.push(Code::CaWrong.error(CA, format!("the certificate is not trusted: {reason}"), help));
            }
        }
        findings.extend(self.judge_names(leaf));
        findings.extend(self.judge_serials(&presented));
        findings.extend(self.warnings(leaf));
        findings.extend(judge_unused(&presented[1..], path.as_deref().unwrap_or_default()));
        let identity = match self.purpose {
            Purpose::Client => Identity::at_api_server(&leaf.subject).map_err(|finding| findings.push(*finding)).ok(),
            Purpose::Peer | Purpose::Server => None,
        };

        let errors = || findings.iter().filter(|finding| finding.is_error());
        let (verdict, identity) = if errors().any(|error| !UNDECIDABLE.contains(&error.kind)) {
            (VerificationVerdict::Refused, None)
        } else if errors().next().is_some() {
            (VerificationVerdict::Undecided, identity)
        } else {
            (VerificationVerdict::Admitted, identity)
        };
        let Identity { user, groups, uid } = identity.unwrap_or_default();
        Ok(Verification {
            verdict,
            summary: self.summary(verdict, &findings),
            user,
            groups,
            uid,
            findings: errors_first(findings),
            certificate: CertificateInfo::new(leaf),
            issuers: path.unwrap_or_default().iter().map(|ca| ca.subject.describe()).collect(),
            ok: verdict == VerificationVerdict::Admitted,
        })
    }

    fn summary(&self, verdict: VerificationVerdict, findings: &[Finding]) -> &'static str {
        use VerificationVerdict::{Admitted, Refused, Undecided};
        if findings.iter().any(|finding| finding.is_error() && finding.field == login::FIELD) {
            return "kubectl could not log in with this kubeconfig.";
        }
        let is_etcd_client = self.crl.is_some() || self.hostnames.is_some() || self.common_names.is_some();
        match (self.purpose, verdict) {
            (_, Undecided) => "Whether this certificate gets in depends on what csrkit cannot see.",
            (Purpose::Client, Admitted) => "The API server would let this certificate in.",
            (Purpose::Client, Refused) if is_etcd_client => {
                "A server with these settings would not let this certificate in."
            }
            (Purpose::Client, Refused) => "The API server would not let this certificate in.",
            (Purpose::Peer, Admitted) => "etcd's peer port would let this certificate in.",
            (Purpose::Peer, Refused) => "etcd's peer port would not let this certificate in.",
            (Purpose::Server, Admitted) if self.hostnames.is_none() => {
                "A client would accept this certificate only if it calls the server by one of the certificate's names."
            }
            (Purpose::Server, Admitted) => "A client would accept this certificate from a server.",
            (Purpose::Server, Refused) => "A client would not accept this certificate from a server.",
        }
    }

    fn judge_names(&self, leaf: &ParsedCertificate) -> Vec<Finding> {
        let common_name = leaf.subject.common_name();
        let names = &leaf.alt_names;
        let mut findings = Vec::new();
        if let Some(allowed) = &self.common_names
            && allowed.iter().all(|name| name != common_name)
        {
            let allowed = quoted_list(allowed);
            let message = format!("the common name is {}, and only exactly {allowed} is let in", quoted(common_name));
            let help = "get a certificate with an allowed name";
            findings.push(Code::CommonNameNotAllowed.error("subject.commonName", message, help));
        }
        let help = "get a certificate with that name among its alternative names; the common name does not count";
        if let Some(hosts) = &self.hostnames
            && uncovered_hosts(names, hosts).len() == hosts.len()
        {
            let message = format!("the certificate is valid for {}, not for {}", describe(names), quoted_list(hosts));
            findings.push(Code::HostnameNotAllowed.error("subjectAltName", message, help));
        } else if self.purpose == Purpose::Server && names.dns.is_empty() && names.ips.is_empty() {
            let message =
                "the certificate has no DNS name or IP address, so it is valid for no host that a client dials";
            findings.push(Code::AltNameMissing.error("subjectAltName", message, help));
        } else if self.purpose == Purpose::Server && self.hostnames.is_none() {
            let message =
                format!("no host name was checked, and the certificate is valid only for {}", describe(names));
            let help = Help::option("allowedHostnames", "give the name or the address that clients connect to");
            findings.push(Code::HostnameUnchecked.warning("subjectAltName", message, help));
        }
        if self.purpose == Purpose::Peer {
            findings.extend(judge_source(names, self.source_ip));
        }
        findings
    }

    fn judge_serials(&self, presented: &[ParsedCertificate]) -> Vec<Finding> {
        let Some(crl) = &self.crl else { return Vec::new() };
        let consequence = match self.purpose {
            Purpose::Peer => "",
            Purpose::Client => ", so etcd refuses it; the API server reads no CRL, and does not",
            Purpose::Server => ", though only a client that reads the CRL will notice",
        };
        let revoked = |certificate: &ParsedCertificate| {
            let name = certificate.name();
            let serial = hex(&certificate.serial);
            let since = crl.entry(&certificate.serial)?.revoked_at;
            let message = format!("{name}, with the serial {serial}, was revoked at {since}{consequence}");
            Some(Code::CertificateRevoked.error(LEAF, message, "get a new certificate, for a new key"))
        };
        presented.iter().filter_map(revoked).chain(self.crl_format.clone()).collect()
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

/// A release of etcd that cannot read the list's file refuses every connection.
fn judge_crl_format(file: &[u8], crl: &Crl, purpose: Purpose) -> Option<Finding> {
    let help = "have csrkit write the list again, by revoking with it";
    let is_der = is_one_der_value(file) && crl.is_start_of(file);
    if is_der && crl.version == 2 {
        return None;
    }
    // Go's old `ParseCRL` looks for PEM only at the very start.
    if is_der || file.starts_with(b"-----BEGIN X509 CRL") {
        let message = "etcd 3.6 and later read only a version 2 list in DER, and with any other refuse everyone";
        return Some(Code::CrlFormat.warning("crl", message, help));
    }
    let message = "the list is bare base64, or has something around it: etcd cannot read that, and refuses everyone";
    let finding = Code::CrlFormat.error("crl", message, help);
    Some(if purpose == Purpose::Server { finding.into_warning() } else { finding })
}

/// Splits each entry at its commas, as etcd does with its flags. A name that contains a comma is written `a\,b`.
fn parse_allow_list<T: Into<String>>(entries: impl IntoIterator<Item = T>) -> Vec<String> {
    let split = |entry: T| {
        let entry = entry.into().replace("\\,", "\0");
        Vec::from_iter(entry.split(',').map(|name| name.replace('\0', ",")))
    };
    entries.into_iter().flat_map(split).collect()
}

/// A list that came out empty was meant to restrict, but etcd would take it for no restriction. An empty name would
/// match every certificate that has no common name.
fn check_allow_list(option: &'static str, names: Option<&[String]>) -> Result<(), InputError> {
    let problem = match names {
        Some([]) => "the list of allowed names is empty: give at least one name, or leave the option out to allow all",
        Some(names) if names.iter().any(|name| name.trim().is_empty()) => {
            "an allowed name is empty: look for an unset variable or a stray comma"
        }
        _ => return Ok(()),
    };
    Err(InputError::invalid(option, problem))
}
