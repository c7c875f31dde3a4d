//! `der`'s reader with Go's tolerances.
//!
//! Derived decoders cannot read requests: Go ignores extra elements at the end of any SEQUENCE,
//! and takes tags that `der::Tag` has no name for, such as UniversalString.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;

use der::asn1::{AnyRef, BitStringRef, IntRef};
use der::{Decode, Encode, ErrorKind, Length, Reader, SliceReader, Tag};

use super::oid::Oid;

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const INTEGER: u8 = 0x02;
pub(super) const BIT_STRING: u8 = 0x03;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const OBJECT_IDENTIFIER: u8 = 0x06;
pub(super) const UTC_TIME: u8 = 0x17;
pub(super) const GENERALIZED_TIME: u8 = 0x18;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;
pub(super) const NULL_VALUE: &[u8] = &[0x05, 0x00];
const CONSTRUCTED: u8 = 0x20;
const LONG_TAG: u8 = 0x1f;
const MAX_LEN_IN_GO: usize = i32::MAX as usize;

/// Returns the tag `[number]` of a constructed value.
pub(super) const fn explicit(number: u8) -> u8 {
    0xa0 | number
}

/// Why some DER cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Malformed {
    Truncated,
    NotDer,
    MissingField,
    WrongType,
    BadValue,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Truncated => "the data is truncated",
            Self::NotDer => "a length or tag is not in DER form",
            Self::MissingField => "a field is missing",
            Self::WrongType => "a field has the wrong ASN.1 type",
            Self::BadValue => "a value is not valid for its ASN.1 type",
        })
    }
}

impl From<der::Error> for Malformed {
    fn from(error: der::Error) -> Self {
        match error.kind() {
            ErrorKind::Incomplete { .. } => Self::Truncated,
            _ => Self::NotDer,
        }
    }
}

/// One DER value that has not been interpreted yet.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub(super) tag: u8,
    pub(super) content: &'a [u8],
    pub(super) encoded: &'a [u8],
}

/// A tag and a length, which may be more than the `rest` holds.
struct Header<'a> {
    tag: u8,
    length: usize,
    rest: &'a [u8],
}

/// An iterator over the elements of a constructed value, or of a whole buffer.
#[derive(Clone)]
pub(super) struct Elements<'a>(pub(super) &'a [u8]);

/// An AlgorithmIdentifier.
pub(super) struct Algorithm<'a> {
    pub(super) oid: Oid<'a>,
    /// The encoded parameters, which are empty if absent.
    pub(super) parameters: &'a [u8],
}

impl<'a> Elements<'a> {
    pub(super) fn any(&mut self) -> Result<Element<'a>, Malformed> {
        self.next().unwrap_or(Err(Malformed::MissingField))
    }

    pub(super) fn expect(&mut self, tag: u8) -> Result<Element<'a>, Malformed> {
        self.any()?.expect(tag)
    }

    pub(super) fn optional(&mut self, tag: u8) -> Result<Option<Element<'a>>, Malformed> {
        (self.0.first() == Some(&tag)).then(|| self.any()).transpose()
    }

    pub(super) fn sequence(&mut self) -> Result<Self, Malformed> {
        self.any()?.open(SEQUENCE)
    }

    /// Returns the value in the explicit tag `[number]`, if that comes next and holds a `tag`.
    ///
    /// Go decides by the two headers alone, and goes on reading right after the value.
    pub(super) fn unwrap_explicit(&mut self, number: u8, tag: u8) -> Result<Option<Element<'a>>, Malformed> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let wrapper = Header::read(self.0)?;
        // Go wants a byte after any header, and refuses an empty `[number]` even if it is primitive.
        if wrapper.rest.is_empty() || wrapper.length == 0 && wrapper.tag | CONSTRUCTED == explicit(number) {
            return Err(Malformed::MissingField);
        }
        if wrapper.tag != explicit(number) || Header::read(wrapper.rest)?.tag != tag {
            return Ok(None);
        }
        self.0 = wrapper.rest;
        self.any().map(Some)
    }

    pub(super) fn oid(&mut self) -> Result<Oid<'a>, Malformed> {
        Oid::new(self.expect(OBJECT_IDENTIFIER)?.content).ok_or(Malformed::BadValue)
    }

    pub(super) fn algorithm(&mut self) -> Result<Algorithm<'a>, Malformed> {
        let mut fields = self.sequence()?;
        let oid = fields.oid()?;
        let parameters = fields.next().transpose()?.map_or(&[][..], |element| element.encoded);
        Ok(Algorithm { oid, parameters })
    }

    fn read(&mut self) -> Result<Element<'a>, Malformed> {
        let Header { tag, length, rest } = Header::read(self.0)?;
        let (content, rest) = rest.split_at_checked(length).ok_or(Malformed::Truncated)?;
        let encoded = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        Ok(Element { tag, content, encoded })
    }
}

