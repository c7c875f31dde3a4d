//! Extensions, as a request asks for them or a CA certificate has them.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use der::Decode;
use der::asn1::ObjectIdentifier;
use x509_cert::ext::pkix::KeyUsage;

use super::asn1::{BOOLEAN, Element, Elements, Malformed, OBJECT_IDENTIFIER, OCTET_STRING, SEQUENCE, explicit};
use super::oid::{Oid, oid};
use super::usage::{extended_usage_name, key_usage_names};

pub(super) const SUBJECT_KEY_ID: ObjectIdentifier = oid("2.5.29.14");
pub(super) const KEY_USAGE: ObjectIdentifier = oid("2.5.29.15");
pub(super) const ALT_NAMES: ObjectIdentifier = oid("2.5.29.17");
pub(super) const BASIC_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.19");
pub(super) const NAME_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.30");
pub(super) const AUTHORITY_KEY_ID: ObjectIdentifier = oid("2.5.29.35");
pub(super) const EXTENDED_KEY_USAGE: ObjectIdentifier = oid("2.5.29.37");
pub(super) const POLICY_CONSTRAINTS: ObjectIdentifier = oid("2.5.29.36");
const DISTRIBUTION_POINTS: ObjectIdentifier = oid("2.5.29.31");
const POLICIES: ObjectIdentifier = oid("2.5.29.32");
const POLICY_MAPPINGS: ObjectIdentifier = oid("2.5.29.33");
const INHIBIT_ANY_POLICY: ObjectIdentifier = oid("2.5.29.54");
const AUTHORITY_ACCESS: ObjectIdentifier = oid("1.3.6.1.5.5.7.1.1");

const NAMES: [(ObjectIdentifier, &str); 9] = [
    (SUBJECT_KEY_ID, "subjectKeyIdentifier"),
    (KEY_USAGE, "keyUsage"),
    (ALT_NAMES, "subjectAltName"),
    (BASIC_CONSTRAINTS, "basicConstraints"),
    (AUTHORITY_KEY_ID, "authorityKeyIdentifier"),
    (EXTENDED_KEY_USAGE, "extendedKeyUsage"),
    (NAME_CONSTRAINTS, "nameConstraints"),
    (DISTRIBUTION_POINTS, "crlDistributionPoints"),
    (POLICIES, "certificatePolicies"),
];

const DECODED: [ObjectIdentifier; 4] = [KEY_USAGE, ALT_NAMES, BASIC_CONSTRAINTS, EXTENDED_KEY_USAGE];
/// Go also understands these: name constraints, distribution points, and the four about policies.
const ALSO_UNDERSTOOD: [ObjectIdentifier; 6] =
    [NAME_CONSTRAINTS, DISTRIBUTION_POINTS, POLICIES, POLICY_MAPPINGS, POLICY_CONSTRAINTS, INHIBIT_ANY_POLICY];

pub(crate) struct Extension<'a> {
    pub(super) oid: Oid<'a>,
    pub(crate) critical: bool,
    pub(super) value: &'a [u8],
}

/// The decoded value of an extension.
#[derive(Debug, PartialEq)]
pub(crate) enum ExtensionValue {
    AltNames,
    KeyIdentifier,
    Ca(bool),
    /// Each usage has its Kubernetes name, or else its dotted identifier.
    Usages(Vec<String>),
    Other,
}

impl<'a> Extension<'a> {
    pub(super) fn parse_list(list: Element<'a>) -> Result<Vec<Self>, Malformed> {
        let parse = |extension: Element<'a>| {
            let mut fields = extension.open(SEQUENCE)?;
            let oid = fields.oid()?;
            let critical = fields.optional(BOOLEAN)?.map_or(Ok(false), Element::boolean)?;
            Ok(Self { oid, critical, value: fields.expect(OCTET_STRING)?.content })
        };
        list.open(SEQUENCE)?.map(|extension| parse(extension?)).collect()
    }

    pub(super) fn repeats(list: &[Self]) -> impl Iterator<Item = &Self> {
        let mut seen = BTreeSet::new();
        list.iter().filter(move |extension| !seen.insert(extension.oid))
    }

    /// Checks only the extensions that Go parses: see `processExtensions` in its `crypto/x509/parser.go`.
    pub(super) fn is_malformed(&self) -> bool {
        self.check().is_err() || self.interpret().is_err()
    }

    fn check(&self) -> Result<(), Malformed> {
        let entries = || -> Result<Vec<Elements<'a>>, Malformed> {
            Elements(self.value).sequence()?.map(|entry| entry?.open(SEQUENCE)).collect()
        };
        if self.oid.is(&POLICIES) {
            let mut seen = BTreeSet::new();
            for mut policy in entries()? {
                if !seen.insert(policy.oid()?) {
                    return Err(Malformed::BadValue);
                }
            }
        } else if self.oid.is(&AUTHORITY_ACCESS) {
            entries()?.iter_mut().try_for_each(|entry| entry.oid().map(drop))?;
        } else if self.oid.is(&DISTRIBUTION_POINTS) {
            for mut point in entries()? {
                // Go accepts only a full name, and not one that is relative to the issuer.
                if let Some(name) = point.optional(explicit(0))? {
                    Elements(name.content).expect(explicit(0))?;
                }
            }
        } else if self.oid.is(&POLICY_MAPPINGS) {
            for mut pair in entries()? {
                pair.expect(OBJECT_IDENTIFIER)?;
                pair.expect(OBJECT_IDENTIFIER)?;
            }
        } else if self.oid.is(&INHIBIT_ANY_POLICY) {
            Elements(self.value).any()?.small_integer()?;
        }
        Ok(())
    }

    /// Go does not even parse a certificate in which one of these is critical.
    pub(super) fn must_not_be_critical(&self) -> bool {
        [SUBJECT_KEY_ID, AUTHORITY_KEY_ID, AUTHORITY_ACCESS].iter().any(|known| self.oid.is(known))
    }

    pub(super) fn may_be_critical(&self) -> bool {
        DECODED.iter().chain(&ALSO_UNDERSTOOD).any(|known| self.oid.is(known))
    }

    pub(crate) fn name(&self) -> String {
        self.oid.look_up(&NAMES).map_or_else(|| self.oid.to_string(), String::from)
    }

    pub(crate) fn decoded(&self) -> ExtensionValue {
        self.interpret().unwrap_or(ExtensionValue::Other)
    }

    fn interpret(&self) -> Result<ExtensionValue, Malformed> {
        Ok(if self.oid.is(&ALT_NAMES) {
            ExtensionValue::AltNames
        } else if self.oid.is(&SUBJECT_KEY_ID) {
            ExtensionValue::KeyIdentifier
        } else if self.oid.is(&BASIC_CONSTRAINTS) {
            ExtensionValue::Ca(Elements(self.value).sequence()?.optional(BOOLEAN)?.map_or(Ok(false), Element::boolean)?)
        } else if self.oid.is(&KEY_USAGE) {
            ExtensionValue::Usages(key_usage_names(KeyUsage::from_der(self.value)?).map(String::from).collect())
        } else if self.oid.is(&EXTENDED_KEY_USAGE) {
            let mut list = Elements(self.value).sequence()?;
            let mut names = Vec::new();
            while !list.0.is_empty() {
                let oid = list.oid()?;
                names.push(extended_usage_name(oid).map_or_else(|| oid.to_string(), String::from));
            }
            ExtensionValue::Usages(names)
        } else {
            ExtensionValue::Other
        })
    }
}
