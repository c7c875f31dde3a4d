//! The names that a CA may and may not certify.

use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use der::{Tag, TagNumber};
use ipnet::IpNet;

use super::alt_names::{DNS, EMAIL, IP, URI, general_name};
use super::asn1::{Elements, Malformed, SEQUENCE, encode, explicit, tagged};
use super::mailbox;

const DIRECTORY: u8 = explicit(4);

#[derive(Clone, Debug, Default)]
pub(crate) struct NameConstraints {
    pub(crate) permitted: Vec<Subtree>,
    pub(crate) excluded: Vec<Subtree>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subtree {
    Dns(String),
    Email(String),
    Uri(String),
    /// The address, and then its mask.
    Ip(Vec<u8>),
    /// The content of a name's SEQUENCE. OpenSSL applies it to subjects, and Go does not.
    Directory(Vec<u8>),
    /// A kind of name that Go does not constrain.
    Other,
}

impl NameConstraints {
    pub(super) fn parse(value: &[u8]) -> Result<Self, Malformed> {
        let mut fields = Elements(value).sequence()?;
        let mut list = |number| -> Result<Vec<Subtree>, Malformed> {
            let subtrees = Elements(fields.optional(explicit(number))?.map_or(&[], |list| list.content));
            subtrees.map(|subtree| Ok(Subtree::new(subtree?.open(SEQUENCE)?.any()?))).collect()
        };
        Ok(Self { permitted: list(0)?, excluded: list(1)? })
    }

    /// Returns the extension's value, or `None` if there are no constraints.
    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        let list = |number, subtrees: &[Subtree]| {
            let content: Vec<u8> = subtrees.iter().flat_map(Subtree::encode).collect();
            let tag = Tag::ContextSpecific { constructed: true, number: TagNumber(number) };
            if content.is_empty() { content } else { encode(&tagged(tag, &content)) }
        };
        let content = [list(0, &self.permitted), list(1, &self.excluded)].concat();
        (!content.is_empty()).then(|| encode(&tagged(Tag::Sequence, &content)))
    }

    pub(super) fn is_malformed(&self) -> bool {
        let is_malformed = |subtree: &Subtree| match subtree {
            Subtree::Email(address) if address.contains('@') => {
                !address.is_ascii() || mailbox::parse(address).is_none()
            }
            Subtree::Uri(domain) if domain.parse::<IpAddr>().is_ok() => true,
            Subtree::Dns(domain) | Subtree::Uri(domain) | Subtree::Email(domain) => {
                let domain = domain.strip_prefix('.').unwrap_or(domain);
                !domain.is_empty() && domain.split('.').any(str::is_empty)
                    || !domain.bytes().all(|byte| byte.is_ascii_graphic())
            }
            Subtree::Ip(range) => {
                let mask =
                    range[range.len() / 2..].iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
                ![8, 32].contains(&range.len()) || !mask.is_sorted_by(|earlier, later| earlier >= later)
            }
            Subtree::Directory(_) | Subtree::Other => false,
        };
        self.permitted.is_empty() && self.excluded.is_empty()
            || self.permitted.iter().chain(&self.excluded).any(is_malformed)
    }

    pub(crate) fn has_other_kinds(&self) -> bool {
        self.permitted
            .iter()
            .chain(&self.excluded)
            .any(|subtree| matches!(subtree, Subtree::Directory(_) | Subtree::Other))
    }
}

impl Subtree {
    pub(crate) fn of_range(range: IpNet) -> Self {
        Self::Ip(match range {
            IpNet::V4(range) => [range.network().octets(), range.netmask().octets()].concat(),
            IpNet::V6(range) => [range.network().octets(), range.netmask().octets()].concat(),
        })
    }

    fn encode(&self) -> Vec<u8> {
        let (tag, base) = match self {
            Self::Dns(domain) => (DNS, domain.as_bytes()),
            Self::Email(address) => (EMAIL, address.as_bytes()),
            Self::Uri(domain) => (URI, domain.as_bytes()),
            Self::Ip(range) => (IP, range.as_slice()),
            Self::Directory(_) | Self::Other => return Vec::new(),
        };
        encode(&tagged(Tag::Sequence, &encode(&general_name(tag, base))))
    }

    fn new(base: super::asn1::Element<'_>) -> Self {
        let text = || String::from_utf8_lossy(base.content).into_owned();
        match base.tag {
            DNS => Self::Dns(text()),
            EMAIL => Self::Email(text()),
            URI => Self::Uri(text()),
            IP => Self::Ip(base.content.to_vec()),
            DIRECTORY => Elements(base.content).sequence().map_or(Self::Other, |name| Self::Directory(name.0.to_vec())),
            _ => Self::Other,
        }
    }
}