impl<'a> Header<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        // Nearly every header is these two bytes.
        if let [tag, length @ ..0x80, rest @ ..] = bytes
            && tag & LONG_TAG != LONG_TAG
        {
            return Ok(Self { tag: *tag, length: usize::from(*length), rest });
        }
        let mut reader = SliceReader::new(bytes)?;
        let tag = reader.read_byte()?;
        if tag & LONG_TAG == LONG_TAG {
            let (number, size) = super::oid::base128(&bytes[1..]).ok_or(Malformed::NotDer)?;
            if number < u32::from(LONG_TAG) {
                return Err(Malformed::NotDer);
            }
            reader.read_slice(Length::try_from(size)?)?;
        }
        let length = usize::try_from(Length::decode(&mut reader)?)?;
        if length > MAX_LEN_IN_GO {
            return Err(Malformed::Truncated);
        }
        Ok(Self { tag, length, rest: &bytes[usize::try_from(reader.position())?..] })
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Result<Element<'a>, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| self.read().inspect_err(|_| self.0 = &[]))
    }
}

impl<'a> Element<'a> {
    pub(super) fn expect(self, tag: u8) -> Result<Self, Malformed> {
        if self.tag == tag { Ok(self) } else { Err(Malformed::WrongType) }
    }

    pub(super) fn open(self, tag: u8) -> Result<Elements<'a>, Malformed> {
        Ok(Elements(self.expect(tag)?.content))
    }

    pub(super) fn has_long_tag(self) -> bool {
        self.tag & LONG_TAG == LONG_TAG
    }

    pub(super) fn boolean(self) -> Result<bool, Malformed> {
        bool::from_der(self.encoded).map_err(|_| Malformed::BadValue)
    }

    /// Returns a minimally encoded INTEGER's bytes, sign included.
    pub(super) fn integer(self) -> Result<&'a [u8], Malformed> {
        IntRef::from_der(self.expect(INTEGER)?.encoded).map_err(|_| Malformed::BadValue)?;
        Ok(self.content)
    }

    pub(super) fn small_integer(self) -> Result<i64, Malformed> {
        self.integer()?;
        i64::from_der(self.encoded).map_err(|_| Malformed::BadValue)
    }

    /// Returns a BIT STRING's bytes. Go shifts the unused bits out, rather than refusing them.
    pub(super) fn bits(self) -> Result<Cow<'a, [u8]>, Malformed> {
        let bits = BitStringRef::from_der(self.expect(BIT_STRING)?.encoded).map_err(|_| Malformed::BadValue)?;
        let bytes = bits.raw_bytes();
        let unused = bits.unused_bits();
        if unused == 0 {
            return Ok(Cow::Borrowed(bytes));
        }
        if bytes.last().is_none_or(|last| last.trailing_zeros() < u32::from(unused)) {
            return Err(Malformed::BadValue);
        }
        let before = [0].iter().chain(bytes);
        Ok(before.zip(bytes).map(|(high, low)| (u16::from_be_bytes([*high, *low]) >> unused) as u8).collect())
    }
}

/// Returns whether these bytes are binary DER rather than text that starts with the digit 0.
pub(crate) fn is_der_sequence(bytes: &[u8]) -> bool {
    match bytes {
        [SEQUENCE, 0x80..=0x84, ..] => true,
        [SEQUENCE, _, SEQUENCE | INTEGER, ..] => bytes.iter().any(|byte| *byte < b'\t'),
        _ => false,
    }
}

/// Returns whether the bytes are exactly one DER value, with nothing after it.
pub(crate) fn is_one_der_value(bytes: &[u8]) -> bool {
    Elements(bytes).any().is_ok_and(|value| value.encoded.len() == bytes.len())
}

/// Splits off the first DER value. If that is malformed or truncated, it takes all of the bytes.
pub(crate) fn split_der_value(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(Elements(bytes).any().map_or(bytes.len(), |value| value.encoded.len()))
}

pub(super) fn encode(value: &impl Encode) -> Vec<u8> {
    value.to_der().expect("the input limits keep every length within DER's")
}

/// Returns a buffer that holds a typical name or list of extensions without reallocating.
pub(super) fn buffer() -> Vec<u8> {
    Vec::with_capacity(256)
}

pub(super) fn append(encoded: &mut Vec<u8>, value: &impl Encode) {
    value.encode_to_vec(encoded).expect("the input limits keep every length within DER's");
}

/// Wraps content that is already encoded in a tag.
pub(super) fn tagged(tag: Tag, content: &[u8]) -> AnyRef<'_> {
    AnyRef::new(tag, content).expect("the input limits keep every length within DER's")
}
