//! PEM blocks and base64, however they were copied. `x509::pem` is the exact reader.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::text::LineCounter;
use crate::error::InputError;
pub(super) use crate::request::lenient_base64::{could_be_base64, decode_base64, is_base64_digit};
use crate::text::quoted;
use crate::x509::Pkcs7;
use crate::x509::pem::markers;

const BEGIN: &str = "-----BEGIN";
const DASHES: &str = "-----";
const MAX_LABEL_LEN: usize = 64;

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
