//! The syntax that a name must have, whatever a policy allows.

use crate::rules::names::is_host_name;

/// HTTP headers, which carry a user to aggregated API servers, lose outer spaces; and C stops at a NUL.
pub(super) fn is_plain_text(text: &str) -> bool {
    text.trim() == text && !text.contains(char::is_control)
}

pub(super) fn is_plain_dns_name(name: &str) -> bool {
    let has_inner_dashes = |label: &str| !label.starts_with('-') && !label.ends_with('-');
    is_host_name(name) && !name.contains('*') && name.split('.').all(has_inner_dashes)
}

/// A verifier may resolve escapes and dot segments, and so get a name that no pattern has seen.
pub(super) fn is_plain_uri(uri: &str) -> bool {
    uri.bytes().all(|byte| byte.is_ascii_graphic() && !b"%\\".contains(&byte))
        && !uri.split(['/', '?', '#']).any(|segment| segment == "." || segment == "..")
}

pub(super) fn is_plain_email(address: &str) -> bool {
    let is_local = |local: &str| !local.is_empty() && local.bytes().all(|byte| byte.is_ascii_graphic());
    address.split_once('@').is_some_and(|(local, domain)| is_local(local) && is_plain_dns_name(domain))
}
