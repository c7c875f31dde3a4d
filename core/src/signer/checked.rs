//! The two results of the gate: a request that may be signed, and one that gets no certificate.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use rand_core::TryCryptoRng;

use crate::error::InputError;
use crate::issue::{Authority, Grant, Unsigned, prepare_certificate};
use crate::objects::Condition;
use crate::report::{Code, Finding, Stage, Verdict, joined_messages, passes};
use crate::rules::{KindFacts, Report};
use crate::text::printable;
use crate::time::Timestamp;
use crate::x509::Name;

/// A request that has passed every rule, and that the caller may sign.
#[derive(Clone, Debug)]
pub struct Checked {
    pub(super) report: Report,
    pub(super) subject: Name,
    pub(super) grant: Grant,
}

/// A request that gets no certificate.
#[derive(Clone, Debug)]
pub struct Refused {
    report: Box<Report>,
    /// Whether it is only for another signer, or not waiting for a certificate.
    pub(super) is_routine: bool,
    is_for_ca: bool,
}

/// Why there is no certificate. Every host has exactly these two kinds of error.
#[derive(Clone, Debug)]
pub enum Error {
    /// The input, the call or the CA is unusable.
    Input(InputError),
    /// The request was judged, and refused or left alone.
    Refused(Refused),
}

impl Checked {
    /// The report that it came from.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The subject that the certificate will have, such as `O=system:nodes, CN=system:node:a`.
    pub fn subject(&self) -> String {
        Name::join(self.subject.issued())
    }

    /// A custom signer refuses a certificate that peers would reject, since it would replace one that works.
    pub(super) fn prepare<R: TryCryptoRng + ?Sized>(
        &self,
        ca: &Authority,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, Error> {
        if self.report.facts.spec.has_own_rules() {
            let errors = self.grant.rejections(ca, now)?;
            if !errors.is_empty() {
                return Err(Refused::for_ca(self.report.clone(), errors).into());
            }
        }
        Ok(prepare_certificate(&self.grant, Some(ca), self.report.findings.clone(), now, rng)?)
    }

    /// Refuses if a strict call has any warning. The findings are those of the request or of its certificate.
    pub(super) fn require_passing(&self, findings: &[Finding], is_strict: bool) -> Result<(), Refused> {
        if passes(findings, is_strict) {
            return Ok(());
        }
        Err(Refused::for_warnings(self.report.clone(), findings.to_vec()))
    }
}

impl Refused {
    /// The verdict, and every finding.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Whether time alone may end the refusal, because a CA is not valid yet.
    #[doc(hidden)]
    pub fn is_transient(&self) -> bool {
        self.report.findings.iter().any(|finding| finding.kind == Code::CaNotYetValid)
    }

    /// Whether the rules allow the request, and only the CA stands in its way.
    #[doc(hidden)]
    pub fn is_for_ca(&self) -> bool {
        self.is_for_ca
    }

    /// Whether the refusal is no failure of a batch. A cluster's List is full of requests that are for other signers,
    /// or are not waiting for a certificate.
    #[doc(hidden)]
    pub fn is_passed_over(&self) -> bool {
        self.is_routine && self.report.facts.is_list_item
    }

    /// Returns the condition that the signer writes, if the request breaks its rules.
    pub(super) fn condition(&self, now: Timestamp) -> Option<Condition> {
        let (kind, reason) = match self.report.facts.kind {
            _ if self.report.verdict != Verdict::Failed => return None,
            // These are the words of `pkg/controller/certificates/signer/signer.go`.
            KindFacts::Csr(_) => ("Failed", "SignerValidationFailure"),
            KindFacts::Pod(pod) => ("Denied", pod.denial_reason),
        };
        Some(Condition { last_update_time: Some(now), ..Condition::new(kind, reason, &self.report.message) })
    }

    /// Refuses the request for the reason that its verdict gives.
    pub(crate) fn by_verdict(mut report: Report) -> Self {
        report.ok = false;
        let is_stuck = match report.facts.kind {
            KindFacts::Csr(_) => false,
            // A pod's request that waits for another policy or a missing Pod is ignored too, but needs attention.
            KindFacts::Pod(_) => report.has_errors(),
        };
        let is_routine = report.facts.verdict == Verdict::Ignored && !is_stuck;
        Self { report: Box::new(report), is_routine, is_for_ca: false }
    }

    /// Whatever the merits of its spec, the signer leaves the request alone.
    pub(super) fn left_alone(mut report: Report, reason: Finding) -> Self {
        let message = reason.message.clone();
        let mut findings = core::mem::take(&mut report.findings);
        findings.retain(|finding| finding.kind != reason.kind);
        findings.insert(findings.partition_point(Finding::is_error), reason);
        Self { report: ignored(report, message, findings), is_routine: true, is_for_ca: false }
    }

    /// The request is fine, and stays pending until the CA or the policy changes.
    fn for_ca(mut report: Report, mut errors: Vec<Finding>) -> Self {
        let message = joined_messages(&errors);
        errors.append(&mut report.findings);
        let mut report = ignored(report, message, errors);
        report.summary = "The signer leaves this request pending, since peers would reject a certificate from this CA.";
        Self { report, is_routine: false, is_for_ca: true }
    }

    pub(crate) fn for_warnings(report: Report, warnings: Vec<Finding>) -> Self {
        let message = "the request has a warning, and the call is strict".into();
        Self { report: ignored(report, message, warnings), is_routine: false, is_for_ca: false }
    }
}

/// Turns a report into that of a signer that writes nothing.
fn ignored(judged: Report, message: String, findings: Vec<Finding>) -> Box<Report> {
    let verdict = Verdict::Ignored;
    let mut report =
        Report { verdict, stage: Stage::Signer, summary: verdict.summary(judged.state), message, ..judged };
    report.set_findings(findings);
    report.ok = false;
    Box::new(report)
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl From<Refused> for Error {
    fn from(refused: Refused) -> Self {
        Self::Refused(refused)
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.report.verdict, printable(&self.report.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::Refused(refused) => refused.fmt(f),
        }
    }
}

impl core::error::Error for Refused {}
impl core::error::Error for Error {}
