//! Detects a private key, so that it is never shown or passed on.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::lenient_base64::{decode_base64, is_base64_digit};
use crate::error::{ErrorCode, InputError};
use crate::text::{MIN_KEY_LEN, offsets_of};
use crate::x509::{is_der_sequence, is_private_key, pem, split_der_value};

/// `spec.request` has one layer of base64, and people add up to two more by mistake.
pub(crate) const MAX_BASE64_LAYERS: u8 = 3;
const BEGIN: &str = "-----BEGIN";
const MAX_LABEL_LEN: usize = 64;
/// These are the ends of PEM's and PGP's labels, and the headings of the secret numbers in `openssl pkey -text`.
const MARKERS: [&str; 5] = ["PRIVATE KEY-", "PRIVATE KEY BLOCK-", "priv:\n", "priv:\r", "privateExponent:"];
/// The identifiers of PKCS#12's keyBag and pkcs8ShroudedKeyBag are these bytes, and then 1 or 2.
const BAG_TYPE_PREFIX: &[u8] = b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01";
/// The shortest secret of a JWK has 128 bits, which are this many digits of base64url.
const MIN_JWK_SECRET_LEN: usize = 22;
const MAX_PATH_LEN: usize = 1 << 16;
const MAX_PATH_DEPTH: usize = 32;

/// Whether there is a private key anywhere in the input: as PEM, DER, a JWK or PKCS#12, or in base64 as a
/// manifest, a Secret or a kubeconfig has it. For hosts that must not show or share one.
pub fn contains_private_key(input: &[u8]) -> bool {
    search(input, MAX_BASE64_LAYERS) || str::from_utf8(input).is_ok_and(is_path_with_key)
}

/// The one check for text that may be shown or made public. A key is text too, and is easily put in a name's place.
pub(crate) fn refuse_private_key(text: &str) -> Result<(), InputError> {
    if text.len() >= MIN_KEY_LEN && contains_private_key(text.as_bytes()) {
        return Err(InputError::new(ErrorCode::PrivateKey, "a private key was given in the place of a name"));
    }
    Ok(())
}

fn search(bytes: &[u8], layers_left: u8) -> bool {
    if is_der_sequence(bytes) {
        // Tools and editors add bytes after the DER.
        return is_private_key(split_der_value(bytes).0) || is_pkcs12_with_key(bytes);
    }
    let text = to_text(bytes);
    if MARKERS.iter().any(|marker| text.contains(marker)) || pem_blocks(&text).any(|(label, _)| is_key_label(label)) {
        return true;
    }
    if has_private_jwk(&text) {
        return true;
    }
    if layers_left == 0 {
        return false;
    }
    let text = without_public_bodies(&text);
    let hides_key = |value: &str| {
        value.len() >= MIN_KEY_LEN && decode_base64(value, false).is_some_and(|inner| search(&inner, layers_left - 1))
    };
    // A wrapped value runs into the next key, which stands on its last line.
    let mut values = text.split([':', '"', '\'', '-']).filter(|value| value.contains(|c| !is_base64_digit(c)));
    values.any(|value| hides_key(value) || value.rsplit_once('\n').is_some_and(|(lines, _)| hides_key(lines)))
        || text.split(|c| !is_base64_digit(c)).any(hides_key)
}

/// A key's bag has its own encryption, so the tools leave its type readable even in a file with a password.
fn is_pkcs12_with_key(der: &[u8]) -> bool {
    let header_len = if let Some(length @ 0x81..) = der.get(1) { 2 + usize::from(length & 0x7f) } else { 2 };
    let is_version_3 = matches!(der.get(header_len..), Some([2, 1, 3, ..]));
    is_version_3
        && offsets_of(BAG_TYPE_PREFIX, der).any(|at| matches!(der.get(at + BAG_TYPE_PREFIX.len()), Some(1 | 2)))
}

