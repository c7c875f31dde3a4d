//! Finds the cause for one request, from its report and what is known of its cluster.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Diagnosis, Reason, Step, describe, needs_review, on_each};
use super::facts::{Cluster, DiagnoseOptions, OverdueRequest};
use super::rights::{Rights, unbound_privilege, unchecked_names};
use super::serving::{DryRunApprover, by_hand};
use super::{kubelet, leases};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{Code, Finding, RequestInfo, State, Verdict};
use crate::request::ParsedManifest;
use crate::rules::{KUBELET_CLIENT, KUBELET_SERVING, NODE_GROUP, Options, Report, describe_reason, judge};
use crate::text::{kubectl_operand, quoted, quoted_list, quoted_up_to};

const MAX_EVENT_LEN: usize = 400;

/// What is worked out once for all requests of a cluster.
pub(super) struct Context<'a> {
    cluster: &'a Cluster,
    options: &'a DiagnoseOptions,
    check_options: Options,
    /// This is None if the bindings were not read.
    rights: Option<Rights<'a>>,
    /// This is None if the Nodes were not read.
    approver: Option<DryRunApprover<'a>>,
    may_be_eks: bool,
    /// An Event about any request to a signer shows that a controller serves that signer.
    signers_with_events: BTreeSet<String>,
}

/// One request under diagnosis.
struct Case<'a> {
    overdue: &'a OverdueRequest,
    report: &'a Report,
    cluster: &'a Cluster,
    context: &'a Context<'a>,
}

impl<'a> Context<'a> {
    pub(super) fn new(cluster: &'a Cluster, requests: &[OverdueRequest], options: &'a DiagnoseOptions) -> Self {
        let may_be_eks = cluster.may_be_eks();
        let release = cluster.release.map(|release| if may_be_eks { release } else { release.without_eks() });
        let approver =
            cluster.nodes.as_ref().map(|(nodes, reserved)| DryRunApprover::new(&options.node_rules, nodes, reserved));
        let with_events = requests.iter().filter(|request| cluster.event_about(request).is_some());
        let mut signers_with_events = BTreeSet::new();
        signers_with_events.extend(with_events.map(|request| request.signer_name.clone()));
        Self {
            cluster,
            options,
            check_options: Options { policy: options.policy.clone(), kubernetes_version: release, ..Options::new() },
            rights: Rights::new(cluster),
            approver,
            may_be_eks,
            signers_with_events,
        }
    }

    pub(super) fn diagnose(&self, overdue: &OverdueRequest, crypto: &dyn Crypto) -> Result<Diagnosis, InputError> {
        let mut options = self.check_options.clone();
        // A policy without the workloads would make the Pod seem to be gone.
        if overdue.pod.as_ref().is_some_and(|pod| self.cluster.lacks_workloads || pod.is_live.is_none()) {
            options.policy = None;
        }
        let report = judge(&overdue.request, options, crypto)?;
        let Reason { cause, message, fix } =
            Case { overdue, report: &report, cluster: self.cluster, context: self }.reason()?;
        let name = report.name.unwrap_or_default();
        let operand = kubectl_operand(overdue.pod.as_ref().map_or(&name, |pod| &pod.name));
        let note = if operand.is_none() { "; its name is not safe to paste, so no command names it" } else { "" };
        Ok(Diagnosis {
            operand,
            name,
            pod: report.pod,
            signer_name: overdue.signer_name.clone(),
            requester: report.requester,
            age_seconds: self.options.seconds_since(overdue.created),
            cause,
            message: message + note,
            fix: fix.into(),
        })
    }
}

