//! Object identifiers.

use core::fmt;

use der::asn1::ObjectIdentifier;

/// An identifier that Go would parse. `der`'s own type has other bounds on length and arcs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Oid<'a>(&'a [u8]);

impl<'a> Oid<'a> {
    pub(super) fn new(content: &'a [u8]) -> Option<Self> {
        let mut rest = content;
        loop {
            rest = &rest[base128(rest)?.1..];
            if rest.is_empty() {
                return Some(Self(content));
            }
        }
    }

    pub(super) fn is(self, known: &ObjectIdentifier) -> bool {
        self.0 == known.as_bytes()
    }

    pub(super) fn look_up<T: Copy>(self, table: &[(ObjectIdentifier, T)]) -> Option<T> {
        table.iter().find(|(known, _)| self.is(known)).map(|(_, value)| *value)
    }
}

impl fmt::Display for Oid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some((arc, size)) = base128(rest) {
            if rest.len() == self.0.len() {
                let root = (arc / 40).min(2);
                write!(f, "{root}.{}", arc - 40 * root)?;
            } else {
                write!(f, ".{arc}")?;
            }
            rest = &rest[size..];
        }
        Ok(())
    }
}

/// Reads a minimally encoded base-128 number of at most 31 bits. Returns the number and its length in bytes.
pub(super) fn base128(bytes: &[u8]) -> Option<(u32, usize)> {
    let size = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
    let number = bytes[..size].iter().fold(0u64, |number, byte| number << 7 | u64::from(byte & 0x7f));
    let number = i32::try_from(number).ok()?.cast_unsigned();
    (bytes[0] != 0x80).then_some((number, size))
}

pub(super) const fn oid(dotted: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(dotted)
}
