//! Which of a folder's files are searched, and which must hold a certificate.

use crate::input::{decode_text, is_keystore};
use crate::limits;
use crate::x509::is_der_sequence;

const CERTIFICATE_ENDINGS: [&str; 3] = ["crt", "cer", "cert"];

/// Whether a file of this name is at fault if it holds none.
pub fn is_named_as_certificate(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    CERTIFICATE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// False for a large database, image or program, by its size and its first bytes.
pub fn is_worth_searching(name: &str, size: u64, start: &[u8]) -> bool {
    size <= limits::MANIFEST_BYTES as u64
        || is_named_as_certificate(name)
        || is_der_sequence(start)
        || is_keystore(start)
        || !decode_text(start).contains('\0')
}
