//! The last step of a check, which makes `ok` mean that the same options would sign for the request's signer.
//!
//! The rules alone only warn of another signer, because a requester and the doctor need not serve any.

use alloc::vec::Vec;

use super::claims::judge_claims;
use super::report::{Facts, Report};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::read::Request;
use crate::report::{Code, Finding, Severity, Stage, State, Verdict, errors_first};

const SIGNER_CODES: [Code; 2] = [Code::SignerUnknown, Code::SignerNotServed];
const POD_POLICY_CODES: [Code; 4] =
    [Code::PolicyServiceAccount, Code::PolicyKey, Code::PodNameless, Code::PodNamesTooMany];

/// `add_history` tells what has happened to a cluster's request. That excuses neither a signer that the call does not
/// serve, since anyone can write a status into a file, nor a Pod that the policy would refuse at its next renewal.
pub(crate) fn conclude(
    request: &Request,
    judged: Report,
    add_history: impl FnOnce(Report) -> Report,
    crypto: &dyn Crypto,
) -> Result<Report, InputError> {
    let mut refusals = Vec::from_iter(signer_refusal(&judged));
    let mut report = add_history(judged);
    let is_issued = report.pod.is_some() && report.state == Some(State::Issued);
    // The history has taken the Pod for deleted, but a List without any Pod must not clear a policy that refuses it.
    let may_exist = report.facts.pod.as_ref().is_some_and(|pod| pod.may_be_unlisted)
        && report.findings.is_empty()
        && (is_issued || report.state == Some(State::Pending));
    if is_issued || may_exist {
        let of_policy = match may_exist || has_code(&report.findings, Code::PodMissing) {
            true => pod_refusals(&judge_claims(request, &report.facts.options, crypto)?),
            false => pod_refusals(&report),
        };
        if !of_policy.is_empty() {
            report.summary = match may_exist {
                true => "The list has no Pods. If this one still exists, the policy would refuse it.",
                false => "This request has its certificate, but the policy would not give its Pod another.",
            };
        }
        refusals.extend(of_policy);
    }
    Ok(with_refusals(report, refusals))
}

/// The same for a Pod that has no request, and so no history.
pub(super) fn conclude_mount(report: Report) -> Report {
    let refusals = Vec::from_iter(signer_refusal(&report));
    with_refusals(report, refusals)
}

impl Report {
    /// Whether the request is another signer's business, so that a host may pass over it in a cluster's List.
    ///
    /// A pod's signer in the domain of one of the policy's, or above or below it, is not: the policy has probably
    /// dropped or renamed it.
    pub fn is_for_another_signer(&self) -> bool {
        let Facts { spec, options, .. } = &*self.facts;
        let is_in_policys_domain = || {
            let mut names = options.policy.iter().flat_map(|policy| policy.signer_names());
            names.any(|name| is_in_domain_of(name, &spec.signer_name) || is_in_domain_of(&spec.signer_name, name))
        };
        match spec.signer() {
            _ if matches!(self.verdict, Verdict::Invalid | Verdict::Forbidden) => false,
            _ if !spec.is_served(options) => true,
            _ if spec.custom.is_some() => false,
            _ if self.pod.is_some() => !is_in_policys_domain(),
            Some(_) if options.policy.is_some() => true,
            Some(_) => self.verdict == Verdict::Accepted && spec.unnamed_unguarded_signer(options).is_some(),
            // Nobody serves a misspelt built-in signer.
            None => domain_of(&spec.signer_name) != "kubernetes.io",
        }
    }
}

/// Why signing with the same options would leave the request alone, because of its signer.
fn signer_refusal(report: &Report) -> Option<Finding> {
    let Facts { spec, options, .. } = &*report.facts;
    // For a pod, a requester who is not its node stops the signing too.
    let is_refusal = |finding: &&Finding| {
        is_among(finding, &SIGNER_CODES) || report.pod.is_some() && finding.kind == Code::RequesterMismatch
    };
    let unguarded = || spec.unnamed_unguarded_signer(options).filter(|_| report.verdict == Verdict::Accepted);
    let mut refusal = report.findings.iter().find(is_refusal).cloned().or_else(unguarded)?;
    if refusal.kind == Code::SignerUnknown && !refusal.is_error() && refusal.option.is_none() {
        refusal.help.push_str(". To judge the request, give a policy that defines its signer");
        refusal.option = Some("policy");
    }
    Some(Finding { severity: Severity::Error, ..refusal })
}

fn pod_refusals(report: &Report) -> Vec<Finding> {
    let refusals = report.findings.iter().filter(|finding| is_among(finding, &POD_POLICY_CODES));
    refusals.map(|finding| Finding { severity: Severity::Error, ..finding.clone() }).collect()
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

fn has_code(findings: &[Finding], code: Code) -> bool {
    findings.iter().any(|finding| finding.kind == code)
}

fn is_among(finding: &Finding, codes: &[Code]) -> bool {
    codes.contains(&finding.kind)
}

fn domain_of(signer: &str) -> &str {
    signer.split('/').next().unwrap_or_default()
}

fn is_in_domain_of(signer: &str, other: &str) -> bool {
    domain_of(signer).strip_suffix(domain_of(other)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
