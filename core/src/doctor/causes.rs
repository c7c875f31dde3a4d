//! From one request, and what is known of its cluster, to the cause.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, describe, on_each, with_care};
use super::facts::{Case, Cluster};
use super::rights::{Rights, unbound_privilege, unchecked_names};
use super::serving::{Trial, by_hand};
use super::{kubelet, silence};
use crate::error::InputError;
use crate::read::ParsedManifest;
use crate::report::{Code, Finding, RequestInfo, State, Verdict};
use crate::rules::{KUBELET_CLIENT, KUBELET_SERVING, NODE_GROUP, Report};
use crate::signer::{BREAKS_RULES, told_reason};
use crate::text::{kubectl_operand, quoted, quoted_list, quoted_up_to};
use crate::time::Timestamp;

const MAX_EVENT_LEN: usize = 400;

pub(super) struct Visit<'a> {
    pub(super) case: &'a Case,
    pub(super) report: &'a Report,
    pub(super) cluster: &'a Cluster,
    /// None if the bindings were not read.
    pub(super) rights: Option<&'a Rights<'a>>,
    pub(super) now: Timestamp,
    pub(super) may_be_eks: bool,
    /// Whether its signer has issued or failed another request.
    pub(super) has_answered: bool,
    /// Whether a request to its signer has an Event.
    pub(super) is_heard_of: bool,
}

