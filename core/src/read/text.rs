//! From bytes to text, and from offsets to lines.

use alloc::borrow::Cow;

/// UTF-8, or whatever a byte order mark says.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    charcode::UTF_8.decode(bytes).0
}

/// Turns offsets, met in rising order, into line numbers.
pub(super) struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub(super) fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MARKS: &[&[u8]] = &[b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb", b"\xff"];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..ProptestConfig::default() })]

        /// encoding_rs is Firefox's decoder. Its legacy tables cannot be left out, so it is only the judge.
        #[test]
        fn text_is_decoded_as_browsers_decode_it(
            mark in prop::sample::select(MARKS),
            rest in prop::collection::vec(prop_oneof![any::<u8>(), 0x80..0xc0_u8, 0xd8..0xf5_u8], 0..24),
        ) {
            let bytes = [mark, &rest].concat();
            prop_assert_eq!(decode_text(&bytes), encoding_rs::UTF_8.decode(&bytes).0);
        }
    }
}
