//! The last step of a check, which makes `ok` mean that the same options would sign for the request's signer.
//!
//! The rules alone only warn of another signer, because a requester and the doctor need not serve any.

use alloc::format;
use alloc::vec::Vec;

use super::advice::RUN_A_CONTROLLER;
use super::options::Options;
use super::report::{Facts, KindFacts, PodFacts, Report};
use super::{history, pod};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{Code, Finding, Help, Severity, Stage, State, Verdict, errors_first};
use crate::request::{ParsedRequest, Request, Workloads};

const POD_POLICY_CODES: [Code; 4] =
    [Code::PolicyServiceAccount, Code::PolicyKey, Code::PodNameless, Code::PodNamesTooMany];

/// A request's history excuses neither a signer that the call does not serve, since anyone can write a status into a
/// file, nor a Pod that the policy would refuse at its next renewal.
pub(crate) fn conclude(request: &Request, mut report: Report, crypto: &dyn Crypto) -> Result<Report, InputError> {
    report.save_original();
    let mut refusals = Vec::from_iter(signer_refusal(&report));
    history::add(&mut report);
    match report.facts.kind {
        KindFacts::Csr(_) => {}
        KindFacts::Pod(pod) => refusals.extend(renewal_refusals(request, pod, &mut report, crypto)?),
    }
    Ok(with_refusals(report, refusals))
}

/// Concludes the check of a Pod that has no request, and so no history.
pub(super) fn conclude_mount(report: Report) -> Report {
    let refusals = Vec::from_iter(signer_refusal(&report));
    with_refusals(report, refusals)
}

/// Returns why signing with the same options would leave the request alone, because of its signer.
fn signer_refusal(report: &Report) -> Option<Finding> {
    let Facts { spec, options, kind, .. } = &*report.facts;
    let codes: &[Code] = match kind {
        KindFacts::Csr(_) => &[Code::SignerUnknown, Code::SignerNotServed],
        // A requester who is not the Pod's node stops the signing too.
        KindFacts::Pod(_) => &[Code::SignerUnknown, Code::SignerNotServed, Code::RequesterMismatch],
    };
    let refusal = match report.findings.iter().find(|finding| codes.contains(&finding.kind)) {
        Some(finding) => finding.clone(),
        None if report.verdict == Verdict::Accepted => spec.unnamed_unguarded_signer(options)?,
        None => return None,
    };
    if refusal.kind == Code::SignerUnknown && !refusal.is_error() && refusal.option.is_none() {
        let help = format!("{RUN_A_CONTROLLER}. To judge the request, give a policy that defines its signer");
        return Some(Code::SignerUnknown.error(refusal.field, refusal.message, Help::option("policy", help)));
    }
    Some(Finding { severity: Severity::Error, ..refusal })
}

/// Returns why the policy would refuse the Pod's next request, and says so in the summary.
#[inline(never)]
fn renewal_refusals(
    request: &Request,
    pod: PodFacts,
    report: &mut Report,
    crypto: &dyn Crypto,
) -> Result<Vec<Finding>, InputError> {
    let is_issued = report.state == Some(State::Issued);
    // The history has taken the Pod for deleted, but a List without any Pod must not clear a policy that refuses it.
    let may_exist =
        pod.may_be_unlisted && report.findings.is_empty() && (is_issued || report.state == Some(State::Pending));
    if !is_issued && !may_exist {
        return Ok(Vec::new());
    }
    let lacks_pod = may_exist || report.findings.iter().any(|finding| finding.kind == Code::PodMissing);
    let mut refusals =
        if lacks_pod { judge_claimed_pod(request, &report.facts.options, crypto)? } else { report.findings.clone() };
    refusals.retain(|finding| POD_POLICY_CODES.contains(&finding.kind));
    refusals.iter_mut().for_each(|finding| finding.severity = Severity::Error);
    if !refusals.is_empty() {
        report.summary = if may_exist {
            "The list has no Pods. If this one still exists, the policy would refuse it."
        } else {
            "This request has its certificate, but the policy would not give its Pod another."
        };
    }
    Ok(refusals)
}

/// Judges a pod's request as if its Pod were what the request says.
fn judge_claimed_pod(request: &Request, options: &Options, crypto: &dyn Crypto) -> Result<Vec<Finding>, InputError> {
    let ParsedRequest::Pod(object, _) = request.parse()? else { return Ok(Vec::new()) };
    let workloads = Workloads::new([object.claimed_pod()].into(), Vec::new());
    let mut findings = pod::judge(&object, &workloads, request.source(), options.clone(), crypto)?.findings;
    // Without the Pod's labels, nothing is known of its names.
    findings.retain(|finding| finding.kind != Code::PodNameless);
    Ok(findings)
}

/// Puts each refusal in the place of its warning, and adds the findings about the signer's policy.
fn with_refusals(mut report: Report, refusals: Vec<Finding>) -> Report {
    let Facts { spec, options, .. } = &*report.facts;
    let is_outside_policy = options.policy.is_some() && spec.custom.is_none();
    if let Some(refusal) = refusals.first()
        && is_outside_policy
        && matches!(report.verdict, Verdict::Accepted | Verdict::Failed)
    {
        (report.verdict, report.stage, report.message) = (Verdict::Ignored, Stage::Signer, refusal.message.clone());
        if report.state != Some(State::Issued) && report.setback().is_none() {
            report.summary = "A CA with this policy would leave this request alone.";
        }
    }
    let mut findings = core::mem::take(&mut report.findings);
    findings.retain(|finding| refusals.iter().all(|refusal| refusal.kind != finding.kind));
    findings.extend(refusals);
    findings.extend(spec.custom.iter().flat_map(|signer| &signer.findings).cloned());
    report.set_findings(errors_first(findings));
    report
}
