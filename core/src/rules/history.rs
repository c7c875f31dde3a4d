//! Adds to a check's report what has happened to a cluster's request. A signer goes by the state alone.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use super::builtin::KUBELET_SERVING;
use super::report::{Facts, KindFacts, PodFacts, Report, Stored};
use crate::objects::Condition;
use crate::report::{Code, Finding, Help, State, Verdict, errors_first};
use crate::text::{quoted, quoted_up_to};
use crate::time::MINUTE;

const FIELD: &str = "status";
/// A signer that works takes well under a second.
const STUCK_AFTER_SECONDS: i64 = MINUTE as i64;
const MAX_REASON_LEN: usize = 300;
/// These advise on approving or signing, which no longer matters once there is a certificate.
const BEFORE_ISSUANCE: [Code; 3] = [Code::RequesterMismatch, Code::SignerUnknown, Code::SignerNotServed];

/// The history goes into the summary, and before the other warnings. The verdict still judges the spec.
pub(super) fn add(report: &mut Report) {
    match report.facts.kind {
        KindFacts::Csr(_) => add_for_csr(report),
        KindFacts::Pod(pod) => {
            add_for_pod(report);
            excuse_obsolete(report, pod);
        }
    }
}

fn add_for_csr(report: &mut Report) {
    let Some(stored) = &report.facts.stored else { return };
    let mut findings = mem::take(&mut report.findings);
    let spec = &report.facts.spec;
    let retry = || {
        Help::from("fix the cause, and then delete the request and create it anew")
            .with_commands(spec.kubectl("delete csr"))
    };
    if stored.state == State::Issued {
        findings.retain(|finding| !BEFORE_ISSUANCE.contains(&finding.kind));
        report.summary = match report.verdict {
            Verdict::Accepted => report.summary,
            Verdict::Ignored => {
                report.message = format!("it is for the signer {}", quoted(&spec.signer_name));
                "This request has its certificate, from a signer whose rules csrkit was not given."
            }
            _ => "This request has its certificate, although it breaks the rules that csrkit knows.",
        };
    } else if let Some((summary, finding)) = rejection(stored, &retry).or_else(|| delay(&report.facts, stored)) {
        report.summary = summary;
        findings.insert(findings.partition_point(Finding::is_error), finding);
    }
    report.set_findings(findings);
}

fn add_for_pod(report: &mut Report) {
    let Some(stored) = &report.facts.stored else { return };
    // The request has its answer, so it no longer matters whether its Pod and Services are given. Once it is issued,
    // nothing that has happened to the Pod is a fault of the request.
    let soften = |finding: Finding| {
        if stored.state == State::Issued || finding.kind == Code::PodMissing { finding.into_warning() } else { finding }
    };
    let relevant = report.findings.drain(..).filter(|finding| finding.kind != Code::ServiceMissing);
    let mut findings = errors_first(relevant.map(soften).collect());
    let retry = || "fix the cause, and then replace the Pod, whose kubelet never asks again".into();
    if let Some((summary, finding)) = rejection(stored, &retry) {
        report.summary = summary;
        findings.insert(findings.partition_point(Finding::is_error), finding);
    }
    report.set_findings(findings);
}

/// A pod's request outlives its Pod, and a kubelet also renews for a Pod that has ended. Neither needs attention.
fn excuse_obsolete(report: &mut Report, pod: PodFacts) {
    report.summary = match pod {
        _ if report.verdict == Verdict::Invalid => return,
        PodFacts { has_ended: true, .. } => "The Pod has ended, so it needs no certificate.",
        // Only a cluster's List has all of a namespace's Pods.
        PodFacts { seems_deleted: true, .. } if report.facts.is_list_item => {
            "The Pod is not in the list, so it was deleted and needs no certificate."
        }
        _ => return,
    };
    report.verdict = Verdict::Ignored;
    report.set_findings(Vec::new());
}

/// Returns the summary and the finding for a request that is denied or has failed.
fn rejection(stored: &Stored, help: &dyn Fn() -> Help) -> Option<(&'static str, Finding)> {
    match stored.state {
        State::Denied => {
            let message = format!("the request was denied{}", describe_reason(stored.condition("Denied")?));
            let summary = "This request was denied, and will never be issued.";
            Some((summary, Code::RequestDenied.warning(FIELD, message, help())))
        }
        State::Failed => {
            let reason = describe_reason(stored.condition("Failed")?);
            let message = format!("its signer marked the request Failed{reason}");
            let summary = "This request has failed, and will never be issued.";
            Some((summary, Code::RequestFailed.warning(FIELD, message, help())))
        }
        State::Pending | State::Approved | State::Issued => None,
    }
}

/// Returns the summary and the finding for a request that waits for a signer or an approver that may never come.
fn delay(Facts { verdict, spec, options, .. }: &Facts, stored: &Stored) -> Option<(&'static str, Finding)> {
    match stored.state {
        // An unknown signer has a finding that says so already.
        State::Approved if *verdict != Verdict::Ignored => {
            let since = stored.condition("Approved")?.last_update_time;
            if since.zip(options.now).is_some_and(|(since, now)| now.unix() - since.unix() < STUCK_AFTER_SECONDS) {
                return None;
            }
            let when = since.map(|since| format!(" at {since}")).unwrap_or_default();
            let message = format!("the request was approved{when}, and still has no certificate");
            let signer = match spec.signer() {
                Some(_) => {
                    "kube-controller-manager has the CA's key and signs for this signer (a managed cluster's may not), or run a controller that does"
                }
                None => "the controller for this signer runs, and may sign for it",
            };
            let help = Help::from(format!("make sure that {signer}; its Events may say more"))
                .with_commands(spec.kubectl("describe csr"));
            let summary = "This request is approved, but no signer has acted on it.";
            Some((summary, Code::ApprovedUnsigned.warning(FIELD, message, help)))
        }
        State::Pending if spec.signer_name == KUBELET_SERVING && *verdict == Verdict::Accepted => {
            let message = "nothing in Kubernetes approves a kubelet's serving request";
            let advice = "run an approver, such as csrkit's controller; or make sure that its names are this node's, and approve it";
            let help = Help::from(advice).with_commands(spec.kubectl("describe csr"));
            let summary = "This request waits for an approval that Kubernetes never gives by itself.";
            Some((summary, Code::NoApprover.warning(FIELD, message, help)))
        }
        _ => None,
    }
}

/// Returns the end of a sentence that quotes the condition's reason and message.
pub(crate) fn describe_reason(Condition { reason, message, .. }: &Condition) -> String {
    let words = Vec::from_iter([reason, message].into_iter().map(String::as_str).filter(|text| !text.is_empty()));
    if words.is_empty() {
        ", with no reason given".into()
    } else {
        format!(": {}", quoted_up_to(&words.join(": "), MAX_REASON_LEN))
    }
}
