//! Decides whether a pending request may be approved, and when an old one is deleted. Nothing here denies a request.

mod cleaning;
mod decision;
mod nodes;
mod reserved;
mod rules;
mod serving;

use alloc::format;
use alloc::vec::Vec;

pub use cleaning::is_due_for_deletion;
pub use decision::{AccessReview, ApprovalAction, ApprovalDecision};
pub use nodes::Nodes;
pub(crate) use nodes::retain_relevant;
pub use reserved::Reserved;
use rules::parse_option;
pub use rules::{DnsPattern, IpRange, NodeRules};

use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{State, Verdict};
use crate::request::{ParsedManifest, Request};
use crate::rules::{CustomSigner, KUBELET_CLIENT, KUBELET_SERVING, Options, Pattern, Policy, Requester, judge};
use crate::text::quoted;

/// Decides on requests that come from an API server, which alone vouches for `spec.username` and
/// `spec.groups`. A new approver ignores every request.
#[derive(Clone, Debug, Default)]
pub struct Approver {
    policy: Option<Policy>,
    approves_kubelet_clients: bool,
    node_rules: NodeRules,
    reserved: Option<Reserved>,
}

impl Approver {
    /// Creates an approver that ignores every request.
    pub fn new() -> Self {
        Self::default()
    }

    /// Approves requests to the policy's signers by their `approve` keys.
    #[must_use]
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = Some(policy);
        self
    }

    /// Approves kubelet client requests as Kubernetes does.
    #[must_use]
    pub fn kubelet_clients(mut self, approve: bool) -> Self {
        self.approves_kubelet_clients = approve;
        self
    }

    /// Replaces all the rules for kubelet serving requests.
    #[doc(hidden)]
    #[must_use]
    pub fn node_rules(self, node_rules: NodeRules) -> Self {
        Self { node_rules, ..self }
    }

    /// Adds a range in which nodes' addresses lie, and so turns on approval of kubelet serving requests.
    /// Those also need [`Approver::reserved`].
    pub fn node_ip_range(mut self, range: &str) -> Result<Self, InputError> {
        self.node_rules.node_ip_ranges.push(parse_option("nodeIpRanges", range)?);
        Ok(self)
    }

    /// Adds a range or an address that no node gets, even inside a [`node_ip_range`](Self::node_ip_range).
    pub fn node_ip_exclude(mut self, range: &str) -> Result<Self, InputError> {
        self.node_rules.node_ip_excludes.push(parse_option("nodeIpExcludes", range)?);
        Ok(self)
    }

    /// Adds a pattern for nodes' DNS names, such as `{node}.nodes.example.com`. Without one a node gets
    /// only its own name, and only if that has no dot.
    pub fn node_dns_name(mut self, pattern: &str) -> Result<Self, InputError> {
        self.node_rules.node_dns_names.push(parse_option("nodeDnsNames", pattern)?);
        Ok(self)
    }

    /// Sets the names and addresses of the cluster's Services and API servers. Without them every kubelet serving request waits.
    #[must_use]
    pub fn reserved(mut self, reserved: Reserved) -> Self {
        self.reserved = Some(reserved);
        self
    }

    /// Returns the signers whose requests it decides on.
    pub fn signer_names(&self) -> impl Iterator<Item = &str> {
        let kubelets = [
            self.approves_kubelet_clients.then_some(KUBELET_CLIENT),
            (!self.node_rules.node_ip_ranges.is_empty()).then_some(KUBELET_SERVING),
        ];
        let has_approvers = move |name: &&str| {
            let custom = self.policy.as_ref().and_then(|policy| policy.signer(name));
            custom.is_some_and(|custom| !custom.approved_users.is_empty() || !custom.approved_groups.is_empty())
        };
        let custom = self.policy.iter().flat_map(Policy::signer_names).filter(has_approvers);
        kubelets.into_iter().flatten().chain(custom)
    }

    /// Decides on one request. It approves only a request that its signer would issue.
    pub fn decide(
        &self,
        request: &Request,
        nodes: &Nodes,
        crypto: &dyn Crypto,
    ) -> Result<ApprovalDecision, InputError> {
        let manifest = request
            .open()?
            .manifest
            .ok_or_else(|| InputError::call("a bare request has no requester, so it cannot be approved"))?;
        let signer = manifest.signer_name.as_deref().unwrap_or_default();
        let custom = self.policy.as_ref().and_then(|policy| policy.signer(signer));
        if manifest.state != State::Pending || custom.is_none() && !self.signer_names().any(|name| name == signer) {
            return Ok(ApprovalDecision::new(ApprovalAction::Ignore, ""));
        }
        let options = Options { policy: self.policy.clone(), ..Options::new() };
        let report = judge(request, options, crypto)?;
        let (Verdict::Accepted, Some(info)) = (report.verdict, &report.request) else {
            let decision = ApprovalDecision::wait(format!("it breaks its signer's rules: {}", report.message));
            return Ok(ApprovalDecision { would_fail: true, ..decision });
        };
        Ok(match custom {
            Some(custom) => by_policy(custom, &manifest),
            None if signer == KUBELET_CLIENT => by_review(manifest.username.as_ref() == Some(&info.common_name)),
            None => match self.node_rules.check(info, &manifest, nodes, self.reserved.as_ref()) {
                Ok(()) => ApprovalDecision::new(
                    ApprovalAction::Approve,
                    "Auto approving kubelet serving certificate after checking the Node's addresses.",
                ),
                Err(wait) => wait,
            },
        })
    }
}

fn by_policy(signer: &CustomSigner, manifest: &ParsedManifest) -> ApprovalDecision {
    let username = manifest.username.as_deref();
    let matches = |patterns: &[Pattern], value: &str| {
        patterns.iter().any(|pattern| pattern.matches(value, Requester::named(username)))
    };
    if username.is_some_and(|name| matches(&signer.approved_users, name))
        || manifest.groups.iter().any(|group| matches(&signer.approved_groups, group))
    {
        return ApprovalDecision::new(
            ApprovalAction::Approve,
            format!("Auto approving by the policy of {}.", signer.name),
        );
    }
    let requester = quoted(username.unwrap_or_default());
    ApprovalDecision::wait(format!(
        "the policy of {} does not approve {requester} or any of its groups, so a person must",
        signer.name
    ))
}

/// Returns the access reviews that can approve a kubelet client request, in the order of
/// `pkg/controller/certificates/approver/sarapprove.go`.
pub(crate) fn kubelet_client_reviews(renews_itself: bool) -> Vec<AccessReview> {
    let renewal = AccessReview {
        subresource: "selfnodeclient",
        message: "Auto approving self kubelet client certificate after SubjectAccessReview.",
    };
    let first = AccessReview {
        subresource: "nodeclient",
        message: "Auto approving kubelet client certificate after SubjectAccessReview.",
    };
    renews_itself.then_some(renewal).into_iter().chain([first]).collect()
}

fn by_review(renews_itself: bool) -> ApprovalDecision {
    let reviews = kubelet_client_reviews(renews_itself);
    let role = reviews[0].subresource;
    let message = format!(
        "the requester is not bound to the ClusterRole system:certificates.k8s.io:certificatesigningrequests:{role}"
    );
    ApprovalDecision { reviews, ..ApprovalDecision::new(ApprovalAction::Review, message) }
}
