//! Name constraints: RFC 5280, section 4.2.1.10.
//!
//! Those on alternative names follow Go's `crypto/x509/verify.go`. Only OpenSSL applies those on the subject, in
//! `crypto/x509/v3_ncons.c`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::mem::discriminant;
use core::net::IpAddr;

use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::text::{quoted, quoted_list};
use crate::x509::{
    AltNames, Candidates, Name, NameConstraints, ParsedCertificate, Subtree, SubtreeIndex, mailbox, uri,
};

/// Reports the names that `ca` may not certify. Any one of them makes a certificate invalid.
pub(crate) fn violations(names: &AltNames, ca: &ParsedCertificate) -> Option<Finding> {
    let permitted = &ca.name_constraints.permitted;
    let excluded = &ca.name_constraints.excluded;
    if permitted.is_empty() && excluded.is_empty() {
        return None;
    }
    let (permitted, excluded) = (SubtreeIndex::new(permitted), SubtreeIndex::new(excluded));
    let is_forbidden = |name: &GeneralName<'_>| {
        name.is_unparsable()
            || !is_permitted(each(name.candidates(&permitted)), |subtree| name.is_in(subtree, false))
            || each(name.candidates(&excluded)).any(|subtree| name.is_in(subtree, true) == Some(true))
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
        let help = "leave those names out, or use a CA that may certify them";
        Code::CaNameConstraint.error("subjectAltName", message, help)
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
        let (permitted_index, excluded_index) = (SubtreeIndex::new(permitted), SubtreeIndex::new(excluded));
        let is_allowed = |own| is_permitted(each(permitted_index.for_subtree(own)), |outer| is_within(own, outer));
        if !asked.permitted.iter().all(is_allowed) {
            let message = format!("the CA {} does not permit all of these names itself", ca.name());
            return Err(InputError::invalid("permit", message));
        }
        let mut kinds = Vec::new();
        for kind in names.permitted.iter().map(discriminant) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        names.permitted.extend(permitted.iter().filter(|outer| !kinds.contains(&discriminant(outer))).cloned());
        names.excluded.retain(|own| each(excluded_index.for_subtree(own)).all(|outer| outer != own));
        names.excluded.extend_from_slice(excluded);
    }
    Ok(names)
}

/// A name is permitted if a subtree of its kind contains it, or if there is no subtree of its kind.
/// `contains` returns `None` for a subtree of another kind.
fn is_permitted<'a>(permitted: impl Iterator<Item = &'a Subtree>, contains: impl Fn(&Subtree) -> Option<bool>) -> bool {
    let mut matches = permitted.filter_map(contains).peekable();
    matches.peek().is_none() || matches.any(|inside| inside)
}

