//! The problems in a CA's chain that would keep a certificate from being trusted.
//!
//! Kubernetes signs all the same, so for its signers these are warnings. A custom signer issues nothing.

use alloc::format;
use alloc::vec::Vec;

use super::authority::Authority;
use super::constraints::{common_name_violation, directory_violation, violations};
use super::grant::Grant;
use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::time::Timestamp;

const FIELD: &str = "ca";
const HELP_REISSUE: &str = "have that CA issued again, or sign with another";
const HELP_RENEW: &str = "renew that CA, and put it into the CA's file";

/// Returns the warnings for a certificate that is issued regardless, and lasts until `end`.
pub(super) fn chain_warnings(issuer: &Authority, grant: &Grant, now: Timestamp, end: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::from_iter(chain_problems(issuer, grant, now).into_iter().map(Finding::into_warning));
    for ca in issuer.chain().filter(|ca| ca.not_after < end) {
        let message = format!("the certificate is trusted only until the CA {} ends, at {}", ca.name(), ca.not_after);
        findings.push(Code::OutlivesCa.warning(FIELD, message, HELP_RENEW));
    }
    findings
}

impl Grant {
    /// Returns the errors for which peers would reject the certificate at `now`. Fails if the CA cannot sign.
    pub(crate) fn rejections(&self, issuer: &Authority, now: Timestamp) -> Result<Vec<Finding>, InputError> {
        let issuer = issuer.usable_at(now)?;
        let mut findings = chain_problems(&issuer, self, now);
        findings.retain(Finding::is_error);
        // Only OpenSSL applies these constraints, so Kubernetes' built-in signers do not warn of them.
        for (below, ca) in issuer.chain().enumerate() {
            findings.extend(common_name_violation(&self.subject, &self.alt_names, ca));
            let lower = issuer.chain().take(below).map(|lower| &lower.raw_subject);
            findings.extend(
                [&self.subject].into_iter().chain(lower).filter_map(|subject| directory_violation(subject, ca)),
            );
        }
        for ca in issuer.chain().filter(|ca| ca.not_after <= now) {
            let message =
                format!("the CA {} expired at {}, so nobody will accept the certificate", ca.name(), ca.not_after);
            findings.push(Code::CertificateExpired.error(FIELD, message, HELP_RENEW));
        }
        Ok(findings)
    }
}

fn chain_problems(issuer: &Authority, grant: &Grant, now: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (below, ca) in issuer.chain().enumerate() {
        findings.extend(violations(&grant.alt_names, ca));
        for lower in issuer.chain().take(below).filter(|lower| violations(&lower.alt_names, ca).is_some()) {
            let message = format!(
                "the name constraints of the CA {} do not allow the names of the CA {}",
                ca.name(),
                lower.name()
            );
            findings.push(Code::CaNameConstraint.error(FIELD, message, HELP_REISSUE));
        }
        if ca.not_before > now {
            let (name, start) = (ca.name(), ca.not_before);
            let message =
                format!("the CA {name} is not valid before {start}, so nobody will trust the certificate until then");
            let help = "check the clock, or sign with a CA that is valid now";
            findings.push(Code::CaNotYetValid.error(FIELD, message, help));
        }
        // A certificate with the usage `any` still works for its CA's usages, so any other missing usage comes first.
        let lacking = grant.usages.purposes().filter(|usage| !ca.has_extended_usage(usage));
        if let Some(usage) = lacking.min_by_key(|usage| *usage == "any") {
            let message = format!("the CA {} is not for {usage}, so neither is the certificate", ca.name());
            let finding = Code::CertificateUsages.error(FIELD, message, "sign with a CA that has that usage");
            findings.push(if usage == "any" { finding.into_warning() } else { finding });
        }
        let problem = match ca.why_no_ca() {
            None if ca.path_length.is_some_and(|allowed| allowed < below as i64) => {
                Some("allows fewer CAs below it than the chain has")
            }
            // Nobody verifies the signature of a root.
            None if ca.signature.uses_sha1() && !ca.is_self_issued() => {
                Some("is signed with SHA-1, which Go does not accept")
            }
            problem => problem,
        };
        if let Some(problem) = problem {
            findings.push(Code::CaWrong.error(FIELD, format!("the CA {} {problem}", ca.name()), HELP_REISSUE));
        }
        if let Some(defect) = ca.why_go_refuses().next() {
            let message = format!("Go refuses the CA {}: {defect}", ca.name());
            findings.push(Code::CertificateMalformed.error(FIELD, message, HELP_REISSUE));
        }
    }
    findings
}
