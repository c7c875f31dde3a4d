//! Says whether csrkit's own rules would approve a kubelet's serving request.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, describe};
use super::guess;
use crate::approval::{NodeRules, Nodes, Reserved};
use crate::report::RequestInfo;
use crate::request::ParsedManifest;
use crate::text::quoted_list;

/// Applies the approver's rules, and approves nothing.
pub(super) struct DryRunApprover<'a> {
    rules: NodeRules,
    nodes: &'a Nodes,
    reserved: &'a Reserved,
    is_guessed: bool,
}

impl<'a> DryRunApprover<'a> {
    /// If the caller gave no IP range, the ranges and the DNS patterns are guessed from the Nodes.
    pub(super) fn new(given: &NodeRules, nodes: &'a Nodes, reserved: &'a Reserved) -> Self {
        let mut rules = given.clone();
        let is_guessed = rules.node_ip_ranges.is_empty();
        if is_guessed {
            rules.node_ip_ranges = guess::ip_ranges(nodes);
            rules.node_dns_names = guess::dns_patterns(nodes);
        }
        Self { rules, nodes, reserved, is_guessed }
    }

    pub(super) fn reason(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Reason {
        match self.rules.check(request, manifest, self.nodes, Some(self.reserved)) {
            Ok(()) => {
                let advice = if self.is_guessed {
                    "these rules are a guess from the Nodes, which write their own addresses. If the rules cover only nodes, run this again without --dry-run, and run csrkit's controller with the same rules for later requests"
                } else {
                    "approve all that pass, shown or not, and run csrkit's controller with the same rules for later requests"
                };
                Cause::NoApprover.because(
                    format!(
                        "csrkit's rules would approve it, for {}",
                        quoted_list(request.dns_names.iter().chain(&request.ip_addresses))
                    ),
                    advice,
                    [Step::Approve { rules: self.rules.clone(), dry_run: self.is_guessed }],
                )
            }
            Err(wait) => by_hand(format!("csrkit's rules would not approve it: {}", wait.message)),
        }
    }
}

pub(super) fn by_hand(message: String) -> Reason {
    let advice = "if its names are the node's after all, approve it by hand or give wider rules; otherwise deny it";
    Cause::NoApprover.because(message, advice, [describe()])
}
