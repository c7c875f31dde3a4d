//! A subject: read as Go reads it, and rebuilt as Kubernetes issues it.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Sequence, Tag};

use super::asn1::{Element, Elements, Malformed, SEQUENCE, SET, append, buffer, tagged};
use super::defect::{Defects, Part, Quirk};
use super::name_value::{invisible_text, quirk, string_tag, text};
use super::oid::oid;
use crate::text::quoted;

/// The attributes that reach a certificate, in the order in which they are issued.
const ISSUED: [(ObjectIdentifier, &str); 9] = [
    (oid("2.5.4.6"), "C"),
    (oid("2.5.4.8"), "ST"),
    (oid("2.5.4.7"), "L"),
    (oid("2.5.4.9"), "street"),
    (oid("2.5.4.17"), "postalCode"),
    (oid("2.5.4.10"), "O"),
    (oid("2.5.4.11"), "OU"),
    (oid("2.5.4.3"), "CN"),
    (oid("2.5.4.5"), "serialNumber"),
];

const DROPPED: [(ObjectIdentifier, &str); 6] = [
    (oid("1.2.840.113549.1.9.1"), "emailAddress"),
    (oid("0.9.2342.19200300.100.1.25"), "DC"),
    (oid("0.9.2342.19200300.100.1.1"), "UID"),
    (oid("2.5.4.4"), "SN"),
    (oid("2.5.4.42"), "GN"),
    (oid("2.5.4.12"), "title"),
];

/// A parsed subject. The checks and the certificate both use it, so they cannot disagree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Name {
    /// The attributes, in the order in which they were encoded.
    pub(crate) attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    /// OpenSSL's short name, or the dotted identifier.
    pub(crate) kind: Cow<'static, str>,
    pub(crate) value: String,
    /// This is false for a type that Go does not read as text. Neither the checks nor the certificate see such a value.
    pub(crate) visible: bool,
    pub(crate) issued: bool,
    pub(super) quirk: Option<Quirk>,
}

#[derive(Sequence)]
pub(super) struct EncodedAttribute<'a> {
    pub(super) kind: ObjectIdentifier,
    pub(super) value: AnyRef<'a>,
}

impl Name {
    pub(crate) fn new(common_name: &str, organizations: &[String]) -> Self {
        let groups = organizations.iter().map(|group| ("O", group.as_str()));
        let all = groups.chain([("CN", common_name)]).filter(|(_, value)| !value.is_empty());
        let attribute = |(kind, value): (&'static str, &str)| Attribute {
            kind: kind.into(),
            value: value.into(),
            visible: true,
            issued: true,
            quirk: None,
        };
        Self { attributes: all.map(attribute).collect() }
    }

    /// Returns a copy whose organizations are replaced by these.
    pub(crate) fn with_organizations(&self, organizations: &[String]) -> Self {
        let others = self.attributes.iter().filter(|attribute| attribute.kind != "O").cloned();
        Self { attributes: Self::new("", organizations).attributes.into_iter().chain(others).collect() }
    }

    pub(super) fn parse(name: Element<'_>, defects: &mut Defects) -> Result<Self, Malformed> {
        let mut attributes = Vec::new();
        for set in name.open(SEQUENCE)? {
            for attribute in set?.open(SET)? {
                attributes.push(Attribute::parse(attribute?.open(SEQUENCE)?, defects)?);
            }
        }
        for single in ["CN", "serialNumber"] {
            let mut last_first = attributes.iter_mut().rev().filter(|a| a.issued && a.kind == single);
            if let Some(last) = last_first.next() {
                last.issued = !last.value.is_empty();
            }
            last_first.for_each(|earlier| earlier.issued = false);
        }
        Ok(Self { attributes })
    }

    /// Returns one name for each SET in the content of a name's SEQUENCE.
    pub(crate) fn parse_sets(content: &[u8]) -> Result<Vec<Self>, Malformed> {
        let attribute = |element: Element<'_>| Attribute::parse(element.open(SEQUENCE)?, &mut Defects(Vec::new()));
        let attributes = |set: Element<'_>| set.open(SET)?.map(|element| attribute(element?)).collect::<Result<_, _>>();
        Elements(content).map(|set| Ok(Self { attributes: attributes(set?)? })).collect()
    }

    pub(crate) fn common_name(&self) -> &str {
        self.values("CN").next().unwrap_or_default()
    }

    pub(crate) fn organizations(&self) -> impl Iterator<Item = &str> + Clone {
        self.values("O")
    }

    /// Returns the attributes that reach the certificate, in the certificate's order.
    pub(crate) fn issued(&self) -> Vec<(&'static str, &str)> {
        let of_kind = |kind| self.sorted_values(kind).into_iter().map(move |value| (kind, value));
        ISSUED.iter().flat_map(|(_, kind)| of_kind(*kind)).collect()
    }

    /// Encodes the content of the certificate's subject, with one SET for each kind of attribute.
    pub(crate) fn encode_issued(&self) -> Vec<u8> {
        let mut content = buffer();
        for (oid, kind) in ISSUED.iter().filter(|(_, kind)| self.values(kind).next().is_some()) {
            let mut set = Vec::new();
            for value in self.sorted_values(kind) {
                append(&mut set, &EncodedAttribute { kind: *oid, value: tagged(string_tag(value), value.as_bytes()) });
            }
            append(&mut content, &tagged(Tag::Set, &set));
        }
        content
    }

    /// Formats every attribute in its encoded order, as in `O=a, CN=b`.
    pub(crate) fn describe(&self) -> String {
        Self::join(self.attributes.iter().map(|a| (&*a.kind, a.value.as_str())))
    }

    pub(crate) fn join<'a>(attributes: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        let mut text = String::new();
        for (kind, value) in attributes {
            // Values are escaped as in RFC 4514, so that one value cannot pass for two attributes.
            let value =
                if value.contains([',', '\\']) { &value.replace('\\', "\\\\").replace(',', "\\,") } else { value };
            text.extend([if text.is_empty() { "" } else { ", " }, kind, "=", value]);
        }
        text
    }

    fn values(&self, kind: &'static str) -> impl Iterator<Item = &str> + Clone {
        self.attributes.iter().filter(move |a| a.issued && a.kind == kind).map(|a| a.value.as_str())
    }

    /// Returns the values in DER's order for a SET, which compares the encodings: by length, then tag, then bytes.
    fn sorted_values(&self, kind: &'static str) -> Vec<&str> {
        let mut values: Vec<&str> = self.values(kind).collect();
        values.sort_unstable_by_key(|value| (value.len(), string_tag(value) == Tag::PrintableString, *value));
        values
    }
}

impl Attribute {
    fn parse(mut fields: Elements<'_>, defects: &mut Defects) -> Result<Self, Malformed> {
        let oid = fields.oid()?;
        let element = fields.any()?;
        let issued_kind = oid.look_up(&ISSUED);
        let kind = issued_kind.or_else(|| oid.look_up(&DROPPED)).map_or_else(|| oid.to_string().into(), Cow::Borrowed);
        let (value, visible) = match text(element) {
            Ok(Some(text)) => (text, true),
            Ok(None) => (invisible_text(element), false),
            Err(type_name) => {
                let shown = String::from_utf8_lossy(element.content).into_owned();
                defects
                    .add(Part::Subject, format!("the subject's {kind} {} is not a valid {type_name}", quoted(&shown)));
                (shown, true)
            }
        };
        Ok(Self { kind, value, visible, issued: visible && issued_kind.is_some(), quirk: quirk(element) })
    }
}
