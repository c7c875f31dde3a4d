//! What in the CA's file would keep a certificate from being trusted. Kubernetes signs all the same.

use alloc::format;
use alloc::vec::Vec;

use super::authority::Authority;
use super::constraints::violations;
use super::grant::{Grant, LIFETIME_FIELD};
use crate::report::{Code, Finding};
use crate::time::Timestamp;

const FIELD: &str = "ca";
const ANOTHER: &str = "have that CA issued again, or sign with another";

/// Warns if a certificate cannot last until `wanted`.
pub(super) fn cut_short(issuer: &Authority, wanted: Timestamp) -> Option<Finding> {
    let end = issuer.not_after();
    (wanted > end).then(|| {
        let message = format!("the lifetime is cut short: the certificate ends with its CA at {end}, not at {wanted}");
        Code::LifetimeCutByCa.warning(LIFETIME_FIELD, message, "renew or replace the CA before then")
    })
}

pub(super) fn of_chain(issuer: &Authority, grant: &Grant, now: Timestamp, end: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (ca, below) in issuer.chain().zip(0..) {
        findings.extend(violations(&grant.alt_names, ca).map(Finding::into_warning));
        if ca.not_before > now {
            let name = ca.name();
            let start = ca.not_before;
            let message =
                format!("the CA {name} is not valid before {start}, so nobody will trust the certificate until then");
            findings.push(Code::CaNotYetValid.warning(
                FIELD,
                message,
                "check the clock, or sign with a CA that is valid now",
            ));
        }
        if ca.not_after < end {
            let message =
                format!("the certificate is trusted only until the CA {} ends, at {}", ca.name(), ca.not_after);
            findings.push(Code::OutlivesCa.warning(FIELD, message, "renew that CA, and put it into the CA's file"));
        }
        if let Some(usage) = grant.usages.purposes().find(|usage| !ca.has_extended_usage(usage)) {
            let message = format!("the CA {} is not for {usage}, so neither is the certificate", ca.name());
            findings.push(Code::CertificateUsages.warning(FIELD, message, "sign with a CA that has that usage"));
        }
        let is_too_long = ca.path_length.is_some_and(|allowed| allowed < below);
        if let Some(problem) = ca.why_no_ca().or(is_too_long.then_some("allows fewer CAs below it than the chain has"))
        {
            findings.push(Code::CaWrong.warning(FIELD, format!("the CA {} {problem}", ca.name()), ANOTHER));
        }
        if let Some(defect) = ca.why_go_refuses().next() {
            let message = format!("Go refuses the CA {}: {defect}", ca.name());
            findings.push(Code::CertificateMalformed.warning(FIELD, message, ANOTHER));
        }
    }
    findings
}
