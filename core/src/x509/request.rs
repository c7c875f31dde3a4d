//! A PKCS#10 request. Whatever can be read is read, and what Go refuses is noted as a defect.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use der::asn1::ObjectIdentifier;

use super::alt_names::AltNames;
use super::asn1::{Element, Elements, Malformed, SEQUENCE, SET, explicit};
use super::defect::{Defect, Defects, Part, Quirk};
use super::extension::{ALT_NAMES, Extension};
use super::name::Name;
use super::oid::{Oid, oid};
use super::public_key::{self, RefusedKey};
use super::signature;
use super::signed::verifies;
use crate::crypto::{Crypto, PublicKey, Scheme};
use crate::error::InputError;
use crate::text::counted;

pub(super) const EXTENSION_REQUEST: ObjectIdentifier = oid("1.2.840.113549.1.9.14");

const ATTRIBUTE_NAMES: [(ObjectIdentifier, &str); 3] = [
    (oid("1.2.840.113549.1.9.2"), "unstructuredName"),
    (oid("1.2.840.113549.1.9.7"), "challengePassword"),
    (oid("1.3.6.1.4.1.311.2.1.14"), "msExtensionRequest"),
];

pub(crate) struct Csr<'a> {
    pub(crate) subject: Name,
    pub(crate) alt_names: AltNames,
    pub(crate) key: Result<PublicKey, RefusedKey>,
    /// The scheme, or the name of one that Go does not verify.
    pub(crate) scheme: Result<Scheme, String>,
    pub(crate) extensions: Vec<Extension<'a>>,
    /// The names of the attributes that Go skips.
    pub(crate) other_attributes: Vec<String>,
    pub(crate) defects: Vec<Defect>,
    signed: &'a [u8],
    signature: Cow<'a, [u8]>,
}

/// Whether the requester has shown that it holds the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Proof {
    Valid,
    Wrong,
    /// Go refuses the key or the algorithm, so the signature cannot be checked.
    Unverifiable,
}

impl<'a> Csr<'a> {
    /// Does the same as [`parse`](Self::parse), with an error for the user.
    pub(crate) fn read(der: &'a [u8]) -> Result<Self, InputError> {
        Self::parse(der).map_err(|cause| InputError::damaged(format!("the request cannot be parsed: {cause}")))
    }

    pub(crate) fn parse(der: &'a [u8]) -> Result<Self, Malformed> {
        let mut defects = Defects::default();
        let mut input = Elements(der);
        let mut outer = input.sequence()?;
        if !input.0.is_empty() {
            let extra = counted(input.0.len() as u64, "stray byte");
            defects.add(Part::Structure, format!("the request is followed by {extra}"));
        }
        let info = outer.expect(SEQUENCE)?;
        let scheme = signature::parse(&outer.algorithm()?);
        let signature = outer.any()?.bits()?;
        Self::parse_info(info, scheme, signature, defects)
    }

    /// Parses the content of a request that nobody has signed. `scheme` is the one that its key would sign with.
    pub(crate) fn parse_unsigned(info: &'a [u8], scheme: Scheme) -> Result<Self, Malformed> {
        Self::parse_info(Elements(info).expect(SEQUENCE)?, Ok(scheme), Cow::Borrowed(&[]), Defects::default())
    }

    fn parse_info(
        info: Element<'a>,
        scheme: Result<Scheme, String>,
        signature: Cow<'a, [u8]>,
        mut defects: Defects,
    ) -> Result<Self, Malformed> {
        let mut fields = Elements(info.content);
        fields.any()?.small_integer()?;
        let subject = Name::parse(fields.any()?, &mut defects)?;
        let key = public_key::parse(fields.any()?)?;
        let (extensions, other_attributes) = match fields.next().transpose()? {
            Some(attributes) => read_attributes(attributes.open(explicit(0))?, &mut defects)?,
            None => {
                defects
                    .add(Part::Structure, "the request has no attributes field, which must be there even when empty");
                Default::default()
            }
        };
        let requested_names = extensions.iter().rfind(|extension| extension.oid.is(&ALT_NAMES));
        let alt_names = requested_names.map(|names| AltNames::parse(names.value, &mut defects)).unwrap_or_default();
        note_unverifiable(&key, &scheme, &mut defects);

        Ok(Self {
            subject,
            alt_names,
            key,
            scheme,
            extensions,
            other_attributes,
            defects: defects.0,
            signed: info.encoded,
            signature,
        })
    }

    /// Returns each quirk once, in the order of [`Quirk::ALL`].
    pub(crate) fn quirks(&self) -> impl Iterator<Item = Quirk> {
        let others = [
            self.key.as_ref().err().and_then(|refused| refused.quirk),
            Extension::repeats(&self.extensions).next().map(|_| Quirk::RepeatedExtension),
            self.alt_names.unissuable_uri().map(|_| Quirk::RewrittenUri),
        ];
        let in_subject = move |quirk| self.subject.attributes.iter().any(|attribute| attribute.quirk == Some(quirk));
        Quirk::ALL.into_iter().filter(move |quirk| others.contains(&Some(*quirk)) || in_subject(*quirk))
    }

    pub(crate) fn prove(&self, crypto: &dyn Crypto) -> Proof {
        let (Ok(key), Ok(scheme)) = (&self.key, &self.scheme) else { return Proof::Unverifiable };
        if !key.fits(*scheme) {
            return Proof::Unverifiable;
        }
        if verifies(key, *scheme, self.signed, &self.signature, crypto) { Proof::Valid } else { Proof::Wrong }
    }
}

fn note_unverifiable(key: &Result<PublicKey, RefusedKey>, scheme: &Result<Scheme, String>, defects: &mut Defects) {
    match (key, scheme) {
        // Report only the key, because a new key also fixes the algorithm.
        (Err(refused), _) => defects.add(Part::Key, &refused.problem),
        (_, Err(name)) => {
            defects.add(Part::SignatureAlgorithm, format!("the signature is {name}, which Kubernetes does not verify"))
        }
        (Ok(key), Ok(scheme)) if !key.fits(*scheme) => defects.add(
            Part::SignatureAlgorithm,
            format!("the signature claims to be {}, but the key is {}", scheme.describe(), key.type_name()),
        ),
        _ => {}
    }
}

fn read_attributes<'a>(
    attributes: Elements<'a>,
    defects: &mut Defects,
) -> Result<(Vec<Extension<'a>>, Vec<String>), Malformed> {
    let mut extensions = Vec::new();
    let mut others = Vec::new();
    for attribute in attributes {
        match first_value(attribute?) {
            Ok((oid, value)) if oid.is(&EXTENSION_REQUEST) => match Extension::parse_list(value) {
                Ok(list) => extensions.extend(list),
                Err(cause) => defects.add(Part::Extensions, format!("the requested extensions are malformed: {cause}")),
            },
            Ok((oid, _)) => others.push(oid.look_up(&ATTRIBUTE_NAMES).map_or_else(|| oid.to_string(), String::from)),
            // Go skips an attribute that it cannot read.
            Err(_) => {}
        }
    }
    for repeat in Extension::repeats(&extensions) {
        defects.add(Part::Extensions, format!("the extension {} is requested more than once", repeat.name()));
    }
    Ok((extensions, others))
}

fn first_value(attribute: Element<'_>) -> Result<(Oid<'_>, Element<'_>), Malformed> {
    let mut fields = attribute.open(SEQUENCE)?;
    let oid = fields.oid()?;
    let mut values = fields.any()?.open(SET)?;
    let first = values.any()?;
    values.try_for_each(|value| value.map(drop))?;
    Ok((oid, first))
}
