//! The values in a subject: which ASN.1 types Go reads as text, skips or refuses.

use alloc::format;
use alloc::string::String;

use der::asn1::PrintableStringRef;
use der::{DateTime, Tag};

use super::asn1::{self, Element, GENERALIZED_TIME, UTC_TIME};
use super::defect::Quirk;
use super::oid::Oid;
use crate::text::hex;

const UTF8_STRING: u8 = 0x0c;
const NUMERIC_STRING: u8 = 0x12;
const PRINTABLE_STRING: u8 = 0x13;
const T61_STRING: u8 = 0x14;
const IA5_STRING: u8 = 0x16;
const VISIBLE_STRING: u8 = 0x1a;
const GENERAL_STRING: u8 = 0x1b;
const UNIVERSAL_STRING: u8 = 0x1c;
const BMP_STRING: u8 = 0x1e;

pub(super) fn string_tag(value: &str) -> Tag {
    if value.bytes().all(is_printable) { Tag::PrintableString } else { Tag::Utf8String }
}

fn is_printable(byte: u8) -> bool {
    PrintableStringRef::new(&[byte]).is_ok()
}

/// Returns the text that Go sees in a value, if any. The error names the ASN.1 type for which the value is invalid.
pub(super) fn text(element: Element<'_>) -> Result<Option<String>, &'static str> {
    let bytes = element.content;
    let latin1 = || bytes.iter().copied().map(char::from).collect::<String>();
    let ascii =
        |allowed: fn(u8) -> bool, name| if bytes.iter().copied().all(allowed) { Ok(Some(latin1())) } else { Err(name) };
    let other = |valid: bool, name| if valid { Ok(None) } else { Err(name) };
    match element.tag {
        UTF8_STRING => str::from_utf8(bytes).map(|text| Some(text.into())).map_err(|_| "UTF8String"),
        PRINTABLE_STRING => ascii(|b| is_printable(b) || b"*&".contains(&b), "PrintableString"),
        NUMERIC_STRING => ascii(|b| b.is_ascii_digit() || b == b' ', "NumericString"),
        IA5_STRING => ascii(|b| b.is_ascii(), "IA5String"),
        T61_STRING => Ok(Some(latin1())),
        BMP_STRING => bmp_text(bytes).map(Some).ok_or("BMPString"),
        asn1::BOOLEAN => other(element.boolean().is_ok(), "BOOLEAN"),
        asn1::INTEGER => other(element.small_integer().is_ok(), "INTEGER"),
        asn1::BIT_STRING => other(element.bits().is_ok(), "BIT STRING"),
        asn1::OBJECT_IDENTIFIER => other(Oid::new(bytes).is_some(), "OBJECT IDENTIFIER"),
        UTC_TIME => other(is_time(bytes, false), "UTCTime"),
        GENERALIZED_TIME => other(is_time(bytes, true), "GeneralizedTime"),
        _ => Ok(None),
    }
}

pub(super) fn quirk(Element { tag, content, .. }: Element<'_>) -> Option<Quirk> {
    match tag {
        T61_STRING if !content.is_ascii() => Some(Quirk::T61String),
        BMP_STRING if content.len().is_multiple_of(2) && bmp_text(content).is_none() => Some(Quirk::BmpString),
        GENERALIZED_TIME if content.contains(&b'.') && is_time(content, true) => Some(Quirk::TimeFraction),
        _ => None,
    }
}

fn bmp_text(bytes: &[u8]) -> Option<String> {
    let (units, []) = bytes.as_chunks::<2>() else { return None };
    let units = units.strip_suffix(&[[0, 0]]).unwrap_or(units);
    let character = |unit: &[u8; 2]| match u16::from_be_bytes(*unit) {
        0xfdd0..=0xfdef | 0xfffe.. => None,
        point => char::from_u32(point.into()),
    };
    units.iter().map(character).collect()
}

/// Returns what other software would show for a value that Go skips.
pub(super) fn invisible_text(element: Element<'_>) -> String {
    match element.tag {
        VISIBLE_STRING | GENERAL_STRING => String::from_utf8_lossy(element.content).into_owned(),
        UNIVERSAL_STRING => {
            let units = element.content.as_chunks::<4>().0.iter();
            units.map(|unit| char::from_u32(u32::from_be_bytes(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
        _ => format!("#{}", hex(element.encoded)),
    }
}

/// Go accepts more than DER allows: offsets, a UTCTime without seconds, and fractions.
fn is_time(bytes: &[u8], is_generalized: bool) -> bool {
    let numbers = |digits: &[u8]| -> Option<alloc::vec::Vec<u8>> {
        let (pairs, []) = digits.as_chunks::<2>() else { return None };
        digits
            .iter()
            .all(u8::is_ascii_digit)
            .then(|| pairs.iter().map(|[tens, ones]| (tens - b'0') * 10 + ones - b'0').collect())
    };
    let local = match bytes {
        [local @ .., b'Z'] => local,
        [local @ .., b'+' | b'-', _, _, _, _] => match numbers(&bytes[local.len() + 1..]).as_deref() {
            Some([0, 1..60] | [1..=24, 0..60]) => local,
            _ => return false,
        },
        _ => return false,
    };
    let (whole, fraction) = local.split_at(local.iter().position(|byte| *byte == b'.').unwrap_or(local.len()));
    let fraction_fits = match fraction {
        [] => true,
        [_, digits @ .., b'1'..=b'9'] => is_generalized && digits.len() < 9 && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    let (century, year, month, day, hour, minute, second) = match (numbers(whole).as_deref(), is_generalized) {
        (Some(&[century, y, m, d, h, min, s]), true) => (century, y, m, d, h, min, s),
        (Some(&[y, m, d, h, min, s]), false) => (20, y, m, d, h, min, s),
        (Some(&[y, m, d, h, min]), false) => (20, y, m, d, h, min, 0),
        _ => return false,
    };
    // `DateTime` starts in 1970, and the calendar repeats every 400 years.
    let equivalent_year = 2000 + (u16::from(century) * 100 + u16::from(year)) % 400;
    fraction_fits && DateTime::new(equivalent_year, month, day, hour, minute, second).is_ok()
}
