//! From whatever users bring to requests and CAs, or to an error that names the cause.

mod armor;
mod authority;
mod bare;
mod certificates;
mod classify;
mod client_object;
mod documents;
mod fields;
mod file;
mod groups;
#[cfg(feature = "inspect")]
mod inspect;
mod json;
mod jwk;
mod keys;
mod kinds;
mod kubeconfig;
mod manifest;
mod non_empty;
mod pasted;
mod request;
mod request_field;
mod scan;
mod sensitive;
mod settings;
mod text;
mod typed;
mod workloads;
mod yaml;
mod yaml_lookahead;
mod yaml_scalar;

pub(crate) use armor::{Content, is_plain_pem};
pub(crate) use certificates::{
    holds_certificates, is_container, read_certificates, read_certificates_or_kubeconfig, read_crls, read_public_keys,
};
pub(crate) use classify::is_java_keystore;
pub use file::File;
pub(crate) use file::has_ending;
pub(crate) use groups::{Group, Groups, key_in_other_file};
#[cfg(feature = "inspect")]
pub use inspect::{
    Located, inspect_certificate, inspect_contents, inspect_kubeconfig, inspect_revocation_list, locate_contents,
};
pub(crate) use jwk::Jwk;
pub(crate) use keys::holds_private_key;
pub use keys::{read_public_key, read_subject_key};
pub use kubeconfig::Kubeconfig;
pub(crate) use kubeconfig::Slot;
pub(crate) use non_empty::non_empty;
pub use request::Requests;
pub use scan::ReadFile;
pub(crate) use scan::{ClusterObject, Item, Listed, Visit, each_object, scan, scan_object};
pub use sensitive::{SensitiveKind, sensitive_kind};

use crate::error::{InputError, InputErrorKind};
use crate::limits;
use crate::request::{KIND, POD_REQUEST_KIND, Workloads};
use crate::x509::is_der_sequence;
use client_object::Origin;
pub(crate) use text::decode_text;

/// Finds the requests in a file: PEM, DER or base64; a manifest or a List in YAML or JSON; or many
/// of either.
pub fn read(input: &[u8]) -> Result<Requests, InputError> {
    if input.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    if !is_der_sequence(input) {
        let text = decode_text(input);
        if let Some(requests) = read_manifests(&text)? {
            return Ok(requests);
        }
    }
    bare::read(input).map(Requests::from_bare)
}

/// Finds the requests in an object from a Kubernetes client library, given as JSON. Unlike a
/// file, it may have snake_case keys and no `kind`.
pub fn read_object(json: &str) -> Result<Requests, InputError> {
    if json.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    request::split(json.into(), Origin::Client)?.ok_or_else(|| {
        InputError::no_request(
            "the object is no CertificateSigningRequest: it has neither that kind nor a spec.request",
        )
    })
}

/// Finds the Pods and Services of a file, for pods' requests that are in another.
pub fn read_workloads(input: &[u8]) -> Workloads {
    let text = if input.len() > limits::INPUT_BYTES { "".into() } else { decode_text(input) };
    let names_workload = || text.lines().any(|line| matches!(line.trim(), "kind: Service" | "kind: Pod"));
    match json::from_text(&text).and_then(|json| workloads::gather(&json, Origin::File)) {
        Ok((workloads, _)) => workloads,
        Err(fault) if names_workload() => Workloads::default().with_fault(Some(fault)),
        Err(_) => Workloads::default(),
    }
}

/// Returns `None` if the text is not made of Kubernetes objects, so that it may still be a bare request.
fn read_manifests(text: &str) -> Result<Option<Requests>, InputError> {
    let has = |word: &str| text.contains(word);
    let mut json_error = None;
    if text.trim_start().starts_with(['{', '[']) {
        match request::split(text.into(), Origin::File) {
            // Like kubectl, read bad JSON as YAML, which allows a trailing comma.
            Err(error) if error.kind() == InputErrorKind::Damaged => json_error = Some(error),
            result => return result,
        }
    }
    let has_keys = text.contains(':') && ["kind:", "kind\":", "spec:"].into_iter().any(has);
    let names_kind = has_keys && (has(KIND) || has(POD_REQUEST_KIND));
    if !has_keys && bare::is_plausible(text) {
        return Ok(None);
    }
    let error = match yaml::to_json(text).and_then(|json| request::split(json, Origin::File)) {
        Ok(requests) => return Ok(requests),
        Err(error) => error,
    };
    match error.kind() {
        InputErrorKind::Damaged if !names_kind => Ok(None),
        InputErrorKind::Damaged | InputErrorKind::Limit => Err(json_error.unwrap_or(error)),
        _ => Err(error),
    }
}
