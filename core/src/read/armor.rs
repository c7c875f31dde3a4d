//! PEM blocks and base64, however they were copied. `x509::pem` is the exact reader.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use zeroize::Zeroizing;

use super::text::LineCounter;
use crate::error::InputError;
use crate::text::quoted;
use crate::x509::Pkcs7;
use crate::x509::pem::markers;

const BEGIN: &str = "-----BEGIN";
const DASHES: &str = "-----";
const MAX_LABEL_LEN: usize = 64;

const ANY_PADDING: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// What a block or a DER file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Request,
    Certificate,
    PrivateKey,
    PublicKey,
    RevocationList,
    /// PKCS#7 or PKCS#12.
    Container,
    UnknownDer,
    Other,
}

pub(super) struct Block<'a> {
    pub(super) content: Content,
    pub(super) label: &'a str,
    pub(super) line: usize,
    pub(super) starts_its_line: bool,
    /// The text from `-----BEGIN` to the end of the END line.
    pub(super) whole: &'a str,
    /// The text between the BEGIN and END lines, or None if there is no END line.
    pub(super) body: Option<&'a str>,
}

impl Content {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Request => "a certificate request",
            Self::Certificate => "a certificate",
            Self::PrivateKey => "a private key",
            Self::PublicKey => "a public key",
            Self::RevocationList => "a revocation list",
            Self::Container => "a PKCS#7 or PKCS#12 container",
            Self::UnknownDer => "DER of another kind",
            Self::Other => "a PEM block of another kind",
        }
    }

    fn of_label(label: &str) -> Self {
        // Spaces may have been lost with the line ends.
        let letters = || label.bytes().filter(u8::is_ascii_alphanumeric).rev();
        let known = [
            ("REQUEST", Self::Request),
            ("CERTIFICATE", Self::Certificate),
            ("PRIVATEKEY", Self::PrivateKey),
            ("PUBLICKEY", Self::PublicKey),
            ("CRL", Self::RevocationList),
            ("PKCS7", Self::Container),
            ("SIGNEDDATA", Self::Container),
            ("CMS", Self::Container),
        ];
        let fits = |ending: &str| letters().take(ending.len()).eq(ending.bytes().rev());
        known.into_iter().find(|(ending, _)| fits(ending)).map_or(Self::Other, |(_, content)| content)
    }
}

pub(super) fn has_blocks(text: &str) -> bool {
    markers(text.as_bytes(), BEGIN).next().is_some()
}

/// Whether Go's readers of certificates and keys would find a block. They take no DER, UTF-16, indentation or PKCS#7.
pub(crate) fn is_plain_pem(file: &[u8]) -> bool {
    let is_plain = |block: Block<'_>| {
        let is_container = || block.decode().is_ok_and(|der| Pkcs7::parse(&der).is_ok());
        block.starts_its_line && block.content != Content::Container && !is_container()
    };
    blocks(&String::from_utf8_lossy(file)).next().is_some_and(is_plain)
}

pub(super) fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    let mut lines = LineCounter::new(text);
    let mut position = 0;
    core::iter::from_fn(move || {
        let find = |marker, from: usize| markers(&text.as_bytes()[from..], marker).next().map(|at| from + at);
        loop {
            let start = find(BEGIN, position)?;
            position = start + BEGIN.len();
            let label_end = find(DASHES, position)?;
            if label_end - position > MAX_LABEL_LEN {
                continue;
            }
            let label = text[position..label_end].trim();
            let body_start = label_end + DASHES.len();
            let body_end = find(DASHES, body_start).filter(|at| text[*at..].trim_start_matches('-').starts_with("END"));
            // The search is bounded, since the END line of a block in a JSON string never ends.
            let line_length =
                |at: usize| text[at..].char_indices().take(2 * MAX_LABEL_LEN).take_while(|(_, c)| *c != '\n');
            let end =
                body_end.map_or(body_start, |at| line_length(at).last().map_or(at, |(i, c)| at + i + c.len_utf8()));
            let end = end + usize::from(text[end..].starts_with('\n'));
            return Some(Block {
                content: Content::of_label(label),
                label,
                line: lines.line_at(start),
                starts_its_line: start == 0 || text[..start].ends_with('\n'),
                whole: &text[start..end],
                body: body_end.map(|end| &text[body_start..end]),
            });
        }
    })
}

impl Block<'_> {
    /// Whether it is encrypted in the way that OpenSSL used before PKCS#8.
    pub(super) fn is_legacy_encrypted(&self) -> bool {
        self.body.is_some_and(|body| body.contains("DEK-Info:"))
    }

    pub(super) fn decode(&self) -> Result<Zeroizing<Vec<u8>>, InputError> {
        let damaged = |how: &str| {
            InputError::damaged(format!("the PEM block {} at line {} {how}", quoted(self.label), self.line))
        };
        let body = self.body.ok_or_else(|| damaged("is truncated: it has no END line. Copy the whole block"))?;
        decode_base64(body, true)
            .ok_or_else(|| damaged("is damaged: its body is not valid base64. Copy the whole block again"))
    }
}

/// Base64 with whatever a wiki, a mail, a string literal or a terminal has put between the digits.
pub(super) fn decode_base64(text: &str, may_have_headers: bool) -> Option<Zeroizing<Vec<u8>>> {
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
            _ if is_litter(c) => {}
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

pub(super) fn could_be_base64(text: &str) -> bool {
    text.chars().all(|c| is_base64_digit(c) || is_litter(c))
}

pub(super) fn is_base64_digit(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// Quoting and comment marks, zsh's mark for a missing line end, frames and zero-width spaces.
fn is_litter(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | ',' | '\\' | '>' | '#' | '%' | '|' | '│' | '\u{200b}' | '\u{feff}')
}

/// Undoes JSON's escapes. Backslashes that remain are litter.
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