fn each<'a>(candidates: Candidates<'_, 'a>) -> impl Iterator<Item = &'a Subtree> {
    candidates.into_iter().flatten().copied()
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

    fn candidates<'i, 'a>(&self, index: &'i SubtreeIndex<'a>) -> Candidates<'i, 'a> {
        match self {
            Self::Dns(name) => index.for_host(name),
            Self::Email(address) => index.for_host(mailbox::parse(address).map_or("", |(_, host)| host)),
            Self::Uri(text) => index.for_host(uri::host(text).unwrap_or_default()),
            Self::Ip(IpAddr::V4(address)) => index.for_address(&address.octets()),
            Self::Ip(IpAddr::V6(address)) => index.for_address(&address.octets()),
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

/// In a leaf with no DNS name, a common name that looks like a host name must satisfy the DNS constraints.
pub(super) fn common_name_violation(subject: &[u8], names: &AltNames, ca: &ParsedCertificate) -> Option<Finding> {
    if !names.dns.is_empty() {
        return None;
    }
    let sets = Name::parse_sets(subject).ok()?;
    let name = sets.iter().map(Name::common_name).find(|name| looks_like_host(name))?;
    violations(&AltNames { dns: [name.into()].into(), ..AltNames::default() }, ca)?;
    let message = format!(
        "the name constraints of the CA {} do not allow the common name {}, which OpenSSL takes for a host name in a certificate with no DNS name",
        ca.name(),
        quoted(name)
    );
    let help = "change the common name, add a DNS name that the CA allows, or use a CA that may certify it";
    Some(Code::CaNameConstraint.error("subject", message, help))
}

/// A subject that is not empty must start with a permitted directory name, if there is any, and with no excluded one.
pub(super) fn directory_violation(subject: &[u8], ca: &ParsedCertificate) -> Option<Finding> {
    let sets = Name::parse_sets(subject).ok().filter(|sets| !sets.is_empty())?;
    let contains_subject = |subtree: &Subtree| match subtree {
        Subtree::Directory(base) => Some(Name::parse_sets(base).is_ok_and(|base| starts_with(&sets, &base))),
        _ => None,
    };
    let is_forbidden = !is_permitted(ca.name_constraints.permitted.iter(), contains_subject)
        || ca.name_constraints.excluded.iter().any(|subtree| contains_subject(subtree) == Some(true));
    is_forbidden.then(|| {
        let message = format!(
            "the name constraints of the CA {} do not allow the subject {}, so OpenSSL will reject the certificate",
            ca.name(),
            quoted(&Vec::from_iter(sets.iter().map(Name::describe)).join(", "))
        );
        Code::CaNameConstraint.error("subject", message, "change the subject, or use a CA that may certify it")
    })
}

/// A host name has two or more labels of letters, digits, underscores and inner hyphens.
fn looks_like_host(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.contains('.') && name.split('.').all(is_label)
}

fn starts_with(sets: &[Name], base: &[Name]) -> bool {
    let is_subset = |one: &Name, other: &Name| {
        one.attributes
            .iter()
            .all(|a| other.attributes.iter().any(|b| a.kind == b.kind && canonical(&a.value) == canonical(&b.value)))
    };
    let is_same = |(one, other): (&Name, &Name)| {
        one.attributes.len() == other.attributes.len() && is_subset(one, other) && is_subset(other, one)
    };
    base.len() <= sets.len() && sets.iter().zip(base).all(is_same)
}

/// OpenSSL ignores the case of ASCII letters, and extra white space.
pub(crate) fn canonical(value: &str) -> String {
    Vec::from_iter(value.split_ascii_whitespace()).join(" ").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    const HOST: &str = r"([aAb*]?\.){0,3}[aAb*]?";

    fn subtree() -> impl Strategy<Value = Subtree> {
        prop_oneof![
            HOST.prop_map(Subtree::Dns),
            HOST.prop_map(Subtree::Uri),
            ("(u@)?", HOST).prop_map(|(user, host)| Subtree::Email(user + &host)),
            (0..8_u8, 0..4_u8)
                .prop_map(|(last, free)| Subtree::Ip([10, 0, 0, last, 255, 255, 255, 255 << free].into())),
        ]
    }

    /// Whether any subtree is of the name's kind, and whether any contains it.
    fn outcome<'a>(
        subtrees: impl Iterator<Item = &'a Subtree>,
        test: impl Fn(&Subtree) -> Option<bool>,
    ) -> Option<bool> {
        subtrees.filter_map(test).max()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5_000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_index_changes_no_answer(subtrees in vec(subtree(), 0..12), host in HOST, last in 0..8_u8, own in subtree()) {
            let index = SubtreeIndex::new(&subtrees);
            let (email, uri) = (format!("u@{host}"), format!("https://{host}/"));
            let ip = GeneralName::Ip([10, 0, 0, last].into());
            for name in [GeneralName::Dns(&host), GeneralName::Email(&email), GeneralName::Uri(&uri), ip] {
                for if_ambiguous in [false, true] {
                    let test = |subtree: &Subtree| name.is_in(subtree, if_ambiguous);
                    prop_assert_eq!(outcome(each(name.candidates(&index)), test), outcome(subtrees.iter(), test));
                }
            }
            prop_assert_eq!(each(index.for_subtree(&own)).any(|outer| *outer == own), subtrees.contains(&own));
            if !matches!(own, Subtree::Email(_)) {
                let test = |outer: &Subtree| is_within(&own, outer);
                prop_assert_eq!(outcome(each(index.for_subtree(&own)), test), outcome(subtrees.iter(), test));
            }
        }
    }
}
