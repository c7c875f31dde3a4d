//! Certificate revocation lists, read and written: RFC 5280, section 5.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use der::asn1::{AnyRef, GeneralizedTime, IntRef, ObjectIdentifier, OctetString, UintRef};
use der::{Decode, Encode, Sequence, Tag};
use x509_cert::ext::Extension as NewExtension;
use x509_cert::spki::AlgorithmIdentifierRef;
use x509_cert::time::Time;

use super::asn1::{Element, Elements, INTEGER, Malformed, SEQUENCE, explicit, tagged};
use super::certificate::{ParsedCertificate, without_sign};
use super::defect::Defects;
use super::extension::{AUTHORITY_KEY_ID, Extension};
use super::name::Name;
use super::oid::oid;
use super::signature::identifier;
use super::signed::{Signature, unencodable};
use super::tbs_certificate::key_identifier;
use super::time::read_time;
use crate::crypto::Scheme;
use crate::error::InputError;
use crate::time::Timestamp;

const NUMBER: ObjectIdentifier = oid("2.5.29.20");
/// When a revoked certificate ends. No standard extension says so, and Go cannot read identifiers
/// under 2.25, so this one is made from a UUID in the arc that Microsoft sets aside for that.
const CERTIFICATE_END: ObjectIdentifier =
    oid("1.2.840.113556.1.8000.2554.43291.1155.21816.20026.33164.532387.16595850");
const VERSION_2: u8 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Crl {
    pub(crate) signature: Signature,
    pub(crate) version: i64,
    pub(crate) issuer: Name,
    pub(crate) raw_issuer: Vec<u8>,
    pub(crate) this_update: Timestamp,
    pub(crate) next_update: Option<Timestamp>,
    /// The CRL number, big-endian. It is empty if the list has none.
    pub(crate) number: Vec<u8>,
    /// A delta CRL has a critical extension, and so does a CRL with a limited scope.
    pub(crate) has_critical_extension: bool,
    /// The DER of the entries, which are known to be well formed. Most callers need only one of them.
    entries: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    /// The serial number, without leading zeros.
    pub(crate) serial: Cow<'a, [u8]>,
    pub(crate) revoked_at: Timestamp,
    pub(crate) certificate_end: Option<Timestamp>,
    /// The entry's DER, which is written back unchanged to preserve other tools' extensions.
    encoded: Cow<'a, [u8]>,
}

#[derive(Sequence)]
struct ToBeSigned<'a> {
    version: u8,
    algorithm: AlgorithmIdentifierRef<'a>,
    issuer: AnyRef<'a>,
    this_update: Time,
    next_update: Time,
    entries: Option<AnyRef<'a>>,
    #[asn1(context_specific = "0")]
    extensions: Vec<NewExtension>,
}

#[derive(Sequence)]
struct NewEntry<'a> {
    serial: UintRef<'a>,
    revoked_at: Time,
    extensions: Option<Vec<NewExtension>>,
}

impl Crl {
    pub(crate) fn parse(der: &[u8]) -> Result<Self, Malformed> {
        let (signature, mut fields) = Signature::open(Elements(der).expect(SEQUENCE)?)?;
        let version = 1 + fields.optional(INTEGER)?.map_or(Ok(0), Element::small_integer)?.min(9);
        fields.algorithm()?;
        let issuer = fields.expect(SEQUENCE)?;
        let this_update = read_time(fields.any()?)?;
        let next_update = fields.clone().any().and_then(read_time).ok();
        if next_update.is_some() {
            fields.any()?;
        }
        let entries = Elements(fields.optional(SEQUENCE)?.map_or(&[], |list| list.content));
        let extensions =
            fields.optional(explicit(0))?.map(|wrapper| Extension::parse_list(Elements(wrapper.content).any()?));
        let extensions = extensions.transpose()?.unwrap_or_default();
        let number = extensions.iter().find(|extension| extension.oid.is(&NUMBER));
        let number = number.map(|number| IntRef::from_der(number.value)).transpose()?;
        let name = Name::parse(issuer, &mut Defects::default())?;
        entries.clone().try_for_each(|entry| Entry::parse(entry?).map(drop))?;
        Ok(Self {
            signature,
            version,
            issuer: name,
            raw_issuer: issuer.content.to_vec(),
            this_update,
            next_update,
            number: number.map_or(&[][..], |number| without_sign(number.as_bytes())).to_vec(),
            has_critical_extension: extensions.iter().any(|extension| extension.critical),
            entries: entries.0.to_vec(),
        })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        Elements(&self.entries).flatten().flat_map(Entry::parse)
    }

