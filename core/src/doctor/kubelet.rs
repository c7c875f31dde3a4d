//! Why a kubelet's client request is not approved.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, describe, needs_review, on_each};
use super::facts::OverdueRequest;
use crate::approval::kubelet_client_reviews;
use crate::report::RequestInfo;
use crate::request::ParsedManifest;
use crate::rules::{BOOTSTRAP_PREFIX, NODE_GROUP};
use crate::text::{kubectl_operand, quoted};

const BOOTSTRAPPERS: &str = "system:bootstrappers";
const APPROVAL_ROLE: &str = "system:certificates.k8s.io:certificatesigningrequests";
/// Every OpenShift node joins as this account. cluster-machine-approver approves its requests, with no binding.
const OPENSHIFT_BOOTSTRAPPER: &str = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
const CHECK_APPROVER: &str =
    "make sure that kube-controller-manager's csrapproving is on. It may take 17 minutes to notice a new binding";

/// Only a node that renews its own certificate gains no rights, so no other request gets a command that grants any.
pub(super) fn unapproved(
    overdue: &OverdueRequest,
    request: &RequestInfo,
    manifest: &ParsedManifest,
    who_asks: &str,
    who_runs: &str,
) -> Reason {
    let requester = manifest.username.as_deref().unwrap_or_default();
    let is_same_name = requester == request.common_name;
    let renews_itself = is_same_name && manifest.groups.iter().any(|group| group == NODE_GROUP);
    let reviews = kubelet_client_reviews(is_same_name);
    if overdue.allowed.iter().flatten().any(|allowed| reviews.iter().any(|review| review.subresource == *allowed)) {
        let message = format!("{who_asks}, which a binding allows, but no approver has acted; {who_runs}");
        let (advice, step) = if renews_itself {
            ("Or approve these renewals by hand", on_each("kubectl certificate approve"))
        } else {
            ("Approve by hand only a node that you expect to join", describe())
        };
        return Cause::NeedsApproval.because(message, format!("{CHECK_APPROVER}. {advice}"), [step]);
    }
    if requester == OPENSHIFT_BOOTSTRAPPER {
        return Cause::NeedsApproval.because(
            format!("{who_asks}, which is how a node joins OpenShift; csrkit cannot tell whether the machine is yours"),
            "OpenShift's machine approver approves only a new node that has a Machine. Approve any other by hand, once you know that the machine is yours",
            [describe()],
        );
    }
    let group = if renews_itself { Some(NODE_GROUP) } else { bootstrap_group(requester, &manifest.groups) };
    let Some(group) = group else {
        return Cause::BindingMissing.because(
            format!("{who_asks}, and is neither that node nor a bootstrap token"),
            "csrkit cannot tell whether this is how nodes join this cluster. Find out who the requester is before you approve or deny the request",
            [describe()],
        );
    };
    if overdue.allowed.is_none() {
        return needs_review(format!("{who_asks}; whether a binding allows that could not be asked"));
    }
    let role = reviews[0].subresource;
    let message = format!("{who_asks}, and may not create certificatesigningrequests/{role}");
    let members = format!("the members of {}", quoted(group));
    let (advice, flags) = if renews_itself {
        (format!("let {members} renew their own certificates"), "")
    } else {
        let advice = format!(
            "csrkit cannot tell whether the binding was left out on purpose. If {members} may act as any node, create the binding that this command prints"
        );
        (advice, " --dry-run=client -o yaml")
    };
    let step = match (kubectl_operand(&format!("auto-approve:{group}")), kubectl_operand(group)) {
        (Some(name), Some(group)) => Step::Run(format!(
            "kubectl create clusterrolebinding {name} --clusterrole {APPROVAL_ROLE}:{role} --group {group}{flags}"
        )),
        _ => return needs_review(message),
    };
    let advice = format!("{advice}. kube-controller-manager notices within 17 minutes");
    Cause::BindingMissing.because(message, advice, [step])
}

/// Picks the narrowest of a bootstrap token's groups. No other group is ever proposed for a binding.
fn bootstrap_group<'a>(requester: &str, groups: &'a [String]) -> Option<&'a str> {
    if !requester.starts_with(BOOTSTRAP_PREFIX) {
        return None;
    }
    let groups = groups.iter().filter(|group| group.split(':').take(2).eq(BOOTSTRAPPERS.split(':')));
    groups.max_by_key(|group| group.len()).map(String::as_str)
}
