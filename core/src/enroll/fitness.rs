//! Whether a certificate is what its holder needs, and whether its peers trust it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Template;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::rules::{CLIENT_AUTH, SERVER_AUTH};
use crate::text::listed;
use crate::time::{MINUTE, Timestamp};
use crate::trust::{find_path, judge_links};
use crate::x509::ParsedCertificate;

pub(super) const FIELD: &str = "certificate";
pub(super) const RENEW: &str = "get a new certificate";
/// How far a signer's clock may be ahead of ours. Kubernetes' signers backdate by as much.
const CLOCK_SKEW: i64 = 5 * MINUTE as i64;

/// Keeps the usages that a TLS peer checks. A signer may drop the others.
pub(super) fn purposes_among(mut usages: Vec<String>) -> Vec<String> {
    usages.retain(|usage| [CLIENT_AUTH, SERVER_AUTH].contains(&usage.as_str()));
    usages
}

/// Reports what the certificate lacks, and whether Go refuses it. It fails only if the template is invalid.
pub(super) fn judge_contents(
    leaf: &ParsedCertificate,
    template: Option<&Template>,
    purposes: &[String],
) -> Result<Vec<Finding>, InputError> {
    let names = template.map(|template| template.missing(leaf)).transpose()?.unwrap_or_default();
    let usages = purposes.iter().filter(|usage| !leaf.has_extended_usage(usage));
    let usages = usages.map(|usage| format!("the usage {usage}")).collect();
    let mut findings = Vec::new();
    for (code, missing) in [(Code::TemplateUnmet, names), (Code::CertificateUsages, usages)] {
        if !missing.is_empty() {
            findings.push(code.error(FIELD, format!("the certificate lacks {}", listed(missing)), RENEW));
        }
    }
    if let Some(defect) = leaf.why_go_refuses().next() {
        findings.push(Code::CertificateMalformed.error(FIELD, format!("Go refuses the certificate: {defect}"), RENEW));
    }
    Ok(findings)
}

/// Reports that the certificate has expired, or starts later than clock skew explains.
pub(super) fn judge_dates(leaf: &ParsedCertificate, now: Timestamp) -> Option<Finding> {
    let (code, problem) = date_problem(leaf, now)?;
    Some(code.error(FIELD, format!("the certificate {problem}"), RENEW))
}

/// Reports that a peer with these `roots` would not trust the chain for these purposes.
pub(super) fn judge_trust(
    chain: &[ParsedCertificate],
    roots: &[ParsedCertificate],
    purposes: &[String],
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Option<Finding> {
    let problems = |path: &[&ParsedCertificate]| -> Vec<String> {
        let ca_problems = path.iter().filter_map(|ca| ca_problem(ca, purposes, now));
        let link_problems = judge_links(&chain[0], path).into_iter().map(|finding| finding.message);
        ca_problems.chain(link_problems).collect()
    };
    let problem = match find_path(chain, roots, &|path| problems(path).len(), crypto) {
        Ok(path) => problems(&path).into_iter().next()?,
        Err(problem) => problem,
    };
    let message = format!("the CA file does not trust the certificate: {problem}");
    Some(Code::CaWrong.error("ca", message, "get a new certificate from a CA of the file"))
}

/// Whether the first of `cas` has taken over from the certificate's issuer, which is among the others.
pub(super) fn has_successor_in(leaf: &ParsedCertificate, cas: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
    let [first, others @ ..] = cas else { return false };
    let is_predecessor = |ca: &&ParsedCertificate| {
        ca.raw_key != first.raw_key && ca.not_before <= first.not_before && first.is_named_after(ca)
    };
    others.iter().filter(is_predecessor).any(|ca| leaf.is_signed_by(ca, crypto))
}

pub(super) fn date_problem(certificate: &ParsedCertificate, now: Timestamp) -> Option<(Code, String)> {
    let ParsedCertificate { not_before, not_after, .. } = certificate;
    if now >= *not_after {
        return Some((Code::CertificateExpired, format!("expired at {not_after}")));
    }
    (now.unix() + CLOCK_SKEW < not_before.unix()).then(|| {
        let problem = format!("is not valid before {not_before}: check the clocks, here and at the signer");
        (Code::CertificateNotYetValid, problem)
    })
}

fn ca_problem(ca: &ParsedCertificate, purposes: &[String], now: Timestamp) -> Option<String> {
    let missing = purposes.iter().find(|purpose| !ca.has_extended_usage(purpose));
    let problem = date_problem(ca, now)
        .map(|(_, problem)| problem)
        .or_else(|| missing.map(|purpose| format!("is not for {purpose}")))
        .or_else(|| ca.why_go_refuses().next().map(|defect| format!("is one that Go refuses: {defect}")))?;
    Some(format!("the CA {} {problem}", ca.name()))
}
