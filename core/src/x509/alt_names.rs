//! Subject alternative names.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv6Addr};

use der::asn1::AnyRef;
use der::{Tag, TagNumber};

use super::asn1::{Element, Elements, Malformed, append, buffer, encode, tagged};
use super::defect::{Defects, Part};
use super::uri;
use crate::text::quoted;

pub(super) const EMAIL: u8 = 0x81;
pub(super) const DNS: u8 = 0x82;
pub(super) const URI: u8 = 0x86;
pub(super) const IP: u8 = 0x87;

/// The names as they would be issued, each kind in the request's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct AltNames {
    pub(crate) dns: Vec<String>,
    pub(crate) emails: Vec<String>,
    pub(crate) ips: Vec<IpAddr>,
    pub(crate) uris: Vec<String>,
    /// The URIs that Go prints differently. Each pair is the URI as written and as printed.
    pub(crate) rewritten_uris: Vec<(String, String)>,
    /// The kind of each name that Go skips.
    pub(crate) dropped: Vec<&'static str>,
}

impl AltNames {
    pub(super) fn parse(value: &[u8], defects: &mut Defects) -> Self {
        let mut names = Self::default();
        if let Err(cause) = names.read(value, defects) {
            defects.add(Part::AltNames, format!("the list of alternative names is malformed: {cause}"));
        }
        names
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dns.is_empty() && self.emails.is_empty() && self.ips.is_empty() && self.uris.is_empty()
    }

    /// Finds a URI that Go prints in a form that it cannot parse again, so that no certificate can hold it.
    pub(crate) fn unissuable_uri(&self) -> Option<&(String, String)> {
        self.rewritten_uris.iter().find(|(_, printed)| uri::reprint(printed).is_err())
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut content = buffer();
        let mut push = |tag: u8, value: &[u8]| append(&mut content, &general_name(tag, value));
        self.dns.iter().for_each(|name| push(DNS, name.as_bytes()));
        self.emails.iter().for_each(|address| push(EMAIL, address.as_bytes()));
        self.ips.iter().for_each(|address| match address {
            IpAddr::V4(address) => push(IP, &address.octets()),
            IpAddr::V6(address) => push(IP, &address.octets()),
        });
        self.uris.iter().for_each(|uri| push(URI, uri.as_bytes()));
        encode(&tagged(Tag::Sequence, &content))
    }

    fn read(&mut self, value: &[u8], defects: &mut Defects) -> Result<(), Malformed> {
        for name in Elements(value).sequence()? {
            let name = name?;
            match name.tag {
                DNS => self.dns.push(ascii(name, "DNS name", defects)),
                EMAIL => self.emails.push(ascii(name, "email address", defects)),
                URI => self.add_uri(ascii(name, "URI", defects), defects),
                IP => self.add_ip(name.content, defects),
                _ if name.has_long_tag() => return Err(Malformed::NotDer),
                0xa0 => self.dropped.push("otherName"),
                0xa4 => self.dropped.push("directoryName"),
                0x88 => self.dropped.push("registeredID"),
                _ => self.dropped.push("unknown"),
            }
        }
        Ok(())
    }

    fn add_ip(&mut self, bytes: &[u8], defects: &mut Defects) {
        if let Ok(v4) = <[u8; 4]>::try_from(bytes) {
            self.ips.push(v4.into());
        } else if let Ok(v6) = <[u8; 16]>::try_from(bytes) {
            self.ips.push(Ipv6Addr::from(v6).to_canonical());
        } else {
            defects.add(Part::AltNames, format!("an IP address is {} bytes long, not 4 or 16", bytes.len()));
        }
    }

    fn add_uri(&mut self, written: String, defects: &mut Defects) {
        match uri::reprint(&written) {
            Ok(printed) if printed != written && written.is_ascii() => {
                self.uris.push(printed.clone());
                self.rewritten_uris.push((written, printed));
            }
            Ok(_) => self.uris.push(written),
            Err(cause) => {
                defects.add(Part::AltNames, format!("the URI {} has {cause}", quoted(&written)));
                self.uris.push(written);
            }
        }
    }
}

pub(super) fn general_name(tag: u8, value: &[u8]) -> AnyRef<'_> {
    tagged(Tag::ContextSpecific { constructed: false, number: TagNumber(u32::from(tag & 0x1f)) }, value)
}

fn ascii(name: Element<'_>, kind: &str, defects: &mut Defects) -> String {
    let text = String::from_utf8_lossy(name.content).into_owned();
    if !text.is_ascii() {
        defects.add(Part::AltNames, format!("the {kind} {} is not ASCII", quoted(&text)));
    }
    text
}
