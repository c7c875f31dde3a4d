//! Which of a folder's files are searched, and which must hold a certificate.

use crate::limits;
use crate::read::{decode_text, has_ending, is_java_keystore};
use crate::x509::is_der_sequence;

const CERTIFICATE_ENDINGS: [&str; 3] = ["crt", "cer", "cert"];
/// These may hold something else, such as a key.
const ENCODED_ENDINGS: [&str; 8] = ["pem", "der", "p7b", "p7c", "p12", "pfx", "jks", "keystore"];
const MANIFEST_ENDINGS: [&str; 4] = ["yaml", "yml", "json", "kubeconfig"];
const KUBEADM_KUBECONFIGS: [&str; 4] = ["admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf"];

/// Whether a folder's entry is left out. A mounted volume has its files a second time below `..data`.
pub fn is_skipped(name: &str) -> bool {
    name == ".git" || name.starts_with("..")
}

/// Whether a file of this name must hold a certificate.
pub fn is_named_as_certificate(name: &str) -> bool {
    has_ending(name, &CERTIFICATE_ENDINGS)
}

/// Returns false for a large database, program or log, judging by its name, its size and its first bytes.
pub fn is_worth_searching(name: &str, size: u64, start: &[u8]) -> bool {
    let may_be_ours = is_der_sequence(start) || is_java_keystore(start) || !decode_text(start).contains('\0');
    let max_size = if may_be_ours { limits::INPUT_BYTES } else { limits::MANIFEST_BYTES };
    size <= max_size as u64
        || [&CERTIFICATE_ENDINGS[..], &ENCODED_ENDINGS, &MANIFEST_ENDINGS].iter().any(|known| has_ending(name, known))
}

/// Returns what is wrong with a file in which nothing was recognised, if its name promises more.
pub(super) fn damage(name: &str, file: &[u8]) -> Option<&'static str> {
    let is_encoded = has_ending(name, &ENCODED_ENDINGS);
    let is_kubeconfig = name.ends_with("kubeconfig") || KUBEADM_KUBECONFIGS.iter().any(|known| name.ends_with(known));
    if (is_encoded || is_kubeconfig) && file.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace()) {
        return Some("it is empty");
    }
    is_encoded.then_some("it is neither PEM nor DER")
}
