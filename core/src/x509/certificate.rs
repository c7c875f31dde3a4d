//! An existing certificate, read as Go's `crypto/x509/parser.go` reads it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::alt_names::AltNames;
use super::asn1::{BOOLEAN, Element, Elements, INTEGER, Malformed, OCTET_STRING, SEQUENCE, explicit};
use super::defect::{Defects, Part};
use super::extension::{
    ALT_NAMES, AUTHORITY_KEY_ID, Extension, ExtensionValue, KEY_USAGE, NAME_CONSTRAINTS, POLICY_CONSTRAINTS,
    SUBJECT_KEY_ID,
};
use super::name::Name;
use super::name_constraints::NameConstraints;
use super::public_key::{self, RefusedKey};
use super::signed::Signature;
use super::time::read_time;
use crate::crypto::{Crypto, PublicKey};
use crate::text::quoted;
use crate::time::Timestamp;

const VERSION_3: i64 = 2;
const KEY_IDENTIFIER: u8 = 0x80;
const EXPLICIT_POLICY: u8 = 0x80;

#[derive(Clone, Debug)]
pub(crate) struct ParsedCertificate {
    pub(crate) der: Vec<u8>,
    pub(crate) signature: Signature,
    pub(crate) subject: Name,
    /// The content of the subject, for copying byte for byte.
    pub(crate) raw_subject: Vec<u8>,
    pub(crate) issuer: Name,
    pub(crate) raw_issuer: Vec<u8>,
    /// The serial number, without leading zeros.
    pub(crate) serial: Vec<u8>,
    pub(crate) alt_names: AltNames,
    pub(crate) key_usages: Vec<String>,
    pub(crate) extended_usages: Vec<String>,
    pub(crate) key: Result<PublicKey, RefusedKey>,
    /// The content of the SubjectPublicKeyInfo.
    pub(crate) raw_key: Vec<u8>,
    pub(crate) not_before: Timestamp,
    pub(crate) not_after: Timestamp,
    /// This is also true for version 2, which has no extensions either.
    pub(crate) is_version_1: bool,
    /// What the basic constraints say, if there are any.
    pub(crate) is_ca: Option<bool>,
    /// How many CAs may be below this one in a chain, if there is a limit.
    pub(crate) path_length: Option<i64>,
    pub(crate) name_constraints: NameConstraints,
    pub(crate) key_id: Option<Vec<u8>>,
    pub(crate) issuer_key_id: Option<Vec<u8>>,
    pub(crate) demands_policy: bool,
    /// The reasons why Go would not parse the certificate.
    pub(crate) defects: Vec<String>,
    /// A critical extension that Go does not handle. Go parses such a certificate, but rejects every chain with it.
    unhandled_critical: Option<String>,
}

impl ParsedCertificate {
    pub(crate) fn parse(der: &[u8]) -> Result<Self, Malformed> {
        // OpenSSL's TRUSTED CERTIFICATE has more after the certificate.
        let whole = Elements(der).expect(SEQUENCE)?;
        let ((signature, mut fields), mut defects) = (Signature::open(whole)?, Defects::default());
        let version = fields.optional(explicit(0))?.map_or(Ok(0), |v| Elements(v.content).any()?.small_integer())?;
        let serial = fields.expect(INTEGER)?.content;
        if matches!(serial, [0x80..=0xff, ..]) {
            defects.add(Part::Structure, "its serial number is negative");
        }
        if !(0..=VERSION_3).contains(&version) {
            defects.add(Part::Structure, "its version is not 1, 2 or 3");
        }
        let outer_algorithm = whole.open(SEQUENCE)?.nth(1).transpose()?.map(|algorithm| algorithm.encoded);
        if Some(fields.expect(SEQUENCE)?.encoded) != outer_algorithm {
            defects.add(Part::Structure, "its two signature algorithms differ");
        }
        let issuer = fields.expect(SEQUENCE)?;
        let mut validity = fields.sequence()?;
        let not_before = read_time(validity.any()?)?;
        let not_after = read_time(validity.any()?)?;
        let subject = fields.any()?;
        let key = fields.any()?;
        let mut certificate = Self {
            der: whole.encoded.to_vec(),
            signature,
            subject: Name::parse(subject, &mut defects)?,
            raw_subject: subject.content.to_vec(),
            issuer: Name::parse(issuer, &mut Defects::default())?,
            raw_issuer: issuer.content.to_vec(),
            serial: without_sign(serial).to_vec(),
            alt_names: AltNames::default(),
            key_usages: Vec::new(),
            extended_usages: Vec::new(),
            key: public_key::parse(key)?,
            raw_key: key.content.to_vec(),
            not_before,
            not_after,
            is_version_1: version < VERSION_3,
            is_ca: None,
            path_length: None,
            name_constraints: NameConstraints::default(),
            key_id: None,
            issuer_key_id: None,
            demands_policy: false,
            defects: Vec::new(),
            unhandled_critical: None,
        };
        if certificate.subject.attributes.iter().any(|attribute| !attribute.visible) {
            defects.add(Part::Subject, "its subject has a value of an ASN.1 type that Go does not read");
        }
        if version < VERSION_3 {
            // Go does not look for extensions in older versions.
            fields = Elements(&[]);
        }
        for field in fields {
            if let Ok(mut wrapper) = field?.open(explicit(3)) {
                let extensions = Extension::parse_list(wrapper.any()?)?;
                extensions.iter().try_for_each(|extension| certificate.apply_extension(extension, &mut defects))?;
                for repeat in Extension::repeats(&extensions) {
                    defects.add(Part::Extensions, format!("it has the extension {} more than once", repeat.name()));
                }
            }
        }
        certificate.defects = defects.0.into_iter().map(|defect| defect.problem).collect();
        Ok(certificate)
    }

