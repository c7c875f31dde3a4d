//! PEM and base64 exactly as the API server reads and writes them.

use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use memchr::memmem;

use super::ParsedCertificate;

pub(crate) const REQUEST: &str = "CERTIFICATE REQUEST";
pub(crate) const CERTIFICATE: &str = "CERTIFICATE";

const BEGIN: &[u8] = b"-----BEGIN ";
const END: &[u8] = b"\n-----END ";
const DASHES: &[u8] = b"-----";
const BYTES_PER_LINE: usize = 48;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// The DER of the request that the API server finds in this text: its first well-formed block,
/// if that has the right label.
pub(crate) fn decode_request(text: &[u8]) -> Option<Vec<u8>> {
    let mut rest = text;
    loop {
        let end = memmem::find(rest, END)?;
        let before = &rest[..=end];
        let after = &rest[end + END.len()..];
        let begin = memmem::rfind(before, BEGIN).filter(|at| *at == 0 || before[at - 1] == b'\n');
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
                return (label == REQUEST.as_bytes()).then_some(der);
            }
        }
        rest = after;
    }
}

fn without_headers(mut body: &[u8]) -> &[u8] {
    while let (header, rest) = split_line(body)
        && header.contains(&b':')
    {
        body = rest;
    }
    body
}

/// The first line without its ending or trailing blanks, and the rest.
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

/// Padded base64, in which line ends and the bytes of `also_skipped` do not count.
pub(crate) fn decode_base64(text: &[u8], also_skipped: &[u8]) -> Option<Vec<u8>> {
    let mut digits = Vec::with_capacity(text.len());
    for line in text.split(|byte| *byte <= b' ' && (b"\r\n".contains(byte) || also_skipped.contains(byte))) {
        digits.extend_from_slice(line);
    }
    BASE64.decode::<Vec<u8>>(digits).ok()
}

pub(crate) fn encode_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(crate) fn encode(label: &str, der: &[u8]) -> String {
    let mut text = String::with_capacity(der.len() * 3 / 2 + 80);
    text.extend(["-----BEGIN ", label, "-----\n"]);
    let mut digits = [0; BYTES_PER_LINE / 3 * 4];
    for line in der.chunks(BYTES_PER_LINE) {
        let length = BASE64.encode_slice(line, &mut digits).expect("a line's digits fit");
        text.push_str(str::from_utf8(&digits[..length]).expect("base64 is ASCII"));
        text.push('\n');
    }
    text.extend(["-----END ", label, "-----\n"]);
    text
}

pub(crate) fn encode_certificates<'a>(certificates: impl IntoIterator<Item = &'a ParsedCertificate>) -> String {
    certificates.into_iter().map(|certificate| encode(CERTIFICATE, &certificate.der)).collect()
}
