//! Compares a certificate with a host name, and with the address that a peer comes from.

use alloc::format;
use alloc::string::{String, ToString};
use core::net::IpAddr;

use crate::report::{Code, Finding, Help};
use crate::text::quoted_list;
use crate::x509::AltNames;

const FIELD: &str = "subjectAltName";

/// Follows Go's `VerifyHostname`, which never looks at the common name.
pub(crate) fn is_valid_for(names: &AltNames, host: &str) -> bool {
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        return names.ips.contains(&address.to_canonical());
    }
    let plain = host.strip_suffix('.').unwrap_or(host);
    let fits = |name: &String| match name.strip_prefix("*.") {
        Some(parent) if is_well_formed(plain) && is_well_formed(parent) => {
            plain.split_once('.').is_some_and(|(_, domain)| domain.eq_ignore_ascii_case(parent))
        }
        _ if is_well_formed(plain) && is_well_formed(name) => name.eq_ignore_ascii_case(plain),
        // A malformed name, or one with a trailing dot, matches only as it is written.
        _ => name.eq_ignore_ascii_case(host),
    };
    !plain.is_empty() && names.dns.iter().any(fits)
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
