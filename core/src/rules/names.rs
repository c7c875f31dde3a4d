//! The syntax of the names that Kubernetes and TLS use: RFC 1123, and apimachinery's `pkg/util/validation/validation.go`.
//!
//! A custom signer issues only plain names, whatever its policy allows.

use crate::x509::Csr;

pub(super) const MAX_LABEL_LEN: usize = 63;
const MAX_DOMAIN_LEN: usize = 253;
const MAX_SIGNER_NAME_LEN: usize = 571;

/// Whether the word has only lower-case letters, digits and inner dashes. It may be of any length.
pub(crate) fn is_lower_word(word: &str) -> bool {
    is_word(word, "-") && !word.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether an object such as a Node or a Secret can have this name.
pub(crate) fn is_object_name(name: &str) -> bool {
    name.len() <= MAX_DOMAIN_LEN && name.split('.').all(is_lower_word)
}

/// Whether the word has only letters and digits, with any of the `inner` characters between them.
pub(super) fn is_word(word: &str, inner: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    word.starts_with(is_alphanumeric)
        && word.ends_with(is_alphanumeric)
        && word.chars().all(|c| is_alphanumeric(c) || inner.contains(c))
}

/// Whether a TLS client could ever match this name.
pub(crate) fn is_host_name(name: &str) -> bool {
    let is_label = |label: &[u8]| {
        (1..=MAX_LABEL_LEN).contains(&label.len())
            && label.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    name.len() <= MAX_DOMAIN_LEN && labels(name.strip_prefix("*.").unwrap_or(name)).all(is_label)
}

/// For pieces as short as labels, splitting bytes is several times as fast as splitting text.
fn labels(name: &str) -> impl Iterator<Item = &[u8]> {
    name.as_bytes().split(|byte| *byte == b'.')
}

/// Finds the first name in the request that is a Service's, such as `webhook.team.svc`.
pub(super) fn service_name<'a>(csr: &'a Csr<'_>) -> Option<&'a str> {
    let mut names = csr.alt_names.dns.iter().map(alloc::string::String::as_str).chain([csr.subject.common_name()]);
    names.find(|name| name.ends_with(".svc") || name.contains(".svc.cluster."))
}

/// Follows `ValidateSignerName` in `pkg/apis/core/validation/names.go`.
pub(super) fn signer_name_fault(name: &str) -> Option<&'static str> {
    let Some((domain, path)) = name.split_once('/').filter(|(_, path)| !path.contains('/')) else {
        return Some("must have exactly one slash");
    };
    let pieces_fit = |text: &str, longest| text.split('.').all(|piece| is_lower_word(piece) && piece.len() <= longest);
    Some(if domain.len() > MAX_DOMAIN_LEN {
        "has a domain of more than 253 characters"
    } else if !pieces_fit(domain, MAX_LABEL_LEN) {
        "has a domain that is not a lower-case DNS name"
    } else if !domain.contains('.') {
        "has a domain of only one label"
    } else if !pieces_fit(path, MAX_DOMAIN_LEN) {
        "has a path that is not made of lower-case words of at most 253 characters"
    } else if name.len() > MAX_SIGNER_NAME_LEN {
        "is longer than 571 characters"
    } else {
        return None;
    })
}

/// HTTP headers, which carry a user to aggregated API servers, lose outer spaces; and C stops at a NUL.
pub(super) fn is_plain_text(text: &str) -> bool {
    text.trim() == text && !text.contains(char::is_control)
}

pub(super) fn is_plain_dns_name(name: &str) -> bool {
    let has_inner_dashes = |label: &[u8]| !matches!(label, [b'-', ..] | [.., b'-']);
    is_host_name(name) && !name.starts_with('*') && labels(name).all(has_inner_dashes)
}

pub(super) fn is_plain_dns_name_or_wildcard(name: &str) -> bool {
    name.len() <= MAX_DOMAIN_LEN && is_plain_dns_name(name.strip_prefix("*.").unwrap_or(name))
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
