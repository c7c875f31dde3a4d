//! From bytes to text, and from offsets to lines.

use alloc::borrow::Cow;
use core::ops::Deref;

use zeroize::Zeroize;

/// Input with more invalid UTF-8 sequences than this is binary data.
const MAX_INVALID_SEQUENCES: usize = 1 << 20;

/// Decodes UTF-8, or the encoding that a byte order mark names.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let is_binary = bytes.len() > MAX_INVALID_SEQUENCES
        && !matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        && str::from_utf8(bytes).is_err()
        && bytes.utf8_chunks().nth(MAX_INVALID_SEQUENCES).is_some();
    if is_binary {
        // U+FFFD takes three bytes, so it would triple the size. Any PEM amid the data is kept.
        return bytes.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '\0' }).collect();
    }
    charcode::UTF_8.decode(bytes).0
}

/// Decoded text that may hold a key. If decoding made a copy, that is zeroized when dropped.
pub(super) struct SecretText<'a>(Cow<'a, str>);

impl<'a> SecretText<'a> {
    pub(super) fn decode(bytes: &'a [u8]) -> Self {
        Self(decode_text(bytes))
    }
}

impl Deref for SecretText<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Drop for SecretText<'_> {
    fn drop(&mut self) {
        if let Cow::Owned(copy) = &mut self.0 {
            copy.zeroize();
        }
    }
}

/// Returns where `part`, which must be a slice of `text`, starts.
pub(super) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Turns offsets into line numbers. The offsets must come in rising order.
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
