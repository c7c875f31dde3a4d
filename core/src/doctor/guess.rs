//! Guesses rules for serving requests from a cluster's Nodes.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};

use crate::approval::{DnsPattern, IpRange, Nodes};

/// Some clouds give nodes addresses from RFC 6598's shared address space.
const SHARED_ADDRESS_SPACE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);
/// If there are more ranges than this, they are widened to keep the suggested command readable.
const MAX_RANGES: usize = 8;

/// A node writes its own addresses, so public ranges are proposed only if no Node has a private address.
pub(super) fn ip_ranges(nodes: &Nodes) -> Vec<IpRange> {
    let ips = Vec::from_iter(nodes.all_addresses().filter_map(|(_, address)| address.parse::<IpAddr>().ok()));
    let private = Vec::from_iter(ips.iter().copied().filter(is_private));
    let ips = if private.is_empty() { ips } else { private };
    let narrow = enclosing_ranges(&ips, [24, 64]);
    if narrow.len() > MAX_RANGES { enclosing_ranges(&ips, [16, 48]) } else { narrow }
}

/// A node writes its own names, so a domain is proposed only if most Nodes use it.
pub(super) fn dns_patterns(nodes: &Nodes) -> Vec<DnsPattern> {
    let mut owners = BTreeMap::<String, BTreeSet<&str>>::new();
    for (node, name) in nodes.all_addresses().filter(|(_, address)| address.parse::<IpAddr>().is_err()) {
        if let Some((host, domain)) = name.split_once('.') {
            let host = if host == node { "{node}" } else { "*" };
            owners.entry(format!("{host}.{domain}")).or_default().insert(node);
        }
    }
    owners.retain(|_, owners| owners.len() * 2 > nodes.count());
    owners.keys().filter_map(|pattern| pattern.parse().ok()).collect()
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
    BTreeSet::from_iter(addresses.iter().map(around)).into_iter().map(IpRange).collect()
}
