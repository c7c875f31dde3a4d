//! Recognises a private key by the tags of its fields, so that finding one needs none of their decoders.

use alloc::vec::Vec;

use super::asn1::{Element, Elements, INTEGER, OBJECT_IDENTIFIER, OCTET_STRING, SEQUENCE};

/// The version, and then the eight numbers of an RSA key.
const PKCS1_FIELDS: usize = 9;

/// Whether `der` is a private key of any algorithm in PKCS#8, PKCS#1 or SEC 1, even an encrypted one.
pub(crate) fn is_private_key(der: &[u8]) -> bool {
    match &first_fields(der)[..] {
        [version, rest @ ..] if version.tag == INTEGER && matches!(version.content, [0 | 1]) => match rest {
            [algorithm, key, ..] if is_algorithm(algorithm) => key.tag == OCTET_STRING,
            [scalar, ..] if scalar.tag == OCTET_STRING => version.content == [1],
            numbers => numbers.len() == PKCS1_FIELDS - 1 && numbers.iter().all(|number| number.tag == INTEGER),
        },
        _ => is_encrypted_key(der),
    }
}

/// Whether `der` is PKCS#8's EncryptedPrivateKeyInfo, with any cipher.
pub(crate) fn is_encrypted_key(der: &[u8]) -> bool {
    matches!(&first_fields(der)[..], [cipher, key] if is_algorithm(cipher) && key.tag == OCTET_STRING)
}

/// Returns nothing unless `der` is exactly one SEQUENCE.
fn first_fields(der: &[u8]) -> Vec<Element<'_>> {
    let mut input = Elements(der);
    match input.sequence() {
        Ok(fields) if input.0.is_empty() => fields.take(PKCS1_FIELDS).map_while(Result::ok).collect(),
        _ => Vec::new(),
    }
}

fn is_algorithm(field: &Element<'_>) -> bool {
    field.tag == SEQUENCE && field.content.first() == Some(&OBJECT_IDENTIFIER)
}