impl Case<'_> {
    fn reason(&self) -> Result<Reason, InputError> {
        let reason = match (self.overdue.state, self.unserved(), self.broken_rule()) {
            (State::Denied, ..) => return Ok(self.ended(Cause::Denied, "Denied")),
            (State::Failed, ..) => return Ok(self.ended(Cause::Failed, "Failed")),
            (State::Issued, ..) => return Err(InputError::call("the request has its certificate")),
            (_, Some(unserved), _) => unserved,
            (State::Pending, _, Some(fault)) => return Ok(self.would_fail(fault)),
            (State::Pending, ..) if !self.is_for_pod() => self.unapproved()?,
            (State::Pending | State::Approved, ..) => self.unsigned(),
        };
        let Some(event) = self.cluster.event_about(self.overdue) else { return Ok(reason) };
        let message = format!("{}; its Event says {}", reason.message, quoted_up_to(&event.message, MAX_EVENT_LEN));
        Ok(Reason { message, ..reason })
    }

    fn ended(&self, cause: Cause, kind: &str) -> Reason {
        let mut conditions = self.report.facts.stored.iter().flat_map(|stored| &stored.conditions);
        let why = conditions.find(|condition| condition.r#type == kind).map(describe_reason).unwrap_or_default();
        let (advice, step) = self.start_again();
        cause.because(format!("it is {kind}{why}"), format!("fix the cause, and then {advice}"), [step])
    }

    fn would_fail(&self, fault: &str) -> Reason {
        // Deleting a request cannot be undone, so that is advised only if the verdict is certain.
        let advice = if self.is_for_pod() {
            "fix the policy if it is too narrow, and the Pod gets its certificate; otherwise fix the Pod and replace it"
        } else if self.report.verdict != Verdict::Failed {
            "only an Event says so, and it may be out of date. Give the signer's policy to be sure"
        } else if !self.cluster.has_known_release() {
            "this is a guess, since csrkit does not know this release. Ask the requester what the request is for"
        } else {
            return self.certain_to_fail(fault);
        };
        Cause::WouldFail.because(fault, advice, [self.describe()])
    }

    fn certain_to_fail(&self, fault: &str) -> Reason {
        let version = match self.cluster.version.split_once("-eks-") {
            Some((plain, _)) if !self.context.may_be_eks => plain,
            _ => &self.cluster.version,
        };
        let (advice, step) = self.start_again();
        let advice = format!("a request cannot be edited, so see what must change, and then {advice}");
        Cause::WouldFail.because(fault, advice, [Step::Check(version.into()), step])
    }

    fn start_again(&self) -> (&'static str, Step) {
        match &self.overdue.pod {
            None => ("delete the request, and have its requester ask anew", on_each("kubectl delete csr")),
            Some(pod) if pod.is_live == Some(true) => {
                ("replace the Pod, whose kubelet never asks again", in_namespace("delete pod", &pod.namespace))
            }
            // Another Pod may have the name by now, as in a StatefulSet.
            Some(_) => ("replace the Pod if it still waits, since its kubelet never asks again", self.describe()),
        }
    }

    /// Returns the step that shows the request, or its Pod.
    fn describe(&self) -> Step {
        self.overdue.pod.as_ref().map_or_else(describe, |pod| in_namespace("describe pod", &pod.namespace))
    }

    /// If we lack the signer's policy, we rely on the Event of the controller that has it.
    fn broken_rule(&self) -> Option<&str> {
        let verdict = self.report.verdict;
        if (verdict == Verdict::Failed || verdict == Verdict::Ignored && self.is_for_pod())
            && let Some(finding) = self.first_error()
        {
            return Some(&finding.message);
        }
        let event = self.cluster.event_about(self.overdue)?;
        event.says_would_fail().then_some(&event.message)
    }

    /// Signing needs a permission, so only an admin can serve a signer that RBAC does not name.
    fn unserved(&self) -> Option<Reason> {
        let signer = &self.overdue.signer_name;
        if self.cluster.answering.contains(signer) {
            return None;
        }
        let finding = self.report.findings.iter().find(|finding| finding.kind == Code::SignerUnknown)?;
        let guess =
            |message: &str, advice: &str| Some(Cause::SignerUnknown.because(message, advice, [self.describe()]));
        if finding.is_error() && self.context.may_be_eks && self.is_built_in() {
            return guess(
                "this cluster seems to be EKS, which by its manual signs no client certificates",
                "this is a guess: EKS Anywhere has the same version, and does sign them. On EKS, log in through IAM or with a service account's token",
            );
        }
        if finding.is_error() && !self.cluster.has_known_release() {
            let advice =
                "this is a guess, since csrkit does not know this release. Look for the signer in the release's manual";
            return guess(&format!("csrkit knows no signer {}", quoted(signer)), advice);
        }
        if finding.is_error() {
            let (advice, step) = self.start_again();
            // The finding's commands are lines of a manifest, so they go into the sentence and not among the steps.
            let fields = String::from_iter(finding.commands.iter().map(|field| format!(", with {field}")));
            let advice = format!("{}{fields}. Then {advice}", finding.advice);
            return Some(Cause::SignerUnknown.because(&finding.message, advice, [step]));
        }
        if self.signer_has_events() || self.cluster.rbac.as_ref().is_none_or(|rbac| rbac.has_signer_for(signer)) {
            return None;
        }
        let signer = quoted(signer);
        guess(
            &format!("nothing has answered a request to {signer}, and no binding lets a controller sign for it"),
            "this is a guess, since a signer may run with an admin's rights. If there is none, install a controller for this signer, such as csrkit's, or fix the signerName at its source",
        )
    }

    fn unsigned(&self) -> Reason {
        let (leases, now) = (self.cluster.leases.as_deref(), self.context.options.now);
        let reason = if self.is_built_in() || self.report.facts.spec.custom.is_some() || self.signer_has_events() {
            leases::silent_signer(leases, self.is_built_in(), self.cluster.is_k3s(), now)
        } else {
            leases::silent_third_party_signer(&self.overdue.signer_name, leases, now)
        };
        match self.first_error() {
            Some(fault) if self.report.verdict == Verdict::Failed => {
                let message = format!("{}; a signer will mark it Failed, since {}", reason.message, fault.message);
                Reason { message, ..reason }
            }
            _ => reason,
        }
    }

    fn unapproved(&self) -> Result<Reason, InputError> {
        let manifest = self.overdue.request.open()?.manifest;
        let (Some(request), Some(manifest)) = (&self.report.request, &manifest) else {
            return Ok(needs_review(format!("csrkit cannot read it: {}", self.report.message)));
        };
        Ok(match (self.overdue.signer_name.as_str(), &self.context.approver) {
            (KUBELET_CLIENT, _) => {
                let who_runs = leases::who_runs(self.cluster.leases.as_deref(), true, self.context.options.now);
                kubelet::unapproved(self.overdue, request, manifest, &self.who_asks(request), &who_runs)
            }
            (KUBELET_SERVING, _) if self.report.verdict != Verdict::Accepted => {
                by_hand(format!("csrkit's rules would not approve it: {}", self.report.message))
            }
            (KUBELET_SERVING, Some(approver)) => approver.reason(request, manifest),
            (KUBELET_SERVING, None) => by_hand(format!(
                "{}; csrkit's rules could not be tried, since the Nodes or the API server's names could not be read",
                self.who_asks(request)
            )),
            _ => match self.why_not_to_approve(request, manifest) {
                Some(why) => needs_review(format!("{}; {why}", self.who_asks(request))),
                None => ready_to_approve(self.who_asks(request)),
            },
        })
    }

    fn who_asks(&self, request: &RequestInfo) -> String {
        let requester = quoted(self.report.requester.as_deref().unwrap_or_default());
        let mut text = format!("{requester} asks to be {}", quoted(&request.common_name));
        if !request.organizations.is_empty() && request.organizations != [NODE_GROUP] {
            text += &format!(" in {}", quoted_list(&request.organizations));
        }
        if request.alt_names().next().is_some() {
            text += &format!(", with the names {}", quoted_list(request.alt_names()));
        }
        text
    }

    /// Says why the certificate may give the requester more than it has.
    ///
    /// This holds for any signer and any usages: the API server may trust a custom signer's CA, and that signer
    /// may add usages.
    fn why_not_to_approve(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Option<String> {
        if let Some(finding) = self.report.findings.iter().find(|finding| finding.kind == Code::SubjectPrivileged) {
            return Some(finding.message.clone());
        }
        let Some(rights) = &self.context.rights else {
            return Some("the bindings could not be read, so the rights of this subject are not known".into());
        };
        let privilege = rights.gained(request, manifest).or_else(|| unbound_privilege(request, manifest));
        let is_accepted_by_policy = self.report.facts.spec.custom.is_some() && self.report.verdict == Verdict::Accepted;
        if is_accepted_by_policy { privilege } else { privilege.or_else(|| unchecked_names(request, manifest)) }
    }

    fn is_for_pod(&self) -> bool {
        self.overdue.pod.is_some()
    }

    fn is_built_in(&self) -> bool {
        !self.is_for_pod() && self.report.facts.spec.signer().is_some()
    }

    fn first_error(&self) -> Option<&Finding> {
        self.report.findings.iter().find(|finding| finding.is_error())
    }

    fn signer_has_events(&self) -> bool {
        self.context.signers_with_events.contains(&self.overdue.signer_name)
    }
}

fn in_namespace(verb: &str, namespace: &str) -> Step {
    match kubectl_operand(namespace) {
        Some(namespace) => Step::RunOnEach(format!("kubectl {verb} --namespace {namespace}")),
        None => Step::Run("kubectl get podcertificaterequests --all-namespaces".into()),
    }
}

fn ready_to_approve(message: String) -> Reason {
    let advice = "confirm who made each request, and that these names are theirs, since csrkit sees only what RBAC gives a name and a certificate cannot be revoked. Deny the others, and approve the rest";
    Cause::NeedsApproval.because(message, advice, [on_each("kubectl certificate approve")])
}
