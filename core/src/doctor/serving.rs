//! Whether csrkit's own rules would approve a kubelet's serving request.

use alloc::format;
use alloc::string::String;

use super::diagnosis::{Cause, Reason, Step, on_each};
use super::node_rules::NodeRules;
use crate::error::InputError;
use crate::input::ParsedManifest;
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
                let caution = if self.is_guessed {
                    "these rules fit the Nodes, which write their own addresses, so make sure that they hold nodes alone. Then "
                } else {
                    ""
                };
                let mut rules = self.rules.clone();
                rules.ip_ranges.extend(rules.ip_ranges.is_empty().then(|| "NODE_RANGE".into()));
                Cause::NoApprover.because(
                    format!(
                        "csrkit's rules would approve it, for {}",
                        quoted_list(request.dns_names.iter().chain(&request.ip_addresses))
                    ),
                    format!("{caution}approve all that pass, shown or not, and run csrkit's controller with the same rules for those to come"),
                    [Step::Approve(rules)],
                )
            }
            Err(wait) => by_hand(format!("csrkit's rules would not approve it: {}", wait.message)),
        }
    }
}

pub(super) fn by_hand(message: String) -> Reason {
    let advice = "if its names are the node's after all, approve it by hand or give wider rules; otherwise deny it";
    Cause::NoApprover.because(message, advice, [on_each("kubectl describe csr")])
}
