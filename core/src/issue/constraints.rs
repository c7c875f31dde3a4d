//! Name constraints, as Go applies them: RFC 5280, section 4.2.1.10, and Go's `crypto/x509/verify.go`.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::mem::discriminant;
use core::net::IpAddr;

use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::text::quoted_list;
use crate::x509::{AltNames, NameConstraints, ParsedCertificate, Subtree, mailbox, uri};

/// Reports the names that `ca` may not certify. Any one of them makes a certificate invalid.
pub(crate) fn violations(names: &AltNames, ca: &ParsedCertificate) -> Option<Finding> {
    let permitted = &ca.name_constraints.permitted;
    let excluded = &ca.name_constraints.excluded;
    if permitted.is_empty() && excluded.is_empty() {
        return None;
    }
    let is_forbidden = |name: &GeneralName<'_>| {
        name.is_unparsable()
            || !is_permitted(permitted, |subtree| name.is_in(subtree, false))
            || excluded.iter().any(|subtree| name.is_in(subtree, true) == Some(true))
    };
    let all = (names.dns.iter().map(|name| GeneralName::Dns(name)))
        .chain(names.ips.iter().copied().map(GeneralName::Ip))
        .chain(names.emails.iter().map(|address| GeneralName::Email(address)))
        .chain(names.uris.iter().map(|uri| GeneralName::Uri(uri)));
    let shown = |name| match name {
        GeneralName::Dns(text) | GeneralName::Email(text) | GeneralName::Uri(text) => text.to_string(),
        GeneralName::Ip(address) => address.to_string(),
    };
    let forbidden: Vec<_> = all.filter(is_forbidden).map(shown).collect();
    (!forbidden.is_empty()).then(|| {
        let message = format!(
            "the name constraints of the CA {} do not allow {}, so nobody will accept the certificate",
            ca.name(),
            quoted_list(&forbidden)
        );
        Code::CaNameConstraint.error(
            "subjectAltName",
            message,
            "leave those names out, or use a CA that may certify them",
        )
    })
}

/// Returns a new intermediate's constraints. They include its issuers', since a peer may trust it without its issuers.
pub(super) fn inherit<'a>(
    asked: &NameConstraints,
    chain: impl Iterator<Item = &'a ParsedCertificate>,
) -> Result<NameConstraints, InputError> {
    let mut names = asked.clone();
    for ca in chain {
        let NameConstraints { permitted, excluded } = &ca.name_constraints;
        if !asked.permitted.iter().all(|own| is_permitted(permitted, |outer| is_within(own, outer))) {
            let message = format!("the CA {} does not permit all of these names itself", ca.name());
            return Err(InputError::invalid("permit", message));
        }
        let kinds: Vec<_> = names.permitted.iter().map(discriminant).collect();
        names.permitted.extend(permitted.iter().filter(|outer| !kinds.contains(&discriminant(outer))).cloned());
        names.excluded.retain(|own| !excluded.contains(own));
        names.excluded.extend_from_slice(excluded);
    }
    Ok(names)
}

/// A name is permitted if a subtree of its kind contains it, or if there is no subtree of its kind.
/// `contains` returns `None` for a subtree of another kind.
pub(super) fn is_permitted(permitted: &[Subtree], contains: impl Fn(&Subtree) -> Option<bool>) -> bool {
    let mut matches = permitted.iter().filter_map(contains).peekable();
    matches.peek().is_none() || matches.any(|inside| inside)
}

/// Returns whether `outer` contains `inner`, or `None` if they are of different kinds.
fn is_within(inner: &Subtree, outer: &Subtree) -> Option<bool> {
    match (inner, outer) {
        (Subtree::Dns(inner), Subtree::Dns(outer))
        | (Subtree::Uri(inner), Subtree::Uri(outer))
        | (Subtree::Email(inner), Subtree::Email(outer)) => Some(is_in_domain(inner, outer, false)),
        (Subtree::Ip(inner), Subtree::Ip(outer)) => {
            let (network, mask) = inner.split_at(inner.len() / 2);
            Some(is_in_range(network, outer) && mask >= &outer[network.len()..])
        }
        _ => None,
    }
}

enum GeneralName<'a> {
    Dns(&'a str),
    Email(&'a str),
    Uri(&'a str),
    Ip(IpAddr),
}

impl GeneralName<'_> {
    /// If a CA has any constraint, Go parses every name of every kind, and fails on one that is malformed.
    fn is_unparsable(&self) -> bool {
        match self {
            Self::Dns(name) => name.split('.').any(str::is_empty),
            Self::Email(address) => mailbox::parse(address).is_none(),
            Self::Uri(_) | Self::Ip(_) => false,
        }
    }

    /// Returns whether `subtree` contains the name, or `None` if they are of different kinds.
    /// `if_ambiguous` is the answer for a name that cannot be decided, such as a wildcard.
    fn is_in(&self, subtree: &Subtree, if_ambiguous: bool) -> Option<bool> {
        Some(match (self, subtree) {
            (Self::Dns(name), Subtree::Dns(domain)) => is_in_domain(name, domain, if_ambiguous),
            (Self::Email(address), Subtree::Email(base)) => match (mailbox::parse(address), mailbox::parse(base)) {
                (None, _) => if_ambiguous,
                (Some((user, host)), Some((only, domain))) => user == only && host.eq_ignore_ascii_case(domain),
                (Some((_, host)), None) => is_in_domain(host, base, false),
            },
            (Self::Uri(text), Subtree::Uri(domain)) => match uri::host(text) {
                Some(host) if host.parse::<IpAddr>().is_err() => is_in_domain(host, domain, false),
                _ => if_ambiguous,
            },
            (Self::Ip(IpAddr::V4(address)), Subtree::Ip(range)) => is_in_range(&address.octets(), range),
            (Self::Ip(IpAddr::V6(address)), Subtree::Ip(range)) => is_in_range(&address.octets(), range),
            _ => return None,
        })
    }
}

/// A `domain` with a leading dot matches its subdomains, but not itself.
fn is_in_domain(name: &str, domain: &str, wildcard_matches: bool) -> bool {
    let mut labels = name.rsplit('.');
    let fits = |wanted: &str| {
        labels.next().is_some_and(|label| {
            wanted.is_empty() || label.eq_ignore_ascii_case(wanted) || wildcard_matches && label == "*"
        })
    };
    domain.is_empty() || domain.rsplit('.').all(fits)
}

fn is_in_range(address: &[u8], range: &[u8]) -> bool {
    let (network, mask) = range.split_at(range.len() / 2);
    address.len() == network.len() && address.iter().zip(network).zip(mask).all(|((a, b), mask)| a & mask == b & mask)
}
