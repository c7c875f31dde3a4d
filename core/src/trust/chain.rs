//! Checks each certificate on a path, as `isValid` does in Go's `crypto/x509/verify.go`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::crypto::{Curve, PublicKey};
use crate::issue::violations;
use crate::report::{Code, Finding, Help};
use crate::text::listed;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

pub(super) const LEAF: &str = "certificate";
pub(super) const CA: &str = "ca";
const MAX_TLS_RSA_BITS: usize = 8192;

pub(super) fn judge_leaf(leaf: &ParsedCertificate, usage: &str, now: Timestamp) -> Vec<Finding> {
    let mut findings = judge_certificate(leaf, LEAF, &"the certificate", usage, now);
    let problem = match &leaf.key {
        Err(refused) => Some(refused.problem.clone()),
        Ok(PublicKey::Ecdsa { curve: Curve::P224, .. }) => Some("Go's TLS cannot use a P-224 key".into()),
        Ok(key) => {
            (key.bits() > MAX_TLS_RSA_BITS).then(|| format!("Go's TLS takes no RSA key over {MAX_TLS_RSA_BITS} bits"))
        }
    };
    findings
        .extend(problem.map(|problem| Code::KeyUnsupported.error(LEAF, problem, "get a certificate for a P-256 key")));
    findings
}

/// `path` has the CAs above the leaf, the trusted one last.
pub(super) fn judge_path(
    leaf: &ParsedCertificate,
    path: &[&ParsedCertificate],
    usage: &str,
    now: Timestamp,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ca in path {
        findings.extend(judge_certificate(ca, CA, &fmt::from_fn(|f| write!(f, "the CA {}", ca.name())), usage, now));
    }
    findings.extend(judge_links(leaf, path));
    if let Some(strict) = path.iter().chain([&leaf]).find(|link| link.demands_policy && !path.is_empty()) {
        let message =
            format!("{} demands an explicit certificate policy, which Go checks and csrkit does not", strict.name());
        findings.push(Code::PolicyUnchecked.error(CA, message, "try the certificate against the server itself"));
    }
    findings
}

/// Checks that each CA may sign the certificates below it.
pub(crate) fn judge_links(leaf: &ParsedCertificate, path: &[&ParsedCertificate]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (below, ca) in path.iter().enumerate() {
        let signed = below.checked_sub(1).map_or(leaf, |index| path[index]);
        let is_version_1_root = below + 1 == path.len() && ca.is_version_1;
        let problem = match ca.why_no_ca() {
            Some(problem) if !is_version_1_root => Some(problem),
            None if ca.is_version_1 && !is_version_1_root => Some("is of version 1, which only a trusted CA may be"),
            _ if ca.path_length.is_some_and(|allowed| allowed < below as i64) => {
                Some("allows fewer CAs below it than the chain has")
            }
            _ if signed.signature.uses_sha1() => Some("has signed with SHA-1, which Go does not accept"),
            _ if ca.is_same_entity(leaf) => Some("has the certificate's own name and key, which Go takes for a loop"),
            _ => None,
        };
        if let Some(problem) = problem {
            let help = "get a certificate from a CA that is fit to sign it";
            findings.push(Code::CaWrong.error(CA, format!("the CA {} {problem}", ca.name()), help));
        }
        findings.extend([&leaf].into_iter().chain(&path[..below]).filter_map(|lower| violations(&lower.alt_names, ca)));
    }
    findings
}

/// Go's TLS parses every certificate that is sent, even one that is not on the path.
pub(super) fn judge_unused(sent: &[ParsedCertificate], path: &[&ParsedCertificate]) -> Option<Finding> {
    let unused = sent.iter().find(|extra| !extra.defects.is_empty() && path.iter().all(|ca| ca.der != extra.der))?;
    let message = format!("Go refuses {}, which is sent along: {}", unused.name(), unused.defects[0]);
    Some(Code::CertificateMalformed.error(LEAF, message, "take it out of the certificate's file"))
}

fn judge_certificate(
    certificate: &ParsedCertificate,
    field: &'static str,
    name: &dyn fmt::Display,
    usage: &str,
    now: Timestamp,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(dates(certificate, field, name, "get a new certificate", now));
    for defect in certificate.why_go_refuses() {
        let message = format!("Go refuses {name}: {defect}");
        findings.push(Code::CertificateMalformed.error(field, message, "have it issued again without that"));
    }
    if !certificate.has_extended_usage(usage) {
        let message = format!("{name} is for {}, not for {usage}", listed(certificate.extended_usages.iter().cloned()));
        let help = format!("get a certificate with the usage \"{usage}\"");
        findings.push(Code::CertificateUsages.error(field, message, help));
    }
    findings
}

/// Returns an error if the certificate has expired or is not valid yet.
pub(crate) fn dates(
    certificate: &ParsedCertificate,
    field: &str,
    name: impl fmt::Display,
    help: impl Into<Help>,
    now: Timestamp,
) -> Option<Finding> {
    let field = String::from(field);
    if now > certificate.not_after {
        let message = format!("{name} expired at {}", certificate.not_after);
        return Some(Code::CertificateExpired.error(field, message, help));
    }
    (now < certificate.not_before).then(|| {
        let message = format!("{name} is not valid before {}", certificate.not_before);
        Code::CertificateNotYetValid.error(field, message, "check the clocks, here and where it was signed")
    })
}
