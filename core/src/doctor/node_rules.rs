//! The names and addresses that nodes may have, as given or as fitted to a cluster's Nodes.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};

use crate::error::InputError;
use crate::signer::{Approver, Nodes};

/// RFC 6598's, which some clouds give to nodes.
const SHARED: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);
/// With more, the ranges are widened, so that the command can still be read.
const MAX_RANGES: usize = 8;

/// The names and addresses that nodes may have, as an [`Approver`] takes them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct NodeRules {
    pub ip_ranges: Vec<String>,
    pub ip_excludes: Vec<String>,
    pub dns_names: Vec<String>,
}

impl NodeRules {
    /// One that approves by these.
    pub fn approver(&self) -> Result<Approver, InputError> {
        let approver =
            self.ip_ranges.iter().try_fold(Approver::new(), |approver, range| approver.node_ip_range(range))?;
        let approver = self.ip_excludes.iter().try_fold(approver, |approver, range| approver.node_ip_exclude(range))?;
        self.dns_names.iter().try_fold(approver, |approver, name| approver.node_dns_name(name))
    }

    /// A node writes its own addresses, so neither a public range nor a rare domain is proposed on one node's word.
    pub(super) fn fitting(nodes: &Nodes) -> Self {
        let ips = Vec::from_iter(nodes.all_addresses().filter_map(|(_, address)| address.parse::<IpAddr>().ok()));
        let private = Vec::from_iter(ips.iter().copied().filter(is_private));
        let ips = if private.is_empty() { ips } else { private };
        let narrow = ranges(&ips, [24, 64]);
        let ip_ranges = if narrow.len() > MAX_RANGES { ranges(&ips, [16, 48]) } else { narrow };

        let mut owners = BTreeMap::<String, BTreeSet<&str>>::new();
        for (node, name) in nodes.all_addresses().filter(|(_, address)| address.parse::<IpAddr>().is_err()) {
            if let Some((host, domain)) = name.split_once('.') {
                let host = if host == node { "{node}" } else { "*" };
                owners.entry(format!("{host}.{domain}")).or_default().insert(node);
            }
        }
        owners.retain(|pattern, owners| {
            owners.len() * 2 > nodes.count() && Approver::new().node_dns_name(pattern).is_ok()
        });
        Self { ip_ranges, ip_excludes: Vec::new(), dns_names: owners.into_keys().collect() }
    }
}

fn is_private(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_private() || SHARED.contains(address),
        IpAddr::V6(address) => address.is_unique_local(),
    }
}

fn ranges(addresses: &[IpAddr], [v4_bits, v6_bits]: [u8; 2]) -> Vec<String> {
    let around =
        |address: &IpAddr| IpNet::new_assert(*address, if address.is_ipv4() { v4_bits } else { v6_bits }).trunc();
    BTreeSet::from_iter(addresses.iter().map(around)).iter().map(ToString::to_string).collect()
}
