//! Writing a certificate, byte for byte as Go does: `CreateCertificate` in its `crypto/x509/x509.go`.

use alloc::vec::Vec;

use der::asn1::{AnyRef, ObjectIdentifier, OctetString, OctetStringRef, UintRef};
use der::{Decode, Encode, Sequence, Tag};
use sha2::{Digest, Sha256};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, BasicConstraints};
use x509_cert::spki::AlgorithmIdentifierRef;
use x509_cert::time::Validity;

use super::alt_names::AltNames;
use super::asn1::{buffer, tagged};
use super::extension::{
    ALT_NAMES, AUTHORITY_KEY_ID, BASIC_CONSTRAINTS, EXTENDED_KEY_USAGE, KEY_USAGE, NAME_CONSTRAINTS, SUBJECT_KEY_ID,
};
use super::name_constraints::NameConstraints;
use super::signature::identifier;
use super::signed::unencodable;
use super::usage::Usages;
use crate::crypto::{PublicKey, Scheme};
use crate::error::InputError;
use crate::time::Timestamp;

const VERSION_3: u8 = 2;
const KEY_ID_BYTES: usize = 20;

/// The fields of a certificate. `issuer` and `subject` are the contents of their SEQUENCEs.
pub(crate) struct TbsCertificate<'a> {
    pub(crate) serial: &'a [u8],
    pub(crate) scheme: Scheme,
    pub(crate) issuer: &'a [u8],
    pub(crate) issuer_key_id: Option<&'a [u8]>,
    pub(crate) not_before: Timestamp,
    pub(crate) not_after: Timestamp,
    pub(crate) subject: &'a [u8],
    pub(crate) key: &'a PublicKey,
    pub(crate) usages: Usages,
    pub(crate) alt_names: &'a AltNames,
    pub(crate) role: &'a Role,
}

#[derive(Clone, Debug)]
pub(crate) enum Role {
    Leaf,
    /// If `key_id` is `None`, the identifier is derived from the key.
    Ca {
        path_length: Option<u8>,
        names: NameConstraints,
        key_id: Option<Vec<u8>>,
    },
}

#[derive(Sequence)]
struct ToBeSigned<'a> {
    #[asn1(context_specific = "0")]
    version: u8,
    serial: UintRef<'a>,
    algorithm: AlgorithmIdentifierRef<'a>,
    issuer: AnyRef<'a>,
    validity: Validity,
    subject: AnyRef<'a>,
    key: AnyRef<'a>,
    #[asn1(context_specific = "3")]
    extensions: AnyRef<'a>,
}

impl TbsCertificate<'_> {
    /// Returns the bytes that the CA signs.
    pub(crate) fn encode(&self) -> Result<Vec<u8>, InputError> {
        self.to_der().map_err(unencodable)
    }

    fn to_der(&self) -> der::Result<Vec<u8>> {
        ToBeSigned {
            version: VERSION_3,
            serial: UintRef::new(self.serial)?,
            algorithm: identifier(self.scheme),
            issuer: tagged(Tag::Sequence, self.issuer),
            validity: Validity::new(self.not_before.0.into(), self.not_after.0.into()),
            subject: tagged(Tag::Sequence, self.subject),
            key: AnyRef::from_der(&self.key.to_der())?,
            extensions: tagged(Tag::Sequence, &self.extensions()?),
        }
        .to_der()
    }

    /// Encodes the extensions ahead of time, because `der` would measure them again at each level of nesting.
    fn extensions(&self) -> der::Result<Vec<u8>> {
        let (own_key_id, path_len_constraint, name_constraints) = match self.role {
            Role::Leaf => (None, None, None),
            Role::Ca { path_length, names, key_id } => {
                let hash = Sha256::digest(self.key.to_der());
                let id = OctetStringRef::new(key_id.as_deref().unwrap_or(&hash[..KEY_ID_BYTES]))?.to_der()?;
                (Some(id), *path_length, names.encode())
            }
        };
        let constraints = BasicConstraints { ca: own_key_id.is_some(), path_len_constraint };
        // Go takes equal names to mean a self-signed certificate, which needs no pointer to its issuer.
        let issuer_key_id = if self.subject == self.issuer { None } else { self.issuer_key_id.map(key_identifier) };
        let alt_names = (!self.alt_names.is_empty()).then(|| self.alt_names.encode());

        let in_order: [(ObjectIdentifier, bool, Option<Vec<u8>>); 7] = [
            (KEY_USAGE, true, self.usages.encode_key_usage()),
            (EXTENDED_KEY_USAGE, false, self.usages.encode_extended()),
            (BASIC_CONSTRAINTS, true, Some(constraints.to_der()?)),
            (SUBJECT_KEY_ID, false, own_key_id),
            (AUTHORITY_KEY_ID, false, issuer_key_id.transpose()?),
            (ALT_NAMES, self.subject.is_empty(), alt_names),
            (NAME_CONSTRAINTS, true, name_constraints),
        ];
        let mut encoded = buffer();
        for (extn_id, critical, value) in in_order {
            if let Some(value) = value {
                Extension { extn_id, critical, extn_value: OctetString::new(value)? }.encode_to_vec(&mut encoded)?;
            }
        }
        Ok(encoded)
    }
}

pub(super) fn key_identifier(id: &[u8]) -> der::Result<Vec<u8>> {
    AuthorityKeyIdentifier { key_identifier: Some(OctetString::new(id)?), ..Default::default() }.to_der()
}
