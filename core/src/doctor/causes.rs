//! From one request, and what is known of its cluster, to the cause.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, on_each};
use super::facts::{Case, Cluster};
use super::serving::{Trial, by_hand};
use super::silence;
use crate::error::InputError;
use crate::input::ParsedManifest;
use crate::report::{Code, Finding, RequestInfo, State, Verdict};
use crate::rules::{BOOTSTRAP_PREFIX, KUBELET_CLIENT, KUBELET_SERVING, NODE_GROUP, Report, shell_word};
use crate::signer::{BREAKS_RULES, kubelet_client_reviews, told_reason};
use crate::text::{quoted, quoted_list, quoted_up_to};
use crate::time::Timestamp;

const LONGEST_EVENT: usize = 400;
const BOOTSTRAPPERS: &str = "system:bootstrappers";
const APPROVAL_ROLE: &str = "system:certificates.k8s.io:certificatesigningrequests";

pub(super) struct Visit<'a> {
    pub(super) case: &'a Case,
    pub(super) report: &'a Report,
    pub(super) cluster: &'a Cluster,
    pub(super) now: Timestamp,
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
            reason.message += &format!("; its Event says {}", quoted_up_to(event, LONGEST_EVENT));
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
        let (advice, step) = self.start_again();
        if self.report.pod.is_some() {
            return Cause::WouldFail.because(fault, format!("mend the policy, or mend the Pod and {advice}"), [step]);
        }
        let advice = format!("a request cannot be edited, so see what must change, and then {advice}");
        Cause::WouldFail.because(fault, advice, [Step::Check, step])
    }

    fn start_again(&self) -> (&'static str, Step) {
        let Some((namespace, _)) = self.report.pod.as_ref().and_then(|pod| pod.split_once('/')) else {
            return ("delete the request, and have its requester ask anew", on_each("kubectl delete csr"));
        };
        // Another Pod may have the name by now, as in a StatefulSet.
        let (advice, verb) = match self.case.has_pod {
            Some(true) => ("replace the Pod, whose kubelet never asks again", "delete pod"),
            Some(false) => ("delete the request, whose Pod is gone", "delete podcertificaterequest"),
            None => ("replace the Pod if it still waits, since its kubelet never asks again", "describe pod"),
        };
        (advice, Step::RunOnEach(format!("kubectl {verb} --namespace {}", shell_word(namespace))))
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
        let is_unknown = |finding: &&Finding| finding.code == Code::SignerUnknown.as_str();
        let finding = self.report.findings.iter().find(is_unknown).filter(|_| !self.has_answered)?;
        let (advice, step) = self.start_again();
        if finding.is_error() {
            let instead = finding.help.replace(":\n", ", with ");
            return Some(Cause::SignerUnknown.because(&finding.message, format!("{instead}. Then {advice}"), [step]));
        }
        let is_served = self.is_heard_of || self.cluster.rbac.as_ref().is_none_or(|rbac| rbac.has_signer_for(signer));
        (!is_served).then(|| {
            Cause::SignerUnknown.because(
                format!(
                    "nothing has answered a request to {}, and no binding lets a controller sign for it",
                    quoted(signer)
                ),
                format!("install a controller for this signer, such as csrkit's; or mend the signerName at its source, and {advice}"),
                [step],
            )
        })
    }

    fn unsigned(&self) -> Reason {
        let leases = self.cluster.leases.as_deref();
        let mut reason = match self.report.facts.spec.own.is_some() || self.is_heard_of {
            _ if self.is_built_in() => silence::of_signer(leases, true, self.now),
            true => silence::of_signer(leases, false, self.now),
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
            (KUBELET_CLIENT, _) => self.kubelet_client(request, manifest),
            (KUBELET_SERVING, _) if self.report.verdict != Verdict::Accepted => {
                by_hand(format!("csrkit's rules would not approve it: {}", self.report.message))
            }
            (KUBELET_SERVING, Some(trial)) => trial.reason(request, manifest),
            (KUBELET_SERVING, None) => by_hand(format!(
                "{}; csrkit's rules could not be tried, since the Nodes or the API server's names could not be read",
                self.who_asks(request)
            )),
            _ => match self.privilege(request) {
                Some(privilege) => with_care(format!("{}; {privilege}", self.who_asks(request))),
                None => for_a_person(self.who_asks(request)),
            },
        })
    }

    fn kubelet_client(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Reason {
        let who_asks = self.who_asks(request);
        let requester = manifest.username.as_deref().unwrap_or_default();
        let renews_itself = requester == request.common_name;
        let reviews = kubelet_client_reviews(renews_itself);
        if self.case.allowed.iter().flatten().any(|allowed| reviews.iter().any(|review| review.subresource == *allowed))
        {
            let who_runs = silence::who_runs(self.cluster.leases.as_deref(), true, self.now);
            return Cause::NeedsApproval.because(
                format!("{who_asks}, which a binding allows, but no approver has acted; {who_runs}"),
                "start kube-controller-manager with its csrapproving, which may take 17 minutes to notice a new binding; or approve by hand",
                [on_each("kubectl certificate approve")],
            );
        }
        // Only the groups that Kubernetes means for this are ever proposed: a binding lets its subjects be any node.
        let wanted = if renews_itself { NODE_GROUP } else { BOOTSTRAPPERS };
        let groups = manifest.groups.iter().filter(|group| group.split(':').take(2).eq(wanted.split(':')));
        let Some(group) =
            groups.max_by_key(|group| group.len()).filter(|_| renews_itself || requester.starts_with(BOOTSTRAP_PREFIX))
        else {
            return Cause::BindingMissing.because(
                format!("{who_asks}, and is neither that node nor a bootstrap token"),
                "unless the requester may act as that node, deny the request",
                [on_each("kubectl certificate deny")],
            );
        };
        if self.case.allowed.is_none() {
            return with_care(format!("{who_asks}; whether a binding allows that could not be asked"));
        }
        let role = reviews[0].subresource;
        let consequence = if renews_itself { "renew their own certificates" } else { "join as any node" };
        let create = format!(
            "kubectl create clusterrolebinding {} --clusterrole {APPROVAL_ROLE}:{role} --group {}",
            shell_word(&format!("auto-approve:{group}")),
            shell_word(group)
        );
        Cause::BindingMissing.because(
            format!("{who_asks}, and may not create certificatesigningrequests/{role}"),
            format!(
                "let the members of {} {consequence}. kube-controller-manager notices within 17 minutes",
                quoted(group)
            ),
            [Step::Run(create)],
        )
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

    /// Why its certificate may be worth more than it looks.
    fn privilege(&self, request: &RequestInfo) -> Option<String> {
        let told = self.report.findings.iter().find(|finding| finding.code == Code::SubjectPrivileged.as_str());
        let reserved =
            request.organizations.iter().chain([&request.common_name]).find(|name| name.starts_with("system:"));
        told.map(|finding| finding.message.clone())
            .or_else(|| Some(format!("{} is one of Kubernetes' own", quoted(reserved?))))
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
    let advice = "make sure that each requester may have these names, since a certificate cannot be revoked. Deny the others, and approve the rest";
    Cause::NeedsApproval.because(message, advice, [on_each("kubectl certificate approve")])
}

/// No command that approves is ready to be pasted.
fn with_care(message: String) -> Reason {
    let advice = "look at each of these by itself, and deny it unless you are sure of its requester";
    Cause::NeedsApproval.because(message, advice, [on_each("kubectl describe csr")])
}
