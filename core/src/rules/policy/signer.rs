//! One signer of a policy.

use alloc::string::String;
use alloc::vec::Vec;

use ipnet::IpNet;

use super::pattern::Pattern;
use super::pods::PodRules;
use crate::report::Finding;

#[derive(Debug)]
pub(crate) struct CustomSigner {
    pub(crate) name: String,
    pub(crate) max_seconds: Option<u64>,
    pub(super) required_usages: Vec<String>,
    pub(super) optional_usages: Vec<String>,
    pub(super) common_names: Vec<Pattern>,
    pub(super) organizations: Vec<Pattern>,
    pub(super) dns_names: Vec<Pattern>,
    pub(super) ip_ranges: Vec<IpNet>,
    pub(super) uris: Vec<Pattern>,
    pub(super) emails: Vec<Pattern>,
    /// The allowed key types, such as `p256`. `rsa2048` also allows larger RSA keys.
    pub(super) keys: Vec<String>,
    pub(crate) approved_users: Vec<Pattern>,
    pub(crate) approved_groups: Vec<Pattern>,
    pub(crate) pods: Option<PodRules>,
    /// The warnings about these rules themselves.
    pub(crate) findings: Vec<Finding>,
}

/// Parses a range in CIDR form, or one address. `10.1.2.3/8` is refused, since it could mean either.
pub(crate) fn parse_ip_range(text: &str) -> Option<IpNet> {
    match text.parse::<IpNet>() {
        Ok(range) => (range.trunc() == range).then_some(range),
        Err(_) => text.parse::<core::net::IpAddr>().ok().map(|address| address.to_canonical().into()),
    }
}

pub(super) fn rsa_bits(key_type: &str) -> Option<usize> {
    key_type.strip_prefix("rsa")?.parse().ok()
}