/// Looks for a member `kty`, and for a secret in a member `d` or `k`. The text may be JSON, JSON within a string, or YAML.
fn has_private_jwk(text: &str) -> bool {
    if !text.contains("kty") {
        return false;
    }
    let is_padding = |c: char| c.is_ascii_whitespace() || matches!(c, '"' | '\'' | '\\');
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_');
    let (mut has_type, mut has_secret) = (false, false);
    for (before, after) in text.split(':').zip(text.split(':').skip(1)) {
        let value = after.trim_start_matches(is_padding).split(ends_word).next().unwrap_or_default();
        match before.trim_end_matches(is_padding).rsplit(ends_word).next() {
            Some("kty") => has_type = true,
            Some("d" | "k") => has_secret |= value.len() >= MIN_JWK_SECRET_LEN,
            _ => {}
        }
    }
    has_type && has_secret
}

/// Detects a key in base64 that was taken for a file's name, and perhaps joined onto a folder.
fn is_path_with_key(path: &str) -> bool {
    if path.len() > MAX_PATH_LEN || path.contains('\n') {
        return false;
    }
    let starts = path.match_indices('/').map(|(at, _)| at + 1).take(MAX_PATH_DEPTH);
    starts.chain([0]).filter_map(|at| path[at..].split(|c| !is_base64_digit(c)).next()).any(|digits| {
        let text = decode_base64(digits, false).filter(|bytes| str::from_utf8(bytes).is_ok());
        starts_der_key(digits) || text.is_some_and(|text| search(&text, MAX_BASE64_LAYERS - 1))
    })
}

/// A path loses its doubled slashes, so the rest may not decode.
fn starts_der_key(digits: &str) -> bool {
    let start = digits.get(..16).and_then(|start| decode_base64(start, false)).unwrap_or_default();
    let ([0x30, 0x82, _, _, fields @ ..] | [0x30, 0x81, _, fields @ ..] | [0x30, _, fields @ ..]) = &start[..] else {
        return false;
    };
    // The version and the next field of PKCS#8, PKCS#1 and SEC 1.
    matches!(fields, [2, 1, 0 | 1, 0x30, _, 6, ..] | [2, 1, 0, 2, 0x81 | 0x82, ..] | [2, 1, 1, 4, 28..=66, ..])
}

/// Removes the bodies of requests and certificates, whose lines may decode to anything, even the words PRIVATE KEY.
fn without_public_bodies(text: &str) -> Zeroizing<String> {
    let mut kept = Zeroizing::new(String::with_capacity(text.len()));
    let mut position = 0;
    let is_public = |der: Zeroizing<Vec<u8>>| is_der_sequence(&der) && !search(&der, 0);
    for (_, rest) in pem_blocks(text) {
        if let Some((body, after)) = rest.split_once("-----")
            && after.trim_start_matches('-').starts_with("END")
            && decode_base64(body, false).is_some_and(is_public)
        {
            let start = body.as_ptr().addr() - text.as_ptr().addr();
            kept.push_str(text.get(position..start).unwrap_or_default());
            position = start + body.len();
        }
    }
    kept.push_str(&text[position..]);
    kept
}

/// Yields the label of each BEGIN line, and all the text after it.
fn pem_blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = pem::markers(text.as_bytes(), BEGIN).filter_map(|at| text[at + BEGIN.len()..].split_once("-----"));
    blocks.filter(|(label, _)| label.len() <= MAX_LABEL_LEN)
}

/// A label's spaces may have been lost or replaced when it was copied.
fn is_key_label(label: &str) -> bool {
    Vec::from_iter(label.bytes().filter(u8::is_ascii_alphanumeric)).ends_with(b"PRIVATEKEY")
}

/// PowerShell writes files as UTF-16 with a byte order mark.
fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    let to_unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return str::from_utf8(bytes).map_or_else(|_| without_invalid_utf8(bytes).into(), Cow::Borrowed),
    };
    char::decode_utf16(bytes.as_chunks().0.iter().copied().map(to_unit)).map(|c| c.unwrap_or('\0')).collect()
}

/// Puts a NUL for each invalid sequence, because U+FFFD would triple the size of binary data.
fn without_invalid_utf8(bytes: &[u8]) -> String {
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "\0" }]).collect()
}
