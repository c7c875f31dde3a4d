//! Kubernetes' 23 usage names, and the key usage bits and identifiers that they stand for.

use alloc::vec::Vec;

use der::asn1::ObjectIdentifier;
use der::flagset::FlagSet;
use x509_cert::ext::pkix::{KeyUsage, KeyUsages};

use super::asn1::encode;
use super::oid::{Oid, oid};

const KEY_USAGES: [(KeyUsages, &str); 9] = [
    (KeyUsages::DigitalSignature, "digital signature"),
    (KeyUsages::NonRepudiation, "content commitment"),
    (KeyUsages::KeyEncipherment, "key encipherment"),
    (KeyUsages::DataEncipherment, "data encipherment"),
    (KeyUsages::KeyAgreement, "key agreement"),
    (KeyUsages::KeyCertSign, "cert sign"),
    (KeyUsages::CRLSign, "crl sign"),
    (KeyUsages::EncipherOnly, "encipher only"),
    (KeyUsages::DecipherOnly, "decipher only"),
];

/// The extended usages, in the order in which they are issued.
const EXTENDED_USAGES: [(ObjectIdentifier, &str); 12] = [
    (oid("2.5.29.37.0"), "any"),
    (oid("1.3.6.1.5.5.7.3.1"), "server auth"),
    (oid("1.3.6.1.5.5.7.3.2"), "client auth"),
    (oid("1.3.6.1.5.5.7.3.3"), "code signing"),
    (oid("1.3.6.1.5.5.7.3.4"), "email protection"),
    (oid("1.3.6.1.5.5.7.3.5"), "ipsec end system"),
    (oid("1.3.6.1.5.5.7.3.6"), "ipsec tunnel"),
    (oid("1.3.6.1.5.5.7.3.7"), "ipsec user"),
    (oid("1.3.6.1.5.5.7.3.8"), "timestamping"),
    (oid("1.3.6.1.5.5.7.3.9"), "ocsp signing"),
    (oid("1.3.6.1.4.1.311.10.3.3"), "microsoft sgc"),
    (oid("2.16.840.1.113730.4.1"), "netscape sgc"),
];

const SYNONYMS: [(&str, &str); 2] = [("signing", "digital signature"), ("s/mime", "email protection")];

/// Every usage that the API knows.
pub const USAGE_NAMES: &[&str] = &{
    let mut names = [""; 23];
    let mut i = 0;
    while i < names.len() {
        names[i] = match i {
            ..9 => KEY_USAGES[i].1,
            9..21 => EXTENDED_USAGES[i - 9].1,
            _ => SYNONYMS[i - 21].0,
        };
        i += 1;
    }
    names
};

/// A set of usages, with synonyms merged.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usages {
    key: FlagSet<KeyUsages>,
    extended: [bool; EXTENDED_USAGES.len()],
}

impl Usages {
    /// Ignores unknown names.
    pub(crate) fn from_names<T: AsRef<str>>(names: &[T]) -> Self {
        let mut usages = Self::default();
        for name in names.iter().map(AsRef::as_ref) {
            let name = SYNONYMS.iter().find(|(synonym, _)| *synonym == name).map_or(name, |(_, usual)| usual);
            if let Some((bit, _)) = KEY_USAGES.iter().find(|(_, known)| *known == name) {
                usages.key |= *bit;
            } else if let Some(index) = EXTENDED_USAGES.iter().position(|(_, known)| *known == name) {
                usages.extended[index] = true;
            }
        }
        usages
    }

    /// Returns only the extended usages. A certificate with none is valid for every purpose.
    pub(crate) fn purposes(&self) -> impl Iterator<Item = &'static str> {
        self.extended().map(|(_, name)| *name)
    }

    /// Returns the usages in the certificate's order.
    pub(crate) fn names(&self) -> Vec<&'static str> {
        key_usage_names(KeyUsage(self.key)).chain(self.purposes()).collect()
    }

    pub(super) fn encode_key_usage(&self) -> Option<Vec<u8>> {
        (!self.key.is_empty()).then(|| encode(&KeyUsage(self.key)))
    }

    pub(super) fn encode_extended(&self) -> Option<Vec<u8>> {
        let oids: Vec<ObjectIdentifier> = self.extended().map(|(oid, _)| *oid).collect();
        (!oids.is_empty()).then(|| encode(&oids))
    }

    fn extended(&self) -> impl Iterator<Item = &'static (ObjectIdentifier, &'static str)> {
        EXTENDED_USAGES.iter().zip(self.extended).filter(|(_, wanted)| *wanted).map(|(usage, _)| usage)
    }
}

pub(super) fn key_usage_names(usage: KeyUsage) -> impl Iterator<Item = &'static str> {
    KEY_USAGES.into_iter().filter(move |(bit, _)| usage.0.contains(*bit)).map(|(_, name)| name)
}

pub(super) fn extended_usage_name(oid: Oid<'_>) -> Option<&'static str> {
    oid.look_up(&EXTENDED_USAGES)
}