    pub(crate) fn entry(&self, serial: &[u8]) -> Option<Entry<'_>> {
        let has_serial = |entry: &Element<'_>| {
            Elements(entry.content).any().is_ok_and(|first| without_sign(first.content) == serial)
        };
        Entry::parse(Elements(&self.entries).flatten().find(has_serial)?).ok()
    }

    /// Whether the bytes start with this list's own DER, and not with a container or a text that holds it.
    pub(crate) fn is_start_of(&self, bytes: &[u8]) -> bool {
        Elements(bytes).sequence().is_ok_and(|parts| parts.0.starts_with(&self.signature.content))
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn new(
        serial: &[u8],
        revoked_at: Timestamp,
        certificate_end: Option<Timestamp>,
    ) -> Result<Self, InputError> {
        let encode = || {
            let end =
                certificate_end.map(|end| extension(CERTIFICATE_END, GeneralizedTime::from_date_time(end.0).to_der()?));
            let extensions = end.transpose()?.map(|end| vec![end]);
            NewEntry { serial: UintRef::new(serial)?, revoked_at: revoked_at.0.into(), extensions }.to_der()
        };
        let encoded = encode().map_err(unencodable)?.into();
        Ok(Self { serial: serial.to_vec().into(), revoked_at, certificate_end, encoded })
    }

    pub(crate) fn into_owned(self) -> Entry<'static> {
        let Self { serial, revoked_at, certificate_end, encoded } = self;
        Entry { serial: serial.into_owned().into(), revoked_at, certificate_end, encoded: encoded.into_owned().into() }
    }

    fn parse(entry: Element<'a>) -> Result<Self, Malformed> {
        let mut fields = entry.open(SEQUENCE)?;
        let serial = without_sign(fields.expect(INTEGER)?.content).into();
        let revoked_at = read_time(fields.any()?)?;
        let extensions = fields.optional(SEQUENCE)?.map(Extension::parse_list).transpose()?.unwrap_or_default();
        let end = extensions.iter().find(|extension| extension.oid.is(&CERTIFICATE_END));
        let certificate_end = end.map(|end| read_time(Elements(end.value).any()?)).transpose()?;
        Ok(Self { serial, revoked_at, certificate_end, encoded: entry.encoded.into() })
    }
}

/// Returns the bytes that the CA signs. Nothing renews the list, so it is valid until the CA expires.
pub(crate) fn encode_tbs_list(
    ca: &ParsedCertificate,
    scheme: Scheme,
    number: &[u8],
    entries: &[Entry<'_>],
    now: Timestamp,
) -> Result<Vec<u8>, InputError> {
    let entries = Vec::from_iter(entries.iter().map(|entry| &*entry.encoded)).concat();
    let to_der = || {
        let key_id = ca.key_id.as_deref().map(|id| extension(AUTHORITY_KEY_ID, key_identifier(id)?));
        let number = extension(NUMBER, UintRef::new(number)?.to_der()?);
        ToBeSigned {
            version: VERSION_2,
            algorithm: identifier(scheme),
            issuer: tagged(Tag::Sequence, &ca.raw_subject),
            this_update: now.0.into(),
            next_update: ca.not_after.0.into(),
            entries: (!entries.is_empty()).then(|| tagged(Tag::Sequence, &entries)),
            extensions: key_id.into_iter().chain([number]).collect::<der::Result<_>>()?,
        }
        .to_der()
    };
    to_der().map_err(unencodable)
}

fn extension(extn_id: ObjectIdentifier, value: Vec<u8>) -> der::Result<NewExtension> {
    Ok(NewExtension { extn_id, critical: false, extn_value: OctetString::new(value)? })
}
