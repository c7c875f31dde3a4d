//! Tells what DER holds, since it has no label as a PEM block does.

use der::Decode;
use der::asn1::AnyRef;
use x509_cert::spki::SubjectPublicKeyInfoRef;

use super::armor::Content;
use crate::limits;
use crate::x509::{Crl, Csr, ParsedCertificate, is_private_key, split_der_value};

pub(super) const DAMAGED_DER: &str = "it is DER that is cut short or damaged, so it cannot be parsed";

pub(super) fn der_content(der: &[u8]) -> Content {
    // A parsed value takes many times the memory of its DER.
    if split_der_value(der).0.len() > limits::CRL_BYTES {
        Content::UnknownDer
    } else if ParsedCertificate::parse(der).is_ok() {
        Content::Certificate
    } else if is_private_key(der) {
        Content::PrivateKey
    } else if SubjectPublicKeyInfoRef::from_der(der).is_ok() {
        Content::PublicKey
    } else if Crl::parse(der).is_ok() {
        Content::RevocationList
    } else if Csr::parse(der).is_ok() {
        Content::Request
    } else if AnyRef::from_der(der).is_ok_and(|sequence| matches!(sequence.value(), [2, 1, 3, ..] | [6, ..])) {
        // PKCS#12 starts with the version 3, and PKCS#7 with an object identifier.
        Content::Container
    } else {
        Content::UnknownDer
    }
}

/// Whether the file is a JKS or JCEKS keystore.
pub(crate) fn is_java_keystore(file: &[u8]) -> bool {
    matches!(file, [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..])
}

/// Whether the DER starts as a certificate, PKCS#7 or PKCS#12 does. Random bytes hardly ever do.
pub(super) fn starts_like_certificate(der: &[u8]) -> bool {
    let ([0x30, 0x80, first @ ..] | [0x30, 0x82, _, _, first @ ..] | [0x30, 0x83, _, _, _, first @ ..]) = der else {
        return false;
    };
    matches!(first, [0x30, 0x82, ..] | [0x30, 0x81, _, 0xa0 | 2, ..] | [6, 9, 0x2a, ..] | [2, 1, 3, ..])
}
