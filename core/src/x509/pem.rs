//! PEM and base64 exactly as the API server reads and writes them.

use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::ParsedCertificate;
use crate::text::offsets_of;

pub(crate) const REQUEST: &str = "CERTIFICATE REQUEST";
pub(crate) const CERTIFICATE: &str = "CERTIFICATE";

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &[u8] = b"-----";
const LINE_LENGTH: usize = 64;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// Returns the DER of the request that the API server finds in this text: its first well-formed block,
/// if that has the right label.
pub(crate) fn decode_request(text: &[u8]) -> Option<Vec<u8>> {
    let (label, der) = next_block(&mut &*text)?;
    (label == REQUEST.as_bytes()).then_some(der)
}

/// Returns the DER of each certificate, or `None` if any block is damaged. Go would silently skip that block.
pub(crate) fn decode_certificates(mut text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let expected = markers(text, BEGIN).count().max(markers(text, END).count());
    let blocks: Option<Vec<_>> = (0..expected).map(|_| next_block(&mut text)).collect();
    let certificates = blocks?.into_iter().filter(|(label, _)| *label == CERTIFICATE.as_bytes());
    Some(certificates.map(|(_, der)| der).collect())
}

/// Returns the label and the DER of the next well-formed block, and advances `rest` past it, like Go's `pem.Decode`.
fn next_block<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8], Vec<u8>)> {
    loop {
        let end = markers(rest, END).find(|at| rest[..*at].ends_with(b"\n"))?;
        let before = &rest[..end];
        let after = &rest[end + END.len()..];
        *rest = after;
        let begin = markers(before, BEGIN).next_back().filter(|at| *at == 0 || before[at - 1] == b'\n');
        if let Some(at) = begin
            && let (opening, inside) = split_line(&before[at + BEGIN.len()..])
            && let Some(label) = opening.strip_suffix(DASHES)
        {
            let body = without_headers(inside);
            let closing = split_line(after).0;
            if body.is_empty() && closing.contains(&b':') {
                // Go takes this END line for one more header, and then loses its place.
                return None;
            }
            let has_only_headers = body.is_empty() && !inside.is_empty();
            if closing == opening
                && !has_only_headers
                && let Some(der) = decode_base64(body, b" \t")
            {
                return Some((label, der));
            }
        }
    }
}

/// Finds the offsets of a PEM marker. Base64 has no dash, so searching for dashes skips a body quickly with no setup.
pub(crate) fn markers<'a>(text: &'a [u8], marker: &'a str) -> impl DoubleEndedIterator<Item = usize> + 'a {
    offsets_of(marker.as_bytes(), text)
}

fn without_headers(mut body: &[u8]) -> &[u8] {
    while let (header, rest) = split_line(body)
        && header.contains(&b':')
    {
        body = rest;
    }
    body
}

/// Returns the first line without its ending or trailing blanks, and the rest.
fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (mut line, rest) = match memchr::memchr(b'\n', text) {
        Some(at) => (text[..at].strip_suffix(b"\r").unwrap_or(&text[..at]), &text[at + 1..]),
        None => (text, &[][..]),
    };
    while let [shorter @ .., b' ' | b'\t'] = line {
        line = shorter;
    }
    (line, rest)
}

/// Decodes padded base64, ignoring line ends and the bytes of `also_skipped`.
pub(crate) fn decode_base64(text: &[u8], also_skipped: &[u8]) -> Option<Vec<u8>> {
    let (mut digits, mut start) = (Vec::with_capacity(text.len()), 0);
    for end in memchr::memchr2_iter(b'\r', b'\n', text).chain([text.len()]) {
        digits.extend_from_slice(&text[start..end]);
        start = end + 1;
    }
    if also_skipped.iter().any(|byte| digits.contains(byte)) {
        digits.retain(|byte| !also_skipped.contains(byte));
    }
    BASE64.decode::<Vec<u8>>(digits).ok()
}

pub(crate) fn encode_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(crate) fn encode(label: &str, der: &[u8]) -> String {
    let mut text = String::with_capacity(der.len() * 3 / 2 + 80);
    text.extend(["-----BEGIN ", label, "-----\n"]);
    let digits = encode_base64(der);
    for start in (0..digits.len()).step_by(LINE_LENGTH) {
        text.extend([&digits[start..digits.len().min(start + LINE_LENGTH)], "\n"]);
    }
    text.extend(["-----END ", label, "-----\n"]);
    text
}

pub(crate) fn encode_certificates<'a>(certificates: impl IntoIterator<Item = &'a ParsedCertificate>) -> String {
    certificates.into_iter().map(|certificate| encode(CERTIFICATE, &certificate.der)).collect()
}
