//! Writes the steps of a fix as commands to type.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;

use super::diagnosis::{Diagnosis, Fix, Step};
use crate::approval::NodeRules;
use crate::text::{kubectl_command, quote_for_shell};

/// The flags that the suggested commands repeat. Each text is empty, or starts with a space.
#[derive(Clone, Debug, Default)]
pub struct CommandFlags {
    /// These name the cluster that was diagnosed, which may not be the current one.
    pub cluster: String,
    /// This names the policy's file.
    pub policy: String,
}

/// One stuck request, with how to fix it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StuckRequest {
    /// What is wrong.
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// What to do: the advice, and then one command on each line.
    pub help: String,
}

impl Diagnosis {
    /// Adds the advice and the commands for this request alone.
    pub fn with_help(self, flags: &CommandFlags) -> StuckRequest {
        let (advice, commands) = (&self.fix.advice, self.fix.commands(&[&self], flags));
        let help = if commands.is_empty() { advice.clone() } else { format!("{advice}:\n{}", commands.join("\n")) };
        StuckRequest { diagnosis: self, help }
    }
}

impl Fix {
    /// Returns the commands that apply this fix to the requests.
    pub fn commands(&self, requests: &[&Diagnosis], flags: &CommandFlags) -> Vec<String> {
        let CommandFlags { cluster, policy } = flags;
        let operands = Vec::from_iter(requests.iter().filter_map(|request| request.operand.as_deref()));
        let kubectl =
            |command: &str, flags: &str| (!operands.is_empty()).then(|| kubectl_command(command, &operands, flags));
        let spell = |step: &Step| match step {
            Step::Run(command) => Some(format!("{command}{cluster}")),
            Step::RunOnEach(command) => kubectl(command, cluster),
            Step::Check(version) => {
                let get = kubectl("kubectl get csr", &format!("{cluster} -o yaml"))?;
                Some(format!("{get} | csrkit check - --verbose{}{policy}", argument("--kubernetes-version", version)))
            }
            Step::Approve { rules, dry_run } => {
                let dry_run = if *dry_run { " --dry-run" } else { "" };
                // No range can be guessed if no Node has an IP address, but the command needs one.
                let placeholder = if rules.node_ip_ranges.is_empty() { " --node-ip-range NODE_RANGE" } else { "" };
                Some(format!("csrkit approve{dry_run}{placeholder}{}{cluster}", rule_arguments(rules)))
            }
        };
        self.steps.iter().filter_map(spell).collect()
    }
}

/// Writes a flag and its value for a suggested command, after a space.
pub fn argument(flag: &str, value: &str) -> String {
    format!(" {flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quote_for_shell(value))
}

/// The pattern names every field, so a new rule does not compile until it has its flag here.
fn rule_arguments(NodeRules { node_ip_ranges, node_ip_excludes, node_dns_names }: &NodeRules) -> String {
    let mut text = String::new();
    for (flag, ranges) in [("--node-ip-range", node_ip_ranges), ("--node-ip-exclude", node_ip_excludes)] {
        text.extend(ranges.iter().map(|range| argument(flag, &range.0.to_string())));
    }
    text.extend(node_dns_names.iter().map(|pattern| argument("--node-dns-name", pattern.as_str())));
    text
}