    /// Compares only the names and the key identifiers. That is enough to order a CA file, which is the caller's own.
    pub(crate) fn is_issued_by(&self, parent: &Self) -> bool {
        self.raw_issuer == parent.raw_subject
            && self.issuer_key_id.as_ref().zip(parent.key_id.as_ref()).is_none_or(|(wanted, found)| wanted == found)
    }

    pub(crate) fn is_signed_by(&self, parent: &Self, crypto: &dyn Crypto) -> bool {
        self.raw_issuer == parent.raw_subject && parent.key.as_ref().is_ok_and(|key| self.signature.is_by(key, crypto))
    }

    /// Go treats two such certificates in one chain as a loop: see `alreadyInChain` in its `crypto/x509/verify.go`.
    pub(crate) fn is_same_entity(&self, other: &Self) -> bool {
        self.raw_subject == other.raw_subject && self.raw_key == other.raw_key && self.alt_names == other.alt_names
    }

    /// Returns the quoted subject, for use in messages.
    pub(crate) fn name(&self) -> String {
        quoted(&self.subject.describe())
    }

    pub(crate) fn has_key(&self, key: &PublicKey) -> bool {
        self.key.as_ref().is_ok_and(|own| own == key)
    }

    /// A rotation gives the new CA the old one's name, with a suffix if the old one has no key identifier.
    pub(crate) fn is_named_after(&self, old: &Self) -> bool {
        self.raw_subject == old.raw_subject
            || old.key_id.is_none() && self.subject.common_name().starts_with(old.subject.common_name())
    }

    pub(crate) fn is_self_issued(&self) -> bool {
        self.is_issued_by(self)
    }

    /// A certificate with no key usage at all has every usage.
    pub(crate) fn has_key_usage(&self, usage: &str) -> bool {
        self.key_usages.is_empty() || self.key_usages.iter().any(|held| held == usage)
    }

    /// A certificate with no extended usage, or with `any`, has every extended usage.
    pub(crate) fn has_extended_usage(&self, usage: &str) -> bool {
        self.extended_usages.is_empty() || self.extended_usages.iter().any(|held| held == usage || held == "any")
    }

    /// Returns the reasons why Go would not parse the certificate, or would reject every chain with it.
    pub(crate) fn why_go_refuses(&self) -> impl Iterator<Item = &String> {
        self.defects.iter().chain(&self.unhandled_critical)
    }

    /// Returns the reason why the certificate cannot act as a CA, if there is one.
    pub(crate) fn why_no_ca(&self) -> Option<&'static str> {
        match self.is_ca {
            Some(false) => Some("is not a CA: its basic constraints say CA:FALSE"),
            None if !(self.is_version_1 && self.is_self_issued()) => {
                Some("is not a CA: it has no basic constraints that say CA:TRUE")
            }
            _ if !self.has_key_usage("cert sign") => {
                Some("is not a CA for certificates: its key usage lacks keyCertSign")
            }
            _ => None,
        }
    }

    fn apply_extension(&mut self, extension: &Extension<'_>, defects: &mut Defects) -> Result<(), Malformed> {
        let mut value = Elements(extension.value);
        if extension.oid.is(&SUBJECT_KEY_ID) {
            let id = value.expect(OCTET_STRING)?.content;
            self.key_id = (!id.is_empty()).then(|| id.to_vec());
        } else if extension.oid.is(&AUTHORITY_KEY_ID) {
            self.issuer_key_id = value.sequence()?.optional(KEY_IDENTIFIER)?.map(|id| id.content.to_vec());
        } else if extension.oid.is(&NAME_CONSTRAINTS) {
            self.name_constraints = NameConstraints::parse(extension.value)?;
        } else if extension.oid.is(&POLICY_CONSTRAINTS) {
            self.demands_policy = value.sequence()?.optional(EXPLICIT_POLICY)?.is_some();
        }
        match extension.decoded() {
            ExtensionValue::Ca(is_ca) => {
                let mut fields = value.sequence()?;
                fields.optional(BOOLEAN)?;
                self.is_ca = Some(is_ca);
                self.path_length = fields.optional(INTEGER)?.map(Element::small_integer).transpose()?;
            }
            ExtensionValue::AltNames => self.alt_names = AltNames::parse(extension.value, defects),
            ExtensionValue::Usages(usages) if extension.oid.is(&KEY_USAGE) => self.key_usages = usages,
            ExtensionValue::Usages(usages) => self.extended_usages = usages,
            _ => {}
        }
        let is_name_constraints = extension.oid.is(&NAME_CONSTRAINTS);
        if extension.is_malformed() || is_name_constraints && self.name_constraints.is_malformed() {
            defects.add(Part::Extensions, format!("its extension {} is malformed", extension.name()));
        }
        if extension.critical && extension.must_not_be_critical() {
            defects.add(Part::Extensions, format!("its extension {} is marked critical", extension.name()));
            return Ok(());
        }
        let has_unknown_parts = is_name_constraints && self.name_constraints.has_other_kinds()
            || extension.oid.is(&ALT_NAMES) && self.alt_names.is_empty();
        if extension.critical && (has_unknown_parts || !extension.may_be_critical()) {
            self.unhandled_critical = Some(format!("it cannot honour the critical extension {}", extension.name()));
        }
        Ok(())
    }
}

pub(super) fn without_sign(integer: &[u8]) -> &[u8] {
    match integer {
        [0, digits @ ..] if !digits.is_empty() => digits,
        digits => digits,
    }
}
