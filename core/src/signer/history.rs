//! What has happened to a cluster's request. A check tells it; a signer acts on the state instead.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::objects::Condition;
use crate::report::{Code, Finding, Help, State, Verdict, errors_first};
use crate::rules::{Facts, KUBELET_SERVING, PodFacts, Report, Stored};
use crate::text::{quoted, quoted_up_to};
use crate::time::MINUTE;

const FIELD: &str = "status";
/// A signer that works takes well under a second.
const STUCK_AFTER: i64 = MINUTE as i64;
const MAX_REASON_LEN: usize = 300;
/// These advise on approving or signing, which is past once there is a certificate.
const BEFORE_ISSUANCE: [Code; 3] = [Code::RequesterMismatch, Code::SignerUnknown, Code::SignerNotServed];

/// Puts it before the other warnings, and into the summary. The verdict still judges the spec.
pub(super) fn tell(mut report: Report) -> Report {
    let Some(stored) = &report.facts.stored else { return report };
    let mut findings = core::mem::take(&mut report.findings);
    if report.facts.pod.is_some() {
        findings.retain(|finding| finding.kind != Code::ServiceMissing);
        // The request has its answer, which does not depend on whether its Pod is given.
        let soften = |one: Finding| if one.kind == Code::PodMissing { one.into_warning() } else { one };
        findings = errors_first(findings.into_iter().map(soften).collect());
    }
    if stored.state == State::Issued && report.facts.pod.is_some() {
        // What has become of the Pod since is no fault of the request.
        findings = findings.into_iter().map(Finding::into_warning).collect();
    } else if stored.state == State::Issued {
        findings.retain(|finding| !BEFORE_ISSUANCE.contains(&finding.kind));
        report.summary = match report.verdict {
            Verdict::Accepted => report.summary,
            Verdict::Ignored => {
                report.message = format!("it is for the signer {}", quoted(&report.facts.spec.signer_name));
                "This request has its certificate, from a signer whose rules csrkit was not given."
            }
            _ => "This request has its certificate, although it breaks the rules that csrkit knows.",
        };
    } else if let Some((summary, finding)) = setback(&report.facts, stored) {
        report.summary = summary;
        findings.insert(findings.partition_point(Finding::is_error), finding);
    }
    report.set_findings(findings);
    report
}

/// A pod's request outlives its Pod, and a kubelet also renews for a Pod that has ended. Neither needs attention.
pub(super) fn excuse_obsolete(mut report: Report, is_list_item: bool) -> Report {
    report.summary = match report.facts.pod {
        _ if report.verdict == Verdict::Invalid => return report,
        Some(PodFacts { has_ended: true, .. }) => "The Pod has ended, so it needs no certificate.",
        // Only a cluster's List has all of a namespace's Pods.
        Some(PodFacts { seems_deleted: true, .. }) if is_list_item => {
            "The Pod is not in the list, so it was deleted and needs no certificate."
        }
        _ => return report,
    };
    report.verdict = Verdict::Ignored;
    report.set_findings(Vec::new());
    report
}

/// Takes the history out again, since it is no fault of a certificate that is now signed.
pub(super) fn forget(mut report: Report) -> Report {
    if report.facts.pod.is_some() {
        report.verdict = report.facts.verdict;
    }
    let findings: Vec<Finding> = report.findings.drain(..).filter(|finding| finding.field != FIELD).collect();
    report.set_findings(findings);
    report
}

fn setback(Facts { verdict, spec, options, pod, .. }: &Facts, stored: &Stored) -> Option<(&'static str, Finding)> {
    let condition = |kind: &str| stored.conditions.iter().find(|condition| condition.r#type == kind);
    let start_again = || match pod {
        Some(_) => "mend the cause, and then replace the Pod, whose kubelet never asks again".into(),
        None => Help::from("mend the cause, and then delete the request and create it anew")
            .with_commands(spec.kubectl("delete csr")),
    };
    match stored.state {
        State::Denied => {
            let message = format!("the request was denied{}", told_reason(condition("Denied")?));
            Some((
                "This request was denied, and will never be issued.",
                Code::RequestDenied.warning(FIELD, message, start_again()),
            ))
        }
        State::Failed => {
            let message = format!("its signer marked the request Failed{}", told_reason(condition("Failed")?));
            Some((
                "This request has failed, and will never be issued.",
                Code::RequestFailed.warning(FIELD, message, start_again()),
            ))
        }
        // An unknown signer has a finding that says so already.
        State::Approved if *verdict != Verdict::Ignored => {
            let since = condition("Approved")?.last_update_time;
            if since.zip(options.now).is_some_and(|(since, now)| now.unix() - since.unix() < STUCK_AFTER) {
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
            Some((
                "This request is approved, but no signer has acted on it.",
                Code::ApprovedUnsigned.warning(FIELD, message, help),
            ))
        }
        State::Pending if spec.signer_name == KUBELET_SERVING && *verdict == Verdict::Accepted => {
            let message = "nothing in Kubernetes approves a kubelet's serving request";
            let advice = "run an approver, such as csrkit's controller; or make sure that its names are this node's, and approve it";
            let help = Help::from(advice).with_commands(spec.kubectl("describe csr"));
            Some((
                "This request waits for an approval that Kubernetes never gives by itself.",
                Code::NoApprover.warning(FIELD, message, help),
            ))
        }
        State::Pending | State::Approved | State::Issued => None,
    }
}

/// In the cluster's own words.
pub(crate) fn told_reason(Condition { reason, message, .. }: &Condition) -> String {
    let words = Vec::from_iter([reason, message].into_iter().map(String::as_str).filter(|text| !text.is_empty()));
    if words.is_empty() {
        ", with no reason given".into()
    } else {
        format!(": {}", quoted_up_to(&words.join(": "), MAX_REASON_LEN))
    }
}
