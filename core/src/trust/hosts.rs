//! Compares a certificate with a host name, and with the address that a peer comes from.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use crate::report::{Code, Finding, Help};
use crate::text::quoted_list;
use crate::x509::AltNames;

const FIELD: &str = "subjectAltName";

/// Follows Go's `VerifyHostname`, which never looks at the common name.
pub(crate) fn is_valid_for(names: &AltNames, host: &str) -> bool {
    match parse_address(host) {
        Some(address) => names.ips.contains(&address),
        None => matching_names(host).iter().any(|fit| names.dns.iter().any(|name| name.eq_ignore_ascii_case(fit))),
    }
}

/// Returns the hosts that [`is_valid_for`] would refuse. It does not go through all names for each of many hosts.
pub(crate) fn uncovered_hosts<'a>(names: &AltNames, hosts: &'a [String]) -> Vec<&'a String> {
    if let [host] = hosts {
        return if is_valid_for(names, host) { Vec::new() } else { [host].into() };
    }
    let (mut dns, mut ips) = (BTreeSet::new(), BTreeSet::new());
    dns.extend(names.dns.iter().map(|name| name.to_ascii_lowercase()));
    ips.extend(names.ips.iter().map(ToString::to_string));
    let is_covered = |host: &str| match parse_address(host) {
        Some(address) => ips.contains(&address.to_string()),
        None => matching_names(host).iter().any(|fit| dns.contains(fit)),
    };
    hosts.iter().filter(|host| !is_covered(host)).collect()
}

fn parse_address(host: &str) -> Option<IpAddr> {
    Some(host.trim_matches(['[', ']']).parse::<IpAddr>().ok()?.to_canonical())
}

/// Returns each DNS name that is valid for the host, in lower case.
fn matching_names(host: &str) -> Vec<String> {
    let host = host.to_ascii_lowercase();
    let plain = host.strip_suffix('.').unwrap_or(&host);
    if plain.is_empty() {
        return Vec::new();
    }
    let mut names = Vec::new();
    if is_well_formed(plain) {
        names.push(plain.into());
        names.extend(plain.split_once('.').map(|(_, parent)| format!("*.{parent}")));
    }
    // A malformed name, or one with a trailing dot, matches only as it is written.
    if !names.contains(&host) {
        names.push(host);
    }
    names
}

fn is_well_formed(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    name.split('.').all(|label| !label.is_empty() && !label.starts_with('-') && label.bytes().all(is_allowed))
}

pub(super) fn describe(names: &AltNames) -> String {
    quoted_list(names.dns.iter().cloned().chain(names.ips.iter().map(ToString::to_string)))
}

/// Checks the address that a connection to etcd's peer port comes from, as `checkCertSAN` does in etcd's
/// `client/pkg/transport/listener_tls.go`.
pub(super) fn judge_source(names: &AltNames, source: Option<IpAddr>) -> Option<Finding> {
    if names.dns.is_empty() && names.ips.is_empty() {
        return None;
    }
    let Some(source) = source else {
        let message = format!("etcd also asks that the connection comes from one of {}", describe(names));
        let help = Help::option("sourceIp", "give the address that it comes from");
        return Some(Code::SourceIpUnchecked.warning(FIELD, message, help));
    };
    if names.ips.contains(&source.to_canonical()) {
        return None;
    }
    let help = format!("get a certificate that also has the IP address {source}");
    Some(if names.dns.is_empty() {
        let message = format!("the certificate is valid for {}, not for {source}", describe(names));
        Code::SourceIpMismatch.error(FIELD, message, help)
    } else {
        let message = format!(
            "the certificate lacks {source}, so etcd lets it in only if DNS ties that address to {}; csrkit looks nothing up",
            quoted_list(&names.dns)
        );
        Code::SourceIpNeedsDns.error(FIELD, message, help)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_hosts_are_judged_as_each_is_alone() {
        let dns = ["A.example", "*.b.example", "c.example.", "*.-d", "10.0.0.2"].map(String::from).into();
        let names = AltNames { dns, ips: [[10, 0, 0, 1].into()].into(), ..AltNames::default() };
        let valid = ["a.EXAMPLE", "a.example.", "x.b.example", "*.b.example", "c.example.", "[::ffff:10.0.0.1]"];
        let invalid = ["", ".", "b.example", "x.y.b.example", "c.example", "x.-d", "10.0.0.2"];
        assert!(valid.iter().all(|host| is_valid_for(&names, host)));
        assert!(!invalid.iter().any(|host| is_valid_for(&names, host)));
        let hosts = Vec::from_iter(valid.into_iter().chain(invalid).map(String::from));
        assert_eq!(uncovered_hosts(&names, &hosts), invalid);
    }
}
