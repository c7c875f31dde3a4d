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
    if text.trim_ascii().bytes().all(|byte| is_base64_digit(byte.into())) {
        return decode_digits(text.trim_ascii());
    }
    let unescaped;
    let mut text = text;
    if text.contains('\\') {
        unescaped = unescape(text);
        text = &unescaped;
    }
    let mut digits = Zeroizing::new(String::with_capacity(text.len()));
    let lines = text.split(['\n', '\r']).filter(|line| !(may_have_headers && line.contains(':')));
    for c in lines.flat_map(str::chars) {
        match c {
            _ if is_base64_digit(c) => digits.push(c),
            _ if is_ignorable(c) => {}
            _ => return None,
        }
    }
    decode_digits(&digits)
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
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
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
