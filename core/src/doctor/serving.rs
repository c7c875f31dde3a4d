//! Says whether csrkit's own rules would approve a kubelet's serving request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};

use super::diagnosis::{Cause, Reason, Step, describe};
use crate::approval::{DnsPattern, IpRange, NodeRules, Nodes, Reserved};
use crate::report::RequestInfo;
use crate::request::ParsedManifest;
use crate::sort::sort_by;
use crate::text::quoted_list;

/// Some clouds give nodes addresses from RFC 6598's shared address space.
const SHARED_ADDRESS_SPACE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);
/// If there are more ranges than this, they are widened to keep the suggested command readable.
const MAX_RANGES: usize = 8;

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
            rules.node_ip_ranges = guess_ip_ranges(nodes);
            rules.node_dns_names = guess_dns_patterns(nodes);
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
                let names = quoted_list(request.dns_names.iter().chain(&request.ip_addresses));
                let step = Step::Approve { rules: self.rules.clone(), dry_run: self.is_guessed };
                Cause::NoApprover.because(format!("csrkit's rules would approve it, for {names}"), advice, [step])
            }
            Err(wait) => by_hand(format!("csrkit's rules would not approve it: {}", wait.message)),
        }
    }
}

pub(super) fn by_hand(message: String) -> Reason {
    let advice = "if its names are the node's after all, approve it by hand or give wider rules; otherwise deny it";
    Cause::NoApprover.because(message, advice, [describe()])
}

/// A node writes its own addresses, so public ranges are proposed only if no Node has a private address.
fn guess_ip_ranges(nodes: &Nodes) -> Vec<IpRange> {
    let ips = Vec::from_iter(nodes.all_addresses().filter_map(|(_, address)| address.parse::<IpAddr>().ok()));
    let private = Vec::from_iter(ips.iter().copied().filter(is_private));
    let ips = if private.is_empty() { ips } else { private };
    let narrow = enclosing_ranges(&ips, [24, 64]);
    if narrow.len() > MAX_RANGES { enclosing_ranges(&ips, [16, 48]) } else { narrow }
}

/// A node writes its own names, so a domain is proposed only if most Nodes use it.
fn guess_dns_patterns(nodes: &Nodes) -> Vec<DnsPattern> {
    let mut uses = Vec::<(String, &str)>::new();
    for (node, name) in nodes.all_addresses().filter(|(_, address)| address.parse::<IpAddr>().is_err()) {
        if let Some((host, domain)) = name.split_once('.') {
            let host = if host == node { "{node}" } else { "*" };
            uses.push((format!("{host}.{domain}"), node));
        }
    }
    sort_by(&mut uses, Ord::cmp);
    uses.dedup();
    let common = uses.chunk_by(|(a, _), (b, _)| a == b).filter(|users| users.len() * 2 > nodes.count());
    common.filter_map(|users| users[0].0.parse().ok()).collect()
}

fn is_private(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_private() || SHARED_ADDRESS_SPACE.contains(address),
        IpAddr::V6(address) => address.is_unique_local(),
    }
}

fn enclosing_ranges(addresses: &[IpAddr], [v4_bits, v6_bits]: [u8; 2]) -> Vec<IpRange> {
    let around =
        |address: &IpAddr| IpNet::new_assert(*address, if address.is_ipv4() { v4_bits } else { v6_bits }).trunc();
    let mut ranges = Vec::from_iter(addresses.iter().map(around).map(IpRange));
    sort_by(&mut ranges, Ord::cmp);
    ranges.dedup();
    ranges
}
