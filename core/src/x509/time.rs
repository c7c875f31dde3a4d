//! Times as Go reads them. `der` refuses offsets, times without seconds, and years before 1970.

use der::DateTime;

use super::asn1::{Element, GENERALIZED_TIME, Malformed, UTC_TIME};
use crate::time::Timestamp;

/// Reads a time, and clamps it to 1970. Go writes the year 1 when it is given no start.
pub(super) fn read_time(element: Element<'_>) -> Result<Timestamp, Malformed> {
    str::from_utf8(element.content).ok().and_then(|text| parse(element.tag, text)).ok_or(Malformed::BadValue)
}

fn parse(tag: u8, text: &str) -> Option<Timestamp> {
    let (digits, zone) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let number = |digits: &str| digits.bytes().fold(0, |number, digit| number * 10 + u16::from(digit - b'0'));
    let (year, rest) = match (tag, digits.len()) {
        (UTC_TIME, 10 | 12) => (number(&digits[..2]) + if digits < "50" { 2000 } else { 1900 }, &digits[2..]),
        (GENERALIZED_TIME, 14) => (number(&digits[..4]), &digits[4..]),
        _ => return None,
    };
    let offset: i64 = match zone.len() {
        1 if zone == "Z" => 0,
        5 => zone.parse().ok()?,
        _ => return None,
    };
    if year < 1970 {
        return Timestamp::from_unix(0).ok();
    }
    // The seconds may be left out.
    let field = |at: usize| rest.get(at..at + 2).map_or(0, number) as u8;
    let local = Timestamp(DateTime::new(year, field(0), field(2), field(4), field(6), field(8)).ok()?);
    Some(if offset == 0 { local } else { local.shifted(-(offset / 100 * 60 + offset % 100) * 60) })
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn each_form_that_go_takes_is_read() {
        for (tag, text, expected) in [
            (UTC_TIME, "490102030405Z", "2049-01-02T03:04:05Z"),
            (UTC_TIME, "9901020304Z", "1999-01-02T03:04:00Z"),
            (UTC_TIME, "300102030405+0130", "2030-01-02T01:34:05Z"),
            (UTC_TIME, "3001020304-0030", "2030-01-02T03:34:00Z"),
            (UTC_TIME, "500101000000Z", "1970-01-01T00:00:00Z"),
            (GENERALIZED_TIME, "00010101000000Z", "1970-01-01T00:00:00Z"),
            (GENERALIZED_TIME, "99991231235959Z", "9999-12-31T23:59:59Z"),
        ] {
            assert_eq!(parse(tag, text).unwrap().to_string(), expected);
        }
        for text in ["301301000000Z", "300101000000", "30010100Z", "300101000000+01", "300101000000.5Z", "é"] {
            assert_eq!(parse(UTC_TIME, text), None, "{text}");
        }
    }
}
