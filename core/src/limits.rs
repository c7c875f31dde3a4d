//! The limits on input. An error names the limit that was exceeded.

use alloc::format;

use crate::error::InputError;

const MIB: usize = 1 << 20;

/// The size of one request. etcd stores no object over 1.5 MiB, so no cluster holds a larger one.
pub const REQUEST_BYTES: usize = 2 * MIB;
/// The size of one manifest, with its YAML aliases expanded. The API server takes no body over 3 MiB.
pub const MANIFEST_BYTES: usize = 4 * MIB;
/// The values in one manifest or kubeconfig, each of which costs far more memory than its text.
pub const MANIFEST_VALUES: usize = 30_000;
/// The punctuation of one YAML collection in brackets, which the parser holds until it ends.
pub const FLOW_MARKS: usize = 60_000;
/// The size of one revocation list, which has room for 250,000 entries.
pub const CRL_BYTES: usize = 32 * MIB;
/// The size of one input of many requests. A host need not read more than one byte past this.
pub const INPUT_BYTES: usize = 256 * MIB;
/// Levels of nesting in YAML or JSON.
pub const NESTING: usize = 64;
/// The size of an RSA modulus. Go's TLS stops at half of it.
pub const RSA_BITS: usize = 16_384;
/// The names in one pod's certificate. Java refuses a chain of over 32 KiB, and the rest is for the key and the CAs.
/// Go, OpenSSL and the API server take more.
pub const POD_NAME_BYTES: usize = 24 << 10;
/// The Services that select one Pod, if the policy gives it a name for each.
pub const POD_SERVICES: usize = 500;

pub(crate) fn request_too_large() -> InputError {
    too_large("the request", REQUEST_BYTES, "one request")
}

pub(crate) fn manifest_too_large(line: usize) -> InputError {
    too_large(&format!("the document at line {line}"), MANIFEST_BYTES, "one manifest")
}

pub(crate) fn aliases_too_large(line: usize, limit: usize) -> InputError {
    let what = format!("with each YAML alias expanded, the document at line {line}");
    let unit = if limit == MANIFEST_BYTES { "one manifest" } else { "one input" };
    too_large(&what, limit, unit)
}

/// Returns the error for an input of over [`INPUT_BYTES`], for a host that refuses it without copying it.
#[doc(hidden)]
pub fn input_too_large() -> InputError {
    too_large("the input", INPUT_BYTES, "one input")
}

pub(crate) fn too_many_values() -> InputError {
    InputError::limit(format!("the document is too large: the limit for one manifest is {MANIFEST_VALUES} values"))
}

pub(crate) fn flow_too_long(line: usize) -> InputError {
    InputError::limit(format!(
        "the document at line {line} is too large: the limit for YAML within brackets is {FLOW_MARKS} punctuation marks"
    ))
}

pub(crate) fn nested_too_deep() -> InputError {
    InputError::limit(format!("the document is nested too deep: the limit for nesting is {NESTING} levels"))
}

pub(crate) fn too_large(what: &str, limit: usize, unit: &str) -> InputError {
    InputError::limit(format!("{what} is too large: the limit for {unit} is {} MiB", limit / MIB))
}
