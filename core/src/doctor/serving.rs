//! Whether csrkit's own rules would approve a kubelet's serving request.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, describe};
use super::node_rules::NodeRules;
use crate::error::InputError;
use crate::read::ParsedManifest;
use crate::report::RequestInfo;
use crate::signer::{Approver, Nodes, Reserved};
use crate::text::quoted_list;

/// An approver that only gives its opinion.
pub(super) struct Trial<'a> {
    approver: Approver,
    nodes: &'a Nodes,
    rules: NodeRules,
    is_guessed: bool,
}

impl<'a> Trial<'a> {
    /// Without any range of the caller's, it goes by those that fit the Nodes.
    pub(super) fn new(given: &NodeRules, nodes: &'a Nodes, reserved: &Reserved) -> Result<Self, InputError> {
        let is_guessed = given.ip_ranges.is_empty();
        let rules = if is_guessed { NodeRules::fitting(nodes) } else { given.clone() };
        Ok(Self { approver: rules.approver()?.reserved(reserved.clone()), nodes, rules, is_guessed })
    }

    pub(super) fn reason(&self, request: &RequestInfo, manifest: &ParsedManifest) -> Reason {
        match self.approver.check_serving(request, manifest, self.nodes) {
            Ok(()) => {
                let advice = if self.is_guessed {
                    "these rules are a guess from the Nodes, which write their own addresses. If the rules cover only nodes, run this again without --dry-run, and run csrkit's controller with the same rules for later requests"
                } else {
                    "approve all that pass, shown or not, and run csrkit's controller with the same rules for later requests"
                };
                let mut rules = self.rules.clone();
                rules.ip_ranges.extend(rules.ip_ranges.is_empty().then(|| "NODE_RANGE".into()));
                Cause::NoApprover.because(
                    format!(
                        "csrkit's rules would approve it, for {}",
                        quoted_list(request.dns_names.iter().chain(&request.ip_addresses))
                    ),
                    advice,
                    [Step::Approve { rules, dry_run: self.is_guessed }],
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
