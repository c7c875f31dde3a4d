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

/// The names that `ca` may not certify, any of which voids a certificate.
pub(crate) fn violations(names: &AltNames, ca: &ParsedCertificate) -> Option<Finding> {
    let permitted = &ca.name_constraints.permitted;
    let excluded = &ca.name_constraints.excluded;
    if permitted.is_empty() && excluded.is_empty() {
        return None;
    }
    let is_barred = |name: &Presented<'_>| {
        let mut verdicts = permitted.iter().filter_map(|subtree| name.lies_in(subtree, false)).peekable();
        name.is_unparsable()
            || verdicts.peek().is_some() && !verdicts.any(|inside| inside)
            || excluded.iter().any(|subtree| name.lies_in(subtree, true) == Some(true))
    };
    let all = (names.dns.iter().map(|name| Presented::Dns(name)))
        .chain(names.ips.iter().copied().map(Presented::Ip))
        .chain(names.emails.iter().map(|address| Presented::Email(address)))
        .chain(names.uris.iter().map(|uri| Presented::Uri(uri)));
    let shown = |name| match name {
        Presented::Dns(text) | Presented::Email(text) | Presented::Uri(text) => text.to_string(),
        Presented::Ip(address) => address.to_string(),
    };
    let barred: Vec<_> = all.filter(is_barred).map(shown).collect();
    (!barred.is_empty()).then(|| {
        let message = format!(
            "the name constraints of the CA {} do not allow {}, so nobody will accept the certificate",
            ca.name(),
            quoted_list(&barred)
        );
        Code::CaNameConstraint.error(
            "subjectAltName",
            message,
            "leave those names out, or use a CA that may certify them",
        )
    })
}

/// The constraints of a new intermediate. It takes on those of the CAs above it, since a peer may trust it without them.
pub(super) fn below<'a>(
    asked: &NameConstraints,
    chain: impl Iterator<Item = &'a ParsedCertificate>,
) -> Result<NameConstraints, InputError> {
    let mut names = asked.clone();
    for ca in chain {
        let NameConstraints { permitted, excluded } = &ca.name_constraints;
        let is_outside = |own: &Subtree| {
            let mut verdicts = permitted.iter().filter_map(|outer| is_within(own, outer)).peekable();
            verdicts.peek().is_some() && !verdicts.any(|inside| inside)
        };
        if asked.permitted.iter().any(is_outside) {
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

/// None for a subtree of another kind.
fn is_within(inner: &Subtree, outer: &Subtree) -> Option<bool> {
    match (inner, outer) {
        (Subtree::Dns(inner), Subtree::Dns(outer))
        | (Subtree::Uri(inner), Subtree::Uri(outer))
        | (Subtree::Email(inner), Subtree::Email(outer)) => Some(is_below(inner, outer, false)),
        (Subtree::Ip(inner), Subtree::Ip(outer)) => {
            let (network, mask) = inner.split_at(inner.len() / 2);
            Some(is_in_range(network, outer) && mask >= &outer[network.len()..])
        }
        _ => None,
    }
}

enum Presented<'a> {
    Dns(&'a str),
    Email(&'a str),
    Uri(&'a str),
    Ip(IpAddr),
}

impl Presented<'_> {
    /// Under any constraint Go parses every name, whatever its kind.
    fn is_unparsable(&self) -> bool {
        match self {
            Self::Dns(name) => name.split('.').any(str::is_empty),
            Self::Email(address) => mailbox::parse(address).is_none(),
            Self::Uri(_) | Self::Ip(_) => false,
        }
    }

    /// None for a subtree of another kind. `in_doubt` is the answer for a name that may or may not.
    fn lies_in(&self, subtree: &Subtree, in_doubt: bool) -> Option<bool> {
        Some(match (self, subtree) {
            (Self::Dns(name), Subtree::Dns(domain)) => is_below(name, domain, in_doubt),
            (Self::Email(address), Subtree::Email(base)) => match (mailbox::parse(address), mailbox::parse(base)) {
                (None, _) => in_doubt,
                (Some((user, host)), Some((only, domain))) => user == only && host.eq_ignore_ascii_case(domain),
                (Some((_, host)), None) => is_below(host, base, false),
            },
            (Self::Uri(text), Subtree::Uri(domain)) => match uri::host(text) {
                Some(host) if host.parse::<IpAddr>().is_err() => is_below(host, domain, false),
                _ => in_doubt,
            },
            (Self::Ip(IpAddr::V4(address)), Subtree::Ip(range)) => is_in_range(&address.octets(), range),
            (Self::Ip(IpAddr::V6(address)), Subtree::Ip(range)) => is_in_range(&address.octets(), range),
            _ => return None,
        })
    }
}

/// A leading dot leaves out the domain itself.
fn is_below(name: &str, domain: &str, wildcard_matches: bool) -> bool {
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