impl Visit<'_> {
    pub(super) fn reason(&self, trial: Option<&Trial<'_>>) -> Result<Reason, InputError> {
        let mut reason = match (self.case.state, self.unserved(), self.broken_rule()) {
            (State::Denied, ..) => return Ok(self.ended(Cause::Denied, "Denied")),
            (State::Failed, ..) => return Ok(self.ended(Cause::Failed, "Failed")),
            (State::Issued, ..) => return Err(InputError::call("the request has its certificate")),
            (_, Some(unserved), _) => unserved,
            (State::Pending, _, Some(fault)) => return Ok(self.would_fail(fault)),
            (State::Pending, ..) if self.report.pod.is_none() => self.unapproved(trial)?,
            (State::Pending | State::Approved, ..) => self.unsigned(),
        };
        if let Some(event) = self.event() {
            reason.message += &format!("; its Event says {}", quoted_up_to(event, MAX_EVENT_LEN));
        }
        Ok(reason)
    }

    fn ended(&self, cause: Cause, kind: &str) -> Reason {
        let mut conditions = self.report.facts.stored.iter().flat_map(|stored| &stored.conditions);
        let why = conditions.find(|condition| condition.r#type == kind).map(told_reason).unwrap_or_default();
        let (advice, step) = self.start_again();
        cause.because(format!("it is {kind}{why}"), format!("mend the cause, and then {advice}"), [step])
    }

    fn would_fail(&self, fault: &str) -> Reason {
        if self.report.pod.is_some() {
            let advice = "fix the policy if it is too narrow, and the Pod gets its certificate; otherwise fix the Pod and replace it";
            return Cause::WouldFail.because(fault, advice, [self.describe()]);
        }
        if self.report.verdict != Verdict::Failed {
            let advice = "only an Event says so, and it may be out of date. Give the signer's policy to be sure";
            return Cause::WouldFail.because(fault, advice, [describe()]);
        }
        if !self.cluster.has_known_release() {
            let advice =
                "this is a guess, since csrkit does not know this release. Ask the requester what the request is for";
            return Cause::WouldFail.because(fault, advice, [describe()]);
        }
        let version = &self.cluster.version;
        let version = version.split_once("-eks-").filter(|_| !self.may_be_eks).map_or(&**version, |(plain, _)| plain);
        let (advice, step) = self.start_again();
        let advice = format!("a request cannot be edited, so see what must change, and then {advice}");
        Cause::WouldFail.because(fault, advice, [Step::Check(version.into()), step])
    }

    fn start_again(&self) -> (&'static str, Step) {
        if self.report.pod.is_none() {
            return ("delete the request, and have its requester ask anew", on_each("kubectl delete csr"));
        }
        // Another Pod may have the name by now, as in a StatefulSet.
        let (advice, verb) = match self.case.has_pod {
            Some(true) => ("replace the Pod, whose kubelet never asks again", "delete pod"),
            _ => ("replace the Pod if it still waits, since its kubelet never asks again", "describe pod"),
        };
        (advice, self.in_pods_namespace(verb))
    }

    /// Shows the request, or its Pod.
    fn describe(&self) -> Step {
        if self.report.pod.is_some() { self.in_pods_namespace("describe pod") } else { describe() }
    }

    fn in_pods_namespace(&self, verb: &str) -> Step {
        let namespace = self.report.pod.as_ref().and_then(|pod| kubectl_operand(pod.split_once('/')?.0));
        match namespace {
            Some(namespace) => Step::RunOnEach(format!("kubectl {verb} --namespace {namespace}")),
            None => Step::Run("kubectl get podcertificaterequests --all-namespaces".into()),
        }
    }

    /// Without the policy, the word of the controller that has it counts.
    fn broken_rule(&self) -> Option<&str> {
        let is_held_back = self.report.pod.is_some() && self.report.verdict == Verdict::Ignored;
        let own = self.first_error().filter(|_| self.report.verdict == Verdict::Failed || is_held_back);
        own.map(|finding| finding.message.as_str()).or_else(|| self.event()?.strip_prefix(BREAKS_RULES))
    }

    /// Nobody signs without the right to, so a signer that RBAC does not name is served by an admin at most.
    fn unserved(&self) -> Option<Reason> {
        let signer = &self.case.signer_name;
        let is_unknown = |finding: &&Finding| finding.kind == Code::SignerUnknown;
        let finding = self.report.findings.iter().find(is_unknown).filter(|_| !self.has_answered)?;
        let guess =
            |message: &str, advice: &str| Some(Cause::SignerUnknown.because(message, advice, [self.describe()]));
        if finding.is_error() && self.may_be_eks && self.is_built_in() {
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
            let instead = finding.help.replace(" with:\n", ":\n").replace(":\n", ", with ");
            return Some(Cause::SignerUnknown.because(&finding.message, format!("{instead}. Then {advice}"), [step]));
        }
        if self.is_heard_of || self.cluster.rbac.as_ref().is_none_or(|rbac| rbac.has_signer_for(signer)) {
            return None;
        }
        guess(
            &format!(
                "nothing has answered a request to {}, and no binding lets a controller sign for it",
                quoted(signer)
            ),
            "this is a guess, since a signer may run with an admin's rights. If there is none, install a controller for this signer, such as csrkit's, or fix the signerName at its source",
        )
    }

    fn unsigned(&self) -> Reason {
        let leases = self.cluster.leases.as_deref();
        let mut reason = match self.report.facts.spec.custom.is_some() || self.is_heard_of {
            _ if self.is_built_in() => silence::of_signer(leases, true, self.cluster.is_k3s(), self.now),
            true => silence::of_signer(leases, false, self.cluster.is_k3s(), self.now),
            false => silence::of_stranger(&self.case.signer_name, leases, self.now),
        };
        if let Some(fault) = self.first_error().filter(|_| self.report.verdict == Verdict::Failed) {
            reason.message += &format!("; a signer will mark it Failed, since {}", fault.message);
        }
        reason
    }

    fn unapproved(&self, trial: Option<&Trial<'_>>) -> Result<Reason, InputError> {
        let manifest = self.case.request.open()?.manifest;
        let (Some(request), Some(manifest)) = (&self.report.request, &manifest) else {
            return Ok(with_care(format!("csrkit cannot read it: {}", self.report.message)));
        };
        Ok(match (self.case.signer_name.as_str(), trial) {
            (KUBELET_CLIENT, _) => {
                let who_runs = silence::who_runs(self.cluster.leases.as_deref(), true, self.now);
                kubelet::unapproved(self.case, request, manifest, &self.who_asks(request), &who_runs)
            }
            (KUBELET_SERVING, _) if self.report.verdict != Verdict::Accepted => {
                by_hand(format!("csrkit's rules would not approve it: {}", self.report.message))
            }
            (KUBELET_SERVING, Some(trial)) => trial.reason(request, manifest),
            (KUBELET_SERVING, None) => by_hand(format!(
                "{}; csrkit's rules could not be tried, since the Nodes or the API server's names could not be read",
                self.who_asks(request)
            )),
            _ => match self.why_not_to_approve(request, manifest) {
                Some(why) => with_care(format!("{}; {why}", self.who_asks(request))),
                None => for_a_person(self.who_asks(request)),
            },
        })
    }

    fn who_asks(&self, request: &RequestInfo) -> String {
        let requester = quoted(self.report.requester.as_deref().unwrap_or_default());
        let names = [&request.dns_names, &request.ip_addresses, &request.uris, &request.email_addresses];
        let mut names = names.into_iter().flatten().peekable();
        let mut text = format!("{requester} asks to be {}", quoted(&request.common_name));
        if !request.organizations.is_empty() && request.organizations != [NODE_GROUP] {
            text += &format!(" in {}", quoted_list(&request.organizations));
        }
        if names.peek().is_some() {
            text += &format!(", with the names {}", quoted_list(names));
        }
        text
    }

    /// Why its certificate may give the requester more than it has.
    ///
    /// This holds for any signer and any usages: the API server may trust a custom signer's CA, and that signer
    /// may add usages.
    fn why_not_to_approve(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Option<String> {
        let told = self.report.findings.iter().find(|finding| finding.kind == Code::SubjectPrivileged);
        let Some(rights) = self.rights else {
            let unknown = "the bindings could not be read, so the rights of this subject are not known";
            return Some(told.map_or(unknown, |finding| &finding.message).into());
        };
        told.map(|finding| finding.message.clone())
            .or_else(|| rights.gained(request, manifest))
            .or_else(|| unbound_privilege(request, manifest))
            .or_else(|| unchecked_names(request, manifest).filter(|_| !self.is_accepted_by_policy()))
    }

    fn is_accepted_by_policy(&self) -> bool {
        self.report.facts.spec.custom.is_some() && self.report.verdict == Verdict::Accepted
    }

    fn is_built_in(&self) -> bool {
        self.report.pod.is_none() && self.report.facts.spec.signer().is_some()
    }

    fn first_error(&self) -> Option<&Finding> {
        self.report.findings.iter().find(|finding| finding.is_error())
    }

    fn event(&self) -> Option<&str> {
        self.case.uids.iter().find_map(|uid| self.cluster.events.get(uid)).map(String::as_str)
    }
}

fn for_a_person(message: String) -> Reason {
    let advice = "confirm who made each request, and that these names are theirs, since csrkit sees only what RBAC gives a name and a certificate cannot be revoked. Deny the others, and approve the rest";
    Cause::NeedsApproval.because(message, advice, [on_each("kubectl certificate approve")])
}
