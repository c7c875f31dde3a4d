//! The name constraints that OpenSSL applies to a subject, and Go does not: `crypto/x509/v3_ncons.c`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::constraints::{is_permitted, violations};
use crate::report::{Code, Finding};
use crate::text::quoted;
use crate::x509::{AltNames, Name, ParsedCertificate, Subtree};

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
    let is_forbidden = !is_permitted(&ca.name_constraints.permitted, contains_subject)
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
fn canonical(value: &str) -> String {
    Vec::from_iter(value.split_ascii_whitespace()).join(" ").to_ascii_lowercase()
}
