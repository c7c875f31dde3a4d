//! Base64 as people copy it. `x509::pem` has the exact decoder.

use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use zeroize::Zeroizing;

const ANY_PADDING: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Decodes base64, and skips whatever a wiki, a mail, a string literal or a terminal has put between the digits.
pub(crate) fn decode_base64(text: &str, may_have_headers: bool) -> Option<Zeroizing<Vec<u8>>> {
    if is_only_digits(text.trim_ascii()) {
        return decode_digits(text.trim_ascii());
    }
    let unescaped;
    let mut text = text;
    if text.contains('\\') {
        unescaped = unescape(text);
        text = &unescaped;
    }
    let lines = text.split('\n').flat_map(|line| line.split('\r'));
    let lines = lines.filter(|line| !(may_have_headers && line.contains(':')));
    // Most other text shows at once that it is not base64, and is not worth a copy.
    if !lines.clone().flat_map(str::chars).take(64).all(|c| is_base64_digit(c) || is_ignorable(c)) {
        return None;
    }
    let mut digits = Zeroizing::new(String::with_capacity(text.len()));
    digits.extend(lines);
    decode_digits(&digits).or_else(|| {
        digits.retain(|c| !is_ignorable(c));
        decode_digits(&digits)
    })
}

/// Counting a chunk has no branches, so it compiles to vector instructions.
fn is_only_digits(text: &str) -> bool {
    let count =
        |chunk: &[u8]| chunk.iter().map(|byte| u8::from(is_base64_digit(char::from(*byte)))).fold(0, u8::wrapping_add);
    text.as_bytes().chunks(64).all(|chunk| usize::from(count(chunk)) == chunk.len())
}

fn decode_digits(digits: &str) -> Option<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(digits.len()));
    ANY_PADDING.decode_vec(digits.as_bytes(), &mut bytes).ok()?;
    Some(bytes)
}

pub(crate) fn could_be_base64(text: &str) -> bool {
    text.chars().all(|c| is_base64_digit(c) || is_ignorable(c))
}

pub(crate) fn is_base64_digit(c: char) -> bool {
    c.is_ascii_alphanumeric() | (c == '+') | (c == '/') | (c == '=')
}

/// These are quoting and comment marks, zsh's mark for a missing line end, frames and zero-width spaces.
fn is_ignorable(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | ',' | '\\' | '>' | '#' | '%' | '|' | '│' | '\u{200b}' | '\u{feff}')
}

/// Undoes JSON's escapes. The caller skips any backslash that remains.
fn unescape(text: &str) -> Zeroizing<String> {
    let mut plain = Zeroizing::new(String::with_capacity(text.len()));
    let mut pieces = text.split('\\');
    plain.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        let code_point = || char::from_u32(u32::from_str_radix(piece.strip_prefix('u')?.get(..4)?, 16).ok()?);
        if let Some(rest) = piece.strip_prefix(['n', 'r', 't']) {
            plain.extend(["\n", rest]);
        } else if let Some(c) = code_point() {
            plain.push(c);
            plain.push_str(&piece[5..]);
        } else {
            plain.push_str(piece);
        }
    }
    plain
}
